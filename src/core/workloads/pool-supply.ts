// The nodes that Karpenter would launch for a NodePool. It chooses each node's zone and size to suit the pod.

import { NODE_POOL, ZONE } from '../kubernetes/labels.ts';
import type { Node, NodePool, Pod, Requirement, Resources } from '../kubernetes/objects.ts';
import { mayRunOn, meets, resourcesUsedBy } from '../kubernetes/placement.ts';
import { type Host, hostOf } from '../kubernetes/placement-model.ts';
import { largestResources, sumResources } from '../kubernetes/resources.ts';
import { groupBy } from '../lists.ts';
import { daemonSetsIn, newNode, SMALL_NODE } from './new-node.ts';
import type { ClusterObjects, NodeSupply } from './node-sources.ts';

/** The labels that Karpenter sets to what a pod asks for, even if the pool does not mention them. */
const WELL_KNOWN_LABEL =
  /^(kubernetes\.io\/(arch|os)|topology\.kubernetes\.io\/(zone|region)|topology\.k8s\.aws\/zone-id|node\.kubernetes\.io\/instance-type|karpenter\.sh\/capacity-type|(karpenter\.k8s\.aws|eks\.amazonaws\.com)\/instance-.*)$/;

/** Values worth trying for a label: those that a requirement names, and the nearest that a comparison allows. */
function valuesToTry({ operator, values }: Requirement): string[] {
  if (operator === 'Gt' || operator === 'Lt') return [String(Number(values[0]) + (operator === 'Gt' ? 1 : -1))];
  return operator === 'In' ? values : operator === 'Exists' ? ['any'] : [];
}

/** Labels that meet the pool's requirements, and the term's too as far as the pool allows. */
function labelsFor(pool: NodePool, term: Requirement[]): Record<string, string> {
  const isOpen = ({ key }: Requirement) =>
    WELL_KNOWN_LABEL.test(key) || pool.requirements.some((each) => each.key === key);
  const labels: Record<string, string> = { 'kubernetes.io/os': 'linux' };
  for (const [key, requirements] of groupBy([...pool.requirements, ...term.filter(isOpen)], (each) => each.key)) {
    const value = requirements
      .flatMap(valuesToTry)
      .find((tried) => requirements.every((each) => meets({ [key]: tried }, each)));
    if (value === undefined) delete labels[key];
    else labels[key] = value;
  }
  return { ...labels, ...pool.labels, [NODE_POOL]: pool.name };
}

/** A pool is taken to offer a GPU, or another extended resource, only if it limits or runs some. */
const suggestsResource = ({ limits, used }: NodePool, name: string) =>
  !name.includes('/') || name in limits || (used[name] ?? 0) > 0;

function sizeFor(pool: NodePool, pods: Pod[], smallest: Resources): Resources {
  const needed = Object.entries(sumResources(pods.map(resourcesUsedBy))).filter(([name]) =>
    suggestsResource(pool, name),
  );
  return largestResources([smallest, Object.fromEntries(needed)]);
}

/** The names of the limits that these amounts, added up, would exceed. */
export function exceededLimits({ limits }: NodePool, amounts: Resources[]): string[] {
  const total = sumResources(amounts);
  return Object.entries(limits).flatMap(([name, limit]) => ((total[name] ?? 0) > limit ? name : []));
}

/** The pool's nodes, the smallest first. */
export const nodesOfPool = ({ name }: NodePool, nodes: Node[]) =>
  nodes
    .filter(({ labels, allocatable }) => labels[NODE_POOL] === name && allocatable.cpu)
    .sort((a, b) => (a.allocatable.cpu ?? 0) - (b.allocatable.cpu ?? 0));

export type PoolNodes = {
  zones: string[];
  isWindows: boolean;
  /** The new nodes worth trying for a pod. Each is the pool's smallest node, or as large as the pod needs. */
  hostsFor(pod: Pod, name: string): Host[];
  /** What a new node counts for against the limits. Without a host, that is the pool's smallest node. */
  capacityOf(host?: Host): Resources;
};

export function poolNodes(pool: NodePool, { nodes, pods }: ClusterObjects): PoolNodes {
  const daemonSets = daemonSetsIn(pods);
  const own = nodesOfPool(pool, nodes);
  const smallest = own[0]?.allocatable ?? SMALL_NODE;
  const zoneRules = pool.requirements.filter(({ key }) => key === ZONE);
  const knownZones = new Set([...nodes.flatMap(({ labels }) => labels[ZONE] ?? []), ...zoneRules.flatMap(valuesToTry)]);
  const zones = [...knownZones].filter(
    (zone) => (pool.labels[ZONE] ?? zone) === zone && zoneRules.every((each) => meets({ [ZONE]: zone }, each)),
  );
  // Limits count a node's capacity, which is whole CPUs and more memory than pods can have.
  const { memory: allocatable } = sumResources(own.map((node) => node.allocatable));
  const isAllSeen = allocatable && own.length === pool.used.nodes;
  const memoryFactor = isAllSeen ? Math.max((pool.used.memory ?? 0) / allocatable, 1) : 1;

  function hostFor(pod: Pod, name: string, labels: Record<string, string>, zone?: string): Host {
    const node = newNode(name, { labels, taints: pool.taints, allocatable: smallest }, zone);
    const daemons = daemonSets.filter((daemon) => mayRunOn(daemon, node));
    return hostOf({ ...node, allocatable: sizeFor(pool, [pod, ...daemons], smallest) }, daemons);
  }

  return {
    zones,
    isWindows: labelsFor(pool, [])['kubernetes.io/os'] === 'windows',
    hostsFor: (pod, name) =>
      pod.nodeTerms
        .map((term) => labelsFor(pool, term))
        // In a cluster with no node, no zone is known.
        .flatMap((labels) => (knownZones.size ? zones : [undefined]).map((zone) => hostFor(pod, name, labels, zone))),
    capacityOf(host) {
      const { cpu = 0, memory = 0, ...others } = host?.node.allocatable ?? smallest;
      return { ...others, cpu: Math.ceil(cpu / 1000) * 1000, memory: Math.round(memory * memoryFactor), nodes: 1 };
    },
  };
}

export function poolSupply(pool: NodePool, objects: ClusterObjects): NodeSupply {
  const { hostsFor, capacityOf } = poolNodes(pool, objects);
  let { used } = pool;
  return {
    launch(pod, name, fits) {
      const isWithinLimits = (host: Host) => !exceededLimits(pool, [used, capacityOf(host)]).length;
      const host = hostsFor(pod, name).find((each) => isWithinLimits(each) && fits(each));
      if (host) used = sumResources([used, capacityOf(host)]);
      return host;
    },
  };
}
