// What a card says about its start and its end.
import { DURATION_TERM, formatDuration } from '../../core/duration.ts';
import { join, type Phrase, say } from '../../core/phrase.ts';
import { type Change, endOf, isTimed, type Request } from '../../core/request/request.ts';
import { describeClosed, describeOwed } from '../../core/restore/ledger.ts';
import { type Owed, owedAfter } from '../../core/restore/plan.ts';
import { assignments } from '../../core/sizes.ts';
import { leftAt } from '../../core/watch/changed-since.ts';
import { machinesOf } from './totals.ts';

const SPOKEN_DURATION = new RegExp(`\\bfor (${DURATION_TERM})+\\b`, 'i');

const earliestEnd = (request: Request) =>
  endOf(request, request.startsAt ?? request.changes[0]?.attempt.since ?? 0) ?? 0;
const willOwe = (change: Change, request: Request) => owedAfter(change.preview, change.touches, earliestEnd(request));

/** The values, grouped by when they are due. An end of `unspoken` is left out. */
function schedule(owed: Owed[], unspoken?: number): Phrase {
  const ends = [...new Set(owed.map(({ at }) => at))].sort((a, b) => a - b);
  const part = (end: number) =>
    say`${describeOwed(owed.filter(({ at }) => at === end))}${end === unspoken ? '' : say` ${{ time: end }}`}`;
  return join(ends.map(part), ', then ');
}

/** What is owed, never promising a time that has passed. */
function outlook(owed: Owed[], now: number): Phrase {
  const ahead = owed.filter(({ at }) => at > now);
  const late = owed
    .filter(({ at }) => at <= now)
    .map((one) =>
      one.lapsesAt
        ? say`${describeOwed([one])} once it fits${one.lapsesAt > now ? say` (that lapses ${{ time: one.lapsesAt }})` : ''}`
        : say`${describeOwed([one])} as soon as I can`,
    );
  return join([...late, ...(ahead.length ? [schedule(ahead)] : [])], ', and ');
}

/** What approving this change would do about restores. */
export function promisedRestore(change: Change, request: Request, now: number): Phrase {
  const { touches, revives = [] } = change;
  if (!isTimed(request)) {
    const cancelled = touches.filter(({ field }) => !revives.some((owed) => owed.field === field));
    const lines = [
      revives.length ? say`⏱ Its timer comes back too: then ${outlook(revives, now)}.` : [],
      cancelled.length ? say`Cancels the waiting restore to ${describeOwed(cancelled)}: this is for good.` : [],
    ];
    return join(
      lines.filter(({ length }) => length),
      ' ',
    );
  }
  const owed = willOwe(change, request);
  if (!owed.length)
    return request.startsAt && change.preview.after.desired === change.preview.before.desired
      ? []
      : say`Nothing will be restored.`;
  const oldEnd = Math.max(...touches.map(({ at }) => at));
  const takeover = touches.length
    ? say`, taking over the timer that ${oldEnd > now ? say`ends ${{ time: oldEnd }}` : 'has run out'}`
    : '';
  return say`Then back to ${schedule(owed, earliestEnd(request))}${takeover}.`;
}

/** "Pending for 10m" is a fair reason, so this is a note and not a refusal. */
function untimed({ reason = '', verb }: Request): Phrase[] {
  const [words] = SPOKEN_DURATION.exec(reason) ?? [];
  return words && verb === 'scale'
    ? [say`⏱ No timer is set: “${words}” is only part of the reason. For one, put for= before reason=.`]
    : [];
}

export function startTerms({ startsAt, zone, state }: Request, now: number): Phrase {
  const reading = zone ? ` I read the times in ${zone}.` : '';
  if (startsAt === undefined) return say`${reading.trim()}`;
  if (startsAt > now)
    return say`🗓 ${state === 'pending' ? 'Starts' : 'Approved, to start'} ${{ time: startsAt }}.${reading}`;
  return say`🗓 Its start was ${{ time: startsAt }}${state === 'pending' ? ', so it starts once it is approved' : ''}.${reading}`;
}

function lasts(request: Request, now: number): Phrase {
  const { forMs = 0, endsAt } = request;
  const end = earliestEnd(request);
  const latest = Math.max(...request.changes.flatMap((change) => willOwe(change, request).map(({ at }) => at)));
  if (latest > end)
    return say`⏱ Lasts until ${{ time: latest }}${endsAt ? '' : `, not just ${formatDuration(forMs)}`}: an earlier timer ends then, and the later end wins.`;
  if (endsAt) return say`⏱ Lasts until ${{ time: endsAt }}.`;
  // The card may stay open for longer than a short timer runs, and its end would then be a time that has passed.
  const isSure = end > Math.max(request.expiresAt, now) || request.startsAt;
  return say`⏱ Lasts ${formatDuration(forMs)} from the write${isSure ? say`: until ${{ time: end }} or a little later` : ''}.`;
}

export function timerTerms(request: Request, now: number): Phrase[] {
  if (!isTimed(request)) return untimed(request);
  const grows = request.changes.some(
    ({ preview: { before, after } }) => after.desired > before.desired || after.max > before.max,
  );
  return [
    lasts(request, now),
    grows
      ? say`A timer never removes ${machinesOf(request)}: desired stays up, and max comes down only once desired fits.`
      : [],
  ];
}

/** What is still owed. A bound that someone else has changed goes back only if it is set again by then. */
export function awaitedRestore(change: Change, now: number): Phrase {
  const { owed = [] } = change.restore ?? {};
  const lost = change.changedSince?.bounds.filter((bound) => owed.some(({ field }) => field === bound)) ?? [];
  const which = lost.length < owed.length ? ` ${lost.join(' and ')}` : '';
  const condition = lost.length
    ? `, but${which} only if it has ${assignments(leftAt(change, lost))} again by then`
    : '';
  return say`${outlook(owed, now)}${condition}`;
}

export function restoreState(change: Change, now: number): Phrase {
  const { closed = [], owed = [] } = change.restore ?? {};
  const isAhead = !closed.length && owed.every(({ at }) => at > now);
  const parts = [
    ...(closed.length ? [say`${closed.map(describeClosed).join('; ')}.`] : []),
    ...(owed.length ? [say`${isAhead ? 'Goes back to' : 'Still owed:'} ${awaitedRestore(change, now)}.`] : []),
  ];
  return parts.length ? say`⏱ ${join(parts, ' ')}` : [];
}

export const restoreObstacle = ({ restore }: Change): Phrase =>
  restore?.owed.length && restore.note ? say`Waiting: ${restore.note.text}` : [];
