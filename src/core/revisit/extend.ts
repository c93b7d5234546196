// What the Extend button asks for.
import { HOUR, LONGEST_TIMER, MINUTE, SECOND } from '../duration.ts';
import type { Group } from '../group.ts';
import { firstEnd } from '../request/due.ts';
import { type Change, lengthOf, planOf, type Request } from '../request/request.ts';
import type { Sizes } from '../sizes.ts';
import type { Asked } from './undo.ts';

const hasEnded = ({ restore }: Change, now: number) =>
  restore !== undefined &&
  (restore.owed.some(({ at }) => at <= now) || restore.closed.some(({ outcome }) => outcome !== 'superseded'));

/** What a later request took over is that request's to extend. */
export const isExtendable = (change: Change, now: number) =>
  Boolean(change.restore?.owed.length) || hasEnded(change, now);

/** Before its end, the time is added to that. After it, the whole change is asked for again, for as long. */
export function extensionOf(request: Request, now: number): { verb: Request['verb']; forMs: number; endsAt?: number } {
  const length = lengthOf(request) ?? firstEnd(request) - request.createdAt;
  // A length that was measured and not typed would read as 59m58s.
  const unit = request.forMs === undefined && length > 10 * MINUTE ? MINUTE : SECOND;
  // An undo has no duration of its own, and no end left to measure once its timer is through.
  const forMs = Number.isFinite(length) ? Math.max(Math.round(length / unit), 1) * unit : HOUR;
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
  const plan = planOf(change);
  const timed = [...owed, ...closed.filter(({ outcome }) => outcome !== 'superseded')].map(({ field }) => field);
  for (const field of timed)
    if (field !== 'desired' || change.asked.desired !== undefined) asked[field] = plan.after[field];
  return { kind: 'asked', asked };
}
