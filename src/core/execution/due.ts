// When a request next needs attention, and what has to be read for it.

import type { Cluster } from '../cluster/cluster.ts';
import { MINUTE, NEVER } from '../duration.ts';
import { type Change, outcomeOf, waitsFor } from '../request/change.ts';
import { anySent, firstRestoreAt, type Request } from '../request/request.ts';
import { hasStartTime, startTimeOf } from '../request/timing.ts';
import { restoreDueAt } from '../restore/restore.ts';
import { needsSurvey } from '../scale-down/recheck.ts';
import { kindOf, type StepReads } from '../steps/steps.ts';
import { updateToFollow } from '../write/confirm.ts';

const REMINDER_LEAD = 10 * MINUTE;

/** The lease for work on a request as a whole. */
const WHOLE_REQUEST = 'work';

/** A timer of more than 20 minutes gets one reminder. */
export function endReminderAt(request: Request): number {
  const since = Math.min(...request.changes.map(({ restore }) => restore?.since ?? NEVER));
  const end = firstRestoreAt(request);
  return end - since > 2 * REMINDER_LEAD && !request.isEndReminderSent ? end - REMINDER_LEAD : NEVER;
}

/** Until something is sent, the changes go ahead together or not at all. Changes with a start time never do. */
export const isAllOrNothing = (request: Request) =>
  !hasStartTime(request) && !anySent(request) && request.changes.every((change) => waitsFor(change) === 'check');

/** Each cluster's work has a lease of its own, so that a region which hangs holds up no other. */
export const leaseOf = (request: Request, { clusterId }: Change) =>
  request.approvalRules.length > 1 && !isAllOrNothing(request) ? `${WHOLE_REQUEST}:${clusterId}` : WHOLE_REQUEST;

export function nextStepAt({ progress, steps }: Change): number {
  if (progress.state === 'queued') return progress.waitsFor === 'earlier-change' ? NEVER : progress.dueAt;
  return Math.min(...steps.map((step) => kindOf(step).dueAt(step)));
}

/** When capacity is next counted: for the change itself, and for its restore. */
const countTimesOf = (change: Change) =>
  [outcomeOf(change), change.restore?.applied].map((outcome) => outcome?.countAt ?? NEVER);

/** When a change that has ended next needs its resource read. */
function followUpAt(change: Change): number {
  const { restore, timeUpAt = NEVER, autoscalerCheckAt = NEVER } = change;
  return Math.min(...countTimesOf(change), restore?.attempt?.dueAt ?? NEVER, timeUpAt, autoscalerCheckAt);
}

/** Taking a lock needs no read. */
const readDueAt = (change: Change) =>
  Math.min(waitsFor(change) === 'lock' ? NEVER : nextStepAt(change), followUpAt(change));

export const changeDueAt = (change: Change) =>
  Math.min(readDueAt(change), nextStepAt(change), restoreDueAt(change.restore));

/** When the work under each lease is next due. */
export function workDueTimes(request: Request): { lease: string; at: number }[] {
  if (request.state === 'pending' || request.state === 'scheduled') {
    const end = request.state === 'pending' ? request.expiresAt : (startTimeOf(request) ?? NEVER);
    return [{ lease: WHOLE_REQUEST, at: Math.min(end, request.remindAt ?? NEVER) }];
  }
  const changes = request.changes.map((change) => ({ lease: leaseOf(request, change), at: changeDueAt(change) }));
  return [{ lease: WHOLE_REQUEST, at: endReminderAt(request) }, ...changes];
}

/** The changes under this lease that need a read now. */
export function dueChanges(request: Request, lease: string, now: number): Change[] {
  const due = request.changes.filter((change) => leaseOf(request, change) === lease && readDueAt(change) <= now);
  return due.length && isAllOrNothing(request) ? request.changes : due;
}

export type Reads = StepReads & {
  /** The change is about to be planned again. */
  isBeginning?: boolean;
  survey?: boolean;
  count?: boolean;
  pendingPods?: boolean;
  autoscaler?: boolean;
};

export function readsOf(request: Request, change: Change, cluster: Cluster | undefined, now: number): Reads {
  if (waitsFor(change) === 'check')
    return { resource: true, isBeginning: true, survey: cluster && needsSurvey(request, change, cluster) };
  const step = change.steps.find((one) => kindOf(one).dueAt(one) <= now);
  const stepReads = step && kindOf(step).reads(step);
  if (followUpAt(change) > now) return { ...stepReads };
  return {
    ...stepReads,
    resource: true,
    updateId: updateToFollow(change.restore?.attempt),
    count: Math.min(...countTimesOf(change)) <= now,
    pendingPods: request.raise?.workloads !== undefined && (outcomeOf(change)?.countAt ?? NEVER) <= now,
    autoscaler: (change.autoscalerCheckAt ?? NEVER) <= now,
  };
}
