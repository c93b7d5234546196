// What `status` and the watch read from Kubernetes. While no pod waits, that is the nodes, the NodePools and the Pending pods.

import type { Cluster } from '../../core/cluster/cluster.ts';
import { NODE_POOL } from '../../core/kubernetes/labels.ts';
import type { Node, Read, Unreadable } from '../../core/kubernetes/objects.ts';
import { needsNode, type PendingPods } from '../../core/kubernetes/pending.ts';
import type { Group } from '../../core/node-group/group.ts';
import { maxGroupSizeOf } from '../../core/node-group/limits.ts';
import { cannotLaunch } from '../../core/node-group/shortage.ts';
import type { GroupCondition } from '../../core/node-group/trouble.ts';
import { isPoolAtCeiling } from '../../core/node-pool/policy.ts';
import type { Pool } from '../../core/node-pool/pool.ts';
import { autoscalerRemarks } from '../../core/workloads/autoscaler.ts';
import type { GroupWithLimits, NodesAndDemand } from '../../core/workloads/demand.ts';
import { peerQueries, withoutUnreadAffinity } from '../../core/workloads/peers.ts';
import { type DemandInput, nodesToSample, planDemand } from '../../core/workloads/plan-demand.ts';
import { nodesOfPool } from '../../core/workloads/pool-supply.ts';
import { listPools } from '../pools/list.ts';
import type { Context } from '../ports.ts';
import { runInSlices } from './run-in-slices.ts';

/** `timeLeftMs` is what remains of the caller's timeout for the reads that follow. */
export type NodesAndPending = {
  kind: 'listed';
  nodes: Node[];
  pending: PendingPods;
  pools: Read<Pool[]>;
  timeLeftMs: number;
};

export type ClusterWorkloads = NodesAndDemand & {
  groups: GroupWithLimits[];
  /** Why the pools are missing, unless the bot was never given the right to list them. */
  poolsProblem?: string;
};

type Ports = Pick<Context, 'kubernetes' | 'clock'>;

export const doPodsNeedNodes = ({ pending }: NodesAndPending) => pending.sets.some(({ pod }) => needsNode(pod));

/** Without `expectsPools`, the pools are listed only if Karpenter has nodes or pods wait. Otherwise none could matter. */
export async function listNodesAndPending(
  ports: Ports,
  cluster: Cluster,
  timeoutMs: number,
  expectsPools = true,
): Promise<NodesAndPending | Unreadable> {
  const startedAt = performance.now();
  const expected = expectsPools ? listPools(ports, cluster, { timeoutMs }) : undefined;
  const [nodes, pending] = await Promise.all([
    ports.kubernetes.nodes(cluster, { timeoutMs }),
    ports.kubernetes.pendingPods(cluster, { timeoutMs }),
  ]);
  if (nodes.kind === 'unreadable') return nodes;
  if (pending.kind === 'unreadable') return pending;
  // The rest can do without the pools, so the wait for them does not use up its time.
  const timeLeftMs = timeoutMs - (performance.now() - startedAt);
  const mayMatter = pending.value.sets.length > 0 || nodes.value.some(({ labels }) => NODE_POOL in labels);
  const pools = await (expected ?? (mayMatter ? listPools(ports, cluster, { timeoutMs }) : undefined));
  return {
    kind: 'listed',
    nodes: nodes.value,
    pending: pending.value,
    pools: pools ?? { kind: 'read', value: [] },
    timeLeftMs,
  };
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
  { nodes, pending, pools, timeLeftMs }: NodesAndPending,
  groups: Group[],
): Promise<Pick<DemandInput, 'pending' | 'running' | 'volumes'> | Unreadable> {
  const options = { timeoutMs: timeLeftMs, mayBeStale: true };
  const waiting = pending.sets.map(({ pod }) => pod).filter(needsNode);
  if (!waiting.length) return { pending, running: [] };
  const queries = peerQueries(waiting);
  const poolSamples = (pools.kind === 'read' ? pools.value : []).flatMap(
    ({ nodePool }) => nodesOfPool(nodePool, nodes)[0]?.name ?? [],
  );
  const sampled = [...nodesToSample(groups, nodes, waiting), ...poolSamples];
  const [samples, peers, volumes] = await Promise.all([
    Promise.all(sampled.map((node) => kubernetes.pods(cluster, { node }, options))),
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
  const pools = listed.pools.kind === 'read' ? listed.pools.value : undefined;
  const withLimits = pools?.map((pool) => ({ pool, isAtCeiling: isPoolAtCeiling(cluster, pool) }));
  const demand = await runInSlices(ports.clock, planDemand({ ...placement, groups, pools: withLimits, nodes }));
  const hasProblem =
    listed.pools.kind === 'unreadable' && (listed.pools.cause !== 'forbidden' || cluster.policy.nodePools);
  const poolsProblem = hasProblem && 'problem' in listed.pools ? listed.pools.problem : undefined;
  return { kind: 'workloads', nodes, groups, pools, poolsProblem, demand, autoscaler };
}
