import type { Cluster } from '../../core/cluster/cluster.ts';
import type { AutoscalerStatus, Node, Unreadable } from '../../core/kubernetes/objects.ts';
import { maxGroupSizeOf } from '../../core/node-group/limits.ts';
import { cannotLaunch } from '../../core/node-group/shortage.ts';
import type { GroupCondition } from '../../core/node-group/trouble.ts';
import { type Demand, demandOf, type GroupWithLimits, isWaiting, nodesToSample } from '../../core/workloads/demand.ts';
import type { Kubernetes } from '../kubernetes-port.ts';

export type ClusterWorkloads = {
  kind: 'insight';
  nodes: Node[];
  prospects: GroupWithLimits[];
  demand: Demand;
  autoscaler?: AutoscalerStatus;
};

function withLimits(cluster: Cluster, { reading, shortage }: GroupCondition): GroupWithLimits[] {
  if (reading.kind !== 'found') return [];
  const { group } = reading;
  const isAtCeiling = group.sizes.max >= maxGroupSizeOf(cluster, group);
  return [{ group, isFailing: cannotLaunch({ group, shortage }), isAtCeiling }];
}

/**
 * What `status` and the watch need of a cluster. `groups` must give all of its groups, or pods will seem to fit none.
 * Kubernetes gets `timeoutMs` in all; time spent waiting for `groups` alone is AWS's, and is not counted.
 */
export async function readWorkloads(
  kubernetes: Kubernetes,
  cluster: Cluster,
  groups: (arePodsWaiting: boolean) => GroupCondition[] | Promise<GroupCondition[]>,
  timeoutMs: number,
): Promise<ClusterWorkloads | Unreadable> {
  const startedAt = performance.now();
  const published = kubernetes.autoscaler(cluster, { timeoutMs });
  const [nodes, pending] = await Promise.all([
    kubernetes.nodes(cluster, { timeoutMs }),
    kubernetes.pods(cluster, 'pending', { timeoutMs, mayBeStale: true }),
  ]);
  if (nodes.kind === 'unreadable') return nodes;
  if (pending.kind === 'unreadable') return pending;
  const left = { timeoutMs: timeoutMs - (performance.now() - startedAt), mayBeStale: true };

  const prospects = (await groups(pending.value.some(isWaiting))).flatMap((one) => withLimits(cluster, one));
  const samples = nodesToSample(
    prospects.map(({ group }) => group),
    nodes.value,
    pending.value,
  );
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
    prospects,
    demand: demandOf(prospects, nodes.value, pods),
    autoscaler: autoscaler.kind === 'read' ? autoscaler.value : undefined,
  };
}
