// A cluster as the scheduler sees it, in which pods and nodes can be moved about. It never changes what it is given.

import { remembered } from '../remembered.ts';
import { ZONE } from './labels.ts';
import type { HostPort, Node, Pod, Requirement, Resources, Volume } from './objects.ts';
import { CORDON_TAINT, resourcesUsedBy, selects, toleratesAll } from './placement.ts';
import { PodIndex } from './pod-index.ts';
import { toleratesCordon } from './pods.ts';
import {
  affinityTest,
  antiAffinityTest,
  type NodeRules,
  type NodeTest,
  spreadTest,
  type Topology,
} from './topology.ts';

/** Why a pod cannot run on a node. */
export type Misfit =
  | 'cordon'
  | 'taints'
  | 'selector'
  | 'host-port'
  | 'volume'
  | 'spread'
  | 'affinity'
  | 'anti-affinity'
  | `resource:${string}`;

export type Host = {
  node: Node;
  free: Resources;
  pods: Set<Pod>;
  ports: HostPort[];
  /** For a node that does not exist yet: the same node in each other zone where AWS may launch it. */
  otherZones: Node[];
};

const clashes = (a: HostPort, b: HostPort) =>
  a.port === b.port && a.protocol === b.protocol && (!a.address || !b.address || a.address === b.address);

function cachedTest(test: NodeTest): NodeTest {
  const verdicts = new Map<Node, boolean>();
  return (node) => remembered(verdicts, node, () => test(node));
}

function take({ free }: Host, { requests }: Pod, sign: 1 | -1) {
  for (const name in requests) free[name] = (free[name] ?? 0) - sign * (requests[name] ?? 0);
  free.pods = (free.pods ?? 0) - sign;
}

/** A node with only `pods` on it. It is not part of any model until it is added to one. */
export function hostOf(node: Node, pods: Pod[] = [], otherZones: Node[] = []): Host {
  const host = {
    node,
    free: { ...node.allocatable },
    pods: new Set(pods),
    ports: pods.flatMap(({ hostPorts }) => hostPorts),
    otherZones,
  };
  for (const pod of pods) take(host, pod, 1);
  return host;
}

export class PlacementModel {
  readonly #hosts = new Map<string, Host>();
  readonly #nodes = new Map<string, Node>();
  /** The zones of the nodes that the model began with, which outlive those nodes. */
  readonly #zones: Map<string, string | undefined>;
  readonly #volumes: Map<string, Volume>;
  readonly #rules = new Map<string, NodeRules>();
  /** Built only once a pod has a rule about other pods, since many clusters have none. */
  #index?: PodIndex;
  #hasAntiAffinity = false;

  /** Every unfinished pod in `pods` that has a node takes room on it, so the caller leaves out those that should not. */
  constructor(nodes: Node[], pods: Pod[], volumes: Volume[] = []) {
    this.#zones = new Map(nodes.map(({ name, labels }) => [name, labels[ZONE]]));
    this.#volumes = new Map(volumes.map((volume) => [volume.claim, volume]));
    for (const node of nodes) this.add(hostOf(node));
    for (const pod of pods) {
      const host = this.#hosts.get(pod.node ?? '');
      if (host && !pod.isFinished) this.bind(pod, host);
    }
  }

  /** Whether a pod in the model has required anti-affinity, so that another pod's labels can keep it off a node. */
  get hasAntiAffinity(): boolean {
    return this.#hasAntiAffinity;
  }

  hosts(): Iterable<Host> {
    return this.#hosts.values();
  }

  host(name: string): Host | undefined {
    return this.#hosts.get(name);
  }

  add(host: Host) {
    this.#hosts.set(host.node.name, host);
    this.#nodes.set(host.node.name, host.node);
    for (const pod of host.pods) this.#count(pod, host, 1);
  }

  /** Removes the node, and the pods that are still on it. */
  remove(host: Host) {
    for (const pod of host.pods) this.#count(pod, host, -1);
    this.#hosts.delete(host.node.name);
    this.#nodes.delete(host.node.name);
  }

  cordon(host: Host) {
    host.node = { ...host.node, isCordoned: true };
    this.#nodes.set(host.node.name, host.node);
  }

  bind(pod: Pod, host: Host) {
    host.pods.add(pod);
    host.ports.push(...pod.hostPorts);
    take(host, pod, 1);
    this.#count(pod, host, 1);
  }

  unbind(pod: Pod, host: Host) {
    if (!host.pods.delete(pod)) return;
    host.ports = [...host.pods].flatMap(({ hostPorts }) => hostPorts);
    take(host, pod, -1);
    this.#count(pod, host, -1);
  }

  /**
   * Returns a function that gives the first reason, in the scheduler's order, why an unbound pod cannot run on a host.
   * That function is valid until the model changes.
   */
  judge(pod: Pod): (host: Host) => Misfit | undefined {
    const rules = this.#rulesOf(pod);
    const wanted = Object.entries(resourcesUsedBy(pod)).filter(([, amount]) => amount > 0);
    const ignoresCordon = toleratesCordon(pod);
    const tests = this.#topologyTests(pod, rules);

    function misfitOn(node: Node, { free, ports }: Host): Misfit | undefined {
      if (node.isCordoned && !ignoresCordon) return 'cordon';
      if (!node.isReady || !rules.isTolerated(node)) return 'taints';
      if (!rules.isSelected(node)) return 'selector';
      if (pod.hostPorts.some((port) => ports.some((taken) => clashes(port, taken)))) return 'host-port';
      for (const [name, amount] of wanted) if (amount > (free[name] ?? 0)) return `resource:${name}`;
      return tests.find(([, test]) => !test(node))?.[0];
    }
    return (host) => misfitOn(host.node, host) ?? host.otherZones.map((node) => misfitOn(node, host)).find(Boolean);
  }

  #topologyTests(pod: Pod, rules: NodeRules): [Misfit, NodeTest][] {
    const tests: [Misfit, NodeTest][] = this.#volumeTermsOf(pod).map((nodeTerms) => [
      'volume',
      (node) => selects({ nodeTerms }, node),
    ]);
    if (pod.spread.length) tests.push(['spread', spreadTest(pod, this.#topology(), rules)]);
    if (pod.affinity.length) tests.push(['affinity', affinityTest(pod, this.#topology())]);
    if (pod.antiAffinity.length || this.#hasAntiAffinity)
      tests.push(['anti-affinity', antiAffinityTest(pod, this.#topology())]);
    return tests;
  }

  /** A claim whose volume is unknown ties a pod to the zone in which it has run. A Pending pod has no such zone. */
  #volumeTermsOf({ namespace, claims, ephemeralClaims, node = '' }: Pod): Requirement[][][] {
    const zone = this.#zones.get(node);
    const ownZone: Requirement[][] = [zone ? [{ key: ZONE, operator: 'In', values: [zone] }] : []];
    return claims
      .filter((claim) => !(node && ephemeralClaims.includes(claim)))
      .map((claim) => this.#volumes.get(`${namespace}/${claim}`)?.nodeTerms ?? ownZone);
  }

  /** Pods with equal selectors and tolerations share their verdicts on each node. */
  #rulesOf(pod: Pod): NodeRules {
    return remembered(this.#rules, JSON.stringify([pod.nodeTerms, pod.tolerations]), () => ({
      isSelected: cachedTest((node) => selects(pod, node)),
      isTolerated: cachedTest(({ taints, isCordoned }) =>
        toleratesAll(pod, isCordoned ? [...taints, CORDON_TAINT] : taints),
      ),
    }));
  }

  #count(pod: Pod, { node }: Host, change: 1 | -1) {
    this.#hasAntiAffinity ||= pod.antiAffinity.length > 0;
    this.#index?.count(pod, node.name, change);
  }

  #topology(): Topology {
    if (!this.#index) {
      this.#index = new PodIndex();
      for (const host of this.#hosts.values()) for (const pod of host.pods) this.#count(pod, host, 1);
    }
    return { index: this.#index, nodes: this.#nodes };
  }
}
