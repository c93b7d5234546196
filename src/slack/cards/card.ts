// The card, a pure function of the request and the time.
import type { KnownBlock } from '@slack/types';
import { title } from '../../core/node-group/group.ts';
import { clip, listSome, type Message, plainText } from '../../core/phrase.ts';
import { endingOf, isOpen, type Request } from '../../core/request/request.ts';
import {
  blocksWithin,
  bold,
  type Content,
  escaped,
  footnote,
  label,
  MESSAGE_LIMIT,
  markup,
  mention,
  type Style,
  section,
  shorten,
  textLengthOf,
} from '../text.ts';
import { approvalStatus, emergencyBlocks } from './approvals.ts';
import { buttonsOf } from './buttons.ts';
import { manyGroups } from './many-groups.ts';
import { oneGroup } from './one-group.ts';
import { removedBy } from './totals.ts';

const VERBS = { scale: 'scale', undo: 'undo a change to', extend: 'extend a change to' };
const ENDING_MARKS: Partial<Record<Request['state'], string>> = { rejected: '🚫', cancelled: '➖', expired: '⌛' };
const MARKS: Partial<Record<string, string>> = { frozen: '🧊', 'other-start': '🗓' };
const MOST_WARNINGS = 15;

function subjectOf({ changes, unchanged }: Request): string {
  const [first] = changes;
  const count = changes.length + unchanged.length;
  const clusters = new Set([
    ...changes.map(({ group }) => group.cluster),
    ...unchanged.flatMap(({ cluster }) => cluster ?? []),
  ]);
  if (first && count === 1) return title(first.group);
  return `${count} groups in ${clusters.size > 1 ? `${clusters.size} clusters` : first?.group.cluster}`;
}

export const warningBlock = ({ code, text }: Message, style: Style, suffix = '') =>
  section(`${MARKS[code] ?? '⚠️'} ${markup(text, style)}${suffix}`);

/** Groups share a paragraph only where it says the very same of each. */
function warnings(request: Request, style: Style): KnownBlock[][] {
  const { changes, asides = [], terms } = request;
  const alike = new Map<string, { warning: Message; names: string[] }>();
  // Release 0.1 stored its note of another open card with the warnings, where it could not be taken back.
  for (const { group, warnings } of changes) {
    for (const warning of warnings.filter(({ code }) => code !== 'other-card')) {
      const key = plainText(warning.text).replaceAll(title(group), '');
      const first = alike.get(key);
      if (first) first.names.push(clip(terms.length > 1 ? title(group) : group.label, 63));
      else alike.set(key, { warning, names: [] });
    }
  }
  return [
    ...asides.map((aside) => [warningBlock(aside, style)]),
    ...[...alike.values()].map(({ warning, names }) => [
      warningBlock(warning, style, names.length ? ` Likewise: ${escaped(listSome(names, 5))}.` : ''),
    ]),
  ];
}

const endingMark = ({ state, changes }: Request) =>
  ENDING_MARKS[state] ?? (changes.some(({ attempt }) => attempt.state === 'failed') ? '❌' : '➖');

export function renderCard(request: Request, style: Style, now: number): Content {
  const { changes, unchanged, unmatched, state, reason } = request;
  const isPending = state === 'pending';
  const [only] = changes.length + unchanged.length === 1 && !unmatched ? changes : [];
  const headline = `${mention(request.requester)} ${isPending ? 'asks' : 'asked'} to ${VERBS[request.verb]} ${bold(subjectOf(request))}`;
  const foot = approvalStatus(request);
  const removed = isPending && removedBy(request);
  const ending = endingOf(request);

  const head = [
    section(headline),
    ...(reason ? [{ type: 'section' as const, text: label(`Reason: ${reason}`, 3000) }] : []),
  ];
  const tail = [
    ...(ending ? [section(`${endingMark(request)} ${markup(ending.text, style)}`)] : []),
    ...(foot ? [footnote(foot)] : []),
    ...emergencyBlocks(request),
    ...buttonsOf(request),
  ];
  const room = MESSAGE_LIMIT - textLengthOf([head, tail]);
  const all = isOpen(request) ? warnings(request, style) : [];
  const body = only
    ? oneGroup(only, request, style, now)
    : manyGroups(request, style, now, room - Math.min(textLengthOf(all) + 100, room / 4));
  const shown = blocksWithin(
    all,
    room - textLengthOf(body),
    (left) => `…and ${left} more warnings. A group's status has its own.`,
    MOST_WARNINGS,
  );
  return {
    // A phone's notification shows this alone.
    text: shorten([headline, removed && `Removes ${removed}`, foot].filter(Boolean).join(' · ')),
    blocks: [...head, ...body, ...shown, ...tail],
  };
}
