// One node's turn is a list of waits. Each poll goes through them in order, and stops at the first that is not over.
// When none is left, the instance is terminated.
import { MINUTE, NEVER, SECOND } from '../duration.ts';
import type { Node } from '../kubernetes/objects.ts';
import { workloadIdOf } from '../kubernetes/pods.ts';
import { type Phrase, say } from '../phrase.ts';
import type { ReasonCode } from '../reason-codes.ts';
import { plural } from '../sizes.ts';
import { allowancesOn } from './baseline.ts';
import { noPlaceReason, placesFor } from './choice.ts';
import type { Cordon, Drain } from './drain.ts';
import { movePods } from './evict.ts';
import { isAnnounced } from './forecast.ts';
import { type AnswerTo, type DrainInput, type DrainTransition, MAY_LAND_FOR, SEND_WITHIN } from './input.ts';
import { instanceOf, shortName } from './instance.ts';
import { nextPollAt, retryLater, unreadableMessage } from './pace.ts';
import { isBeingDeleted, mustMove } from './rules.ts';
import { stopWithReason } from './stop.ts';
import { intendTermination } from './termination.ts';
import { type Evicting, isWrittenOff, type NodeView, type Wait, type WaitResult, withTurn } from './wait.ts';

/** A load balancer needs a moment to stop sending new connections to a node. */
const TIME_OUT_OF_LOAD_BALANCERS = 5 * SECOND;
const LONGEST_DETACH = 2 * MINUTE;

const waitFor = (drain: Evicting, code: ReasonCode, text: Phrase, dueAt?: number): WaitResult => ({
  drain,
  waiting: { code, text },
  dueAt,
});

/** The autoscaler may be deleting this node, or enough other nodes to reach the approved size. Then the bot removes none itself. */
const awaitAutoscaler: Wait = (drain, { target, node, group, allNodes }) => {
  if (isBeingDeleted(node))
    return waitFor(drain, 'autoscaler-deleting', say`The autoscaler is removing ${shortName(target)} itself.`);
  if (target.isLeaving)
    return {
      drain,
      stop: {
        code: 'node-cannot-go',
        text: say`The autoscaler no longer means to remove ${shortName(target)}, and the card left that node to it.`,
      },
    };
  const isLeaving = (other: Node) => isBeingDeleted(other) && instanceOf(group, { id: other.instanceId ?? '' });
  const othersLeaving = allNodes?.filter(isLeaving).length ?? drain.turn.othersLeaving;
  const next = withTurn(drain, { othersLeaving });
  if (drain.byName || drain.seen - othersLeaving > drain.approved) return { drain: next };
  return waitFor(
    next,
    'autoscaler-deleting',
    say`The autoscaler is removing ${plural(othersLeaving, 'other node')}, which is enough.`,
  );
};

/** Before the first eviction, the node's pods must still have places. This is the one list of all pods for each node. */
const checkPlaces: Wait = (drain, view, { timeoutMs }) => {
  const { target, node, group, survey } = view;
  if (drain.turn.isChecked || !node || isWrittenOff(drain, view)) return { drain };
  if (!survey) return waitFor(drain, 'checking', say`I am checking where its pods can go.`, view.at);

  const { purpose } = drain;
  const [places] = placesFor([{ ...target, isNotReady: undefined }], {
    ...survey,
    group,
    purpose,
    timeoutMs,
    beside: { instances: [], lowered: drain.lowered },
  });
  const deferred = places?.afterTermination ?? [];
  const stranded = [
    ...(places?.stranded ?? []),
    ...deferred.filter((pod) => !isAnnounced(drain, 'after-termination', pod)),
  ];
  if (stranded.length)
    return {
      drain,
      stop: { code: 'no-place', text: say`${shortName(target)} can no longer go: ${noPlaceReason(stranded)}.` },
    };

  const pods = survey.pods.filter((pod) => pod.node === node.name && mustMove(pod));
  const handles = pods.flatMap(({ namespace, claims }) =>
    claims.map((name) => survey.volumes?.find(({ claim }) => claim === `${namespace}/${name}`)?.handle),
  );
  const checked = withTurn(drain, {
    isChecked: true,
    afterTermination: Object.fromEntries(
      deferred.filter(({ isReady }) => isReady).map((pod) => [workloadIdOf(pod), pod.uid]),
    ),
    volumeHandles:
      handles.length && handles.every(Boolean) ? handles.filter((handle) => handle !== undefined) : undefined,
  });
  return {
    drain: {
      ...checked,
      allowances:
        drain.allowances ??
        allowancesOn(
          drain.left.flatMap((one) => one.node ?? []),
          survey.pods,
        ),
    },
  };
};

/** A cordon does not take a node out of its load balancers. A label does. */
const leaveLoadBalancers: Wait = (drain, { target, node, at }, { now }) => {
  if (!node || node.isExcludedFromLoadBalancers)
    return { drain: withTurn(drain, { excludedAt: drain.turn.excludedAt ?? (node && now) }) };
  const [attempt, deadline] = [drain.attempt + 1, at + SEND_WITHIN];
  // The label has to be removed after a stop, also from a node that someone else cordoned.
  const labelled = (cordon: Cordon): Cordon => ({
    ...cordon,
    isLabelled: true,
    doubt: { version: node.version, until: deadline + MAY_LAND_FOR },
  });
  const cordons = drain.cordons.map((cordon) => (cordon.id === target.id ? labelled(cordon) : cordon));
  return {
    drain: { ...withTurn(drain, { excludedAt: undefined }), attempt, cordons },
    waiting: { code: 'load-balancers', text: say`It is leaving its load balancers.` },
    effects: [{ kind: 'exclude', attempt, deadline, instance: target.id, node }],
  };
};

/** A volume that is still attached when its instance dies can take six minutes to reach another node. */
const awaitVolumes: Wait = (drain, { node }, { now }) => {
  const { hadClaims, volumeHandles, emptyAt = now } = drain.turn;
  if (!hadClaims || !node?.isReady) return { drain };
  // Where the evicted pods' own volumes are not known, all are awaited, although a DaemonSet's never detach.
  const attached = node.volumesAttached.filter(
    (name) => volumeHandles?.some((handle) => name.endsWith(handle)) ?? true,
  );
  const next = withTurn(drain, { emptyAt });
  return attached.length && now < emptyAt + LONGEST_DETACH
    ? waitFor(next, 'volumes', say`${plural(attached.length, 'volume')} must detach first.`)
    : { drain: next };
};

/** Waits until the node has been out of its load balancers for 5 s. The poll that ends this wait must have read all nodes. */
const awaitLoadBalancers: Wait = (drain, { allNodes }, { now }) => {
  const readyAt = (drain.turn.excludedAt ?? 0) + TIME_OUT_OF_LOAD_BALANCERS;
  if (allNodes && now >= readyAt) return { drain };
  return waitFor(
    withTurn(drain, { needsAllNodes: true }),
    'load-balancers',
    say`It is leaving its load balancers.`,
    Math.max(readyAt, now),
  );
};

const WAITS: Wait[] = [awaitAutoscaler, checkPlaces, leaveLoadBalancers, movePods, awaitVolumes, awaitLoadBalancers];

export function takeTurn(before: Evicting, view: NodeView, input: DrainInput): DrainTransition {
  const { at, allNodes } = view;
  let drain = withTurn(before, {
    needsAllNodes: undefined,
    allNodesAt: allNodes ? at : before.turn.allNodesAt,
    isWrittenOff: isWrittenOff(before, view),
  });
  for (const wait of WAITS) {
    const { drain: next, stop, waiting, effects = [], dueAt = NEVER } = wait(drain, view, input);
    drain = next;
    if (stop) return stopWithReason(drain, stop, input.now);
    if (!waiting) continue;
    const failingSince = effects.length ? drain.failingSince : undefined;
    const pollAt = dueAt < NEVER ? Math.min(dueAt, drain.since + input.timeoutMs) : nextPollAt(drain, input);
    return { state: { ...drain, waiting, failingSince, dueAt: pollAt }, effects };
  }
  return intendTermination(drain, view.target, at, input);
}

export function takeExclusion(drain: Drain, { answer }: AnswerTo<'exclude'>, input: DrainInput): DrainTransition {
  const { now } = input;
  if (drain.state !== 'evicting') return { state: drain };
  if (answer.kind === 'patched')
    return { state: { ...withTurn(drain, { excludedAt: now }), failingSince: undefined, dueAt: now } };
  if (answer.kind !== 'unreadable') return { state: drain };
  if (answer.cause !== 'forbidden') return { state: retryLater(drain, unreadableMessage(answer.problem), input) };
  return stopWithReason(
    drain,
    { code: 'forbidden', text: say`I could not take the node out of its load balancers. ${answer.problem}` },
    now,
  );
}
