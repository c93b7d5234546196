// The three ways in which a drain changes: by a read, by the answers to its effects, and by a stop.
import { type Group, isUpdating, unreadability } from '../group.ts';
import type { Node, Unreadable } from '../kubernetes/objects.ts';
import { type Message, say } from '../phrase.ts';
import { confirmed, cordonNodes, isCordonKnown, takeCordons } from './cordon.ts';
import type { Course, Drain, In } from './drain.ts';
import { evictPods, takeEvictions, unansweredEvictions } from './evict.ts';
import { obstacleTo } from './obstacle.ts';
import { retrying, trouble } from './pace.ts';
import { interruption, steer } from './steer.ts';
import type { Answered, AnswerTo, Circumstances, DrainEffect, DrainObservation, Step, Workloads } from './step.ts';
import { after } from './step.ts';
import { stop, stopOnceSettled } from './stop.ts';
import { instanceOf, nodeOf, shortName } from './target.ts';
import { settleTermination, takeTermination } from './termination.ts';
import { takeUncordons, uncordonNodes } from './uncordon.ts';

type Working = In<'cordoning' | 'evicting'>;

/** The first of the nodes still to go that may not, any more. */
function blockage(drain: Course, group: Group, nodes: Node[], workloads?: Workloads): Message | undefined {
  for (const target of drain.left) {
    const [instance, node] = [instanceOf(group, target), nodeOf(nodes, target)];
    if (node && !node.isCordoned && isCordonKnown(drain, node)) {
      return { code: 'uncordoned', text: say`Someone uncordoned ${shortName(target)}.` };
    }
    const pods = workloads?.pods.filter((pod) => node && pod.node === node.name) ?? [];
    const obstacle = instance && obstacleTo(instance, node, pods, workloads?.budgets ?? []);
    if (obstacle) return { code: 'node-cannot-go', text: say`${shortName(target)} can no longer go: ${obstacle}.` };
  }
  return undefined;
}

function blinded(drain: Working, { cause, problem }: Unreadable, circumstances: Circumstances): Step {
  if (cause === 'forbidden') return stop(drain, { code: 'forbidden', text: say`${problem}` }, circumstances.now);
  return { state: retrying(drain, trouble(problem), circumstances) };
}

function workOn(drain: Working, group: Group, observation: DrainObservation, circumstances: Circumstances): Step {
  const { nodes, workloads, at } = observation;
  const [target] = drain.left;
  if (!nodes || !target) return { state: drain };
  if (nodes.kind === 'unreadable') return blinded(drain, nodes, circumstances);
  const why = blockage(drain, group, nodes.value, workloads?.kind === 'read' ? workloads.value : undefined);
  if (why) return stop(drain, why, circumstances.now);

  const pause = (code: string, text: string) => ({ state: retrying(drain, { code, text: [text] }, circumstances) });
  if (isUpdating(group)) return pause('updating', `EKS is updating ${circumstances.name}.`);
  // An instance that was still launching can join at any time.
  const hasJoined = drain.left.some((one) => {
    const node = nodeOf(nodes.value, one);
    return node && (node.name !== one.node || !isCordonKnown(drain, node));
  });
  if (drain.state === 'cordoning' || hasJoined) return cordonNodes(drain, nodes.value, at, circumstances);

  const node = nodeOf(nodes.value, target);
  // Deleting a Node hides its pods, but does not stop them.
  if (target.node && !node) return pause('no-node', `${shortName(target)} is in the group, but its Node is gone.`);
  if (!workloads) return { state: drain };
  if (workloads.kind === 'unreadable') return blinded(drain, workloads, circumstances);
  return evictPods(drain, { ...workloads.value, target, node, at }, circumstances);
}

function proceed(drain: Working, observation: DrainObservation, circumstances: Circumstances): Step {
  const { now, name } = circumstances;
  const { group: reading } = observation;
  if (!reading) return { state: drain };
  if (reading.kind !== 'found') {
    const problem = unreadability(name, reading);
    const isLasting = reading.kind === 'gone' || reading.lasting;
    const why = isLasting ? problem : interruption({ ...drain, waiting: problem }, circumstances);
    return why ? stop(drain, why, now) : { state: retrying(drain, problem, circumstances) };
  }
  const steered = steer(drain, reading.group, circumstances);
  if ('end' in steered) return steered.end;
  // The pods that were read are those of a node that has left.
  if (steered.drain.left[0]?.id !== drain.left[0]?.id) return { state: { ...steered.drain, dueAt: now } };
  return workOn(steered.drain, reading.group, observation, circumstances);
}

/** First puts on record what earlier effects did without an answer, whatever is decided next. */
function work(before: Working, observation: DrainObservation, circumstances: Circumstances): Step {
  const { nodes, workloads } = observation;
  const { cordons, events } = confirmed(
    before.cordons,
    (cordon) => nodes?.kind === 'read' && nodeOf(nodes.value, cordon)?.cordonedBy === circumstances.request,
  );
  let drain = { ...before, cordons };
  if (drain.state === 'evicting' && drain.asked.length && workloads?.kind === 'read') {
    events.push(...unansweredEvictions(drain, workloads.value.pods));
    drain = { ...drain, asked: [], attempt: drain.attempt + 1 };
  }
  return after(events, proceed(drain, observation, circumstances));
}

const versioned = (before: Drain, { state, events, notices, effects }: Step): Step => ({
  state: { ...state, version: before.version + 1 },
  events,
  notices,
  effects,
});

export function reconcileDrain(drain: Drain, observation: DrainObservation, circumstances: Circumstances): Step {
  if (drain.state === 'ended' || observation.version !== drain.version) return { state: drain };
  switch (drain.state) {
    case 'cordoning':
    case 'evicting':
      return versioned(drain, work(drain, observation, circumstances));
    case 'terminating':
      return versioned(drain, settleTermination(drain, observation, circumstances));
    case 'uncordoning':
    case 'tidying':
      return versioned(drain, uncordonNodes(drain, observation, circumstances));
  }
}

/** `answered` is one batch of effects, which are all of one kind. It never leads to further effects. */
export function takeAnswers(drain: Drain, answered: Answered[], circumstances: Circumstances): Step {
  const of = <Kind extends DrainEffect['kind']>(kind: Kind, attempt = drain.attempt) =>
    answered.filter(
      (one): one is Answered & AnswerTo<Kind> => one.effect.kind === kind && one.effect.attempt === attempt,
    );
  if (drain.state === 'terminating') {
    const [termination] = of('terminate', drain.termination.attempt);
    if (termination) return versioned(drain, takeTermination(drain, termination.answer, circumstances));
  }
  if (of('cordon').length) return versioned(drain, takeCordons(drain, of('cordon'), circumstances));
  if (of('evict').length) return versioned(drain, takeEvictions(drain, of('evict'), circumstances));
  if (of('uncordon').length) return versioned(drain, takeUncordons(drain, of('uncordon'), circumstances));
  return { state: drain };
}

/** Changes nothing in a drain that is already ending. */
export function stopDrain(drain: Drain, why: Message, now: number, user?: string): Step {
  if (drain.state === 'cordoning' || drain.state === 'evicting') return versioned(drain, stop(drain, why, now, user));
  if (drain.state === 'terminating' && !drain.why) return versioned(drain, stopOnceSettled(drain, why, now, user));
  return { state: drain };
}
