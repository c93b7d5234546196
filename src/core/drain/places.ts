// Whether the pods of the nodes that go would all have somewhere to run. It plays the drain through, node by node.

import { isPartOfNode } from '../kubernetes/budgets.ts';
import type { DisruptionBudget, Node, Pod, Volume } from '../kubernetes/objects.ts';
import { type Host, hostOf, PlacementModel } from '../kubernetes/placement-model.ts';
import { isPlaceholder, needsPlace, toleratesCordon, workloadIdOf } from '../kubernetes/pods.ts';
import { groupBy } from '../lists.ts';
import { remembered } from '../remembered.ts';
import { groupSupply } from '../workloads/group-supply.ts';
import { newNode } from '../workloads/new-node.ts';
import { type NodeSource, type NodeSupply, sourceName } from '../workloads/node-sources.ts';
import { poolSupply } from '../workloads/pool-supply.ts';
import { onlyReadyPodTest } from './rules.ts';

export type Survey = {
  nodes: Node[];
  pods: Pod[];
  budgets: DisruptionBudget[];
  volumes?: Volume[];
  sources?: NodeSource[];
};

export type PlacesInput = Survey & {
  /** The names of the nodes that go, in order. */
  going: string[];
  /**
   * Nodes that take no pod either, and whose own pods need places first: those of the card's other groups, and those
   * that the autoscaler is deleting.
   */
  alsoGoing?: string[];
  /** The ASG names of the groups that this card lowers, which are no source of new nodes. */
  lowered: string[];
  /**
   * For `replace`: only the node in hand is cordoned, and after its termination a node like it appears, in the zone
   * that this function gives.
   */
  zoneOfNewNode?(node: string): string;
};

export type Places = {
  /** The pods of `going` that have no place. */
  stranded: Pod[];
  /** The pods that can be placed only once their node has gone. */
  afterTermination: Pod[];
  /** The labels of the groups, and the names of the NodePools, whose new nodes the plan counts on. */
  newNodesFrom: string[];
};

/** A pod that must join another pod comes after it. Otherwise the pods with the fewest choices come first. */
const hardestFirst = (a: Pod, b: Pod) =>
  Math.sign(a.affinity.length) - Math.sign(b.affinity.length) ||
  Math.sign(b.claims.length) - Math.sign(a.claims.length) ||
  (b.requests.cpu ?? 0) - (a.requests.cpu ?? 0) ||
  (b.requests.memory ?? 0) - (a.requests.memory ?? 0);

/** Places pods on the first node that fits, or else on a new node, and notes the sources of the new nodes. */
function placerFor(model: PlacementModel, input: PlacesInput) {
  const sources = (input.sources ?? []).filter(
    (source) => source.kind === 'pool' || !input.lowered.includes(source.group.ref.asgName),
  );
  const supplies = new Map<NodeSource, NodeSupply>();
  const supplyOf = (source: NodeSource) =>
    remembered(supplies, source, () =>
      source.kind === 'group' ? groupSupply(source, input) : poolSupply(source.pool, input),
    );
  const usedSources: string[] = [];

  function hostFor(pod: Pod): Host | undefined {
    const misfitOn = model.judge(pod);
    const fits = (host: Host) => !misfitOn(host);
    for (const host of model.hosts()) if (fits(host)) return host;
    for (const source of sources) {
      const host = supplyOf(source).launch(pod, `(new ${usedSources.length})`, fits);
      if (!host) continue;
      usedSources.push(sourceName(source));
      model.add(host);
      return host;
    }
    return undefined;
  }

  function place(pod: Pod): boolean {
    const host = hostFor(pod);
    if (host) model.bind(pod, host);
    return host !== undefined;
  }
  return { place, usedSources };
}

/** Returns the pods that may stay Pending until the termination: one of each workload, and never its last Ready pod. */
const mayWait = (unplaced: Pod[], isOnlyReadyPod: (pod: Pod) => boolean) =>
  new Set(
    [...groupBy(unplaced, workloadIdOf).values()].flatMap((pods) => pods.find((pod) => !isOnlyReadyPod(pod)) ?? []),
  );

export function findPlaces(input: PlacesInput): Places {
  const { nodes, pods, volumes, going, alsoGoing = [], zoneOfNewNode } = input;
  const model = new PlacementModel(
    nodes,
    pods.filter((pod) => !isPlaceholder(pod)),
    volumes,
  );
  const { place, usedSources } = placerFor(model, input);
  const hostsNamed = (names: string[]) => [...new Set(names)].flatMap((name) => model.host(name) ?? []);
  const [own, others] = [hostsNamed(going), hostsNamed(alsoGoing.filter((name) => !going.includes(name)))];
  const isOnlyReadyPod = onlyReadyPodTest(input);

  /** Evicts the node's pods one by one, and then terminates it. Returns the pods that have found no place. */
  function drain(host: Host): Pod[] {
    model.cordon(host);
    const moving = [...host.pods].filter(needsPlace).sort(hardestFirst);
    const unplaced = moving.filter((pod) => {
      if (toleratesCordon(pod)) return false;
      model.unbind(pod, host);
      return !place(pod);
    });
    model.remove(host);
    // A pod that tolerates the cordon can start on the same node again, so its lasting place is found without that node.
    return [...unplaced, ...moving.filter((pod) => toleratesCordon(pod) && !place(pod))];
  }

  function addReplacement({ node, pods: left }: Host, zone: string) {
    model.add(hostOf(newNode(`(replaces ${node.name})`, node, zone), [...left].filter(isPartOfNode)));
  }

  for (const host of zoneOfNewNode ? others : [...others, ...own]) model.cordon(host);
  for (const host of others) for (const pod of drain(host)) place(pod);
  const [stranded, afterTermination] = [new Set<Pod>(), new Set<Pod>()];
  for (const host of own) {
    const unplaced = drain(host);
    if (zoneOfNewNode) addReplacement(host, zoneOfNewNode(host.node.name));
    const waiting = mayWait(unplaced, isOnlyReadyPod);
    for (const pod of unplaced) (waiting.has(pod) && place(pod) ? afterTermination : stranded).add(pod);
  }
  return {
    stranded: [...stranded],
    afterTermination: [...afterTermination].filter((pod) => !stranded.has(pod)),
    newNodesFrom: [...new Set(usedSources)],
  };
}
