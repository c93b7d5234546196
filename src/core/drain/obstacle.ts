// Why a node cannot go. The card, the click and every step of the drain ask the same question.

import { budgetsCovering, isMovable } from '../kubernetes/budgets.ts';
import type { DisruptionBudget, Node, Pod } from '../kubernetes/objects.ts';
import type { Instance } from '../node-group/group.ts';
import { listFew } from './instance.ts';

const PINS = { 'safe-to-evict': 'safe-to-evict: "false"', 'do-not-disrupt': 'do-not-disrupt' };

export const mustMove = (pod: Pod) => isMovable(pod) && pod.graceEndsAt === undefined;
export const fullName = ({ namespace, name }: Pod | DisruptionBudget) => `${namespace}/${name}`;

// The Eviction API itself would evict a pod that has no controller or is pinned.
function podObstacle(pod: Pod, budgets: DisruptionBudget[]): string | undefined {
  const its = `its pod ${listFew([fullName(pod)])}`;
  if (!pod.controller) return `${its} has no controller, so nothing would start it again`;
  if (pod.pinnedBy) return `${its} is marked ${PINS[pod.pinnedBy]}`;
  const over = budgetsCovering(pod, budgets).map(({ name }) => name);
  return over.length > 1
    ? `${its} is under more than one budget (${listFew(over)}), so it cannot be evicted`
    : undefined;
}

/** A clause to follow "cannot go:". `pods` are those on the node. */
export function obstacleTo(instance: Instance, node: Node | undefined, pods: Pod[], budgets: DisruptionBudget[]) {
  if (instance.state === 'leaving') return 'it is already leaving the group';
  if (instance.state === 'standby') return 'it is on standby';
  if (instance.isProtected) return 'it has scale-in protection';
  if (node?.scaleDownDisabled) return 'it is marked scale-down-disabled';
  return pods.filter(mustMove).flatMap((pod) => podObstacle(pod, budgets) ?? [])[0];
}
