// A NodePool, with as much of Karpenter behind it as the bot can see: nodes of one size, started for pods that wait.

import { isDeepStrictEqual } from 'node:util';
import { NODE_POOL } from '../../core/kubernetes/labels.ts';
import type { Node, NodePool, Pod } from '../../core/kubernetes/objects.ts';
import { mayRunOn } from '../../core/kubernetes/placement.ts';
import { hasEnough } from '../../core/kubernetes/resources.ts';
import type { JsonPatch } from '../../core/plan.ts';
import { amountOf, GIB } from '../../core/quantity.ts';
import type { Spelling } from '../../core/sizes.ts';
import { newNode } from '../../core/workloads/new-node.ts';

const NODE_SIZE = { cpu: 2000, memory: 7 * GIB, pods: 110 };

type Spellings = Record<string, Spelling>;

export type NodePoolSpec = Partial<Pick<NodePool, 'labels' | 'taints' | 'requirements' | 'replicas' | 'isReady'>> & {
  nodes?: number;
  annotations?: Record<string, string>;
  /** The pool has Auto Mode's node class. */
  isAuto?: boolean;
  /** The time between two launches. Without it, the pool starts no node by itself. */
  launchMs?: number;
};

/** Returns false if an operation fails. It knows only objects, since the bot patches no list. */
function applyJsonPatch(document: object, patch: JsonPatch): boolean {
  return patch.every(({ op, path, value }) => {
    const keys = path
      .split('/')
      .slice(1)
      .map((key) => key.replaceAll('~1', '/'));
    const key = keys.pop() ?? '';
    const parent = keys.reduce<object | undefined>((object, next) => object && Reflect.get(object, next), document);
    if (!parent) return false;
    if (op === 'test') return Reflect.get(parent, key) === value;
    return op === 'add'
      ? Reflect.set(parent, key, structuredClone(value))
      : key in parent && Reflect.deleteProperty(parent, key);
  });
}

export class SandboxNodePool {
  readonly name: string;
  readonly uid: string;
  readonly spec: NodePoolSpec;
  generation = 1;
  limits?: Spellings;
  nodes: Node[] = [];
  readonly #zone: string;
  #launched = 0;
  #nextLaunchAt?: number;

  constructor(name: string, uid: string, zone: string, limits: Spellings | undefined, spec: NodePoolSpec) {
    this.name = name;
    this.uid = uid;
    this.#zone = zone;
    this.limits = limits;
    this.spec = spec;
    this.use(spec.nodes ?? 0);
  }

  /** Starts or removes nodes until there are this many, whatever the limits are. */
  use(count: number) {
    this.nodes = this.nodes.slice(0, count);
    while (this.nodes.length < count) this.nodes.push(this.#newNode(++this.#launched));
  }

  /** Someone else's merge patch of the limits, in which `null` removes one. */
  edit(limits: Record<string, Spelling | null>) {
    const merged = Object.entries({ ...this.limits, ...limits });
    this.#store(Object.fromEntries(merged.flatMap(([key, value]) => (value === null ? [] : [[key, value]]))));
  }

  /** `outside-limits` is a valid patch of something else, which the sandbox does not store. */
  patch(patch: JsonPatch, isDryRun = false): 'patched' | 'invalid' | 'outside-limits' {
    const patched = structuredClone(this.manifest());
    if (!applyJsonPatch(patched, patch)) return 'invalid';
    const { limits } = patched.spec;
    if (!isDeepStrictEqual({ ...patched, spec: { ...patched.spec, limits: this.limits } }, this.manifest()))
      return 'outside-limits';
    if (!isDryRun) this.#store(limits);
    return 'patched';
  }

  /** Starts one node if a waiting pod would fit it, every limit has room for it, and the last launch is long enough ago. */
  provision(waiting: Pod[], now: number) {
    const { launchMs, replicas, isReady = true } = this.spec;
    if (launchMs === undefined || replicas !== undefined || !isReady) return;
    const node = this.#newNode(this.#launched + 1);
    const isWanted = waiting.some((pod) => mayRunOn(pod, node) && hasEnough(NODE_SIZE, pod.requests));
    const hasRoom = Object.entries(this.#resources(this.nodes.length + 1)).every(
      ([key, used]) =>
        this.limits?.[key] === undefined || amountOf(key, used) <= amountOf(key, String(this.limits[key])),
    );
    this.#nextLaunchAt = isWanted && hasRoom ? (this.#nextLaunchAt ?? now + launchMs) : undefined;
    if (this.#nextLaunchAt === undefined || now < this.#nextLaunchAt) return;
    this.#nextLaunchAt += launchMs;
    this.use(this.nodes.length + 1);
  }

  manifest() {
    const { name, uid, generation, limits } = this;
    const { labels, taints, requirements = [], replicas, annotations, isAuto, isReady = true } = this.spec;
    const nodeClassRef = { name: 'default', group: isAuto ? 'eks.amazonaws.com' : 'karpenter.k8s.aws' };
    return {
      apiVersion: 'karpenter.sh/v1',
      kind: 'NodePool',
      metadata: { name, uid, generation, annotations },
      spec: { limits, replicas, template: { metadata: { labels }, spec: { nodeClassRef, taints, requirements } } },
      status: {
        resources: this.#resources(this.nodes.length),
        conditions: [{ type: 'Ready', status: isReady ? 'True' : 'False' }],
      },
    };
  }

  #store(limits?: Spellings) {
    if (!isDeepStrictEqual(limits, this.limits)) this.generation++;
    this.limits = limits;
  }

  #resources(count: number) {
    return {
      cpu: `${(count * NODE_SIZE.cpu) / 1000}`,
      memory: `${(count * NODE_SIZE.memory) / 1024}Ki`,
      nodes: `${count}`,
    };
  }

  #newNode(serial: number): Node {
    const { labels, taints = [] } = this.spec;
    const usual = {
      'kubernetes.io/os': 'linux',
      'kubernetes.io/arch': 'amd64',
      'node.kubernetes.io/instance-type': 'm6i.large',
      [NODE_POOL]: this.name,
    };
    const like = { labels: { ...usual, ...labels }, taints, allocatable: NODE_SIZE };
    return { ...newNode(`${this.name}-${serial}`, like, this.#zone), version: '1' };
  }
}
