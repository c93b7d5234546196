// The card, a pure function of the request and the time.

import type { KnownBlock } from '@slack/types';
import { driverOf } from '../../core/drivers/drivers.ts';
import { title } from '../../core/names.ts';
import { clip, listSome, type Message, plainText } from '../../core/phrase.ts';
import { outcomeOf } from '../../core/request/change.ts';
import { endingOf, isOpen, offersEmergency, type Request } from '../../core/request/request.ts';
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
import { preflightBlocks } from './preflight.ts';
import { removedBy } from './totals.ts';

const VERBS = { scale: 'scale', undo: 'undo a change to', extend: 'extend a change to', replace: 'replace nodes of' };
const ENDING_MARKS: Partial<Record<Request['state'], string>> = { rejected: '🚫', cancelled: '➖', expired: '⌛' };
const MARKS: Partial<Record<string, string>> = { frozen: '🧊', 'other-start': '🗓' };
const MOST_WARNINGS = 15;

function subjectOf({ changes, unchanged }: Request): string {
  const [first] = changes;
  const count = changes.length + unchanged.length;
  const clusters = new Set([
    ...changes.map(({ resource }) => resource.cluster),
    ...unchanged.map(({ cluster }) => cluster),
  ]);
  if (first && count === 1) return title(first?.resource);
  const nouns = new Set(changes.map(({ resource }) => `${driverOf(resource).words.noun}s`));
  return `${count} ${[...nouns].join(' and ')} in ${clusters.size > 1 ? `${clusters.size} clusters` : first?.resource.cluster}`;
}

export const warningBlock = ({ code, text }: Message, style: Style, suffix = '') =>
  section(`${MARKS[code] ?? '⚠️'} ${markup(text, style)}${suffix}`);

/** Several groups share one warning only if its text is identical apart from the group's name. */
function warnings(request: Request, style: Style): KnownBlock[][] {
  const { changes, liveWarnings = [], approvalRules } = request;
  const alike = new Map<string, { warning: Message; names: string[] }>();

  for (const { resource: group, warnings } of changes) {
    for (const warning of warnings) {
      const key = plainText(warning.text).replaceAll(title(group), '');
      const first = alike.get(key);
      if (first) first.names.push(clip(approvalRules.length > 1 ? title(group) : group.label, 63));
      else alike.set(key, { warning, names: [] });
    }
  }
  return [
    ...liveWarnings.map((warning) => [warningBlock(warning, style)]),
    ...[...alike.values()].map(({ warning, names }) => [
      warningBlock(warning, style, names.length ? ` Likewise: ${escaped(listSome(names, 5))}.` : ''),
    ]),
  ];
}

const endingMark = ({ state, changes }: Request) =>
  ENDING_MARKS[state] ?? (changes.some((change) => outcomeOf(change)?.kind === 'failed') ? '❌' : '➖');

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
    ...emergencyBlocks(request, style),
    ...buttonsOf(request),
  ];
  const preflight = preflightBlocks(request, style);
  const room = MESSAGE_LIMIT - textLengthOf([head, preflight, tail]);
  const all = isOpen(request) ? warnings(request, style) : [];
  const body = only
    ? oneGroup(only, request, style, now)
    : manyGroups(request, style, now, room - Math.min(textLengthOf(all) + 100, room / 4));
  const shownWarnings = blocksWithin(
    all,
    room - textLengthOf(body),
    (left) => `…and ${left} more warnings. A group's status has its own.`,
    MOST_WARNINGS,
  );
  const shown = [...shownWarnings, ...preflight];
  // On a phone, warnings would push Emergency off the screen. Such a card only raises sizes, so its buttons come first.
  // Freezes and other cards bear on the click itself, and stay above.
  const above = offersEmergency(request) ? (request.liveWarnings?.length ?? 0) : shown.length;
  return {
    // A phone's notification shows this alone.
    text: shorten([headline, removed && `Removes ${removed}`, foot].filter(Boolean).join(' · ')),
    blocks: [...head, ...body, ...shown.slice(0, above), ...tail, ...shown.slice(above)],
  };
}
