// Emptying the node in hand.
import { budgetsOver, isMovable } from '../kubernetes/budgets.ts';
import type { Budget, Node, Pod } from '../kubernetes/objects.ts';
import { type Message, say } from '../phrase.ts';
import type { Occurrence } from '../transition.ts';
import { hasUnschedulable, isShort, withBaselines } from './baseline.ts';
import type { Baseline, Drain, In } from './drain.ts';
import { fullName, mustMove } from './obstacle.ts';
import { nextLook, retrying, trouble } from './pace.ts';
import { type AnswerTo, after, type Circumstances, SEND_WITHIN, type Step, type Workloads } from './step.ts';
import { stop } from './stop.ts';
import { audited, few, type Target } from './target.ts';
import { intendTermination } from './termination.ts';

type Sight = Workloads & { target: Target; node?: Node; at: number };

const workloadsOf = (some: (Pod | Baseline)[]) => few(some.map((one) => `${one.namespace}/${one.workload}`));
const heldBy = (budgets: string[], more = ''): Message => ({
  code: 'budget',
  text: say`${budgets.length ? `The budget ${few(budgets)}` : 'A budget'} allows no eviction for now.${more}`,
});

/**
 * As many of each budget's pods as it allows. One that allows none is still asked for one, because its status may be
 * old and a pod that is not Ready may be free to go. That one is a different pod each time.
 */
function worthAsking(pods: Pod[], budgets: Budget[], attempt: number): Pod[] {
  const byBudget = new Map<Budget | undefined, Pod[]>();
  for (const pod of pods) {
    const [budget] = budgetsOver(pod, budgets);
    byBudget.set(budget, [...(byBudget.get(budget) ?? []), pod]);
  }
  return [...byBudget].flatMap(([budget, covered]) => {
    if (!budget) return covered;
    const turn = attempt % covered.length;
    return [...covered.slice(turn), ...covered.slice(0, turn)].slice(0, Math.max(budget.disruptionsAllowed, 1));
  });
}

function awaited(staying: Pod[], short: Baseline[], { budgets, peers }: Sight): Message {
  const stranded = short.filter((baseline) => hasUnschedulable(baseline, peers));
  const noRoom = stranded.length ? ` The scheduler finds no node for ${workloadsOf(stranded)}.` : '';
  const holding = staying
    .filter(mustMove)
    .flatMap((pod) => budgetsOver(pod, budgets))
    .filter(({ disruptionsAllowed }) => disruptionsAllowed < 1);
  if (holding.length) return heldBy(holding.map(fullName), noRoom);
  if (staying.length) return { code: 'pods', text: say`Pods of ${workloadsOf(staying)} have yet to stop.${noRoom}` };
  return { code: 'placement', text: say`Pods of ${workloadsOf(short)} have yet to find a place on another node.` };
}

/** Evictions that lost their answer are counted by what became of their pods. */
export function unansweredEvictions({ asked, left: [target] }: In<'evicting'>, pods: Pod[]): Occurrence[] {
  const running = new Set(pods.filter(mustMove).map(fullName));
  const count = asked.filter((name) => !running.has(name)).length;
  return count && target ? [{ event: 'evicted', ...audited(target), pods: count }] : [];
}

export function evictPods(before: In<'evicting'>, sight: Sight, circumstances: Circumstances): Step {
  const { target, node, peers, budgets, at } = sight;
  // Without a kubelet nothing confirms a deletion, and a StatefulSet makes no new pod until something does.
  const isDead = node?.isReady === false;
  const staying = sight.pods.filter(
    (pod) => node && pod.node === node.name && isMovable(pod) && !(isDead && (pod.graceEndsAt ?? at) < at),
  );
  const short = before.baselines.filter(
    (baseline) => isShort(baseline, peers) && !(isDead && baseline.isStatefulSet && baseline.instance === target.id),
  );
  if (!staying.length && !short.length) return intendTermination(before, target, at, circumstances);

  // A pod that came after its namespace was read is missing from the count, so it waits for the next look.
  const counted = new Set(peers.filter(({ node }) => node).map(({ uid }) => uid));
  const evictable = staying.filter((pod) => mustMove(pod) && counted.has(pod.uid));
  const [attempt, deadline] = [before.attempt + 1, at + SEND_WITHIN];
  const asked = worthAsking(evictable, budgets, attempt);
  const hasMoved = staying.length < (before.podsLeft ?? 0);
  const isStillHeld = before.waiting?.code === 'budget' && asked.length > 0 && !hasMoved;
  const waiting = awaited(staying, short, sight);
  const drain = {
    ...before,
    attempt,
    baselines: withBaselines(before.baselines, target.id, evictable, peers),
    asked: asked.map(fullName),
    podsLeft: staying.length,
    progressAt: hasMoved ? circumstances.now : before.progressAt,
    // What the last answer said stands until the next, or the card would flicker.
    waiting: isStillHeld && waiting.code !== 'budget' ? before.waiting : waiting,
    failingSince: asked.length ? before.failingSince : undefined,
  };
  return {
    state: { ...drain, dueAt: nextLook(drain, circumstances) },
    effects: asked.map((pod) => ({ kind: 'evict', attempt, deadline, instance: target.id, pod })),
  };
}

export function takeEvictions(before: Drain, answers: AnswerTo<'evict'>[], circumstances: Circumstances): Step {
  const { now } = circumstances;
  const evicted = answers.filter(({ answer }) => answer.kind === 'evicted');
  const events = evicted.slice(0, 1).map(
    ({ effect: { instance, pod } }): Occurrence => ({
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
    const text = say`The pod ${few([fullName(effect.pod)])} cannot be evicted. ${answer.problem}`;
    return after(events, stop(drain, { code: 'eviction-refused', text }, now));
  }
  const [failure] = answers.flatMap(({ answer }) => (answer.kind === 'unreadable' ? [answer] : []));
  if (failure) return { state: retrying(drain, trouble(failure.problem), circumstances), events };
  if (evicted.length) return { state: { ...drain, failingSince: undefined, dueAt: now }, events };

  const held = answers.flatMap(({ answer }) => (answer.kind === 'held' ? [answer] : []));
  const isNews = held.length > 0 && drain.waiting?.code !== 'budget';
  const waiting = isNews ? heldBy(held.flatMap(({ budget }) => budget ?? [])) : drain.waiting;
  return { state: { ...drain, failingSince: undefined, waiting } };
}
