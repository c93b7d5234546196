// Which groups the unschedulable pods are waiting for, and how many nodes they would take.
import type { Group } from '../node-group/group.ts';
import type { Node, Pod, Resources } from './objects.ts';
import { footprint } from './placement.ts';
import { nodesOf } from './readiness.ts';
import { hasEnough, subtractResources } from './resources.ts';
import { likelyFits, sampleOf, type Template, templatesOf } from './templates.ts';

/** The pods of one workload that fit the same groups. */
export type WaitingWorkload = {
  namespace: string;
  workload: string;
  pods: number;
  /** Those that they likely fit; none if no raise would help. */
  groups: Group[];
  /** The scheduler's own words. */
  why: string;
};

/** What falls to one group. Each pod is counted towards one group only. */
export type Need = {
  group: Group;
  pods: number;
  workloads: string[];
  /** On top of the nodes that it has. */
  nodes: number;
  /** False where the size of its nodes is unknown, so that `nodes` is only the least. */
  isSized: boolean;
  /** How many of `nodes` desired already asks for. */
  coming: number;
  /** It is at its max, and no other group that they fit has room. */
  isHeldByMax: boolean;
  /** The max that would then hold them, where sizes are node counts. */
  raiseTo?: number;
};

export type Demand = {
  /** The most pods first, as are the needs. */
  waiting: WaitingWorkload[];
  needs: Need[];
  /** Nodes of Karpenter or Auto Mode, which are not the bot's to resize. */
  karpenterNodes: number;
};

/** A group, and what would keep it from growing. */
export type GroupWithLimits = { group: Group; isFailing?: boolean; isAtCeiling?: boolean };

type NewNode = { template: Template; free?: Resources };
type GrowingGroup = GroupWithLimits & { templates: Template[]; present: number; added: NewNode[]; pods: Pod[] };
type Option = { candidate: GrowingGroup; templates: Template[] };

export const isWaiting = (pod: Pod) => pod.unschedulable !== undefined && !pod.node && pod.graceEndsAt === undefined;
const canLaunch = ({ group: { suspended, status }, isFailing }: GroupWithLimits) =>
  !isFailing && !suspended.includes('Launch') && /^(ACTIVE|UPDATING)$/.test(status);
const hasRoom = ({ sizes }: Group) => sizes.desired < sizes.max;

/** Lower is better. */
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

/** First fit: on a node that another pod has already called for, or else on a new one in the best group. */
function placePod(pod: Pod, options: Option[]) {
  const wanted = footprint(pod);
  const take = (candidate: GrowingGroup, node: NewNode) => {
    node.free &&= subtractResources(node.free, wanted);
    candidate.pods.push(pod);
  };
  const ranked = options.toSorted((a, b) => rank(a.candidate) - rank(b.candidate));
  // While a group has room, its pods must add nothing to another group's raise.
  const withRoom = ranked.filter(({ candidate }) => hasRoom(candidate.group) && canLaunch(candidate));
  // Nor may they fill a node that will never come, while another group could be raised for them.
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

function needOf({ group, present, added, pods }: GrowingGroup): Need {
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

/** `pods` holds the pending ones, and those of the nodes that `nodesToSample` names. Others do no harm. */
export function demandOf(groups: GroupWithLimits[], nodes: Node[], pods: Pod[]): Demand {
  const candidates = groups.map(
    (prospect): GrowingGroup => ({
      ...prospect,
      templates: templatesOf(prospect.group, nodes, pods),
      present: nodesOf(prospect.group, nodes).length,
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
    // Those with the least choice go first, and the others fill the gaps on their nodes.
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

/** The nodes whose pods must be read to know what DaemonSets take: one for each group that a pending pod may fit. */
export function nodesToSample(groups: Group[], nodes: Node[], pending: Pod[]): string[] {
  const waiting = pending.filter(isWaiting);
  const wanted = groups.filter((group) =>
    templatesOf(group, nodes, []).some((template) => waiting.some((pod) => likelyFits(pod, group, template))),
  );
  return [...new Set(wanted.flatMap((group) => sampleOf(group, nodes)?.name ?? []))];
}
