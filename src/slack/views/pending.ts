// The lists that a status and a handover share. Each has one line for each request, with a link to its card.
import { formatDuration } from '../../core/duration.ts';
import { describeFreezes } from '../../core/freeze/freeze.ts';
import { title } from '../../core/names.ts';
import { clip, listSome, type Phrase, say } from '../../core/phrase.ts';
import type { Change } from '../../core/request/change.ts';
import { cardOf, firstRestoreAt, type Request } from '../../core/request/request.ts';
import { durationOf, endTimeOf, startTimeOf } from '../../core/request/timing.ts';
import { assignments } from '../../core/sizes.ts';
import type { Entry, Pending } from '../../workflow/status/pending.ts';
import { awaitedRestore, restoreObstacle } from '../cards/timer.ts';
import { removedBy } from '../cards/totals.ts';
import { markup, nameShortener, type Style } from '../text.ts';
import type { List } from './lists.ts';

export type View = { style: Style; now: number };

const MOST_NAMED = 3;
const LONGEST_REASON = 60;

/** Removals come first, so that none hides among the groups that are only counted. */
export function namesOf(changes: Change[]): string {
  const titles = changes
    .toSorted((a, b) => b.preview.removed - a.preview.removed)
    .map(({ resource }) => title(resource));
  return listSome(titles.map(nameShortener(titles)), MOST_NAMED);
}

/** What every change has in common, if they are all alike. */
export function shared<T>(changes: Change[], describe: (change: Change) => T): T | undefined {
  const [first, ...others] = changes.map(describe);
  return others.every((other) => JSON.stringify(other) === JSON.stringify(first)) ? first : undefined;
}

export function askedIn({ request, changes }: Entry): string {
  if (request.verb === 'replace') return 'a replacement of nodes';
  return shared(changes, ({ asked, resource }) => assignments(asked, resource)) || 'new sizes';
}

/** `after` follows the link, because it may be long and is then cut. */
export function requestLine(request: Request, text: Phrase, style: Style, after: Phrase = []): string {
  const reason = request.reason ? ` “${clip(request.reason, LONGEST_REASON)}”` : '';
  return markup(say`${text}${reason} ${cardOf(request)}${after.length ? ' · ' : ''}${after}`, style).trim();
}

function endAndRemoval({ request, changes }: Entry): Phrase {
  const [endsAt, forMs, removed] = [endTimeOf(request), durationOf(request), removedBy({ changes })];
  const end = endsAt ? say` until ${{ time: endsAt }}` : forMs ? ` for ${formatDuration(forMs)}` : '';
  return say`${end}${removed ? `, 🔻 which removes ${removed}` : ''}`;
}

export const openCards = ({ open }: Pending, { style }: View): List => ({
  heading: 'Open cards',
  lines: open.map((entry) => {
    const { request, changes } = entry;
    const startsAt = startTimeOf(request);
    const start = startsAt ? say` from ${{ time: startsAt }}` : '';
    const text = say`📝 ${namesOf(changes)}: ${{ person: request.requester }} asks for ${askedIn(entry)}${start}${endAndRemoval(entry)}.`;
    return requestLine(request, text, style);
  }),
});

export const freezes = (pending: Pending, { style }: View): List => ({
  heading: 'Freezes',
  lines: describeFreezes(pending.freezes).map((text) => markup(say`🧊 ${text}`, style)),
});

export const runningTimers = ({ timers }: Pending, { style, now }: View): List => ({
  heading: 'Running timers',
  lines: timers.map(({ request, changes }) => {
    const values = shared(changes, (change) => awaitedRestore(change, now));
    const firstAt = firstRestoreAt({ ...request, changes });
    const when = values ? say`to ${values}` : firstAt > now ? say`from ${{ time: firstAt }}` : 'as soon as I can';
    const text = say`⏱ ${namesOf(changes)} ${changes.length > 1 ? 'are' : 'is'} to be restored ${when}.`;
    const obstacle = changes.map(restoreObstacle).find(({ length }) => length);
    return requestLine(request, text, style, obstacle);
  }),
});

export const approvedStarts = ({ starts, laterStarts, heldStarts }: Pending, { style, now }: View): List => ({
  heading: 'Approved, and waiting for their start',
  unloaded: laterStarts,
  lines: starts.map((entry) => {
    const { request, changes } = entry;
    const startsAt = startTimeOf(request) ?? 0;
    const held = changes.filter((change) => heldStarts.includes(change));
    const freeze = held.length ? ` ⚠️ A freeze holds ${held.length < changes.length ? namesOf(held) : 'this'}.` : '';
    const text = say`🗓 ${namesOf(changes)} ${changes.length > 1 ? 'go' : 'goes'} to ${askedIn(entry)} ${startsAt > now ? { time: startsAt } : 'as soon as it can'}${endAndRemoval(entry)}.${freeze}`;
    return requestLine(request, text, style);
  }),
});
