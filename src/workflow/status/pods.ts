// What Kubernetes adds to a status.

import { type Raise, raiseForPods } from '../../core/buttons/raise.ts';
import type { Cluster } from '../../core/cluster/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import type { Node, Unreadable } from '../../core/kubernetes/objects.ts';
import type { Group } from '../../core/node-group/group.ts';
import type { GroupCondition } from '../../core/node-group/trouble.ts';
import { type Phrase, say } from '../../core/phrase.ts';
import { autoscalerRemarks } from '../../core/workloads/autoscaler.ts';
import type { Demand, GroupWithLimits } from '../../core/workloads/demand.ts';
import { readWorkloads } from '../kubernetes/workloads.ts';
import type { Context } from '../ports.ts';
import { isShortOrUnread, readInFull, type StatusRow } from './rows.ts';

const KUBERNETES_TIMEOUT_MS = 2.8 * SECOND;
const MOST_READ_IN_FULL = 30;

export type KubernetesStatus = { kind: 'read'; nodes: Node[]; demand: Demand; raises: Raise[]; remarks: Phrase[] };

/**
 * Reads empty and short groups in full. Placing pods needs an empty group's labels and taints, which only EKS knows,
 * and must avoid groups whose launches fail.
 */
async function forPlacement(context: Context, fromListing: StatusRow[]): Promise<StatusRow[]> {
  const isEmpty = ({ reading }: StatusRow) => reading.kind === 'found' && !reading.group.instances.length;
  const toRead = fromListing.filter((row) => isShortOrUnread(row) || isEmpty(row)).slice(0, MOST_READ_IN_FULL);
  return [...(await readInFull(context, toRead)), ...fromListing.filter((row) => !toRead.includes(row))];
}

/**
 * `read` and `fromListing` together are all the cluster's groups, and `isShown` picks those asked about. Returns
 * undefined where Kubernetes is not read.
 */
export async function readKubernetesStatus(
  context: Context,
  cluster: Cluster,
  { read, fromListing }: { read: Promise<GroupCondition[]>; fromListing: StatusRow[] },
  isShown: (group: Group) => boolean,
): Promise<KubernetesStatus | Unreadable | undefined> {
  if (cluster.policy.kubernetes === 'off') return undefined;
  const all = async (arePodsWaiting: boolean) =>
    (await Promise.all([read, arePodsWaiting ? forPlacement(context, fromListing) : fromListing])).flat();
  const workloads = await readWorkloads(context.kubernetes, cluster, all, KUBERNETES_TIMEOUT_MS);
  if (workloads.kind === 'unreadable') return workloads;
  const { nodes, demand, autoscaler } = workloads;
  const shown = workloads.prospects.filter(({ group }) => isShown(group));
  const needOf = ({ group }: GroupWithLimits) => demand.needs.find((need) => need.group === group && need.isHeldByMax);
  const capped = shown.filter((one) => one.isAtCeiling && needOf(one));
  const needs = shown.filter(({ isFailing }) => !isFailing).flatMap((one) => needOf(one) ?? []);
  const backOffs = shown.map(({ group }) => autoscalerRemarks(autoscaler, group, context.clock.now()).backOff ?? []);
  return {
    kind: 'read',
    nodes,
    demand,
    raises: needs.toSorted((a, b) => b.pods - a.pods).flatMap((need) => raiseForPods(cluster, need) ?? []),
    remarks: [
      ...capped.map(({ group }) => say`${group.ref.label} cannot be raised further here (maxGroupSize).`),
      ...backOffs.filter(({ length }) => length),
    ],
  };
}
