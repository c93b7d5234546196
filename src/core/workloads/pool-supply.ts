// The nodes that Karpenter would launch for a NodePool. It chooses each node's zone and size to suit the pod.

import { NODE_POOL, ZONE } from '../kubernetes/labels.ts';
import type { NodePool, Pod, Requirement, Resources } from '../kubernetes/objects.ts';
import { mayRunOn, meets, resourcesUsedBy } from '../kubernetes/placement.ts';
import { type Host, hostOf } from '../kubernetes/placement-model.ts';
import { largestResources, subtractResources, sumResources } from '../kubernetes/resources.ts';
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

/** A pool is taken to offer a GPU, or another extended resource, only if something about the pool suggests so. */
const suggestsResource = ({ limits, used, taints }: NodePool, name: string) =>
  !name.includes('/') || name in limits || (used[name] ?? 0) > 0 || taints.some(({ key }) => key === name);

function sizeFor(pool: NodePool, pods: Pod[], smallest: Resources): Resources {
  const needed = Object.entries(sumResources(pods.map(resourcesUsedBy))).filter(([name]) =>
    suggestsResource(pool, name),
  );
  return largestResources([smallest, Object.fromEntries(needed)]);
}

/** Limits count a node's capacity, which is whole CPUs. */
const capacityOf = (allocatable: Resources): Resources => ({
  ...allocatable,
  cpu: Math.ceil((allocatable.cpu ?? 0) / 1000) * 1000,
  nodes: 1,
});

export function poolSupply(pool: NodePool, { nodes, pods }: ClusterObjects): NodeSupply {
  const daemonSets = daemonSetsIn(pods);
  const [smallest = SMALL_NODE] = nodes
    .filter(({ labels }) => labels[NODE_POOL] === pool.name)
    .map(({ allocatable }) => allocatable)
    .sort((a, b) => (a.cpu ?? 0) - (b.cpu ?? 0));
  const zoneRules = pool.requirements.filter(({ key }) => key === ZONE);
  const knownZones = new Set([...nodes.flatMap(({ labels }) => labels[ZONE] ?? []), ...zoneRules.flatMap(valuesToTry)]);
  const zones = [...knownZones].filter(
    (zone) => (pool.labels[ZONE] ?? zone) === zone && zoneRules.every((each) => meets({ [ZONE]: zone }, each)),
  );
  let left = subtractResources(pool.limits, pool.used);
  const isWithinLimits = ({ node }: Host) =>
    Object.values(subtractResources(left, capacityOf(node.allocatable))).every((amount) => amount >= 0);

  function hostFor(pod: Pod, name: string, labels: Record<string, string>, zone: string): Host {
    const node = newNode(name, { labels, taints: pool.taints, allocatable: smallest }, zone);
    const daemons = daemonSets.filter((daemon) => mayRunOn(daemon, node));
    return hostOf({ ...node, allocatable: sizeFor(pool, [pod, ...daemons], smallest) }, daemons);
  }

  return {
    launch(pod, name, fits) {
      const host = pod.nodeTerms
        .map((term) => labelsFor(pool, term))
        .flatMap((labels) => zones.map((zone) => hostFor(pod, name, labels, zone)))
        .find((each) => isWithinLimits(each) && fits(each));
      if (host) left = subtractResources(left, capacityOf(host.node.allocatable));
      return host;
    },
  };
}
