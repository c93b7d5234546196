import type { Group } from '../node-group/group.ts';
import type { DisruptionBudget, Node, Pod } from './objects.ts';
import { meets } from './placement.ts';
import { nodesOf } from './readiness.ts';

export const budgetsOver = ({ namespace, labels }: Pod, budgets: DisruptionBudget[]): DisruptionBudget[] =>
  budgets.filter((budget) => budget.namespace === namespace && budget.selector?.every((each) => meets(labels, each)));

/** It comes and goes with its node. */
export const isPartOfNode = (pod: Pod) => pod.isMirror || pod.controller?.kind === 'DaemonSet';

/** Whether it would need another place if its node went. */
export const isMovable = (pod: Pod) => !isPartOfNode(pod) && !pod.isFinished;

/** What a removal without a drain puts at risk. AWS picks the nodes, so it is all of the group's. Budgets are `namespace/name`. */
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
