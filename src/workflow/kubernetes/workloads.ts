// What `status` and the watch read from Kubernetes. While no pod waits, that is the nodes and the Pending pods.

import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Node, Unreadable } from '../../core/kubernetes/objects.ts';
import { needsNode, type PendingPods } from '../../core/kubernetes/pending.ts';
import type { Group } from '../../core/node-group/group.ts';
import { maxGroupSizeOf } from '../../core/node-group/limits.ts';
import { cannotLaunch } from '../../core/node-group/shortage.ts';
import type { GroupCondition } from '../../core/node-group/trouble.ts';
import { autoscalerRemarks } from '../../core/workloads/autoscaler.ts';
import type { GroupWithLimits, NodesAndDemand } from '../../core/workloads/demand.ts';
import { peerQueries, withoutUnreadAffinity } from '../../core/workloads/peers.ts';
import { type DemandInput, nodesToSample, planDemand } from '../../core/workloads/plan-demand.ts';
import type { Context } from '../ports.ts';
import { runInSlices } from './run-in-slices.ts';

/** `timeLeftMs` is what remains of the caller's timeout for the reads that follow. */
export type NodesAndPending = { kind: 'listed'; nodes: Node[]; pending: PendingPods; timeLeftMs: number };

export type ClusterWorkloads = NodesAndDemand & { groups: GroupWithLimits[] };

type Ports = Pick<Context, 'kubernetes' | 'clock'>;

export const doPodsNeedNodes = ({ pending }: NodesAndPending) => pending.sets.some(({ pod }) => needsNode(pod));

export async function listNodesAndPending(
  { kubernetes }: Ports,
  cluster: Cluster,
  timeoutMs: number,
): Promise<NodesAndPending | Unreadable> {
  const startedAt = performance.now();
  const [nodes, pending] = await Promise.all([
    kubernetes.nodes(cluster, { timeoutMs }),
    kubernetes.pendingPods(cluster, { timeoutMs }),
  ]);
  if (nodes.kind === 'unreadable') return nodes;
  if (pending.kind === 'unreadable') return pending;
  const timeLeftMs = timeoutMs - (performance.now() - startedAt);
  return { kind: 'listed', nodes: nodes.value, pending: pending.value, timeLeftMs };
}

/** The autoscaler's status only adds to the rest, so its failure spoils nothing. */
export async function readAutoscaler({ kubernetes }: Ports, cluster: Cluster, timeoutMs: number) {
  const read = await kubernetes.autoscaler(cluster, { timeoutMs });
  return read.kind === 'read' ? read.value : undefined;
}

/** Reads what only the placement of waiting pods needs. */
async function readForPlacement(
  { kubernetes }: Ports,
  cluster: Cluster,
  { nodes, pending, timeLeftMs }: NodesAndPending,
  groups: Group[],
): Promise<Pick<DemandInput, 'pending' | 'running' | 'volumes'> | Unreadable> {
  const options = { timeoutMs: timeLeftMs, mayBeStale: true };
  const waiting = pending.sets.map(({ pod }) => pod).filter(needsNode);
  if (!waiting.length) return { pending, running: [] };
  const queries = peerQueries(waiting);
  const [samples, peers, volumes] = await Promise.all([
    Promise.all(nodesToSample(groups, nodes, waiting).map((node) => kubernetes.pods(cluster, { node }, options))),
    Promise.all(queries.map((query) => kubernetes.pods(cluster, { ...query, hasNode: true }, options))),
    waiting.some(({ claims }) => claims.length) ? kubernetes.volumes(cluster, options) : undefined,
  ]);
  const failed = samples.find((read) => read.kind === 'unreadable');
  // Without its DaemonSets a node seems to hold more pods. That is no harm if the counts are lower bounds already.
  if (failed && !pending.isCut) return failed;
  const running = [...samples, ...peers].flatMap((read) => (read.kind === 'read' ? read.value : []));
  return {
    pending: withoutUnreadAffinity(
      pending,
      queries.filter((_, index) => peers[index]?.kind === 'read'),
    ),
    running: [...new Map(running.map((pod) => [pod.uid, pod])).values()],
    volumes: volumes?.kind === 'read' ? volumes.value : undefined,
  };
}

/**
 * `conditions` must have all of the cluster's groups, or pods will seem to fit none. The autoscaler's status is read
 * only if pods wait, unless the caller has begun that read as `published`.
 */
export async function readWorkloads(
  ports: Ports,
  cluster: Cluster,
  listed: NodesAndPending,
  conditions: GroupCondition[],
  published = doPodsNeedNodes(listed) ? readAutoscaler(ports, cluster, listed.timeLeftMs) : undefined,
): Promise<ClusterWorkloads | Unreadable> {
  const found = conditions.flatMap(({ reading, shortage }) =>
    reading.kind === 'found' ? [{ group: reading.group, shortage }] : [],
  );
  const [placement, autoscaler] = await Promise.all([
    readForPlacement(
      ports,
      cluster,
      listed,
      found.map(({ group }) => group),
    ),
    published,
  ]);
  if ('problem' in placement) return placement;
  const groups = found.map(({ group, shortage }) => ({
    group,
    isFailing:
      cannotLaunch({ group, shortage }) ||
      autoscalerRemarks(autoscaler, group, ports.clock.now()).backOff !== undefined,
    isAtCeiling: group.sizes.max >= maxGroupSizeOf(cluster, group),
  }));
  const { nodes } = listed;
  const demand = await runInSlices(ports.clock, planDemand({ ...placement, groups, nodes }));
  return { kind: 'workloads', nodes, groups, demand, autoscaler };
}
