// What the Extend button asks for.
import { HOUR, LONGEST_TIMER, MINUTE, SECOND } from '../duration.ts';
import { type Change, pendingRestoresOf, planOf } from '../request/change.ts';
import { firstRestoreAt, type Request } from '../request/request.ts';
import { durationOf, endTimeOf, startTimeOf } from '../request/timing.ts';
import type { Resource } from '../resource/resource.ts';
import { type Field, isBound, pickFields, sizeOf } from '../sizes.ts';
import { type Tracks, trackInForce } from '../timeline/timeline.ts';
import type { Asked } from './undo.ts';

const SHORTEST_REPEAT = 10 * MINUTE;

const closedByTime = ({ restore }: Change) => restore?.closed.filter(({ outcome }) => outcome !== 'superseded') ?? [];

const hasTimerEnded = (change: Change, now: number) =>
  pendingRestoresOf(change).some(({ at }) => at <= now) || closedByTime(change).length > 0;

/** A timer that a later request took over is that request's to extend. */
export const isExtendable = (change: Change, now: number) =>
  pendingRestoresOf(change).length > 0 || hasTimerEnded(change, now);

/** How long a request lasted, for another that is to last as long. `timerEnd` is the end of its timer. */
export function lengthToRepeat(request: Request, timerEnd: number): number {
  const { verb, timing, createdAt } = request;
  const duration = durationOf(request);
  const length = duration ?? Math.max((endTimeOf(request) ?? timerEnd) - (startTimeOf(request) ?? createdAt), 0);
  // An undo has no duration of its own, and has no end left to measure once its timer is through.
  if (!Number.isFinite(length)) return HOUR;
  // An undo or a raise had only what was left of another request's timer, which may have been seconds.
  const isRemainder = verb === 'undo' || (verb === 'scale' && timing.end.kind === 'until' && duration !== undefined);
  // A length that was measured and not typed would otherwise read as 59m58s.
  const unit = isRemainder || (duration === undefined && length > SHORTEST_REPEAT) ? MINUTE : SECOND;
  return Math.max(Math.round(length / unit) * unit, isRemainder ? SHORTEST_REPEAT : SECOND);
}

/** Before the end, Extend adds the same duration to it. After the end, it asks for the whole change again, for as long. */
export function extensionOf(request: Request, now: number): { verb: Request['verb']; forMs: number; endsAt?: number } {
  const forMs = lengthToRepeat(request, firstRestoreAt(request));
  if (request.changes.some((change) => hasTimerEnded(change, now))) return { verb: 'scale', forMs };
  const lastEnd = Math.max(...request.changes.flatMap(pendingRestoresOf).map(({ at }) => at));
  return { verb: 'extend', forMs, endsAt: Math.min(lastEnd + forMs, now + LONGEST_TIMER) };
}

export function askedByExtend(change: Change, { sizes }: Resource, tracks: Tracks, verb: Request['verb']): Asked {
  const wasAsked = (field: Field) => isBound(field) || change.asked[field] !== undefined;
  const pending = pendingRestoresOf(change)
    .map(({ field }) => field)
    .filter(wasAsked);
  if (verb === 'extend')
    return {
      kind: 'asked',
      asked: pickFields(
        sizes,
        pending.filter((field) => trackInForce(tracks, field, sizeOf(sizes, field)).timed.length),
      ),
    };
  // At a start, a value may have been met by a higher one that was not the change's own.
  const own = { ...planOf(change).after, ...(change.start && change.asked) };
  return {
    kind: 'asked',
    asked: pickFields(own, [
      ...pending,
      ...closedByTime(change)
        .map(({ field }) => field)
        .filter(wasAsked),
    ]),
  };
}
