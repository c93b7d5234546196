// Whether a workload has recovered from the evictions, judged by how many Ready pods it had before them.

import { z } from 'zod';
import type { Pod, Scale } from '../kubernetes/objects.ts';
import { groupBy } from '../lists.ts';
import { mustMove } from './rules.ts';

/** A controller's pods as they were before the first eviction from the current node. */
export const baselineSchema = z.object({
  controller: z.object({ uid: z.string(), kind: z.string(), name: z.string() }),
  namespace: z.string(),
  workload: z.string(),
  /** The controller's label selector, where it could be read. It keeps the lists of its pods small. */
  selector: z.string().optional(),
  /** The controller's `spec.replicas` at the last read of it. */
  replicas: z.number().optional(),
  ready: z.number(),
  starting: z.number(),
  unschedulable: z.number(),
});
export type Baseline = z.infer<typeof baselineSchema>;

/** One controller's pods, and its scale if that was read this time. */
export type WorkloadRead = { pods: Pod[]; scale?: Scale };

/** These controllers always replace a pod. Any other owner may decide not to. */
export const alwaysReplaces = ({ kind }: { kind: string }) =>
  ['ReplicaSet', 'StatefulSet', 'ReplicationController'].includes(kind);

/** `lostNode` is a node that is not Ready or has been terminated. Its pods may still say that they are Ready. */
export const isServing = (pod: Pod, lostNode?: string) => pod.isReady && mustMove(pod) && pod.node !== lostNode;

export function countPods({ pods }: WorkloadRead, lostNode?: string) {
  const alive = pods.filter((pod) => mustMove(pod) && (!lostNode || pod.node !== lostNode));
  const ready = alive.filter(({ isReady }) => isReady).length;
  return {
    ready,
    starting: alive.length - ready,
    unschedulable: alive.filter((pod) => pod.unschedulable !== undefined).length,
  };
}

/** Adds a baseline for each controller of `pods` that has none yet, and notes any `spec.replicas` that was read. */
export function withBaselines(
  stored: Baseline[],
  pods: Pod[],
  reads: Map<string, WorkloadRead>,
  lostNode?: string,
): Baseline[] {
  const baselines = new Map(stored.map((baseline) => [baseline.controller.uid, baseline]));
  for (const { controller, namespace, workload } of pods) {
    const read = controller && !baselines.has(controller.uid) && reads.get(controller.uid);
    if (read) baselines.set(controller.uid, { controller, namespace, workload, ...countPods(read, lostNode) });
  }
  return [...baselines].map(([uid, baseline]) => ({ ...baseline, ...reads.get(uid)?.scale }));
}

/** How many Ready pods the workload still lacks. A workload that was scaled down meanwhile is judged by what it should now have. */
export function missingPods(baseline: Baseline, read: WorkloadRead, lostNode?: string): number {
  const { ready, starting } = countPods(read, lostNode);
  const missing = Math.max(Math.min(baseline.ready, baseline.replicas ?? baseline.ready) - ready, 0);
  if (alwaysReplaces(baseline.controller)) return missing;
  const stopping = read.pods.filter(
    (pod) => pod.graceEndsAt !== undefined && !pod.isFinished && pod.node !== lostNode,
  ).length;
  return Math.min(missing, Math.max(starting - baseline.starting, 0) + stopping);
}

/** How many more of its pods than before the scheduler finds no node for. */
export const unplacedPods = (baseline: Baseline, read: WorkloadRead) =>
  Math.max(countPods(read).unschedulable - baseline.unschedulable, 0);

/**
 * For each controller on these nodes that may lose more than one pod at a time: how many it may lose. That is a quarter of
 * its Ready pods, as in a Deployment's rollout. A StatefulSet always loses one at a time.
 */
export function allowancesOn(nodeNames: string[], pods: Pod[]): Record<string, number> {
  const byController = groupBy(
    pods.filter((pod) => isServing(pod) && pod.controller?.kind !== 'StatefulSet'),
    ({ controller }) => controller?.uid,
  );
  const allowances = [...byController].flatMap(([uid, own]) => {
    const quarter = Math.floor(own.length / 4);
    return uid && quarter > 1 && own.some(({ node = '' }) => nodeNames.includes(node)) ? [[uid, quarter]] : [];
  });
  return Object.fromEntries(allowances);
}
