// Which groups the unschedulable pods are waiting for, and how many nodes they would take.

import type { AutoscalerStatus, Node, Resources } from '../kubernetes/objects.ts';
import type { Group } from '../node-group/group.ts';
import type { Pool } from '../node-pool/pool.ts';
import { clip } from '../phrase.ts';
import { plural } from '../sizes.ts';

/** The pods of one workload that fit the same groups. */
export type WaitingWorkload = {
  /** The workload, with its namespace unless that is `default`. */
  name: string;
  pods: number;
  /** The groups and the pools that the pods probably fit. Both are empty if no new node would help. */
  groups: Group[];
  pools: Pool[];
  /** The scheduler's message about why the pods are unschedulable. */
  why: string;
  isPlaceholder: boolean;
};

/** The waiting pods assigned to one group or pool, and the nodes that they need. Each pod is assigned only once. */
export type AssignedPods = {
  pods: number;
  /** The workloads' names, the one with the most pods first. */
  workloads: string[];
  /** How many nodes are needed in addition to the current ones. */
  nodes: number;
  /** False if `nodes` is only a lower bound, because the size of a node is unknown or there were too many pods. */
  isSized: boolean;
  /** When the oldest pod for which no node is coming began to wait. Undefined if nodes are coming for all the pods. */
  unservedSince?: number;
};

export type GroupDemand = AssignedPods & {
  group: Group;
  /** How many of `nodes` are already covered by the group's desired size. */
  coming: number;
  /** The group is at its max, and no other group that the pods fit has room. */
  isHeldByMax: boolean;
  /** The size that would hold the pods. Set only if the group's sizes count nodes. */
  sizeNeeded?: number;
};

export type PoolDemand = AssignedPods & {
  pool: Pool;
  /** A limit leaves no room for a node for one of the pods, and no other pool or group that they fit has room. */
  isAtLimit: boolean;
  /** For each limit that the new nodes would exceed: the amount that would hold them. */
  limitsNeeded: Resources;
};

export type Demand = {
  /** `waiting` and `needs` are both sorted by number of pods, largest first. */
  waiting: WaitingWorkload[];
  needs: GroupDemand[];
  poolNeeds: PoolDemand[];
  /** Not every Pending pod was read, so each count is a lower bound. */
  isCut: boolean;
  /** The number of Karpenter or Auto Mode nodes whose NodePool the bot could not read. */
  karpenterNodes: number;
};

/** What was read of a cluster's nodes and Pending pods. */
export type NodesAndDemand = {
  kind: 'workloads';
  nodes: Node[];
  demand: Demand;
  autoscaler?: AutoscalerStatus;
  /** Missing if they cannot be listed. */
  pools?: Pool[];
};

/** Cuts the scheduler's message before the part about preemption, which is the same for nearly every pod. */
export const schedulerReasons = (why: string) =>
  clip(why.replace(/\s+/g, ' ').replace(/ (no new claims to deallocate|preemption:).*/, ''), 240);

/** A group, and what would keep it from growing. `isFailing` also covers the autoscaler's back-off. */
export type GroupWithLimits = { group: Group; isFailing?: boolean; isAtCeiling?: boolean };

export const canLaunch = ({ group: { suspended, status }, isFailing }: GroupWithLimits) =>
  !isFailing && !suspended.includes('Launch') && /^(ACTIVE|UPDATING)$/.test(status);

export const totalPods = (some: { pods: number }[]) => some.reduce((sum, { pods }) => sum + pods, 0);

/** As in "3 pods" or "at least 20,000 pods". */
export const describePods = (pods: number, isCut = false) =>
  `${isCut ? 'at least ' : ''}${pods.toLocaleString('en')} ${pods === 1 ? 'pod' : 'pods'}`;

export const demandFor = ({ needs }: Demand, { ref }: Group) =>
  needs.find(({ group }) => group.ref.asgName === ref.asgName);

export const fitsGroup = ({ groups }: WaitingWorkload, { ref }: Group) =>
  groups.some((group) => group.ref.asgName === ref.asgName);

export type PoolWithLimits = { pool: Pool; isAtCeiling?: boolean };

export const demandForPool = ({ poolNeeds }: Demand, { ref }: Pool) =>
  poolNeeds.find(({ pool }) => pool.ref.id === ref.id);

export const fitsNothing = ({ groups, pools }: WaitingWorkload) => !groups.length && !pools.length;

/** As in "about 3 more nodes". */
export const describeNodesNeeded = ({ nodes, isSized }: Pick<AssignedPods, 'nodes' | 'isSized'>) =>
  `${isSized ? 'about' : 'at least'} ${plural(nodes, 'more node')}`;
