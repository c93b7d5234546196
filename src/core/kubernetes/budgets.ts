import type { Group } from '../node-group/group.ts';
import type { DisruptionBudget, Node, Pod } from './objects.ts';
import { meets } from './placement.ts';
import { nodesOf } from './readiness.ts';

export const budgetsOver = ({ namespace, labels }: Pod, budgets: DisruptionBudget[]): DisruptionBudget[] =>
  budgets.filter((budget) => budget.namespace === namespace && budget.selector?.every((each) => meets(labels, each)));

/** Mirror pods and DaemonSet pods start and end with their node. */
export const isPartOfNode = (pod: Pod) => pod.isMirror || pod.controller?.kind === 'DaemonSet';

/** Whether the pod would need another node if its node were removed. */
export const isMovable = (pod: Pod) => !isPartOfNode(pod) && !pod.isFinished;

/**
 * The pods and disruption budgets (as `namespace/name`) that a scale-in without a drain puts at risk. AWS picks the
 * nodes, so every node of the group counts.
 */
export function exposure(
  group: Group,
  nodes: Node[],
  pods: Pod[],
  budgets: DisruptionBudget[],
): { pods: number; budgets: string[] } {
  const names = new Set(nodesOf(group, nodes).map(({ name }) => name));
  const exposed = pods.filter((pod) => names.has(pod.node ?? '') && isMovable(pod));
  const covering = new Set(exposed.flatMap((pod) => budgetsOver(pod, budgets)));
  return { pods: exposed.length, budgets: [...covering].map(({ namespace, name }) => `${namespace}/${name}`).sort() };
}
