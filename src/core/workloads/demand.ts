// Which groups the unschedulable pods are waiting for, and how many nodes they would take.

import type { Node, Pod, Resources } from '../kubernetes/objects.ts';
import { resourcesUsedBy } from '../kubernetes/placement.ts';
import { hasEnough, subtractResources } from '../kubernetes/resources.ts';
import type { Group } from '../node-group/group.ts';
import { nodesOf } from './readiness.ts';
import { likelyFits, type NodeTemplate, sampleNodeOf, templatesOf } from './templates.ts';

/** The pods of one workload that fit the same groups. */
export type WaitingWorkload = {
  namespace: string;
  workload: string;
  pods: number;
  /** The groups that the pods probably fit. Empty if raising no group would help. */
  groups: Group[];
  /** The scheduler's message about why the pods are unschedulable. */
  why: string;
};

/** The waiting pods assigned to one group, and the nodes that they need. Each pod counts towards one group only. */
export type GroupDemand = {
  group: Group;
  pods: number;
  workloads: string[];
  /** How many nodes are needed in addition to the group's current nodes. */
  nodes: number;
  /** False if the size of the group's nodes is unknown. `nodes` is then only a lower bound. */
  isSized: boolean;
  /** How many of `nodes` are already covered by the group's desired size. */
  coming: number;
  /** The group is at its max, and no other group that the pods fit has room. */
  isHeldByMax: boolean;
  /** The max that would make room for the pods. Set only if the group is held by its max and its sizes count nodes. */
  raiseTo?: number;
};

export type Demand = {
  /** `waiting` and `needs` are both sorted by number of pods, largest first. */
  waiting: WaitingWorkload[];
  needs: GroupDemand[];
  /** The number of Karpenter or Auto Mode nodes, which the bot does not resize. */
  karpenterNodes: number;
};

/** A group, and what would keep it from growing. */
export type GroupWithLimits = { group: Group; isFailing?: boolean; isAtCeiling?: boolean };

type NewNode = { template: NodeTemplate; free?: Resources };
type GrowingGroup = GroupWithLimits & { templates: NodeTemplate[]; present: number; added: NewNode[]; pods: Pod[] };
type Option = { candidate: GrowingGroup; templates: NodeTemplate[] };

export const isWaiting = (pod: Pod) => pod.unschedulable !== undefined && !pod.node && pod.graceEndsAt === undefined;
export const canLaunch = ({ group: { suspended, status }, isFailing }: GroupWithLimits) =>
  !isFailing && !suspended.includes('Launch') && /^(ACTIVE|UPDATING)$/.test(status);
const hasRoom = ({ sizes }: Group) => sizes.desired < sizes.max;

/** Ranks a group as the one to get the next node. Lower is better. */
function rank(candidate: GrowingGroup): number {
  const { group, present, added } = candidate;
  const next = present + added.length + 1;
  if (!canLaunch(candidate)) return 6;
  if (next <= group.sizes.desired) return 0;
  if (hasRoom(group)) return next <= group.sizes.max ? 1 : 2;
  if (candidate.isAtCeiling) return 5;
  // A group whose min is its max was likely meant to stay that size.
  return group.sizes.min < group.sizes.max ? 3 : 4;
}

/** Places a pod by first fit: on a node already planned for another pod, or else on a new node in the best group. */
function placePod(pod: Pod, options: Option[]) {
  const wanted = resourcesUsedBy(pod);
  const take = (candidate: GrowingGroup, node: NewNode) => {
    node.free &&= subtractResources(node.free, wanted);
    candidate.pods.push(pod);
  };
  const ranked = options.toSorted((a, b) => rank(a.candidate) - rank(b.candidate));
  // If a group that the pod fits has room, the pod must not add to the raise suggested for another group.
  const withRoom = ranked.filter(({ candidate }) => hasRoom(candidate.group) && canLaunch(candidate));
  // The pod must also not be planned onto a node that cannot launch, if another group could be raised for it.
  const raisable = ranked.filter(({ candidate }) => canLaunch(candidate) && !candidate.isAtCeiling);
  for (const { candidate, templates } of [withRoom, raisable].find(({ length }) => length) ?? ranked) {
    const node = candidate.added.find(
      ({ template, free }) => templates.includes(template) && (!free || hasEnough(free, wanted)),
    );
    if (node) return take(candidate, node);
  }
  const { candidate, templates: [template] = [] } = ranked[0] ?? {};
  if (!candidate || !template) return;
  const node = { template, free: template.free };
  candidate.added.push(node);
  take(candidate, node);
}

function needOf({ group, present, added, pods }: GrowingGroup): GroupDemand {
  const { sizes, ref } = group;
  const isInNodes = ref.unit === 'nodes';
  const wanted = present + added.length;
  const isHeldByMax = !hasRoom(group) && (!isInNodes || wanted > sizes.max);
  return {
    group,
    pods: pods.length,
    workloads: [...new Set(pods.map(({ workload }) => workload))],
    nodes: added.length,
    isSized: added.every(({ free }) => free),
    coming: isInNodes ? Math.min(added.length, Math.max(0, sizes.desired - present)) : 0,
    isHeldByMax,
    raiseTo: isInNodes && isHeldByMax ? wanted : undefined,
  };
}

const largestFirst = ({ requests: a }: Pod, { requests: b }: Pod) =>
  (b.cpu ?? 0) - (a.cpu ?? 0) || (b.memory ?? 0) - (a.memory ?? 0);

/** `pods` must hold the pending pods, and the pods on the nodes from `nodesToSample`. Extra pods do no harm. */
export function demandOf(groups: GroupWithLimits[], nodes: Node[], pods: Pod[]): Demand {
  const candidates = groups.map(
    (groupWithLimits): GrowingGroup => ({
      ...groupWithLimits,
      templates: templatesOf(groupWithLimits.group, nodes, pods),
      present: nodesOf(groupWithLimits.group, nodes).length,
      added: [],
      pods: [],
    }),
  );
  const placeable = pods
    .filter(isWaiting)
    .sort(largestFirst)
    .map((pod) => ({
      pod,
      options: candidates
        .map((candidate) => ({
          candidate,
          templates: candidate.templates.filter((template) => likelyFits(pod, candidate.group, template)),
        }))
        .filter(({ templates }) => templates.length),
    }))
    // Pods that fit the fewest groups are placed first, and the other pods fill the gaps on those nodes.
    .sort((a, b) => a.options.length - b.options.length);

  const waiting = new Map<string, WaitingWorkload>();
  for (const { pod, options } of placeable) {
    placePod(pod, options);
    const { namespace, workload, unschedulable: why = '' } = pod;
    const fitting = options.map(({ candidate }) => candidate.group);
    const key = [namespace, workload, ...fitting.map(({ ref }) => ref.asgName)].join('\n');
    waiting.set(key, { namespace, workload, groups: fitting, why, pods: (waiting.get(key)?.pods ?? 0) + 1 });
  }
  const mostFirst = (a: { pods: number }, b: { pods: number }) => b.pods - a.pods;
  return {
    waiting: [...waiting.values()].sort(mostFirst),
    needs: candidates
      .filter(({ added }) => added.length)
      .map(needOf)
      .sort(mostFirst),
    karpenterNodes: nodes.filter(({ labels }) => 'karpenter.sh/nodepool' in labels).length,
  };
}

/** The nodes whose pods must be read to learn what DaemonSets use: one for each group that a pending pod may fit. */
export function nodesToSample(groups: Group[], nodes: Node[], pending: Pod[]): string[] {
  const waiting = pending.filter(isWaiting);
  const wanted = groups.filter((group) =>
    templatesOf(group, nodes, []).some((template) => waiting.some((pod) => likelyFits(pod, group, template))),
  );
  return [...new Set(wanted.flatMap((group) => sampleNodeOf(group, nodes)?.name ?? []))];
}
