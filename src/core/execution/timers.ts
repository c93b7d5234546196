// What a request does when a time comes, with no need to read AWS.

import { expire, remindApprovers } from '../approval/endings.ts';
import { NEVER, SECOND } from '../duration.ts';
import { title } from '../names.ts';
import { type Message, say } from '../phrase.ts';
import {
  type Change,
  endQueued,
  outcomeOf,
  pendingRestoresOf,
  queuedAt,
  withOutcome,
  withProgress,
  withRestore,
} from '../request/change.ts';
import { enterPhase, finishIfSettled, firstRestoreAt, isOpen, type Request } from '../request/request.ts';
import { startTimeOf } from '../request/timing.ts';
import { forEachChange } from '../request/transition.ts';
import { settle } from '../resource/outcome.ts';
import type { ResourceRef } from '../resource/resource.ts';
import { withFrozenTime } from '../restore/expiry.ts';
import { restoreDueAt } from '../restore/restore.ts';
import { giveUpRestore, postponeRestore } from '../restore/try.ts';
import { sequence, type Transition } from '../transition.ts';
import { postpone, readyAt } from '../write/attempt.ts';
import { endReminderAt, leaseOf } from './due.ts';
import { type Effect, restoreInputOf, type StoredInput } from './input.ts';
import { beginBy, tooLate } from './second-plan.ts';

/** Many changes may share a start time. Their writes should all go before any card is drawn. */
const CARD_DELAY = 2 * SECOND;

export type TimerInput = StoredInput & {
  /** Another request holds the resource's lock. */
  isLocked(resource: ResourceRef): boolean;
  /** Another process is working under this lease. */
  isLeased(lease: string): boolean;
};

function start(request: Request, now: number): Transition<Request> {
  const changes = request.changes.map((change) => withProgress(change, queuedAt(now, 'lock')));
  const card = { ...request.card, retryAt: Math.max(request.card.retryAt ?? 0, now + CARD_DELAY) };
  return { state: enterPhase({ ...request, changes, card }, { state: 'applying' }) };
}

function whileOpen(request: Request, now: number): Transition<Request> | undefined {
  if (request.state !== 'pending' && request.state !== 'scheduled') return undefined;
  const isReminderDue = (request.remindAt ?? NEVER) <= now;
  if (request.state === 'pending')
    return request.expiresAt <= now ? expire(request) : isReminderDue ? remindApprovers(request) : undefined;
  const startsAt = startTimeOf(request) ?? now;
  if (startsAt <= now) return start(request, now);
  const text = request.liveWarnings?.some(({ code }) => code === 'frozen')
    ? say`This is to start ${{ time: startsAt }}, but a freeze holds it. The card says how to lift the freeze.`
    : say`This starts ${{ time: startsAt }}. To call it off, use Cancel or Reject on the card.`;
  return isReminderDue
    ? { state: enterPhase(request, { state: 'scheduled' }), notices: [{ code: 'starting', text }] }
    : undefined;
}

function remindOfEnd(request: Request, now: number): Transition<Request> {
  const end = firstRestoreAt(request);
  const text = say`This change ends ${{ time: end }}. Need it for longer?`;
  const stillHolds = request.changes.some((change) => pendingRestoresOf(change).length && !change.changedSince);
  return {
    state: { ...request, isEndReminderSent: true },
    notices: stillHolds && end > now ? [{ code: 'reminder', text, mention: [request.requester] }] : [],
  };
}

/** A change with a start time takes its lock for one try. */
function takeLock(request: Request, change: Change, { isLocked, now }: TimerInput): Transition<Change> | undefined {
  const { progress, resource } = change;
  if (progress.state !== 'queued' || progress.waitsFor !== 'lock' || progress.dueAt > now) return undefined;
  const late = tooLate(request, change, now);
  if (late) return endQueued(change, 'failed', late, now);
  const locked: Message = { code: 'locked', text: say`Another change to ${title(resource)} is under way.` };
  return {
    state: withProgress(
      change,
      isLocked(resource)
        ? postpone(progress, now, locked, beginBy(request, change))
        : { ...progress, waitsFor: 'check' },
    ),
  };
}

function beginRestore(request: Request, change: Change, input: TimerInput): Transition<Change, Effect> | undefined {
  const { restore, resource } = change;
  const { now } = input;
  if (!restore || restoreDueAt(restore) > now) return undefined;
  const givenUp = giveUpRestore(restore, restoreInputOf(request, change, input));
  if (givenUp || input.isLocked(resource))
    return withRestore(change, givenUp ?? { state: postponeRestore(restore, now) });
  // A count of capacity that is still going on is about to be overtaken by the restore.
  const note: Message = { code: 'overtaken', text: say`The timer ended while I was still counting its nodes.` };
  const outcome = outcomeOf(change);
  const earlier =
    restore.applied?.countAt === undefined
      ? undefined
      : settle(restore.applied, { resource, isRestore: true, now }, note);
  return sequence<Change>(
    change,
    (state) => outcome?.countAt !== undefined && withOutcome(state, settle(outcome, { resource, now }, note)),
    (state) =>
      withRestore(state, { events: earlier?.events, state: { ...restore, applied: undefined, attempt: readyAt(now) } }),
  );
}

/** The state is the very same request if no time has come. */
export function fireTimers(request: Request, input: TimerInput): Transition<Request, Effect> {
  const { isLeased, now } = input;
  return sequence<Request, Effect>(
    request,
    (state) => whileOpen(state, now),
    (state) => endReminderAt(state) <= now && remindOfEnd(state, now),
    (state) =>
      forEachChange<Effect>(
        state,
        (change) =>
          !isLeased(leaseOf(state, change)) && (takeLock(state, change, input) ?? beginRestore(state, change, input)),
      ),
    finishIfSettled,
  );
}

/**
 * A freeze has begun or ended. An open card is drawn again, and whatever a freeze was holding is tried at once, which
 * finds out whether a freeze still holds it. Returns undefined for a request that no freeze concerns.
 */
export function onFreezesChanged(request: Request, now: number): Transition<Request> | undefined {
  const next = forEachChange<never>(request, (change) => {
    const { progress, restore } = change;
    if (progress.state === 'queued' && progress.note?.code === 'frozen')
      return { state: withProgress(change, { ...progress, since: now, dueAt: now, note: undefined }) };
    if (!restore?.pending.length) return undefined;
    if (restore.note?.code === 'frozen')
      return withRestore(change, { state: { ...withFrozenTime(restore, [], now), retryAt: now, stuck: undefined } });
    // A restore that waits for its value to fit must notice a new freeze, which stops its 24 hours.
    return (
      restore.pending.some(({ expiresAt }) => expiresAt) && withRestore(change, { state: { ...restore, retryAt: now } })
    );
  });
  return isOpen(request) || next.state !== request ? next : undefined;
}
