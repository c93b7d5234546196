// One group of a request drains at a time, and whatever stops one stops them all.
import { APPROVAL_LIFE } from '../approval/replan.ts';
import { holdsLock, isApplied, isUnderWay, readyAt } from '../attempt/attempt.ts';
import { conclude } from '../attempt/send.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { isProtected, readOnlyRefusal } from '../cluster/policy.ts';
import { isStoppable } from '../drain/drain.ts';
import { stopDrain } from '../drain/reconcile.ts';
import { NEVER } from '../duration.ts';
import { type Freeze, freezeRefusal } from '../freeze/freeze.ts';
import { type Message, say } from '../phrase.ts';
import { UNCONFIGURED } from '../reasons.ts';
import { inAttempt, subjectOf } from '../request/change.ts';
import { dueAtOf } from '../request/due.ts';
import type { Change, Request } from '../request/request.ts';
import { ofChange } from '../request/transition.ts';
import { sequence, type Transition } from '../transition.ts';
import { inDrain } from './course.ts';
import { drains } from './naming.ts';
import { drainOf } from './removal.ts';

const isQueued = ({ removal, attempt }: Change) => removal?.stage === 'queued' && attempt.state === 'draining';

/** Whether another group of the request is being drained. */
export const mustQueue = ({ changes }: Request, { group }: Change) =>
  changes.some(
    ({ removal, attempt, group: other }) =>
      other.arn !== group.arn &&
      removal &&
      removal.stage !== 'named' &&
      removal.stage !== 'queued' &&
      isUnderWay(attempt),
  );

export function queue(change: Change, now: number): Transition<Change> {
  const choice = change.removal?.choice;
  return {
    state: choice
      ? { ...change, attempt: { state: 'draining', since: now }, removal: { stage: 'queued', choice } }
      : change,
  };
}

const skip = (change: Change, why: Message, now: number) =>
  inAttempt(change, conclude(change.attempt, subjectOf(change, now), 'skipped', why));

const skipQueued = (request: Request, why: Message, now: number) =>
  sequence(
    request,
    ...request.changes.filter(isQueued).map((change) => (state: Request) => ofChange(state, skip(change, why, now))),
  );

export function passTurn(request: Request, now: number): Transition<Request> | undefined {
  const next = request.changes.find(isQueued);
  const others = request.changes.filter((change) => change.removal && !isQueued(change));
  if (!next?.removal || others.some(({ attempt }) => isUnderWay(attempt))) return undefined;
  if (others.every(({ attempt }) => isApplied(attempt) || attempt.note?.code === 'already-there'))
    return ofChange(request, {
      state: { ...next, attempt: readyAt(now), removal: { stage: 'named', choice: next.removal.choice, turnAt: now } },
    });
  return skipQueued(request, { code: 'drain-stopped', text: say`The drain of an earlier group did not finish.` }, now);
}

/** A turn stands in for the approval only while the drains follow on each other, and not after an outage of the bot's. */
export function lapseQueue(request: Request, now: number): Transition<Request> | undefined {
  const dueAt = Math.min(
    ...request.changes
      .filter(({ attempt }) => holdsLock(attempt))
      .map(({ attempt, removal }) => Math.min(dueAtOf(attempt), drainOf(removal)?.dueAt ?? NEVER)),
  );
  const why = { code: 'too-late', text: say`I was away for more than 10 minutes before its turn came.` };
  return now < dueAt + APPROVAL_LIFE ? undefined : skipQueued(request, why, now);
}

export function canStop({ removal, attempt }: Change): boolean {
  if (!removal || !isUnderWay(attempt)) return false;
  if (removal.stage === 'draining') return isStoppable(removal.drain);
  return removal.stage === 'opening' ? !removal.halt : removal.stage !== 'closing';
}

export function stopChange(change: Change, user: string, now: number) {
  const { removal, attempt } = change;
  const why = { code: 'stopped', text: say`${{ person: user }} stopped it.` };
  if (removal?.stage === 'draining') return inDrain(change, stopDrain(removal.drain, why, now, user), now);
  const events = [{ event: 'drain_stopped' as const, user, code: why.code }];
  if (removal?.stage === 'opening' && attempt.state !== 'ready')
    return { state: { ...change, removal: { ...removal, halt: why } }, events };
  return sequence(
    change,
    (state) => ({ state, events }),
    (state) => skip(state, why, now),
  );
}

/** A freeze, or config that no longer allows the drain. */
export function haltOf(
  request: Request,
  change: Change,
  cluster: Cluster | undefined,
  freezes: Freeze[],
): Message | undefined {
  if (!cluster) return UNCONFIGURED;
  const isAllowed = drains(request, cluster) && !isProtected(cluster, change.group);
  const barred = isAllowed
    ? undefined
    : { code: 'policy-changed', text: say`The config no longer allows draining this group.` };
  return freezeRefusal(freezes, cluster, change.group.name) ?? readOnlyRefusal(cluster) ?? barred;
}
