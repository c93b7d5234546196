// What the Extend button asks for.
import { HOUR, LONGEST_TIMER, MINUTE, SECOND } from '../duration.ts';
import type { Group } from '../node-group/group.ts';
import { firstEnd } from '../request/due.ts';
import { type Change, lengthOf, planOf, type Request } from '../request/request.ts';
import type { Sizes } from '../sizes.ts';
import type { Asked } from './undo.ts';

const SHORTEST_REPEAT = 10 * MINUTE;

const hasEnded = ({ restore }: Change, now: number) =>
  restore !== undefined &&
  (restore.owed.some(({ at }) => at <= now) || restore.closed.some(({ outcome }) => outcome !== 'superseded'));

/** What a later request took over is that request's to extend. */
export const isExtendable = (change: Change, now: number) =>
  Boolean(change.restore?.owed.length) || hasEnded(change, now);

/** How long a request lasted, for another that is to last as long. `end` is that of its timer. */
export function lengthToRepeat(request: Request, end: number): number {
  const { verb, forMs, endsAt } = request;
  const length = lengthOf(request) ?? end - request.createdAt;
  // An undo has no duration of its own, and no end left to measure once its timer is through.
  if (!Number.isFinite(length)) return HOUR;
  // An undo or a raise has only what was left of another's timer, which may be seconds.
  const isRemainder = verb === 'undo' || (verb === 'scale' && forMs !== undefined && endsAt !== undefined);
  // A length that was measured and not typed would read as 59m58s.
  const unit = isRemainder || (forMs === undefined && length > SHORTEST_REPEAT) ? MINUTE : SECOND;
  return Math.max(Math.round(length / unit) * unit, isRemainder ? SHORTEST_REPEAT : SECOND);
}

/** Before its end, the time is added to that. After it, the whole change is asked for again, for as long. */
export function extensionOf(request: Request, now: number): { verb: Request['verb']; forMs: number; endsAt?: number } {
  const forMs = lengthToRepeat(request, firstEnd(request));
  if (request.changes.some((change) => hasEnded(change, now))) return { verb: 'scale', forMs };
  const lastEnd = Math.max(...request.changes.flatMap(({ restore }) => restore?.owed.map(({ at }) => at) ?? []));
  return { verb: 'extend', forMs, endsAt: Math.min(lastEnd + forMs, now + LONGEST_TIMER) };
}

export function extending(change: Change, { sizes: live }: Group, verb: Request['verb']): Asked {
  const { owed = [], closed = [] } = change.restore ?? {};
  const asked: Partial<Sizes> = {};
  if (verb === 'extend') {
    for (const { field, held } of owed)
      if (field === 'desired' ? change.asked.desired !== undefined : held.includes(live[field]))
        asked[field] = live[field];
    return { kind: 'asked', asked };
  }
  // At its start, a size may have been met by a higher one that was not its own.
  const own = { ...planOf(change).after, ...(change.directions && change.asked) };
  const timed = [...owed, ...closed.filter(({ outcome }) => outcome !== 'superseded')].map(({ field }) => field);
  for (const field of timed) if (field !== 'desired' || change.asked.desired !== undefined) asked[field] = own[field];
  return { kind: 'asked', asked };
}
