// The scheduler's rules that depend on where other pods run. Each counts once for a pod, and returns a test for nodes.
// A domain is one value of a topology key, such as one zone.
import type { Node, Pod, SpreadConstraint } from './objects.ts';
import { type PodIndex, type PodsByNode, selectorMatches, termMatches } from './pod-index.ts';

export type NodeTest = (node: Node) => boolean;
export type Topology = { index: PodIndex; nodes: Map<string, Node> };

/** Returns a test for whether a node shares a domain with any of the pods, and whether any domain holds one. */
function domainsOf(pods: { byNode: PodsByNode }[], topologyKey: string, { nodes }: Topology) {
  const domains = new Set<string | undefined>();
  for (const { byNode } of pods) for (const name of byNode.keys()) domains.add(nodes.get(name)?.labels[topologyKey]);
  domains.delete(undefined);
  return { isEmpty: !domains.size, includes: (node: Node) => domains.has(node.labels[topologyKey]) };
}

export function affinityTest(pod: Pod, topology: Topology): NodeTest {
  const terms = pod.affinity;
  // The scheduler counts only the pods that match every term.
  const matchesAll = (other: Pick<Pod, 'namespace' | 'labels'>) => terms.every((term) => termMatches(term, other));
  const peers = topology.index.matching(terms[0]?.selector).filter(matchesAll);
  const wanted = terms.map(({ topologyKey }) => domainsOf(peers, topologyKey, topology));
  // The first of several pods that want to be together may start anywhere.
  if (wanted.every(({ isEmpty }) => isEmpty) && matchesAll(pod))
    return ({ labels }) => terms.every(({ topologyKey }) => topologyKey in labels);
  return (node) => wanted.every(({ includes }) => includes(node));
}

/** Anti-affinity holds in both directions: the pod's own terms, and those of the pods that already run. */
export function antiAffinityTest(pod: Pod, topology: Topology): NodeTest {
  const { index } = topology;
  const own = pod.antiAffinity.map((term) => {
    const others = index.matching(term.selector).filter((other) => termMatches(term, other));
    return domainsOf(others, term.topologyKey, topology);
  });
  const theirs = index.repelling(pod).map((others) => domainsOf([others], others.term.topologyKey, topology));
  const forbidden = [...own, ...theirs];
  return (node) => !forbidden.some(({ includes }) => includes(node));
}

/** Whether the pod's node selector and node affinity allow a node, and whether the pod tolerates the node's taints. */
export type NodeRules = { isSelected: NodeTest; isTolerated: NodeTest };

function constraintTest(pod: Pod, constraint: SpreadConstraint, topology: Topology, rules: NodeRules): NodeTest {
  const { topologyKey, maxSkew, selector, minDomains, honorsNodeAffinity, honorsTaints } = constraint;
  const counts = new Map<string | undefined, number>();
  const counted = new Map<string, string | undefined>();
  // Unless taints are honoured, a cordoned node is still a domain, and its low count holds the others back.
  for (const node of topology.nodes.values()) {
    if (!pod.spread.every((each) => each.topologyKey in node.labels)) continue;
    if ((honorsNodeAffinity && !rules.isSelected(node)) || (honorsTaints && !rules.isTolerated(node))) continue;
    counts.set(node.labels[topologyKey], 0);
    counted.set(node.name, node.labels[topologyKey]);
  }
  // Here the scheduler counts no pod for an empty selector.
  for (const { namespace, isDeleted, byNode } of selector?.length ? topology.index.matching(selector) : []) {
    if (namespace !== pod.namespace || isDeleted) continue;
    for (const [name, pods] of byNode) {
      const domain = counted.get(name);
      if (domain !== undefined) counts.set(domain, (counts.get(domain) ?? 0) + pods);
    }
  }
  const fewest = counts.size < minDomains ? 0 : Math.min(...counts.values());
  const itself = Number(selectorMatches(selector, pod.labels));
  return ({ labels }) => topologyKey in labels && (counts.get(labels[topologyKey]) ?? 0) + itself - fewest <= maxSkew;
}

export function spreadTest(pod: Pod, topology: Topology, rules: NodeRules): NodeTest {
  const tests = pod.spread.map((constraint) => constraintTest(pod, constraint, topology, rules));
  return (node) => tests.every((test) => test(node));
}
