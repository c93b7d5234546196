// What a group's next node would look like.

import { isPartOfNode } from '../kubernetes/budgets.ts';
import { ZONE } from '../kubernetes/labels.ts';
import type { Node, Pod, Resources, Taint } from '../kubernetes/objects.ts';
import { mayRunOn, resourcesUsedBy } from '../kubernetes/placement.ts';
import { hasEnough, subtractResources, sumResources } from '../kubernetes/resources.ts';
import type { Group } from '../node-group/group.ts';
import { nodesOf } from './readiness.ts';

const TYPE = 'node.kubernetes.io/instance-type';
/** No real node can have this name. */
const NEW_NODE_NAME = '(new)';

/** Taints that describe one node's current state. A new node would not have them, or only briefly. */
const TEMPORARY_TAINT =
  /^(node\.(cloudprovider\.)?kubernetes\.io\/|ToBeDeletedByClusterAutoscaler|DeletionCandidateOfClusterAutoscaler|aws-node-termination-handler\/|(ignore|startup|status)-taint\.cluster-autoscaler)|\/agent-not-ready$/;

export const lastingTaints = (taints: Taint[]) => taints.filter(({ key }) => !TEMPORARY_TAINT.test(key));

/** The instance families that offer an extended resource. */
const FAMILIES: Record<string, RegExp> = { 'nvidia.com/gpu': /^[gp]r?\d/, 'aws.amazon.com/neuron': /^(inf|trn)\d/ };

export type NodeTemplate = Pick<Node, 'name' | 'labels' | 'taints'> & {
  /** Allocatable resources minus what DaemonSets use. Undefined if no existing node has this instance type. */
  free?: Resources;
  allocatable?: Resources;
  /** The DaemonSet pods and mirror pods of the node that the template was taken from. */
  daemons: Pod[];
};

const healthScore = ({ isReady, isCordoned }: Node) => Number(isReady) * 2 + Number(!isCordoned);
const healthiestFirst = (nodes: Node[]) => nodes.toSorted((a, b) => healthScore(b) - healthScore(a));

/**
 * Picks the node from which to estimate the group's DaemonSets: one in the group, or else one of the same instance
 * type.
 */
export function sampleNodeOf(group: Group, nodes: Node[]): Node | undefined {
  const alike = nodes.filter(({ labels }) => group.ref.instanceTypes.includes(labels[TYPE] ?? ''));
  return healthiestFirst(nodesOf(group, nodes))[0] ?? healthiestFirst(alike)[0];
}

/** The labels that the kubelet and EKS put on every node, as far as they follow from AWS's description of the group. */
function usualLabels({ ref }: Group): Record<string, string> {
  const [type] = ref.instanceTypes;
  return {
    'kubernetes.io/os': 'linux',
    'topology.kubernetes.io/region': ref.region,
    ...(type && { [TYPE]: type, 'kubernetes.io/arch': /^(a1|[a-z]+\d+g)/.test(type) ? 'arm64' : 'amd64' }),
    ...(ref.kind === 'managed' && { 'eks.amazonaws.com/nodegroup': ref.name }),
  };
}

/** Returns one node template for each instance type and zone, the smallest first. */
export function templatesOf(group: Group, nodes: Node[], pods: Pod[]): NodeTemplate[] {
  const sample = sampleNodeOf(group, nodes);
  const daemons = pods.filter((pod) => sample && pod.node === sample.name && isPartOfNode(pod) && !pod.isFinished);
  const free = ({ allocatable }: Node) => subtractResources(allocatable, sumResources(daemons.map(resourcesUsedBy)));

  const kinds = healthiestFirst(nodesOf(group, nodes))
    .filter((node, index, all) => all.findIndex(({ labels }) => labels[TYPE] === node.labels[TYPE]) === index)
    .sort((a, b) => (a.allocatable.cpu ?? 0) - (b.allocatable.cpu ?? 0))
    .map((node) => ({
      ...node,
      taints: lastingTaints(node.taints),
      free: free(node),
    }));
  const { labels, taints } = group.declared;
  const declared = {
    labels: { ...usualLabels(group), ...labels },
    taints,
    free: sample && free(sample),
    allocatable: sample?.allocatable,
  };

  const zones = group.zones.length ? group.zones.map((zone) => ({ [ZONE]: zone })) : [{}];
  return (kinds.length ? kinds : [declared]).flatMap((kind) =>
    zones.map((zone) => ({
      name: NEW_NODE_NAME,
      labels: { ...kind.labels, ...zone, 'kubernetes.io/hostname': NEW_NODE_NAME },
      taints: kind.taints,
      free: kind.free,
      allocatable: kind.allocatable,
      daemons,
    })),
  );
}

/**
 * With no node to measure, CPU and memory are assumed to fit. A GPU fits only if something suggests the group has one.
 */
export function likelyOffers({ ref, declared }: Group, pod: Pod, resource: string): boolean {
  return (
    !resource.includes('/') ||
    ref.instanceTypes.some((type) => FAMILIES[resource]?.test(type)) ||
    declared.taints.some(({ key }) => key === resource) ||
    pod.nodeTerms.flat().some(({ key, operator }) => operator === 'In' && Object.hasOwn(declared.labels, key))
  );
}

export const likelyOffersAll = (group: Group, pod: Pod) =>
  Object.entries(pod.requests).every(([name, amount]) => !amount || likelyOffers(group, pod, name));

export function likelyFits(pod: Pod, group: Group, template: NodeTemplate): boolean {
  if (!mayRunOn(pod, template)) return false;
  return template.free ? hasEnough(template.free, resourcesUsedBy(pod)) : likelyOffersAll(group, pod);
}

/** The extended resource that the group's instance types offer, such as `nvidia.com/gpu`. */
export const acceleratorOf = ({ ref }: Group) =>
  Object.entries(FAMILIES).find(([, family]) => ref.instanceTypes.some((type) => family.test(type)))?.[0];
