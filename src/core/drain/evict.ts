// Emptying the node in hand.
import { budgetsCovering, isMovable } from '../kubernetes/budgets.ts';
import type { DisruptionBudget, Node, Pod } from '../kubernetes/objects.ts';
import { type Message, say } from '../phrase.ts';
import type { AuditDraft } from '../transition.ts';
import { hasMissingPods, hasUnschedulable, withBaselines } from './baseline.ts';
import type { Baseline, Drain, DrainIn } from './drain.ts';
import {
  type AnswerTo,
  type DrainInput,
  type DrainTransition,
  SEND_WITHIN,
  type Workloads,
  withEventsFirst,
} from './input.ts';
import { auditDetailsOf, listFew, type NamedInstance } from './instance.ts';
import { fullName, mustMove } from './obstacle.ts';
import { nextPollAt, retryLater, unreadableMessage } from './pace.ts';
import { stopWithReason } from './stop.ts';
import { intendTermination } from './termination.ts';

type EvictionView = Workloads & { target: NamedInstance; node?: Node; at: number };

const workloadsOf = (some: (Pod | Baseline)[]) => listFew(some.map((one) => `${one.namespace}/${one.workload}`));
const heldBy = (budgets: string[], more = ''): Message => ({
  code: 'budget',
  text: say`${budgets.length ? `The budget ${listFew(budgets)}` : 'A budget'} allows no eviction for now.${more}`,
});

/**
 * As many of each budget's pods as it allows. One that allows none is still asked for one, because its status may be
 * old and a pod that is not Ready may be free to go. That one is a different pod each time.
 */
function podsToEvict(pods: Pod[], budgets: DisruptionBudget[], attempt: number): Pod[] {
  const byBudget = new Map<DisruptionBudget | undefined, Pod[]>();
  for (const pod of pods) {
    const [budget] = budgetsCovering(pod, budgets);
    byBudget.set(budget, [...(byBudget.get(budget) ?? []), pod]);
  }
  return [...byBudget].flatMap(([budget, covered]) => {
    if (!budget) return covered;
    const turn = attempt % covered.length;
    return [...covered.slice(turn), ...covered.slice(0, turn)].slice(0, Math.max(budget.disruptionsAllowed, 1));
  });
}

function waitReason(staying: Pod[], short: Baseline[], { budgets, peers }: EvictionView): Message {
  const stranded = short.filter((baseline) => hasUnschedulable(baseline, peers));
  const noRoom = stranded.length ? ` The scheduler finds no node for ${workloadsOf(stranded)}.` : '';
  const holding = staying
    .filter(mustMove)
    .flatMap((pod) => budgetsCovering(pod, budgets))
    .filter(({ disruptionsAllowed }) => disruptionsAllowed < 1);
  if (holding.length) return heldBy(holding.map(fullName), noRoom);
  if (staying.length) return { code: 'pods', text: say`Pods of ${workloadsOf(staying)} have yet to stop.${noRoom}` };
  return { code: 'placement', text: say`Pods of ${workloadsOf(short)} have yet to find a place on another node.` };
}

/** Evictions that lost their answer are counted by what became of their pods. */
export function unansweredEvictions({ asked, left: [target] }: DrainIn<'evicting'>, pods: Pod[]): AuditDraft[] {
  const running = new Set(pods.filter(mustMove).map(fullName));
  const count = asked.filter((name) => !running.has(name)).length;
  return count && target ? [{ event: 'evicted', ...auditDetailsOf(target), pods: count }] : [];
}

export function evictPods(before: DrainIn<'evicting'>, view: EvictionView, input: DrainInput): DrainTransition {
  const { target, node, peers, budgets, at } = view;
  // Without a kubelet nothing confirms a deletion, and a StatefulSet makes no new pod until something does.
  const isDead = node?.isReady === false;
  const staying = view.pods.filter(
    (pod) => node && pod.node === node.name && isMovable(pod) && !(isDead && (pod.graceEndsAt ?? at) < at),
  );
  const short = before.baselines.filter(
    (baseline) =>
      hasMissingPods(baseline, peers) && !(isDead && baseline.isStatefulSet && baseline.instance === target.id),
  );
  if (!staying.length && !short.length) return intendTermination(before, target, at, input);

  // A pod that came after its namespace was read is missing from the count, so it waits for the next look.
  const counted = new Set(peers.filter(({ node }) => node).map(({ uid }) => uid));
  const evictable = staying.filter((pod) => mustMove(pod) && counted.has(pod.uid));
  const [attempt, deadline] = [before.attempt + 1, at + SEND_WITHIN];
  const asked = podsToEvict(evictable, budgets, attempt);
  const hasMoved = staying.length < (before.podsLeft ?? 0);
  const isStillHeld = before.waiting?.code === 'budget' && asked.length > 0 && !hasMoved;
  const waiting = waitReason(staying, short, view);
  const drain = {
    ...before,
    attempt,
    baselines: withBaselines(before.baselines, target.id, evictable, peers),
    asked: asked.map(fullName),
    podsLeft: staying.length,
    progressAt: hasMoved ? input.now : before.progressAt,
    // What the last answer said stands until the next, or the card would flicker.
    waiting: isStillHeld && waiting.code !== 'budget' ? before.waiting : waiting,
    failingSince: asked.length ? before.failingSince : undefined,
  };
  return {
    state: { ...drain, dueAt: nextPollAt(drain, input) },
    effects: asked.map((pod) => ({ kind: 'evict', attempt, deadline, instance: target.id, pod })),
  };
}

export function takeEvictions(before: Drain, answers: AnswerTo<'evict'>[], input: DrainInput): DrainTransition {
  const { now } = input;
  const evicted = answers.filter(({ answer }) => answer.kind === 'evicted');
  const events = evicted.slice(0, 1).map(
    ({ effect: { instance, pod } }): AuditDraft => ({
      event: 'evicted',
      instance,
      node: pod.node,
      pods: evicted.length,
    }),
  );
  if (before.state !== 'evicting') return { state: before, events };

  const asked = answers.filter(({ answer }) => answer.kind === 'unreadable').map(({ effect }) => fullName(effect.pod));
  const drain = { ...before, asked, progressAt: evicted.length ? now : before.progressAt };
  for (const { effect, answer } of answers) {
    if (answer.kind !== 'refused' && !(answer.kind === 'unreadable' && answer.cause === 'forbidden')) continue;
    const text = say`The pod ${listFew([fullName(effect.pod)])} cannot be evicted. ${answer.problem}`;
    return withEventsFirst(events, stopWithReason(drain, { code: 'eviction-refused', text }, now));
  }
  const [failure] = answers.flatMap(({ answer }) => (answer.kind === 'unreadable' ? [answer] : []));
  if (failure) return { state: retryLater(drain, unreadableMessage(failure.problem), input), events };
  if (evicted.length) return { state: { ...drain, failingSince: undefined, dueAt: now }, events };

  const held = answers.flatMap(({ answer }) => (answer.kind === 'held' ? [answer] : []));
  const isNews = held.length > 0 && drain.waiting?.code !== 'budget';
  const waiting = isNews ? heldBy(held.flatMap(({ budget }) => budget ?? [])) : drain.waiting;
  return { state: { ...drain, failingSince: undefined, waiting } };
}
