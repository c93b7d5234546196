// The pods that have no node yet. Equal pods are kept once, so that many of them cost little memory and little time.

import { remembered } from '../remembered.ts';
import type { Pod } from './objects.ts';
import { isPlaceholder } from './pods.ts';

/** The bot stops reading a cluster's Pending pods after this many. */
export const MOST_PENDING_PODS = 20_000;

/** The pods of one workload that the scheduler cannot tell apart. */
export type PodSet = {
  pod: Pod;
  /** One entry for each pod: when the scheduler first found no node for it, or 0 if it does not say. */
  waitingSince: number[];
};

/** With `isCut`, there are more Pending pods than were read. */
export type PendingPods = { sets: PodSet[]; isCut: boolean };

/** Controllers give each pod its own value of these labels. */
const PER_POD_LABELS = new Set([
  'statefulset.kubernetes.io/pod-name',
  'apps.kubernetes.io/pod-index',
  'batch.kubernetes.io/job-completion-index',
]);

export const workloadNameOf = ({ namespace, workload }: Pick<Pod, 'namespace' | 'workload'>) =>
  namespace === 'default' ? workload : `${namespace}/${workload}`;

export const isUnschedulable = (pod: Pod) => pod.unschedulable !== undefined;

/** The scheduler reports this before it looks at any node. It does not for a claim that waits for its first consumer. */
const awaitsClaim = ({ unschedulable = '' }: Pod) =>
  /unbound immediate PersistentVolumeClaims|persistentvolumeclaim "[^"]*" (not found|is being deleted)/.test(
    unschedulable,
  );

/** Whether the pod is unschedulable for a reason that a new node could remove. */
export const needsNode = (pod: Pod) => isUnschedulable(pod) && !isPlaceholder(pod) && !awaitsClaim(pod);

const keyOf = (pod: Pod) =>
  JSON.stringify([
    workloadNameOf(pod),
    Object.entries(pod.labels).filter(([key]) => !PER_POD_LABELS.has(key)),
    [pod.requests, pod.nodeTerms, pod.tolerations, pod.hostPorts, pod.affinity, pod.antiAffinity, pod.spread],
    pod.claims.filter((claim) => !pod.ephemeralClaims.includes(claim)),
    [isUnschedulable(pod), isPlaceholder(pod), awaitsClaim(pod)],
  ]);

/** Sorts pods into sets, a page at a time. A pod that has a node, or is being deleted, is left out. */
export function podSetCollector() {
  const sets = new Map<string, PodSet>();
  return {
    add(pods: Pod[]) {
      for (const pod of pods) {
        if (pod.node || pod.graceEndsAt !== undefined) continue;
        remembered(sets, keyOf(pod), () => ({ pod, waitingSince: [] })).waitingSince.push(pod.unschedulableSince ?? 0);
      }
    },
    sets: () => [...sets.values()],
  };
}

/** Stands in a list of workloads that was too long to keep, for every pod that needs a node. */
export const OTHER_WORKLOADS = '*';

/** How many pods of these workloads have no node, whether or not the scheduler has tried them yet. */
export function countPending({ sets }: PendingPods, workloads: string[]): number {
  const names = new Set(workloads);
  const isCounted = (pod: Pod) =>
    names.has(workloadNameOf(pod)) ? !isPlaceholder(pod) : names.has(OTHER_WORKLOADS) && needsNode(pod);
  return sets.reduce((sum, { pod, waitingSince }) => sum + (isCounted(pod) ? waitingSince.length : 0), 0);
}
