// The three ways in which a drain changes: by a read, by the answers to its effects, and by a stop.

import type { Node, Unreadable } from '../kubernetes/objects.ts';
import { groupBy } from '../lists.ts';
import { type Group, isUpdating, unreadableReason } from '../node-group/group.ts';
import { type Message, say } from '../phrase.ts';
import type { ReasonCode } from '../reason-codes.ts';
import { surplusOf } from './candidates.ts';
import { checkDrain, haltOrTimeout, launchProblem } from './check.ts';
import { confirmCordons, cordonNodes, isCordonKnown, takeCordons } from './cordon.ts';
import { type ActiveDrain, type Drain, type DrainIn, NEW_TURN } from './drain.ts';
import { takeEvictions, withUnansweredEvictions } from './evict.ts';
import {
  type AnswerTo,
  type DrainAnswer,
  type DrainEffect,
  type DrainInput,
  type DrainObservation,
  type DrainTransition,
  type NodePods,
  withEventsFirst,
} from './input.ts';
import { instanceOf, nodeOf, shortName } from './instance.ts';
import { retryLater, unreadableMessage } from './pace.ts';
import { awaitRecovery } from './recover.ts';
import { isBeingDeleted, mustMove, obstacleAmong, verdictsOn } from './rules.ts';
import { stopOnceSettled, stopWithReason } from './stop.ts';
import { settleTermination, takeTermination } from './termination.ts';
import { takeExclusion, takeTurn } from './turn.ts';
import { takeUncordons, uncordonNodes } from './uncordon.ts';
import { isWrittenOff } from './wait.ts';

type Working = DrainIn<'cordoning' | 'evicting'>;

/** Why a named node can no longer go. The pods of the later nodes are checked only in a poll that has read the whole cluster. */
function reasonNodeCannotGo(
  drain: ActiveDrain,
  group: Group,
  nodes: Node[],
  { timeoutMs }: DrainInput,
  nodePods?: NodePods,
): Message | undefined {
  const { budgets = [], survey } = nodePods ?? {};
  const otherPods = groupBy(survey?.pods ?? [], ({ node }) => node);
  for (const target of drain.left) {
    const [instance, node] = [instanceOf(group, target), nodeOf(nodes, target)];
    if (node && !node.isCordoned && isCordonKnown(drain, node))
      return { code: 'uncordoned', text: say`Someone uncordoned ${shortName(target)}.` };
    if (!instance || isBeingDeleted(node)) continue;
    const pods = ((target === drain.left[0] ? nodePods?.pods : otherPods.get(target.node ?? '')) ?? []).filter(
      mustMove,
    );
    const verdicts = verdictsOn(
      { instance, node, pods, budgets, timeoutMs, isOnlyReadyPod: () => false },
      isWrittenOff(drain, { target, node }),
    );
    const obstacle = obstacleAmong(verdicts);
    if (obstacle) return { code: 'node-cannot-go', text: say`${shortName(target)} can no longer go: ${obstacle}.` };
  }
  return undefined;
}

function onKubernetesError(drain: Working, { cause, problem }: Unreadable, input: DrainInput): DrainTransition {
  if (cause === 'forbidden') return stopWithReason(drain, { code: 'forbidden', text: say`${problem}` }, input.now);
  return { state: retryLater(drain, unreadableMessage(problem), input) };
}

function drainCurrentNode(
  drain: Working,
  group: Group,
  observation: DrainObservation,
  input: DrainInput,
): DrainTransition {
  const { nodes, isAllNodes, nodePods, shortage, at } = observation;
  const [target] = drain.left;
  if (!nodes || !target) return { state: drain };
  if (nodes.kind === 'unreadable') return onKubernetesError(drain, nodes, input);
  const cannotLaunchSuccessor = drain.purpose === 'replace' ? launchProblem(group, shortage) : undefined;
  const why =
    cannotLaunchSuccessor ??
    reasonNodeCannotGo(drain, group, nodes.value, input, nodePods?.kind === 'read' ? nodePods.value : undefined);
  if (why) return stopWithReason(drain, why, input.now);

  const pause = (code: ReasonCode, text: string) => ({ state: retryLater(drain, { code, text: [text] }, input) });
  if (isUpdating(group)) return pause('updating', `EKS is updating ${input.name}.`);
  if (surplusOf(group) && drain.purpose === 'remove')
    return pause('surplus-instances', `AWS is replacing or rebalancing instances of ${input.name}.`);

  // An instance that was still launching can join at any time.
  const hasJoined = drain.left.some((one) => {
    const node = nodeOf(nodes.value, one);
    return node && !one.isLeaving && (node.name !== one.node || !isCordonKnown(drain, node));
  });
  if (drain.state === 'cordoning' || hasJoined) return cordonNodes(drain, nodes.value, at, input);

  const node = nodeOf(nodes.value, target);
  // Deleting a Node hides its pods, but does not stop them.
  if (target.node && !node) return pause('no-node', `${shortName(target)} is in the group, but its Node is gone.`);
  if (!nodePods) return { state: drain };
  if (nodePods.kind === 'unreadable') return onKubernetesError(drain, nodePods, input);
  return takeTurn(
    drain,
    { ...nodePods.value, target, node, group, allNodes: isAllNodes ? nodes.value : undefined, at },
    input,
  );
}

function proceed(drain: Working, observation: DrainObservation, input: DrainInput): DrainTransition {
  const { now, name } = input;
  const { group: reading } = observation;
  if (!reading) return { state: drain };
  if (reading.kind !== 'found') {
    const problem = unreadableReason(name, reading);
    const isLasting = reading.kind === 'gone' || reading.lasting;
    const why = isLasting ? problem : haltOrTimeout({ ...drain, waiting: problem }, input);
    return why ? stopWithReason(drain, why, now) : { state: retryLater(drain, problem, input) };
  }
  const checked = checkDrain(drain, reading.group, input);
  if ('end' in checked) return checked.end;
  // The pods that were read are those of a node that has left.
  if (checked.drain.left[0]?.id !== drain.left[0]?.id)
    return { state: { ...checked.drain, turn: NEW_TURN, dueAt: now } };
  return drainCurrentNode(checked.drain, reading.group, observation, input);
}

/** A cordon or an eviction may have worked although its answer was lost. This records those before anything is decided. */
function recordThenProceed(before: Working, observation: DrainObservation, input: DrainInput): DrainTransition {
  const { nodes, nodePods } = observation;
  const { cordons, events } = confirmCordons(
    before.cordons,
    (cordon) => nodes?.kind === 'read' && nodeOf(nodes.value, cordon)?.cordonedBy === input.request,
  );
  const drain = { ...before, cordons };
  const counted =
    drain.state === 'evicting' && drain.asked.length && nodePods?.kind === 'read'
      ? withUnansweredEvictions(drain, nodePods.value.pods)
      : undefined;
  return withEventsFirst([...events, ...(counted?.events ?? [])], proceed(counted?.drain ?? drain, observation, input));
}

const versioned = (before: Drain, { state, events, notices, effects }: DrainTransition): DrainTransition => ({
  state: { ...state, version: before.version + 1 },
  events,
  notices,
  effects,
});

export function reconcileDrain(drain: Drain, observation: DrainObservation, input: DrainInput): DrainTransition {
  if (drain.state === 'ended' || observation.version !== drain.version) return { state: drain };
  switch (drain.state) {
    case 'cordoning':
    case 'evicting':
      return versioned(drain, recordThenProceed(drain, observation, input));
    case 'terminating':
      return versioned(drain, settleTermination(drain, observation, input));
    case 'recovering':
      return versioned(drain, awaitRecovery(drain, observation, input));
    case 'uncordoning':
    case 'tidying':
      return versioned(drain, uncordonNodes(drain, observation, input));
  }
}

/** `answered` is one batch of effects, which are all of one kind. It never leads to further effects. */
export function takeDrainAnswers(drain: Drain, answered: DrainAnswer[], input: DrainInput): DrainTransition {
  const of = <Kind extends DrainEffect['kind']>(kind: Kind, attempt = drain.attempt) =>
    answered.filter(
      (one): one is DrainAnswer & AnswerTo<Kind> => one.effect.kind === kind && one.effect.attempt === attempt,
    );
  if (drain.state === 'terminating') {
    const [termination] = of('terminate', drain.termination.attempt);
    if (termination) return versioned(drain, takeTermination(drain, termination.answer, input));
  }
  if (of('cordon').length) return versioned(drain, takeCordons(drain, of('cordon'), input));
  const [exclusion] = of('exclude');
  if (exclusion) return versioned(drain, takeExclusion(drain, exclusion, input));
  if (of('evict').length) return versioned(drain, takeEvictions(drain, of('evict'), input));
  if (of('uncordon').length) return versioned(drain, takeUncordons(drain, of('uncordon'), input));
  return { state: drain };
}

/** Changes nothing in a drain that is already ending. */
export function stopDrain(drain: Drain, why: Message, now: number, user?: string): DrainTransition {
  if (drain.state === 'cordoning' || drain.state === 'evicting' || drain.state === 'recovering')
    return versioned(drain, stopWithReason(drain, why, now, user));
  if (drain.state === 'terminating' && !drain.why) return versioned(drain, stopOnceSettled(drain, why, now, user));
  return { state: drain };
}
