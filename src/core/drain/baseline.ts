// Whether evicted pods have found a place, judged by how many pods their controllers had before.
import type { Pod } from '../kubernetes/objects.ts';
import type { Baseline } from './drain.ts';

function countPods(controller: string, peers: Pod[]) {
  // An evicted pod is also marked finished on its way out, which must not pass for work that is done.
  const own = peers.filter((pod) => pod.controller?.uid === controller && pod.node && pod.graceEndsAt === undefined);
  const finished = own.filter(({ isFinished }) => isFinished).length;
  return { placed: own.length - finished, finished };
}

/** Adds the controllers of `pods` that have no baseline for this instance yet. One that is stored never changes. */
export function withBaselines(stored: Baseline[], instance: string, pods: Pod[], peers: Pod[]): Baseline[] {
  const baselines = [...stored];
  for (const { controller, namespace, workload } of pods) {
    if (!controller || baselines.some((had) => had.instance === instance && had.controller === controller.uid))
      continue;
    const isStatefulSet = controller.kind === 'StatefulSet';
    const counts = countPods(controller.uid, peers);
    baselines.push({ instance, controller: controller.uid, isStatefulSet, namespace, workload, ...counts });
  }
  return baselines;
}

export function hasMissingPods(baseline: Baseline, peers: Pod[]): boolean {
  const { placed, finished } = countPods(baseline.controller, peers);
  return placed + Math.max(finished - baseline.finished, 0) < baseline.placed;
}

export const hasUnschedulable = ({ controller }: Baseline, peers: Pod[]) =>
  peers.some((pod) => pod.controller?.uid === controller && pod.unschedulable !== undefined);
