// One turn at an approved request. Each change that was read moves as far as its observation allows.

import { announceEmergency } from '../approval/emergency.ts';
import { readsKubernetes } from '../cluster/cluster.ts';
import { countAfterWrite, driverOf } from '../drivers/drivers.ts';
import { NEVER } from '../duration.ts';
import {
  type Change,
  canStop,
  clusterOf,
  outcomeOf,
  planOf,
  waitsFor,
  withOutcome,
  withRestore,
} from '../request/change.ts';
import { finishIfSettled, isStarted, type Request } from '../request/request.ts';
import { type Observation, sameResource } from '../resource/resource.ts';
import { timeUpNotice } from '../restore/report.ts';
import { confirmRestore, takeRestoreAnswer, tryRestore } from '../restore/try.ts';
import { sameBounds } from '../sizes.ts';
import type { StepAnswer } from '../steps/steps.ts';
import { sequence, type Transition } from '../transition.ts';
import { awaitsAnswerTo } from '../write/send.ts';
import { beginAlone, beginTogether } from './begin.ts';
import { isAllOrNothing, nextStepAt } from './due.ts';
import {
  type ChangeObservation,
  type Effect,
  type ExecutionInput,
  restoreInputOf,
  type StoredInput,
  tracksOf,
} from './input.ts';
import { expireWaitingChanges, releaseNextChange } from './one-at-a-time.ts';
import { updateChanges } from './record-change.ts';
import { decideDueStep, stopChange, takeStepAnswer } from './run-steps.ts';

type Next = Transition<Change, Effect> | undefined;

function advanceChange(request: Request, change: Change, seen: ChangeObservation, input: ExecutionInput): Next {
  if (waitsFor(change) !== 'check') return decideDueStep(request, change, seen, input);
  return nextStepAt(change) <= seen.at ? beginAlone(request, change, input) : undefined;
}

function advanceRestore(request: Request, change: Change, observation: Observation, input: ExecutionInput): Next {
  const { restore } = change;
  const attempt = restore?.attempt;
  if (!restore || !attempt || attempt.dueAt > observation.at) return undefined;
  const restoreInput = restoreInputOf(request, change, input);
  if (attempt.state !== 'ready')
    return withRestore(change, confirmRestore(restore, attempt, observation, restoreInput));
  return withRestore(
    change,
    tryRestore(restore, attempt, { ...restoreInput, observation, freezes: input.freezes, token: input.newToken() }),
  );
}

function countCapacityOf(
  request: Request,
  change: Change,
  observation: ChangeObservation,
  input: ExecutionInput,
): Next {
  const { resource, restore, sentNotices } = change;
  const countInput = { resource, observation, sentNotices, tracks: tracksOf(input, change), now: input.now };
  const outcome = outcomeOf(change);
  // The read that showed a write is also its first count, unless Kubernetes has to be asked.
  const isFirstCount = outcome?.at === input.now && !readsKubernetes(clusterOf(input.config, change));
  if (outcome?.countAt !== undefined && (isFirstCount || observation.isForCount))
    return withOutcome(change, countAfterWrite(outcome, { ...countInput, workloads: request.raise?.workloads }));
  if (restore?.applied?.countAt === undefined || !observation.isForCount) return undefined;
  const counted = countAfterWrite(restore.applied, { ...countInput, isRestore: true });
  return withRestore(change, { ...counted, state: { ...restore, applied: counted.state } });
}

/** The notices that wait for a time and a read. */
function postTimedNotices(request: Request, change: Change, observation: Observation, input: ExecutionInput): Next {
  const found = sameResource(change.resource, observation.reading);
  const live = 'resource' in found ? found.resource : undefined;
  const hasCome = (time = NEVER) => time <= observation.at;
  const unseen =
    live && sameBounds(live.sizes, planOf(change).after) && driverOf(live.ref).unseenBounds?.(live, observation);
  return sequence(
    change,
    (state) =>
      hasCome(state.timeUpAt) && {
        state: { ...state, timeUpAt: undefined },
        notices: [
          { ...timeUpNotice(restoreInputOf(request, state, input), live?.sizes), mention: [request.requester] },
        ],
      },
    (state) =>
      hasCome(state.autoscalerCheckAt) && {
        state: { ...state, autoscalerCheckAt: undefined },
        notices: unseen ? [{ code: 'bounds-unseen', text: unseen }] : [],
      },
  );
}

/** Runs each decision over the request's changes, and then whatever follows for the request as a whole. */
function advance(
  request: Request,
  { now }: StoredInput,
  ...decisions: ((request: Request) => Transition<Request, Effect> | undefined)[]
) {
  return sequence<Request, Effect>(
    request,
    ...decisions,
    (state) => releaseNextChange(state, now),
    announceEmergency,
    finishIfSettled,
  );
}

export function reconcileRequest(request: Request, input: ExecutionInput): Transition<Request, Effect> {
  // A request with a start time can be called off while its resources are being read.
  if (!isStarted(request)) return { state: request };
  if (isAllOrNothing(request)) return advance(request, input, (state) => beginTogether(state, input));
  const onObserved =
    (decide: (request: Request, change: Change, seen: ChangeObservation, input: ExecutionInput) => Next) =>
    (state: Request) =>
      updateChanges(state, input, (change, latest) => {
        const seen = input.observations.get(change.resource.id);
        return seen && decide(latest, change, seen, input);
      });
  return advance(
    request,
    input,
    (state) => expireWaitingChanges(state, input.now),
    onObserved(advanceChange),
    onObserved(advanceRestore),
    onObserved(countCapacityOf),
    onObserved(postTimedNotices),
  );
}

/** An answer or a click comes with no read, so no step can send anything on it. */
const withoutReads = (input: StoredInput): ExecutionInput => ({
  ...input,
  ...{
    freezes: [],
    sleeps: [],
    observations: new Map(),
    emergencyUse: new Map(),
    approvalDoubts: new Map(),
    schedules: new Map(),
  },
  newToken: () => '',
});

/** `answers` go by resource id. */
export function takeAnswers(
  request: Request,
  answers: Map<string, StepAnswer>,
  input: StoredInput,
): Transition<Request, Effect> {
  function takeAnswer(change: Change, latest: Request): Next {
    const { resource, restore } = change;
    const answered = answers.get(resource.id);
    if (answered?.kind === 'write' && restore && awaitsAnswerTo(restore.attempt, answered.write))
      return withRestore(
        change,
        takeRestoreAnswer(restore, restore.attempt, answered.answer, restoreInputOf(latest, change, input)),
      );
    return answered && takeStepAnswer(latest, change, answered, withoutReads(input));
  }
  return advance(request, input, (state) => updateChanges(state, input, takeAnswer));
}

export const stopChanges = (request: Request, user: string, input: StoredInput) =>
  advance(request, input, (state) =>
    updateChanges(
      state,
      input,
      (change, latest) => canStop(change) && stopChange(latest, change, user, withoutReads(input)),
    ),
  );
