// From a cluster's Pending pods to the groups that they wait for.

import { NODE_POOL } from '../kubernetes/labels.ts';
import type { Node, NodePool, Pod, Resources, Volume } from '../kubernetes/objects.ts';
import { isUnschedulable, needsNode, type PendingPods, type PodSet, workloadNameOf } from '../kubernetes/pending.ts';
import { PlacementModel } from '../kubernetes/placement-model.ts';
import { isPlaceholder } from '../kubernetes/pods.ts';
import type { Group } from '../node-group/group.ts';
import { remembered } from '../remembered.ts';
import type { Demand, GroupWithLimits, PoolWithLimits, WaitingWorkload } from './demand.ts';
import type { Growing } from './growing.ts';
import { GrowingGroup } from './growing-group.ts';
import { GrowingPool } from './growing-pool.ts';
import { Packer } from './packer.ts';
import { acceleratorOf, likelyFits, sampleNodeOf, templatesOf } from './templates.ts';

export type DemandInput = {
  groups: GroupWithLimits[];
  pools?: PoolWithLimits[];
  nodes: Node[];
  pending: PendingPods;
  /** The pods on the nodes from `nodesToSample`, and those that the waiting pods' rules refer to. */
  running: Pod[];
  /** Missing if the PersistentVolumes cannot be read. */
  volumes?: Volume[];
};

/** With more sets of pods than this, trying each against each group costs more than a read for each group. */
const MOST_SETS_TRIED = 200;

const VOLUME_CONFLICT = /volume node affinity conflict|PersistentVolume's node affinity/;

const largestFirst = ({ requests: a }: Pod, { requests: b }: Pod) =>
  (b.cpu ?? 0) - (a.cpu ?? 0) || (b.memory ?? 0) - (a.memory ?? 0);
const mostFirst = (a: { pods: number }, b: { pods: number }) => b.pods - a.pods;

/**
 * Of groups with the same rank, the first gets the pods. The order must not depend on how the groups were read, or a
 * status and an alert would name different ones.
 */
const inPreferredOrder = ({ group: a }: GroupWithLimits, { group: b }: GroupWithLimits) =>
  Number(acceleratorOf(a) !== undefined) - Number(acceleratorOf(b) !== undefined) ||
  a.ref.name.localeCompare(b.ref.name, 'en');

const launchesForPods = ({ replicas, isDeleting }: NodePool) => replicas === undefined && !isDeleting;

function unlimitedFor(sets: PodSet[]): Resources {
  const unlimited: Resources = { pods: Number.POSITIVE_INFINITY };
  for (const { pod } of sets) for (const name in pod.requests) unlimited[name] = Number.POSITIVE_INFINITY;
  return unlimited;
}

/** The scheduler says that a volume ties the pod to a zone, and the choice of group depends on which zone that is. */
const dependsOnUnknownZone = ({ unschedulable = '' }: Pod, fitting: Growing[]) =>
  VOLUME_CONFLICT.test(unschedulable) && new Set(fitting.map(({ zones }) => zones.toSorted().join())).size > 1;

/** For each workload's name, one entry for each list of groups that some of its pods fit. */
type WaitingByName = Map<string, WaitingWorkload[]>;

const areSame = <Item>(a: Item[], b: Item[]) => a.length === b.length && a.every((item, index) => item === b[index]);

function addWaiting(waiting: WaitingByName, pod: Pod, pods: number, fitting: Growing[]) {
  if (!pods) return;
  const name = workloadNameOf(pod);
  const groups = fitting.flatMap((one) => (one instanceof GrowingGroup ? one.group : []));
  const pools = fitting.flatMap((one) => (one instanceof GrowingPool ? one.pool : []));
  const entries = remembered(waiting, name, () => []);
  const same = entries.find((one) => areSame(one.groups, groups) && areSame(one.pools, pools));
  if (same) same.pods += pods;
  else entries.push({ name, pods, groups, pools, why: pod.unschedulable ?? '', isPlaceholder: isPlaceholder(pod) });
}

/** Yields often, so that the caller can let other work run. */
export function* planDemand({
  groups,
  pools = [],
  nodes,
  pending,
  running,
  volumes,
}: DemandInput): Generator<void, Demand> {
  const sets = pending.sets.filter(({ pod }) => isUnschedulable(pod));
  const unlimited = unlimitedFor(sets);
  const growing: Growing[] = [];
  // Pools come before groups of the same rank, because Karpenter is sure to act and cluster-autoscaler may not be there.
  for (const limits of sets.length ? pools.filter(({ pool }) => launchesForPods(pool.nodePool)) : [])
    growing.push(new GrowingPool(limits, { nodes, pods: running }));
  for (const limits of sets.length ? groups.toSorted(inPreferredOrder) : []) {
    growing.push(new GrowingGroup(limits, { nodes, pods: running }, unlimited));
    yield;
  }
  const packer = new Packer(new PlacementModel(sets.length ? nodes : [], running, volumes), growing);
  const waiting: WaitingByName = new Map();
  const toPlace: { set: PodSet; fitting: Growing[] }[] = [];
  for (const set of sets) {
    const fitting = needsNode(set.pod) ? packer.groupsFor(set.pod) : undefined;
    if (fitting && (volumes || !dependsOnUnknownZone(set.pod, fitting))) toPlace.push({ set, fitting });
    else addWaiting(waiting, set.pod, set.waitingSince.length, []);
    yield;
  }

  // Pods that fit the fewest groups are placed first, and the other pods fill the gaps on those nodes. Pods that fit
  // none come last, because they may have an affinity for pods that are placed before them.
  const choices = (fitting: Growing[]) => fitting.length || growing.length + 1;
  toPlace.sort((a, b) => choices(a.fitting) - choices(b.fitting) || largestFirst(a.set.pod, b.set.pod));
  for (const { set, fitting } of toPlace) {
    yield;
    const given = yield* packer.pack(set, fitting);
    addWaiting(waiting, set.pod, given.length, [...new Set([...fitting, ...given])]);
    addWaiting(waiting, set.pod, set.waitingSince.length - given.length, []);
  }
  return {
    waiting: [...waiting.values()].flat().sort(mostFirst),
    needs: growing.flatMap((one) => (one instanceof GrowingGroup && one.demand()) || []).sort(mostFirst),
    poolNeeds: growing.flatMap((one) => (one instanceof GrowingPool && one.demand()) || []).sort(mostFirst),
    isCut: pending.isCut,
    karpenterNodes: nodes.filter(
      ({ labels }) => NODE_POOL in labels && !pools.some(({ pool }) => pool.ref.name === labels[NODE_POOL]),
    ).length,
  };
}

/** The nodes whose pods must be read to learn what DaemonSets use: one for each group that a waiting pod may fit. */
export function nodesToSample(groups: Group[], nodes: Node[], waiting: Pod[]): string[] {
  const mayBeNeeded = (group: Group) =>
    waiting.length > MOST_SETS_TRIED ||
    templatesOf(group, nodes, []).some((template) => waiting.some((pod) => likelyFits(pod, group, template)));
  return [...new Set(groups.filter(mayBeNeeded).flatMap((group) => sampleNodeOf(group, nodes)?.name ?? []))];
}
