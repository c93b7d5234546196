import type { Cluster } from '../../core/cluster.ts';
import type { Group } from '../../core/group.ts';
import { type Demand, demandOf, nodesToSample } from '../../core/kubernetes/demand.ts';
import type { AutoscalerStatus, Node, Unreadable } from '../../core/kubernetes/objects.ts';
import type { Kubernetes } from './port.ts';

export type Insight = { kind: 'insight'; nodes: Node[]; demand: Demand; autoscaler?: AutoscalerStatus };

/**
 * What `status` and the watch need of a cluster. `groups` must be all of its groups, or pods will seem to fit none.
 * Kubernetes gets `timeoutMs` in all; time spent waiting for `groups` alone is AWS's, and is not counted.
 */
export async function readInsight(
  kubernetes: Kubernetes,
  cluster: Cluster,
  groups: Group[] | Promise<Group[]>,
  timeoutMs: number,
): Promise<Insight | Unreadable> {
  // Should Kubernetes fail first, nothing here awaits the groups, and their failure is the caller's to handle.
  Promise.resolve(groups).catch(() => {});
  const startedAt = performance.now();
  const published = kubernetes.autoscaler(cluster, { timeoutMs });
  const [nodes, pending] = await Promise.all([
    kubernetes.nodes(cluster, { timeoutMs }),
    kubernetes.pods(cluster, 'pending', { timeoutMs, mayBeStale: true }),
  ]);
  if (nodes.kind === 'unreadable') return nodes;
  if (pending.kind === 'unreadable') return pending;
  const left = { timeoutMs: timeoutMs - (performance.now() - startedAt), mayBeStale: true };

  const known = await groups;
  const samples = nodesToSample(known, nodes.value, pending.value);
  let pods = pending.value;
  for (const sample of await Promise.all(samples.map((node) => kubernetes.pods(cluster, { node }, left)))) {
    if (sample.kind === 'unreadable') return sample;
    pods = pods.concat(sample.value);
  }
  // The autoscaler's status only adds to the rest, so its failure spoils nothing.
  const autoscaler = await published;
  return {
    kind: 'insight',
    nodes: nodes.value,
    demand: demandOf(known, nodes.value, pods),
    autoscaler: autoscaler.kind === 'read' ? autoscaler.value : undefined,
  };
}
