// Whether a node may go, and how gladly. The card, the click and every turn of the drain apply the same rules.

import { z } from 'zod';
import { budgetsCovering, isMovable } from '../kubernetes/budgets.ts';
import type { DisruptionBudget, Node, Pod } from '../kubernetes/objects.ts';
import { isAwaitedToFinish, isPlaceholder, needsPlace, toleratesCordon, workloadIdOf } from '../kubernetes/pods.ts';
import { groupBy } from '../lists.ts';
import type { Instance } from '../node-group/group.ts';
import { listFew } from './instance.ts';

/** cluster-autoscaler puts this taint on a node that it is removing. */
const AUTOSCALER_TAINT = 'ToBeDeletedByClusterAutoscaler';

export const isBeingDeleted = (node?: Node) => node?.taints.some(({ key }) => key === AUTOSCALER_TAINT) ?? false;

export const mustMove = (pod: Pod) => isMovable(pod) && pod.graceEndsAt === undefined;
export const fullName = ({ namespace, name }: Pod | DisruptionBudget) => `${namespace}/${name}`;
export const workloadName = ({ namespace, workload }: Pick<Pod, 'namespace' | 'workload'>) =>
  `${namespace}/${workload}`;

/** Returns a test for whether a pod is the only Ready pod of its workload. A pod on a node that is not Ready does not count. */
export function onlyReadyPodTest({ nodes, pods }: { nodes: Node[]; pods: Pod[] }): (pod: Pod) => boolean {
  const readyNodes = new Set(nodes.flatMap(({ name, isReady }) => (isReady ? name : [])));
  const ready = groupBy(
    pods.filter((pod) => pod.isReady && mustMove(pod) && readyNodes.has(pod.node ?? '')),
    workloadIdOf,
  );
  return (pod) => ready.get(workloadIdOf(pod))?.every(({ uid }) => uid === pod.uid) ?? false;
}

/** What the card must say about a workload before its node may go. */
export const cautionKindSchema = z.enum(['finishes', 'tolerates', 'slow', 'only-ready', 'after-termination']);
export type CautionKind = z.infer<typeof cautionKindSchema>;

export type RuleInput = {
  instance: Instance;
  node?: Node;
  /** The pods that have to leave the node. */
  pods: Pod[];
  budgets: DisruptionBudget[];
  timeoutMs: number;
  isOnlyReadyPod(pod: Pod): boolean;
};

export type NodeVerdict =
  /** `reason` is a clause that can follow "cannot go:". */
  | { kind: 'cannot-go'; reason: string }
  /** A `last` node is spared even if the zones become less even. A `later` node is spared only for another of its zone. */
  | { kind: 'last' | 'later'; caution: CautionKind; pods: Pod[] };

type Rule = (input: RuleInput) => NodeVerdict | false | undefined;

const cannotGo = (reason: string): NodeVerdict => ({ kind: 'cannot-go', reason });

const podRule =
  (problemOf: (pod: Pod, input: RuleInput) => string | false | undefined): Rule =>
  (input) => {
    const pod = input.pods.find((one) => problemOf(one, input));
    return pod && cannotGo(`its pod ${listFew([fullName(pod)])} ${problemOf(pod, input)}`);
  };

const cautionRule =
  (kind: 'last' | 'later', caution: CautionKind, applies: (pod: Pod, input: RuleInput) => boolean): Rule =>
  (input) => {
    const pods = input.pods.filter((pod) => applies(pod, input));
    return pods.length > 0 && { kind, caution, pods };
  };

/** These hold even for a node that is not Ready. */
const INSTANCE_RULES: Rule[] = [
  ({ instance }) => instance.state === 'leaving' && cannotGo('it is already leaving the group'),
  ({ instance }) => instance.state === 'standby' && cannotGo('it is on standby'),
  ({ instance }) => instance.state === 'unknown' && cannotGo('AWS has it in a state that I do not know'),
  ({ instance }) => instance.isProtected && cannotGo('it has scale-in protection'),
  ({ node }) => node?.scaleDownDisabled && cannotGo('it is marked scale-down-disabled'),
];

// The Eviction API itself would evict a pod that has no controller or has one of these annotations.
const POD_RULES: Rule[] = [
  podRule(
    (pod) =>
      !pod.controller &&
      !pod.runsToCompletion &&
      !isPlaceholder(pod) &&
      'has no controller, so nothing would start it again',
  ),
  podRule(({ pinnedBy }) => pinnedBy === 'safe-to-evict' && 'has safe-to-evict set, and not to "true"'),
  podRule(({ pinnedBy }) => pinnedBy === 'do-not-disrupt' && 'is marked do-not-disrupt'),
  podRule((pod, { budgets }) => {
    const names = budgetsCovering(pod, budgets).map(({ name }) => name);
    return (
      names.length > 1 &&
      !isAwaitedToFinish(pod) &&
      `is under more than one budget (${listFew(names)}), so it cannot be evicted`
    );
  }),
  cautionRule('last', 'finishes', isAwaitedToFinish),
  cautionRule('last', 'tolerates', (pod) => needsPlace(pod) && toleratesCordon(pod)),
  cautionRule('last', 'slow', (pod, { timeoutMs }) => needsPlace(pod) && pod.gracePeriodMs > timeoutMs),
  cautionRule('later', 'only-ready', (pod, { isOnlyReadyPod }) => needsPlace(pod) && isOnlyReadyPod(pod)),
];

/** With `ignoresPods`, the node is not Ready and is to be replaced whatever runs on it. */
export const verdictsOn = (input: RuleInput, ignoresPods = false): NodeVerdict[] =>
  [...INSTANCE_RULES, ...(ignoresPods ? [] : POD_RULES)].flatMap((rule) => rule(input) || []);

export const obstacleAmong = (verdicts: NodeVerdict[]) =>
  verdicts.find((verdict) => verdict.kind === 'cannot-go')?.reason;
