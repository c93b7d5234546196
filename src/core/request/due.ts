// When a request next needs attention.
import { type Attempt, isLive } from '../attempt/attempt.ts';
import { MINUTE, NEVER } from '../duration.ts';
import { drainOf } from '../removal/removal.ts';
import { restoreDueAt } from '../restore/reconcile.ts';
import { anySent, type Change, isStarted, lengthOf, type Request } from './request.ts';

const REMINDER_LEAD = 10 * MINUTE;

export const dueAtOf = (attempt?: Attempt) => (isLive(attempt) && 'dueAt' in attempt ? attempt.dueAt : NEVER);

export const firstEnd = ({ changes }: Request) =>
  Math.min(...changes.flatMap(({ restore }) => restore?.owed.map(({ at }) => at) ?? []));

export function endReminderAt(request: Request): number {
  const isLong = (lengthOf(request) ?? 0) > 2 * REMINDER_LEAD;
  return isLong && !request.reminded ? firstEnd(request) - REMINDER_LEAD : NEVER;
}

/** Nothing has been sent, so its groups still go ahead together or not at all. With a start time they never do. */
export const movesAsOne = (request: Request) =>
  request.state === 'applying' &&
  request.startsAt === undefined &&
  !anySent(request) &&
  request.changes.every(({ attempt }) => attempt.state === 'ready');

/** Each cluster's work has a lease of its own, so that a region which hangs holds up no other. */
export const leaseOf = (request: Request, change?: Change) =>
  change && request.terms.length > 1 && !movesAsOne(request) ? `work:${change.place}` : 'work';

export const leasedUntil = ({ leases }: Request, lease: string) => leases[lease]?.until ?? 0;

/** When it next needs a look, for anything but the timers that release 0.1 does not know. */
const lookDueAt = ({ attempt, restore, removal, timeUpAt = NEVER }: Change) =>
  Math.min(dueAtOf(attempt), dueAtOf(restore?.attempt), drainOf(removal)?.dueAt ?? NEVER, timeUpAt);

const changeDueAt = (change: Change) => Math.min(lookDueAt(change), restoreDueAt(change.restore));

/** For a request of format 1, this is exactly what release 0.1 computes. A replica of it spins on any earlier time. */
export function workDueAt(request: Request): number {
  if (request.state === 'pending') return request.expiresAt;
  if (request.state === 'scheduled') return request.startsAt ?? NEVER;
  if (!isStarted(request)) return NEVER;
  return Math.min(
    Math.max(endReminderAt(request), leasedUntil(request, 'work')),
    ...request.changes.map((change) => Math.max(changeDueAt(change), leasedUntil(request, leaseOf(request, change)))),
  );
}

/** The timers that release 0.1 does not know. */
export function timersDueAt(request: Request): number {
  if (request.state === 'pending' || request.state === 'scheduled') return request.remindAt ?? NEVER;
  return Math.min(
    ...request.changes.map((change) =>
      Math.max(change.autoscalerCheckAt ?? NEVER, leasedUntil(request, leaseOf(request, change))),
    ),
  );
}

export function slackDueAt(request: Request, now: number): number {
  const { card, outbox, state } = request;
  const isBehind = outbox.length > 0 || (card.ts ? card.drawn === undefined : state === 'pending');
  return Math.max(isBehind ? now : (card.redrawAt ?? NEVER), card.retryAt ?? 0, leasedUntil(request, 'slack'));
}

/** The changes that need a look at AWS now, and that nobody else is working on. */
export function dueChanges(request: Request, now: number): Change[] {
  const isDue = (change: Change) => {
    const at = Math.min(lookDueAt(change), change.autoscalerCheckAt ?? NEVER);
    return Math.max(at, leasedUntil(request, leaseOf(request, change))) <= now;
  };
  const due = isStarted(request) ? request.changes.filter(isDue) : [];
  return due.length && movesAsOne(request) ? request.changes : due;
}
