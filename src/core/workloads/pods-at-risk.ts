import { budgetsCovering, isMovable } from '../kubernetes/budgets.ts';
import type { DisruptionBudget, Node, Pod } from '../kubernetes/objects.ts';
import type { Group } from '../node-group/group.ts';
import { nodesOf } from './readiness.ts';

/**
 * The pods and disruption budgets (as `namespace/name`) that a scale-in without a drain puts at risk. AWS picks the
 * nodes, so every node of the group counts.
 */
export function podsAtRisk(
  group: Group,
  nodes: Node[],
  pods: Pod[],
  budgets: DisruptionBudget[],
): { pods: number; budgets: string[] } {
  const names = new Set(nodesOf(group, nodes).map(({ name }) => name));
  const exposed = pods.filter((pod) => names.has(pod.node ?? '') && isMovable(pod));
  const covering = new Set(exposed.flatMap((pod) => budgetsCovering(pod, budgets)));
  return { pods: exposed.length, budgets: [...covering].map(({ namespace, name }) => `${namespace}/${name}`).sort() };
}
