// What a pod needs when its node is drained.

import { isMovable } from './budgets.ts';
import { POD_TEMPLATE_HASH } from './labels.ts';
import type { Pod } from './objects.ts';
import { CORDON_TAINT, toleratesAll } from './placement.ts';

/**
 * Pods with the same id can stand in for each other: those of one controller, or of all the ReplicaSets of one Deployment.
 * A name would not do, because a Deployment and a StatefulSet may share one.
 */
export function workloadIdOf({ uid, namespace, workload, controller, labels }: Pod): string {
  if (!controller) return uid;
  const isOfDeployment =
    controller.kind === 'ReplicaSet' && controller.name === `${workload}-${labels[POD_TEMPLATE_HASH]}`;
  return isOfDeployment ? `${namespace}/${workload}` : controller.uid;
}

/** A pod with a negative priority only reserves room, and the scheduler preempts it for any ordinary pod. */
export const isPlaceholder = (pod: Pod) => pod.priority < 0;

/** Such a pod can be scheduled straight back onto the cordoned node. */
export const toleratesCordon = (pod: Pod) => toleratesAll(pod, [CORDON_TAINT]);

/** Evicting a Job's pod or a CI run loses its work, so a drain waits until the pod has finished. */
export const isAwaitedToFinish = (pod: Pod) => pod.runsToCompletion && !(pod.controller && pod.isSafeToEvict);

export const needsPlace = (pod: Pod) =>
  isMovable(pod) && pod.graceEndsAt === undefined && !isPlaceholder(pod) && !isAwaitedToFinish(pod);
