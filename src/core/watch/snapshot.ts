// What one poll read of a cluster.

import type { Unreadable } from '../kubernetes/objects.ts';
import type { Group } from '../node-group/group.ts';
import type { GroupCondition } from '../node-group/trouble.ts';
import { autoscalerRemarks } from '../workloads/autoscaler.ts';
import type { NodesAndDemand } from '../workloads/demand.ts';

/** A group as one poll read it. */
export type GroupSnapshot = Omit<GroupCondition, 'reading'> & { group: Group };

/** The result of one poll of a cluster's groups. The poll says nothing about a group in neither `judged` nor `gone`. */
export type PolledGroups = {
  at: number;
  all: Group[];
  judged: GroupSnapshot[];
  /** `gone` and `unreadable` hold ASG names. */
  gone: string[];
  unreadable: string[];
  /** The ASG names of the groups that sleep. They are not judged. */
  asleep?: string[];
  /** Missing where Kubernetes is not read. */
  kubernetes?: NodesAndDemand | Unreadable;
};

export const backOffOf = ({ kubernetes, at }: PolledGroups, group: Group) =>
  kubernetes?.kind === 'workloads' ? autoscalerRemarks(kubernetes.autoscaler, group, at).backOff : undefined;
