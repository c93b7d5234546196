// Emptying the current node, no faster than its workloads recover.
import { MINUTE, SECOND } from '../duration.ts';
import { budgetsCovering, isMovable } from '../kubernetes/budgets.ts';
import type { DisruptionBudget, Pod } from '../kubernetes/objects.ts';
import { isAwaitedToFinish, isPlaceholder, toleratesCordon, workloadIdOf } from '../kubernetes/pods.ts';
import { groupBy } from '../lists.ts';
import { type Message, say } from '../phrase.ts';
import type { AuditDraft } from '../transition.ts';
import {
  type Baseline,
  expectedPods,
  isPodOf,
  isServing,
  missingPods,
  quarterOf,
  unplacedPods,
  withBaselines,
} from './baseline.ts';
import type { Drain } from './drain.ts';
import { isAnnounced } from './forecast.ts';
import { type AnswerTo, type DrainInput, type DrainTransition, SEND_WITHIN, withEventsFirst } from './input.ts';
import { auditDetailsOf, listFew } from './instance.ts';
import { retryLater, unreadableMessage } from './pace.ts';
import { fullName, mustMove, workloadName } from './rules.ts';
import { stopWithReason } from './stop.ts';
import { type Evicting, isWrittenOff, type NodeView, type Wait, type WaitResult, withTurn } from './wait.ts';

const ASK_AGAIN_AFTER = SECOND;
/** How long a budget may hold up the replacement of a node whose pods are down already. */
const DEAD_NODE_WAIT = MINUTE;
/** How long the scheduler may find no node for a moved pod, unless a node is on its way. */
export const LONGEST_UNPLACED = MINUTE;

const listWorkloads = (some: (Pod | Baseline)[]) => listFew(some.map(workloadName));

const heldByBudget = (budgets: string[]): Message => ({
  code: 'budget',
  text: say`${budgets.length ? `The budget ${listFew(budgets)}` : 'A budget'} allows no eviction for now.`,
});

/** A workload during this poll. */
type Recovery = {
  baseline: Baseline;
  /** The uids of its Ready pods. */
  ready: Set<string>;
  /** How many Ready pods it lacks. */
  missing: number;
  /** How many of those the node's turn waits for: all but one that can be placed only after the termination. */
  awaited: number;
  /** How many of the awaited pods the scheduler finds no node for. */
  unplaced: number;
};

function recoveriesOf(
  { turn }: Evicting,
  baselines: Baseline[],
  { workloads }: NodeView,
  lostNode?: string,
): Map<string, Recovery> {
  const recoveries = baselines.flatMap((baseline): [string, Recovery][] => {
    const { id, controller } = baseline;
    const read = workloads.get(id);
    if (!read) return [];
    // Without a kubelet nothing confirms a deletion, and a StatefulSet makes no new pod until something does.
    const missing = lostNode && controller.kind === 'StatefulSet' ? 0 : missingPods(baseline, read, lostNode);
    const unplaced = Math.min(unplacedPods(baseline, read), missing);
    const excused = turn.afterTermination[id] ? Math.min(unplaced, 1) : 0;
    const ready = new Set(read.pods.filter((pod) => isServing(pod, lostNode)).map(({ uid }) => uid));
    return [[id, { baseline, ready, missing, awaited: missing - excused, unplaced: unplaced - excused }]];
  });
  return new Map(recoveries);
}

/** How many of a workload's Ready pods may go now. Whatever a budget allows, the last one goes only if the card said so. */
function spareReadyPods(drain: Evicting, { baseline, ready, missing }: Recovery, hasBudget: boolean): number {
  const mayLoseLast = ready.size === 1 && !missing && isAnnounced(drain, 'only-ready', baseline);
  const most = mayLoseLast ? 1 : ready.size - 1;
  const allowance = Math.min(drain.allowances?.[baseline.id] ?? 1, quarterOf(expectedPods(baseline)));
  return Math.max(hasBudget ? most : Math.min(most, allowance - missing), 0);
}

/** A budget that allows nothing is still asked for one pod, because its status may be old, and a pod that is not Ready may be free to go. */
function withinBudgets(pods: Pod[], budgets: DisruptionBudget[], askedAt: Record<string, number>): Pod[] {
  const longestAgoFirst = (a: Pod, b: Pod) => (askedAt[a.uid] ?? 0) - (askedAt[b.uid] ?? 0);
  return [...groupBy(pods, (pod) => budgetsCovering(pod, budgets)[0])].flatMap(([budget, covered]) =>
    budget ? covered.toSorted(longestAgoFirst).slice(0, Math.max(budget.disruptionsAllowed, 1)) : covered,
  );
}

function podsThatMayGo(
  drain: Evicting,
  pods: Pod[],
  recoveries: Map<string, Recovery>,
  { budgets }: NodeView,
  lostNode?: string,
): Pod[] {
  const { askedAt, afterTermination } = drain.turn;
  // An eviction that got no answer may still arrive. So the same pod is asked again, before any other of its workload.
  const lastAskedFirst = (a: Pod, b: Pod) => (askedAt[b.uid] ?? 0) - (askedAt[a.uid] ?? 0);
  const allowed = [...groupBy(pods, workloadIdOf)].flatMap(([id, own]) => {
    const recovery = recoveries.get(id);
    // A pod that came after its workload was read has to wait for the next poll.
    if (!recovery) return own.filter(isPlaceholder);
    // The workload was read after the node's pods, so it also shows a pod that has become Ready in between.
    const serving = own.filter((pod) => isServing(pod, lostNode) || recovery.ready.has(pod.uid));
    const hasBudget = serving.every((pod) => budgetsCovering(pod, budgets).length);
    // The pod with no place until the termination goes last, or the others would wait for it for ever.
    const next = serving.filter(({ uid }) => serving.length === 1 || uid !== afterTermination[id]).sort(lastAskedFirst);
    return [
      ...own.filter((pod) => !serving.includes(pod)),
      ...next.slice(0, spareReadyPods(drain, recovery, hasBudget)),
    ];
  });
  return withinBudgets(allowed, budgets, askedAt);
}

function waitReason(
  drain: Evicting,
  staying: Pod[],
  asked: Pod[],
  recoveries: Recovery[],
  { budgets }: NodeView,
): Message {
  const unplaced = recoveries.filter((one) => one.unplaced).map(({ baseline }) => baseline);
  const awaited = recoveries.filter((one) => one.awaited).map(({ baseline }) => baseline);
  const running = staying.filter(mustMove);
  const holding = running
    .filter((pod) => !isAwaitedToFinish(pod))
    .flatMap((pod) => budgetsCovering(pod, budgets))
    .filter(({ disruptionsAllowed }) => disruptionsAllowed < 1);
  const stopping = staying.filter((pod) => !mustMove(pod) || asked.includes(pod));
  // What the last answer said stands until the next answer, or the card would flicker.
  const isStillHeld =
    (drain.waiting?.code === 'webhook' || drain.waiting?.code === 'budget') &&
    asked.length > 0 &&
    staying.length >= (drain.podsLeft ?? 0);

  if (unplaced.length)
    return { code: 'placement', text: say`The scheduler finds no node for ${listWorkloads(unplaced)}.` };
  if (holding.length && !awaited.length) return heldByBudget(holding.map(fullName));
  if (isStillHeld && drain.waiting) return drain.waiting;
  if (awaited.length) return { code: 'readiness', text: say`New pods of ${listWorkloads(awaited)} are not Ready yet.` };
  if (stopping.length) return { code: 'pods', text: say`Pods of ${listWorkloads(stopping)} have yet to stop.` };
  const jobs = running.filter(isAwaitedToFinish);
  if (jobs.length) return { code: 'job', text: say`${listWorkloads(jobs)} must finish first.` };
  return {
    code: 'last-ready',
    text: say`Removing the node would take ${listWorkloads(running)} down, which the card did not say.`,
  };
}

/** Asks for the evictions, and for the same pod no more than once a second. */
function evict(drain: Evicting, pods: Pod[], waiting: Message, { target, at }: NodeView, now: number): WaitResult {
  const due = pods.filter(({ uid }) => (drain.turn.askedAt[uid] ?? 0) + ASK_AGAIN_AFTER <= now);
  const [attempt, deadline] = [drain.attempt + 1, at + SEND_WITHIN];
  const askedAt = { ...drain.turn.askedAt, ...Object.fromEntries(due.map(({ uid }) => [uid, now])) };
  return {
    drain: { ...withTurn(drain, { askedAt }), attempt, asked: due.map(fullName) },
    waiting,
    effects: due.map((pod) => ({ kind: 'evict', attempt, deadline, instance: target.id, pod })),
  };
}

/** The pods of a dead node are down already. They are evicted only so that their controllers replace them sooner. */
function clearDeadNode(drain: Evicting, view: NodeView, now: number): WaitResult {
  const { firstAskedAt = now } = drain.turn;
  const running = view.pods.filter(mustMove);
  if (!running.length || now >= firstAskedAt + DEAD_NODE_WAIT) return { drain };
  const held = drain.waiting?.code === 'budget' || drain.waiting?.code === 'webhook' ? drain.waiting : undefined;
  const waiting = held ?? { code: 'pods', text: say`Pods of ${listWorkloads(running)} are being evicted.` };
  const evictable = running.filter((pod) => budgetsCovering(pod, view.budgets).length < 2);
  return evict(withTurn(drain, { firstAskedAt }), evictable, waiting, view, now);
}

/** Evicts the node's pods, and waits until they have gone and their replacements are Ready. */
export const movePods: Wait = (before, view, { now }) => {
  if (isWrittenOff(before, view)) return clearDeadNode(before, view, now);
  const { node, at } = view;
  const lostNode = node?.isReady === false ? node.name : undefined;
  // On a node that is not Ready nothing confirms a deletion, so a pod counts as gone after its grace period.
  const present = view.pods.filter((pod) => isMovable(pod) && !(lostNode && (pod.graceEndsAt ?? at) < at));

  // A pod that tolerates the cordon is evicted once. One that its controller starts here again goes down with the node.
  const tolerant = [
    ...new Set([
      ...before.turn.tolerant,
      ...present.flatMap((pod) => (toleratesCordon(pod) && !hasComeBack(before, pod) ? pod.uid : [])),
    ]),
  ];
  const returned = present.filter((pod) => toleratesCordon(pod) && !tolerant.includes(pod.uid));
  const staying = present.filter(
    (pod) => !returned.includes(pod) || !(isPlaceholder(pod) || isAnnounced(before, 'tolerates', pod)),
  );
  const toEvict = staying.filter((pod) => mustMove(pod) && !isAwaitedToFinish(pod) && !returned.includes(pod));
  const ordinary = toEvict.filter((pod) => !toleratesCordon(pod));

  const baselines = withBaselines(
    before.baselines,
    toEvict.filter((pod) => !isPlaceholder(pod)),
    view.workloads,
    lostNode,
  );
  const recoveries = recoveriesOf(before, baselines, view, lostNode);
  const all = [...recoveries.values()];
  const isNeeded = (baseline: Baseline) =>
    recoveries.get(baseline.id)?.missing !== 0 || present.some((pod) => isPodOf(baseline, pod));
  const unplacedSince = all.some(({ unplaced }) => unplaced) ? (before.turn.unplacedSince ?? now) : undefined;
  const podsLeft = staying.length + all.reduce((sum, { awaited }) => sum + awaited, 0);
  const hadClaims = before.turn.hadClaims || present.some(({ claims }) => claims.length > 0);
  const drain = {
    ...withTurn(before, { tolerant, unplacedSince, hadClaims }),
    baselines: baselines.filter(isNeeded),
    podsLeft,
    progressAt: podsLeft < (before.podsLeft ?? 0) ? now : before.progressAt,
  };
  if (!podsLeft) return { drain };

  if (unplacedSince !== undefined && now >= unplacedSince + LONGEST_UNPLACED && view.isNodeOnItsWay === false) {
    const names = listWorkloads(all.filter(({ unplaced }) => unplaced).map(({ baseline }) => baseline));
    return {
      drain,
      stop: {
        code: 'no-place',
        text: say`For a minute the scheduler has found no node for ${names}, and none is on its way.`,
      },
    };
  }
  const asked = podsThatMayGo(drain, ordinary.length ? ordinary : toEvict, recoveries, view, lostNode);
  const evictedTolerant = asked.flatMap((pod) => (toleratesCordon(pod) ? (pod.controller?.uid ?? []) : []));
  const next = withTurn(drain, { evictedTolerant: [...new Set([...drain.turn.evictedTolerant, ...evictedTolerant])] });
  return evict(next, asked, waitReason(before, staying, asked, all, view), view, now);
};

const hasComeBack = ({ turn }: Evicting, { controller }: Pod) => turn.evictedTolerant.includes(controller?.uid ?? '');

/** Evictions that lost their answer are counted by what became of their pods. */
export function withUnansweredEvictions(drain: Evicting, pods: Pod[]): { drain: Evicting; events: AuditDraft[] } {
  const running = new Set(pods.filter(mustMove).map(fullName));
  const count = drain.asked.filter((name) => !running.has(name)).length;
  const [target] = drain.left;
  return {
    drain: { ...drain, asked: [], attempt: drain.attempt + 1, evictedPods: drain.evictedPods + count },
    events: count && target ? [{ event: 'evicted', ...auditDetailsOf(target), pods: count }] : [],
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
  const evictedPods = before.evictedPods + evicted.length;
  if (before.state !== 'evicting') return { state: { ...before, evictedPods }, events };

  const asked = answers.filter(({ answer }) => answer.kind === 'unreadable').map(({ effect }) => fullName(effect.pod));
  const askedAt = { ...before.turn.askedAt, ...Object.fromEntries(answers.map(({ effect }) => [effect.pod.uid, now])) };
  const drain = {
    ...withTurn(before, { askedAt }),
    asked,
    evictedPods,
    progressAt: evicted.length ? now : before.progressAt,
  };
  for (const { effect, answer } of answers) {
    if (answer.kind !== 'refused' && !(answer.kind === 'unreadable' && answer.cause === 'forbidden')) continue;
    const text = say`The pod ${listFew([fullName(effect.pod)])} cannot be evicted. ${answer.problem}`;
    return withEventsFirst(events, stopWithReason(drain, { code: 'eviction-refused', text }, now));
  }
  const [failure] = answers.flatMap(({ answer }) => (answer.kind === 'unreadable' ? [answer] : []));
  if (failure) return { state: retryLater(drain, unreadableMessage(failure.problem), input), events };
  if (evicted.length) return { state: { ...drain, failingSince: undefined, dueAt: now }, events };

  const held = answers.flatMap(({ effect, answer }) =>
    answer.kind === 'held' ? [{ ...answer, pod: effect.pod }] : [],
  );
  const denied = held.find(({ webhook }) => webhook);
  const byWebhook: Message | undefined = denied && {
    code: 'webhook',
    text: say`The admission webhook ${denied.webhook ?? ''} does not let ${listWorkloads([denied.pod])} be evicted for now.`,
  };
  const byBudget =
    held.length > 0 && drain.waiting?.code === 'pods'
      ? heldByBudget(held.flatMap(({ budget }) => budget ?? []))
      : undefined;
  return { state: { ...drain, failingSince: undefined, waiting: byWebhook ?? byBudget ?? drain.waiting } };
}
