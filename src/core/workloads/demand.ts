// Which groups the unschedulable pods are waiting for, and how many nodes they would take.

import type { AutoscalerStatus, Node } from '../kubernetes/objects.ts';
import type { Group } from '../node-group/group.ts';
import { clip } from '../phrase.ts';

/** The pods of one workload that fit the same groups. */
export type WaitingWorkload = {
  /** The workload, with its namespace unless that is `default`. */
  name: string;
  pods: number;
  /** The groups that the pods probably fit. Empty if raising no group would help. */
  groups: Group[];
  /** The scheduler's message about why the pods are unschedulable. */
  why: string;
  isPlaceholder: boolean;
};

/** The waiting pods assigned to one group, and the nodes that they need. Each pod counts towards one group only. */
export type GroupDemand = {
  group: Group;
  pods: number;
  /** The workloads' names, the one with the most pods first. */
  workloads: string[];
  /** How many nodes are needed in addition to the group's current nodes. */
  nodes: number;
  /** False if `nodes` is only a lower bound, because the size of a node is unknown or there were too many pods. */
  isSized: boolean;
  /** How many of `nodes` are already covered by the group's desired size. */
  coming: number;
  /** When the oldest pod for which no node is coming began to wait. Undefined if nodes are coming for all the pods. */
  unservedSince?: number;
  /** The group is at its max, and no other group that the pods fit has room. */
  isHeldByMax: boolean;
  /** The size that would hold the pods. Set only if the group's sizes count nodes. */
  sizeNeeded?: number;
};

export type Demand = {
  /** `waiting` and `needs` are both sorted by number of pods, largest first. */
  waiting: WaitingWorkload[];
  needs: GroupDemand[];
  /** Not every Pending pod was read, so each count is a lower bound. */
  isCut: boolean;
  /** The number of Karpenter or Auto Mode nodes, which the bot does not resize. */
  karpenterNodes: number;
};

/** What was read of a cluster's nodes and Pending pods. */
export type NodesAndDemand = { kind: 'workloads'; nodes: Node[]; demand: Demand; autoscaler?: AutoscalerStatus };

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
