// When a request next needs attention.
import { MINUTE, SECOND } from '../duration.ts';
import { type Change, holdsLock, isApproved, isLive, type Request } from './request.ts';

export const LEASE = 15 * SECOND;

const REMINDER_LEAD = 10 * MINUTE;
const NEVER = Number.POSITIVE_INFINITY;

export function restoreDueAt({ restore }: Change): number {
  if (!restore?.owed.length || holdsLock(restore.run)) return NEVER;
  return Math.max(Math.min(...restore.owed.map(({ at }) => at)), restore.retryAt);
}

export const firstEnd = ({ changes }: Request) =>
  Math.min(...changes.flatMap(({ restore }) => restore?.owed.map(({ at }) => at) ?? []));

export function reminderAt(request: Request): number {
  const isLong = (request.forMs ?? 0) > 2 * REMINDER_LEAD;
  return isLong && !request.reminded ? firstEnd(request) - REMINDER_LEAD : NEVER;
}

export const liveRuns = (request: Request) =>
  isApproved(request)
    ? request.changes.flatMap((change) =>
        [change.run, change.restore?.run].flatMap((run) => (run && isLive(run) ? [{ change, run }] : [])),
      )
    : [];

/** Infinity when there is nothing left to do. */
export function workDueAt(request: Request): number {
  if (request.state === 'pending') return request.expiresAt;
  const times = [
    reminderAt(request),
    ...request.changes.flatMap((change) => [restoreDueAt(change), change.timeUpAt ?? NEVER]),
    ...liveRuns(request).map(({ run }) => run.dueAt),
  ];
  return Math.max(Math.min(...times), request.leases.work?.until ?? 0);
}

/** `digest` is that of the card as it should be. */
export function slackDueAt({ card, outbox, leases, state }: Request, digest: string, now: number): number {
  const isBehind = outbox.length > 0 || (card.ts ? card.drawn !== digest : state === 'pending');
  return Math.max(isBehind ? now : (card.redrawAt ?? NEVER), card.retryAt ?? 0, leases.slack?.until ?? 0);
}
