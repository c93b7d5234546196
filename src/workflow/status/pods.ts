// What Kubernetes adds to a status.

import { type Raise, raiseForPods } from '../../core/buttons/raise.ts';
import { raiseForPool } from '../../core/buttons/raise-pool.ts';
import { type Cluster, readsKubernetes } from '../../core/cluster/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import type { AutoscalerStatus, Node, Unreadable } from '../../core/kubernetes/objects.ts';
import type { Group } from '../../core/node-group/group.ts';
import type { GroupCondition } from '../../core/node-group/trouble.ts';
import type { Pool } from '../../core/node-pool/pool.ts';
import { type Phrase, say } from '../../core/phrase.ts';
import { autoscalerRemarks } from '../../core/workloads/autoscaler.ts';
import { withWorkloads } from '../../core/workloads/conditions.ts';
import type { Demand, GroupWithLimits, NodesAndDemand } from '../../core/workloads/demand.ts';
import { nodesOf } from '../../core/workloads/readiness.ts';
import {
  type ClusterWorkloads,
  doPodsNeedNodes,
  listNodesAndPending,
  readAutoscaler,
  readWorkloads,
} from '../kubernetes/workloads.ts';
import type { Context } from '../ports.ts';
import { poolRowsOf } from './pools.ts';
import { isShortOrUnread, readInFull, type StatusRow } from './rows.ts';

const KUBERNETES_TIMEOUT_MS = 2.6 * SECOND;
const MOST_READ_IN_FULL = 30;

/** What a status shows of one cluster's pods. */
export type KubernetesStatus = {
  kind: 'read';
  nodes: Node[];
  demand: Demand;
  pools?: Pool[];
  raises: Raise[];
  remarks: Phrase[];
};

/** `read` and `fromListing` together are all the cluster's groups. */
type Groups = { read: Promise<GroupCondition[]> | GroupCondition[]; fromListing: StatusRow[] };

/**
 * Reads short groups, and those with no node, in full. Placing pods needs the labels and taints of a group with no
 * node, which only EKS knows, and must avoid groups whose launches fail.
 */
async function forPlacement(context: Context, fromListing: StatusRow[], nodes: Node[]): Promise<StatusRow[]> {
  const hasNoNode = ({ reading }: StatusRow) => reading.kind === 'found' && !nodesOf(reading.group, nodes).length;
  const toRead = fromListing.filter((row) => isShortOrUnread(row) || hasNoNode(row)).slice(0, MOST_READ_IN_FULL);
  return [...(await readInFull(context, toRead)), ...fromListing.filter((row) => !toRead.includes(row))];
}

/** Returns undefined where Kubernetes is not read. Time spent waiting for AWS does not count against Kubernetes. */
export async function readClusterWorkloads(
  context: Context,
  cluster: Cluster,
  groups: Groups,
  published?: Promise<AutoscalerStatus | undefined>,
): Promise<ClusterWorkloads | Unreadable | undefined> {
  if (!readsKubernetes(cluster)) return undefined;
  const listed = await listNodesAndPending(context, cluster, KUBERNETES_TIMEOUT_MS);
  if (listed.kind === 'unreadable') return listed;
  const { read, fromListing } = groups;
  const rest = doPodsNeedNodes(listed) ? forPlacement(context, fromListing, listed.nodes) : fromListing;
  return readWorkloads(context, cluster, listed, (await Promise.all([read, rest])).flat(), published);
}

/** `isShown` picks the groups that were asked about, and `names` the pools. */
export async function readKubernetesStatus(
  context: Context,
  cluster: Cluster,
  groups: Groups,
  isShown: (group: Group) => boolean,
  names: string[],
): Promise<KubernetesStatus | Unreadable | undefined> {
  if (!readsKubernetes(cluster)) return undefined;
  const published = readAutoscaler(context, cluster, KUBERNETES_TIMEOUT_MS);
  const workloads = await readClusterWorkloads(context, cluster, groups, published);
  if (workloads?.kind !== 'workloads') return workloads;
  const { nodes, demand, autoscaler, pools, poolsProblem } = workloads;
  const shown = workloads.groups.filter(({ group }) => isShown(group));
  const needOf = ({ group }: GroupWithLimits) => demand.needs.find((need) => need.group === group && need.isHeldByMax);
  const capped = shown.filter((one) => one.isAtCeiling && needOf(one));
  const needs = shown.filter(({ isFailing }) => !isFailing).flatMap((one) => needOf(one) ?? []);
  const backOffs = shown.map(({ group }) => autoscalerRemarks(autoscaler, group, context.clock.now()).backOff ?? []);
  const forPools = poolRowsOf(cluster, workloads, names).flatMap(({ need }) =>
    need?.isAtLimit ? raiseForPool(cluster, need, demand.isCut) : [],
  );
  const forGroups = needs.toSorted((a, b) => b.pods - a.pods).map((need) => raiseForPods(cluster, need, demand.isCut));
  return {
    kind: 'read',
    nodes,
    demand,
    pools,
    raises: [...forPools.map(({ raise }) => raise), ...forGroups].filter((raise) => raise !== undefined),
    remarks: [
      ...(poolsProblem ? [say`I could not list the NodePools. ${poolsProblem}`] : []),
      ...forPools.flatMap(({ why }) => (why ? [why] : [])),
      ...capped.map(({ group }) => say`${group.ref.label} cannot be raised further here (maxGroupSize).`),
      ...backOffs.filter(({ length }) => length),
    ],
  };
}

/** Adds to each row what Kubernetes shows of its group, if Kubernetes was read. */
export const withKubernetes = (rows: StatusRow[], read?: Pick<NodesAndDemand, 'nodes' | 'demand'> | Unreadable) =>
  read && 'nodes' in read ? rows.map((row) => withWorkloads(row, read.nodes, read.demand)) : rows;
