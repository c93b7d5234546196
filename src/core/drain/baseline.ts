// Whether a workload has recovered from the evictions, judged by how many Ready pods it had before them.

import { z } from 'zod';
import type { Pod, Scale } from '../kubernetes/objects.ts';
import { workloadIdOf } from '../kubernetes/pods.ts';
import { groupBy } from '../lists.ts';
import { mustMove } from './rules.ts';

/** A workload's pods as they were before the first eviction from the current node. */
export const baselineSchema = z.object({
  /** From `workloadIdOf`. */
  id: z.string(),
  controller: z.object({ uid: z.string(), kind: z.string(), name: z.string() }),
  namespace: z.string(),
  workload: z.string(),
  /** The names of a Deployment's other ReplicaSets that have had pods during the drain, as in a rollout. */
  otherReplicaSets: z.array(z.string()).optional(),
  /** The workload's label selector, where it could be read. It keeps the lists of its pods small. */
  selector: z.string().optional(),
  /** The sum of `spec.replicas` over the workload's controllers, when they were last read. */
  replicas: z.number().optional(),
  ready: z.number(),
  starting: z.number(),
  unschedulable: z.number(),
});
export type Baseline = z.infer<typeof baselineSchema>;

/** One workload's pods, and its scale if that was read this time. */
export type WorkloadRead = { pods: Pod[]; scale?: Scale & Pick<Baseline, 'otherReplicaSets'> };

/** A baseline that release 0.2 stored knows only its controller, and not the Deployment. */
export const isPodOf = ({ id }: Pick<Baseline, 'id'>, pod: Pod) =>
  workloadIdOf(pod) === id || pod.controller?.uid === id;

/** These controllers always replace a pod. Any other owner may decide not to. */
export const alwaysReplaces = ({ kind }: { kind: string }) =>
  ['ReplicaSet', 'StatefulSet', 'ReplicationController'].includes(kind);

/** `lostNode` is a node that is not Ready or has been terminated. Its pods may still say that they are Ready. */
export const isServing = (pod: Pod, lostNode?: string) => pod.isReady && mustMove(pod) && pod.node !== lostNode;

function countPods({ pods }: WorkloadRead, lostNode?: string) {
  const alive = pods.filter((pod) => mustMove(pod) && (!lostNode || pod.node !== lostNode));
  const ready = alive.filter(({ isReady }) => isReady).length;
  return {
    ready,
    starting: alive.length - ready,
    unschedulable: alive.filter((pod) => pod.unschedulable !== undefined).length,
  };
}

/** Adds a baseline for each workload of `pods` that has none yet, and notes any `spec.replicas` that was read. */
export function withBaselines(
  stored: Baseline[],
  pods: Pod[],
  reads: Map<string, WorkloadRead>,
  lostNode?: string,
): Baseline[] {
  const baselines = new Map(stored.map((baseline) => [baseline.id, baseline]));
  for (const pod of pods) {
    const { controller, namespace, workload } = pod;
    const id = workloadIdOf(pod);
    const read = controller && !baselines.has(id) && reads.get(id);
    if (read) baselines.set(id, { id, controller, namespace, workload, ...countPods(read, lostNode) });
  }
  return [...baselines].map(([id, baseline]) => ({ ...baseline, ...reads.get(id)?.scale }));
}

/** How many Ready pods the workload should get back to. If it was scaled down meanwhile, that is its new size. */
export const expectedPods = ({ ready, replicas = ready }: Baseline) => Math.min(ready, replicas);

/** How many Ready pods the workload still lacks. */
export function missingPods(baseline: Baseline, read: WorkloadRead, lostNode?: string): number {
  const { ready, starting } = countPods(read, lostNode);
  const missing = Math.max(expectedPods(baseline) - ready, 0);
  if (alwaysReplaces(baseline.controller)) return missing;
  const stopping = read.pods.filter(
    (pod) => pod.graceEndsAt !== undefined && !pod.isFinished && pod.node !== lostNode,
  ).length;
  return Math.min(missing, Math.max(starting - baseline.starting, 0) + stopping);
}

/** How many more of its pods than before the scheduler finds no node for. */
export const unplacedPods = (baseline: Baseline, read: WorkloadRead) =>
  Math.max(countPods(read).unschedulable - baseline.unschedulable, 0);

/** How many of its Ready pods a workload with no budget may lose at a time, as in a Deployment's rollout. */
export const quarterOf = (readyPods: number) => Math.max(Math.floor(readyPods / 4), 1);

/** By workload id, the quarter of each workload on these nodes, where it is above one. A StatefulSet always loses one pod at a time. */
export function allowancesOn(nodeNames: string[], pods: Pod[]): Record<string, number> {
  const byWorkload = groupBy(
    pods.filter((pod) => isServing(pod) && pod.controller?.kind !== 'StatefulSet'),
    workloadIdOf,
  );
  const allowances = [...byWorkload].flatMap(([id, own]) => {
    const quarter = quarterOf(own.length);
    return quarter > 1 && own.some(({ node = '' }) => nodeNames.includes(node)) ? [[id, quarter]] : [];
  });
  return Object.fromEntries(allowances);
}
