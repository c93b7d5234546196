// The parts of a step that are the same whether a read or an answer set it off.
import { type Circumstances, endPassed } from '../approval/replan.ts';
import { type Attempt, holdsLock } from '../attempt/attempt.ts';
import { findCluster } from '../cluster/cluster.ts';
import { title } from '../node-group/group.ts';
import { haltOf } from '../removal/turns.ts';
import type { Restore } from '../restore/ledger.ts';
import { finishTry } from '../restore/reconcile.ts';
import type { Timer } from '../restore/report.ts';
import { sequence, type Transition } from '../transition.ts';
import { afterEnd } from './carry-out.ts';
import type { Effect } from './effect.ts';
import { type Change, homeOf, type Request } from './request.ts';

/** For a transition of a change that held its lock. */
export const thenHandOver = (
  request: Request,
  change: Change,
  next: Transition<Change, Effect>,
  circumstances: Pick<Circumstances, 'waiting' | 'now'>,
) =>
  sequence<Change, Effect>(
    change,
    () => next,
    (one) => holdsLock(change.attempt) && afterEnd(request, one, circumstances),
  );

export function drainCircumstances(
  request: Request,
  change: Change,
  { config, freezes, now }: Pick<Circumstances, 'config' | 'freezes' | 'now'>,
) {
  const cluster = findCluster(config, homeOf(change));
  return {
    now,
    request: request.id,
    name: title(change.group),
    timeoutMs: cluster?.policy.drainTimeoutMs ?? 0,
    halt: haltOf(request, change, cluster, freezes) ?? endPassed(request, now),
    notAfter: request.endsAt,
  };
}

/** A try whose write is no longer in flight is over, and lets go of the lock. */
export function afterWrite(
  restore: Restore,
  next: Transition<Attempt>,
  timer: Timer,
  now: number,
  cause?: string,
): Transition<Restore> {
  const { state: attempt } = next;
  const isInFlight = attempt.state === 'sending' || attempt.state === 'accepted';
  return sequence<Restore>(
    restore,
    (state) => ({ ...next, state: { ...state, attempt } }),
    (state) => !isInFlight && finishTry(state, attempt, timer, now, cause),
  );
}
