import type { Notice, Request } from '../../core/request/request.ts';
import { atMost, type Content, markup, mentions, type Style, sections, shorten } from '../text.ts';
import { extendButton, reapplyButton } from './buttons.ts';

const MARKS: Record<string, string> = {
  emergency: '🚨 ',
  failed: '❌ ',
  stopped: '⏹ ',
  partial: '⚠️ ',
  unknown: '❓ ',
  'launch-failed': '⚠️ ',
  shortfall: '⚠️ ',
  obstacle: '⚠️ ',
  'not-joined': '⚠️ ',
  'bounds-unseen': '⚠️ ',
  'changed-since': '↩️ ',
  starting: '🗓 ',
  'start-held': '🧊 ',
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
  const has = (wanted: string) => notices.some(({ code }) => code === wanted);
  const elements = [
    ...(has('reminder') ? [extendButton(request)] : []),
    ...(has('changed-since') ? [reapplyButton(request)] : []),
  ];
  return {
    text: shorten(all.join(' ')),
    blocks: [...sections(all), ...(elements.length ? [{ type: 'actions' as const, elements }] : [])],
  };
}
