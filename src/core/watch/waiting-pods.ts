// What an alert says of the pods that wait for a group, and the raise that it offers.

import { type Raise, raiseForPods, raiseOf } from '../buttons/raise.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { unavailableReason } from '../node-group/group.ts';
import { maxGroupSizeOf } from '../node-group/limits.ts';
import { cannotLaunch } from '../node-group/shortage.ts';
import { clip, listSome, type Phrase, say } from '../phrase.ts';
import { plural } from '../sizes.ts';
import {
  type Demand,
  demandFor,
  describeNodesNeeded,
  describePods,
  type GroupDemand,
  schedulerReasons,
  totalPods,
  type WaitingWorkload,
} from '../workloads/demand.ts';
import { describeGroupsWithRoom } from './other-groups.ts';
import { backOffOf, type GroupSnapshot, type PolledGroups } from './snapshot.ts';
import type { AlertFinding } from './watch.ts';

export type Advice = Pick<AlertFinding, 'details' | 'raise'>;

/** `raise` is what would help, and is offered only if the group can take it. */
function offer(cluster: Cluster, snapshot: GroupSnapshot, raise: Raise | undefined): Advice {
  const { group } = snapshot;
  if (cannotLaunch(snapshot)) return { details: [] };
  const isAtCeiling = !raise && group.sizes.max >= maxGroupSizeOf(cluster, group);
  const obstacle = isAtCeiling ? say`It cannot be raised further here (maxGroupSize).` : unavailableReason(group)?.text;
  return obstacle ? { details: [obstacle] } : { details: [], raise };
}

/** For a group at its max, where the bot cannot see the pods. */
export function adviceAtMax(cluster: Cluster, snapshot: GroupSnapshot): Advice {
  const { group } = snapshot;
  const { details, raise } = offer(cluster, snapshot, raiseOf(cluster, group, `At its max of ${group.sizes.max}`));
  return { details: cannotLaunch(snapshot) ? [] : [say`The autoscaler can add nothing to it.`, ...details], raise };
}

/** For pods that an alert follows, and that would no longer go to its group. */
export function describeElsewhere(waiting: WaitingWorkload[], { needs, poolNeeds }: Demand): Phrase {
  const names = new Set(waiting.map(({ name }) => name));
  const labels = [...needs, ...poolNeeds]
    .filter(({ workloads }) => workloads.some((name) => names.has(name)))
    .map((need) => clip(('pool' in need ? need.pool : need.group).ref.label, 63));
  return labels.length
    ? say`They now wait for nodes of ${listSome(labels, 3)}.`
    : say`A new node would no longer help. The scheduler says: ${schedulerReasons(waiting[0]?.why ?? '')}`;
}

function describeNeed({ group, nodes, coming, isSized, isHeldByMax }: GroupDemand): Phrase[] {
  if (isHeldByMax) return [];
  const more = describeNodesNeeded({ nodes: nodes - coming, isSized });
  return [
    say`They need ${more}, and wait for the autoscaler or a person to raise desired from ${group.sizes.desired}.`,
  ];
}

export function describePending(waiting: WaitingWorkload[], { isCut }: Demand): Phrase {
  const names = clip(listSome([...new Set(waiting.map(({ name }) => name))], 3), 300);
  return say`Pending: ${describePods(totalPods(waiting), isCut)} of ${names}.`;
}

export function adviceForPods(
  cluster: Cluster,
  snapshot: GroupSnapshot,
  polled: PolledGroups,
  waiting: WaitingWorkload[],
  demand: Demand,
): Advice {
  if (!waiting.length)
    return { details: [say`There are too many Pending pods to read, so I cannot tell whether its own still wait.`] };
  const { group } = snapshot;
  const need = demandFor(demand, group);
  const pods = describePending(waiting, demand);
  if (!need) return { details: [pods, describeElsewhere(waiting, demand)] };
  if (cannotLaunch(snapshot)) return { details: [pods] };
  const backOff = backOffOf(polled, group);
  if (backOff) return { details: [pods, backOff, ...describeGroupsWithRoom(group, polled)] };
  if (need.unservedSince === undefined)
    return { details: [pods, say`They wait for ${plural(need.coming, 'node')} that desired already asks for.`] };
  const { details, raise } = offer(cluster, snapshot, raiseForPods(cluster, { ...need, group }, demand.isCut));
  return { details: [pods, ...describeNeed(need), ...details], raise };
}
