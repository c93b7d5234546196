import type { Notice, Request } from '../../core/request/request.ts';
import { atMost, type Content, markup, mentions, type Style, sections, shorten } from '../text.ts';
import { extendButton } from './buttons.ts';

const MARKS: Record<string, string> = {
  emergency: '🚨 ',
  failed: '❌ ',
  partial: '⚠️ ',
  unknown: '❓ ',
  'launch-failed': '⚠️ ',
  shortfall: '⚠️ ',
  'not-joined': '⚠️ ',
  'bounds-unseen': '⚠️ ',
  starting: '🗓 ',
  reminder: '⏱ ',
  restore: '⏱ ',
};
const BUDGET = 7000;
const MOST_MENTIONS = 100;

export function renderNotices(request: Request, notices: Notice[], style: Style): Content {
  const lines = notices.flatMap(({ code, text }) => `${MARKS[code] ?? ''}${markup(text, style)}`.split('\n'));
  const addressees = mentions(
    notices.flatMap(({ mention }) => mention),
    ' ',
    MOST_MENTIONS,
  );
  const all = [
    addressees,
    ...atMost(lines, BUDGET, (left) => `…and ${left} more lines. The card has every group.`),
  ].filter(Boolean);
  const offersExtension = notices.some(({ code }) => code === 'reminder');
  return {
    text: shorten(all.join(' ')),
    blocks: [
      ...sections(all),
      ...(offersExtension ? [{ type: 'actions' as const, elements: [extendButton(request)] }] : []),
    ],
  };
}
