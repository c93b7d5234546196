// What a request does when a time comes, with no need to look at AWS.
import { expire, remindApprovers } from '../approval/endings.ts';
import { sendBy, tooLate } from '../approval/replan.ts';
import { settle } from '../attempt/capacity.ts';
import { conclude, later } from '../attempt/send.ts';
import { title } from '../node-group/group.ts';
import { say } from '../phrase.ts';
import { beginTry, giveUp, postpone, restoreDueAt } from '../restore/reconcile.ts';
import { announceStart, start } from '../start/timers.ts';
import { sequence, type Transition } from '../transition.ts';
import { inAttempt, inRestore, subjectOf, timerOf } from './change.ts';
import { endReminderAt, firstEnd, leasedUntil, leaseOf } from './due.ts';
import { finish } from './finish.ts';
import { type Change, isStarted, type Request } from './request.ts';
import { ofChange } from './transition.ts';

function whileOpen(request: Request, now: number): Transition<Request> | undefined {
  if (request.state !== 'pending' && request.state !== 'scheduled') return undefined;
  const { startsAt = now } = request;
  const reminds = request.remindAt !== undefined && request.remindAt <= now;
  if (request.state === 'pending')
    return request.expiresAt <= now ? expire(request) : reminds ? remindApprovers(request) : undefined;
  return startsAt <= now ? start(request, now) : reminds ? announceStart(request, startsAt, now) : undefined;
}

function remindOfEnd(request: Request, now: number): Transition<Request> {
  const end = firstEnd(request);
  const text = say`This change ends ${{ time: end }}. Need it for longer?`;
  const holds = request.changes.some(({ restore, changedSince }) => restore?.owed.length && !changedSince);
  return {
    state: { ...request, reminded: true },
    notices: holds && end > now ? [{ code: 'reminder', text, mention: [request.requester] }] : [],
  };
}

/** A group with a start time takes its lock for one try. */
function leaveWaiting(
  request: Request,
  change: Change,
  isLocked: boolean,
  now: number,
): Transition<Change> | undefined {
  const { attempt } = change;
  if (attempt.state !== 'waiting' || attempt.dueAt > now) return undefined;
  const late = tooLate(request, change, now);
  if (late) return inAttempt(change, conclude(attempt, subjectOf(change, now), 'failed', late));
  const locked = { code: 'locked', text: say`Another change holds ${title(change.group)}'s lock.` };
  return inAttempt(change, {
    state: isLocked ? later(attempt, now, locked, sendBy(request, change)) : { ...attempt, state: 'ready' },
  });
}

function beginRestore(
  request: Request,
  change: Change,
  isLocked: boolean,
  now: number,
): Transition<Change> | undefined {
  const { restore } = change;
  if (!restore || restoreDueAt(restore) > now) return undefined;
  const givenUp = giveUp(restore, timerOf(request, change), now);
  if (givenUp || isLocked) return inRestore(change, givenUp ?? { state: postpone(restore, now) });
  // Whatever is still being followed into service is about to be overtaken.
  const note = { code: 'overtaken', text: say`The time was up before it settled.` };
  return sequence(
    change,
    (one) => one.attempt.state === 'applied' && inAttempt(one, settle(one.attempt, now, note)),
    (one) => restore.attempt?.state === 'applied' && { ...settle(restore.attempt, now, note), state: one },
    (one) => inRestore(one, { state: beginTry(restore, now) }),
  );
}

/** `locked` are the groups whose lock another request holds. Undefined if no time has come. */
export function fireTimers(request: Request, locked: string[], now: number): Transition<Request> | undefined {
  let hasFired = false;
  const fired = <T>(transition: T) => {
    hasFired ||= Boolean(transition);
    return transition;
  };
  const ofGroup = (_: Change, index: number) => (state: Request) => {
    const change = state.changes[index];
    if (!change || !isStarted(state) || leasedUntil(state, leaseOf(state, change)) > now) return undefined;
    const isLocked = locked.includes(change.group.arn);
    const next = fired(leaveWaiting(state, change, isLocked, now) ?? beginRestore(state, change, isLocked, now));
    return next && ofChange(state, next);
  };
  const all = sequence(
    request,
    (state) => fired(whileOpen(state, now)),
    (state) => fired(endReminderAt(state) <= now && remindOfEnd(state, now)),
    ...request.changes.map(ofGroup),
    (state) => fired(finish(state)),
  );
  return hasFired ? all : undefined;
}
