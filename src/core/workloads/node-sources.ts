// Where new nodes would come from if pods had no room: groups that cluster-autoscaler grows, and NodePools.

import { NODE_POOL } from '../kubernetes/labels.ts';
import type { AutoscalerStatus, Node, NodePool, Pod } from '../kubernetes/objects.ts';
import type { Host } from '../kubernetes/placement-model.ts';
import type { Group } from '../node-group/group.ts';
import { shortBy } from '../node-group/shortage.ts';
import { isFresh } from './autoscaler.ts';
import { canLaunch, type GroupWithLimits } from './demand.ts';
import { nodesOf, readiness } from './readiness.ts';

/** `room` is the number of nodes that the group may still add. */
export type GroupSource = { kind: 'group'; group: Group; room: number };
export type NodeSource = GroupSource | { kind: 'pool'; pool: NodePool };

export const sourceName = (source: NodeSource) => (source.kind === 'group' ? source.group.ref.label : source.pool.name);

/** The groups that cluster-autoscaler would grow now. A stale status lists none, since the autoscaler may be dead. */
export const growableGroups = (status: AutoscalerStatus | undefined, now: number) =>
  status && isFresh(status, now) ? status.groups.filter(({ backOff }) => !backOff) : [];

export function groupSources(groups: GroupWithLimits[], listed: AutoscalerStatus['groups']): GroupSource[] {
  return groups.filter(canLaunch).flatMap(({ group }): GroupSource[] => {
    const { ref, sizes, capacity } = group;
    const seen = listed.find(({ asgName }) => asgName === ref.asgName);
    if (!seen) return [];
    const units = Math.min(sizes.max, seen.max ?? sizes.max) - sizes.desired;
    const room =
      ref.unit === 'nodes'
        ? units
        : Math.floor(units / Math.max(capacity?.largestInstance ?? 1, group.smallestWeight, 1));
    return room > 0 ? [{ kind: 'group', group, room }] : [];
  });
}

export const poolSources = (pools: NodePool[]): NodeSource[] =>
  pools.filter(({ isReady, replicas }) => isReady && replicas === undefined).map((pool) => ({ kind: 'pool', pool }));

/** Whether the group can launch, and has a node that is yet to start or to become Ready. A node that has failed is neither. */
export function isGroupGrowing(groupWithLimits: GroupWithLimits, nodes: Node[]): boolean {
  const { group } = groupWithLimits;
  const { ready, unjoined } = readiness(group, nodes);
  const failed = nodesOf(group, nodes).filter(({ hasFailed }) => hasFailed).length;
  const isShort =
    group.ref.unit === 'nodes' ? group.sizes.desired > ready + failed : shortBy(group) > 0 || unjoined.length > failed;
  return isShort && canLaunch(groupWithLimits);
}

/** Karpenter counts a node in its pool from the launch, and labels the Node once it can take pods. */
export function isKarpenterLaunching(pools: NodePool[], nodes: Node[]): boolean {
  const own = nodes.filter(({ labels }) => NODE_POOL in labels);
  return (
    own.some(({ labels }) => 'karpenter.sh/registered' in labels && !('karpenter.sh/initialized' in labels)) ||
    pools.some(({ name, used }) => (used.nodes ?? 0) > own.filter(({ labels }) => labels[NODE_POOL] === name).length)
  );
}

/** The cluster in which new nodes are planned. */
export type ClusterObjects = { nodes: Node[]; pods: Pod[] };

/** Plans one source's new nodes, and keeps count of what the source has left. */
export type NodeSupply = {
  /** Returns a new node with that name on which the pod fits, and counts it as launched. */
  launch(pod: Pod, name: string, fits: (host: Host) => boolean): Host | undefined;
};
