// One step of a request that is under way: each change that was observed moves as far as its observation allows.
import type { Circumstances } from '../approval/replan.ts';
import type { Attempt, AttemptIn } from '../attempt/attempt.ts';
import { followCapacity } from '../attempt/capacity.ts';
import { confirm } from '../attempt/confirm.ts';
import type { Observation } from '../attempt/observation.ts';
import { type Cluster, findCluster } from '../cluster/cluster.ts';
import { reconcileDrain } from '../drain/reconcile.ts';
import { MINUTE } from '../duration.ts';
import { autoscalerRemarks } from '../kubernetes/autoscaler.ts';
import { sameGroup } from '../node-group/group.ts';
import { changedBounds, type Plan } from '../plan.ts';
import { afterRemovalWrite, close, inDrain } from '../removal/course.ts';
import { drainOf } from '../removal/removal.ts';
import { lapseQueue, passTurn } from '../removal/turns.ts';
import type { Restore } from '../restore/ledger.ts';
import { tryRestore } from '../restore/reconcile.ts';
import { timeUp } from '../restore/report.ts';
import { sameBounds } from '../sizes.ts';
import { sequence, type Transition } from '../transition.ts';
import { afterEnd, announceEmergency, carryOutAlone, carryOutTogether } from './carry-out.ts';
import { inAttempt, inRestore, subjectOf, timerOf } from './change.ts';
import { dueAtOf, movesAsOne } from './due.ts';
import type { Effect } from './effect.ts';
import { finish } from './finish.ts';
import { anySent, type Change, changeTo, homeOf, isStarted, planOf, type Request } from './request.ts';
import { afterWrite, drainCircumstances, thenHandOver } from './steps.ts';
import { ofChange } from './transition.ts';

/** The autoscaler looks at its groups' bounds about once a minute. */
const TIME_TO_NOTICE = 3 * MINUTE;

type Step = { request: Request; cluster?: Cluster; observation: Observation; circumstances: Circumstances };

const readsKubernetes = (cluster?: Cluster) => cluster !== undefined && cluster.policy.kubernetes !== 'off';

/** The read that showed a write is also its first count, unless Kubernetes has to be asked. */
function countAtOnce(attempt: Attempt, change: Change, plan: Plan, { cluster, observation, circumstances }: Step) {
  return (
    attempt.state === 'applied' &&
    !readsKubernetes(cluster) &&
    followCapacity(attempt, subjectOf(change, circumstances.now), plan, observation)
  );
}

function confirmChange(
  change: Change,
  attempt: AttemptIn<'sending' | 'accepted'>,
  step: Step,
): Transition<Change, Effect> {
  const { request, cluster, observation, circumstances } = step;
  const { now } = circumstances;
  const checksAutoscaler = (one: Change) =>
    one.attempt.state === 'applied' && readsKubernetes(cluster) && changedBounds(planOf(one)).length > 0;
  return sequence<Change, Effect>(
    change,
    (one) => afterRemovalWrite(request, one, confirm(attempt, subjectOf(one, now), observation), now),
    (one) => afterEnd(request, one, circumstances),
    (one) => checksAutoscaler(one) && { state: { ...one, autoscalerCheckAt: now + TIME_TO_NOTICE } },
    (one) => {
      const counted = countAtOnce(one.attempt, one, planOf(one), step);
      return counted && inAttempt(one, counted);
    },
  );
}

function moveDrain(
  change: Change,
  { request, observation, circumstances }: Step,
): Transition<Change, Effect> | undefined {
  const drain = drainOf(change.removal);
  if (!drain || !observation.drain) return undefined;
  const next = reconcileDrain(drain, observation.drain, drainCircumstances(request, change, circumstances));
  return thenHandOver(request, change, inDrain(change, next, circumstances.now), circumstances);
}

function moveChange(change: Change, step: Step): Transition<Change, Effect> | undefined {
  const { attempt } = change;
  const { request, observation, circumstances } = step;
  if (dueAtOf(attempt) > observation.at) return undefined;
  switch (attempt.state) {
    case 'ready': {
      const { removal } = change;
      if (removal?.stage !== 'closing') return carryOutAlone(request, change, circumstances);
      return thenHandOver(request, change, close(request, change, attempt, removal, circumstances), circumstances);
    }
    case 'sending':
    case 'accepted':
      return confirmChange(change, attempt, step);
    case 'applied':
      return inAttempt(
        change,
        followCapacity(attempt, subjectOf(change, circumstances.now), planOf(change), observation),
      );
    default:
      return undefined;
  }
}

function moveRestore(
  change: Change,
  { request, cluster, observation, circumstances }: Step,
): Transition<Restore, Effect> | undefined {
  const { restore, group } = change;
  const attempt = restore?.attempt;
  if (!restore || !attempt || dueAtOf(attempt) > observation.at) return undefined;
  const { now, freezes, waiting } = circumstances;
  const timer = timerOf(request, change, cluster);
  switch (attempt.state) {
    case 'ready':
      return tryRestore(restore, attempt, timer, {
        observation,
        freezes,
        others: waiting.get(group.arn) ?? [],
        token: circumstances.newToken(),
        now,
      });
    case 'sending':
    case 'accepted':
      return afterWrite(restore, confirm(attempt, subjectOf(change, now), observation), timer, now);
    case 'applied': {
      const next = followCapacity(attempt, subjectOf(change, now), attempt.write?.plan ?? planOf(change), observation);
      return { ...next, state: { ...restore, attempt: next.state } };
    }
    default:
      return undefined;
  }
}

/** The notices that wait for a time and a read. */
function remark(change: Change, { request, cluster, observation }: Step): Transition<Change> {
  const found = sameGroup(change.group, observation.reading);
  const live = 'group' in found ? found.group : undefined;
  const hasCome = (time?: number) => time !== undefined && time <= observation.at;
  const unseen =
    live &&
    observation.autoscaler &&
    sameBounds(live.sizes, planOf(change).after) &&
    autoscalerRemarks(observation.autoscaler, live, observation.at).unseenBounds;
  return sequence(
    change,
    (one) =>
      hasCome(one.timeUpAt) && {
        state: { ...one, timeUpAt: undefined },
        notices: [{ ...timeUp(timerOf(request, one, cluster), live), mention: [request.requester] }],
      },
    (one) =>
      hasCome(one.autoscalerCheckAt) && {
        state: { ...one, autoscalerCheckAt: undefined },
        notices: unseen ? [{ code: 'bounds-unseen', text: unseen }] : [],
      },
  );
}

export function reconcile(request: Request, circumstances: Circumstances): Transition<Request, Effect> {
  // With a start time it can be cancelled or rejected while its groups are being read.
  if (!isStarted(request)) return { state: request };
  const moveGroup =
    ([arn, observation]: [string, Observation]) =>
    (state: Request) => {
      const change = changeTo(state, arn);
      if (!change) return undefined;
      const step = {
        request: state,
        cluster: findCluster(circumstances.config, homeOf(change)),
        observation,
        circumstances,
      };
      const restoring = moveRestore(change, step);
      // A restore that a change has only just come to owe waits for a read of its own.
      const moved = restoring ? inRestore(change, restoring) : moveChange(change, step);
      return ofChange(
        state,
        sequence<Change, Effect>(
          change,
          () => moved,
          (one) => moveDrain(one, step),
          (one) => remark(one, step),
        ),
      );
    };
  const steps = movesAsOne(request)
    ? [(state: Request) => carryOutTogether(state, circumstances)]
    : [...circumstances.observations].map(moveGroup);
  return sequence<Request, Effect>(
    request,
    (state) => lapseQueue(state, circumstances.now),
    ...steps,
    (state) => passTurn(state, circumstances.now),
    (state) => state.emergency && !state.isEmergencyAnnounced && anySent(state) && announceEmergency(state),
    finish,
  );
}
