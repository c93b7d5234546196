import type { DisruptionBudget, Pod } from './objects.ts';
import { meets } from './placement.ts';

export const budgetsCovering = ({ namespace, labels }: Pod, budgets: DisruptionBudget[]): DisruptionBudget[] =>
  budgets.filter((budget) => budget.namespace === namespace && budget.selector?.every((each) => meets(labels, each)));

/** Mirror pods and DaemonSet pods start and end with their node. */
export const isPartOfNode = (pod: Pod) => pod.isMirror || pod.isMarkedAsDaemon || pod.controller?.kind === 'DaemonSet';

/** Whether the pod would need another node if its node were removed. */
export const isMovable = (pod: Pod) => !isPartOfNode(pod) && !pod.isFinished;
