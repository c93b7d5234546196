import { budgetsCovering, isMovable } from '../../core/kubernetes/budgets.ts';
import type {
  AutoscalerStatus,
  DisruptionBudget,
  Evicted,
  Node,
  Owner,
  Patched,
  Pod,
  Scale,
  Volume,
} from '../../core/kubernetes/objects.ts';
import { isUnschedulable } from '../../core/kubernetes/pending.ts';
import { mayRunOn } from '../../core/kubernetes/placement.ts';
import { EXCLUSION } from '../../core/kubernetes/rights.ts';
import type { Spelling } from '../../core/sizes.ts';
import type { SandboxCluster } from '../aws/cloud.ts';
import type { NodePoolSpec } from './node-pool.ts';
import { SandboxNodePool } from './node-pool.ts';
import { schedule } from './scheduler.ts';
import {
  type BudgetSpec,
  joined,
  nodeFor,
  type PodSpec,
  podTemplate,
  TEMPLATE_HASH,
  type WorkloadSpec,
} from './specs.ts';
import { SandboxVolumes } from './volumes.ts';

export type SandboxPod = Pod & { env?: PodSpec['env']; readyAt?: number; evictedAt?: number };
/** A pod keeps its spec, so that a change to a workload's `startMs` applies to the pods that start afterwards. */
type StoredPod = SandboxPod & { spec: PodSpec };
type Workload = WorkloadSpec & { name: string; uid: string; kind: string; replicas: number };
type Scope = 'all' | 'pending' | { node: string } | { namespace: string; selector?: string };

const controllerName = ({ name, kind }: Workload) => (kind === 'ReplicaSet' ? `${name}-${TEMPLATE_HASH}` : name);
const labelsOf = ({ name, kind }: Workload): Record<string, string> =>
  kind === 'ReplicaSet' ? { app: name, 'pod-template-hash': TEMPLATE_HASH } : { app: name };

/** Understands only equalities, as in `app=web,tier=1`, since the model's own selectors have nothing else. */
const equalitiesIn = (selector?: string) => (selector ? selector.split(',').map((each) => each.split('=')) : []);

/** Keeps a node's load balancer label and the two fields that describe it in step, whichever of them was changed. */
function withExclusion(node: Node, { isExcludedByBot }: Partial<Node>): Node {
  const { [EXCLUSION.label]: before, ...others } = node.labels;
  const value = isExcludedByBot === undefined ? before : isExcludedByBot ? EXCLUSION.value : undefined;
  return {
    ...node,
    labels: value === undefined ? others : { ...others, [EXCLUSION.label]: value },
    isExcludedFromLoadBalancers: value !== undefined,
    isExcludedByBot: value === EXCLUSION.value,
  };
}

/** One cluster's Kubernetes, with no network and no timers. Changes that are due are applied at the next access. */
export class KubernetesModel {
  /**
   * `joinMs` runs from an instance being in service to its Node appearing, `startMs` from a pod being scheduled to
   * being Ready, `shutdownMs` from a pod's eviction to its removal, and `detachMs` from then until its volume detaches.
   */
  readonly timing = { joinMs: 0, startMs: 0, shutdownMs: 300, detachMs: 0 };
  /** The admission webhook that denies the eviction of a workload's pods, by the workload's name. */
  readonly webhooks = new Map<string, string>();
  readonly pools: SandboxNodePool[] = [];
  /** Whether the admission policy that `rbac` prints is there. */
  hasLimitsPolicy = true;
  /** The volumes that were still attached when their node was removed. */
  readonly stuckVolumes: { at: number; volume: string; node: string }[] = [];
  /** Rights that the server refuses, such as `patch nodes`. */
  readonly denied = new Set<string>();
  readonly evictions: { at: number; pod: string; node?: string }[] = [];
  /** The pods that needed another node but were still running when their node was removed. */
  readonly killed: { at: number; pod: string; node: string }[] = [];
  autoscaler?: AutoscalerStatus;
  readonly now: () => number;
  readonly #cluster: SandboxCluster;
  readonly #nodes = new Map<string, Node>();
  readonly #workloads: Workload[] = [];
  readonly #budgets: (BudgetSpec & Omit<DisruptionBudget, 'disruptionsAllowed'>)[] = [];
  readonly #volumes = new SandboxVolumes();
  #pods: StoredPod[] = [];
  #serial = 1;

  constructor(cluster: SandboxCluster, now: () => number) {
    this.#cluster = cluster;
    this.now = now;
  }

  /** Adds a workload whose pods carry the label `app: name`. Raising `replicas` on the result adds pods. */
  workload(name: string, spec: WorkloadSpec = {}) {
    const { kind = 'ReplicaSet', on = [], replicas = on.length } = spec;
    const workload: Workload = { ...spec, name, kind, replicas, uid: `uid-${++this.#serial}` };
    this.#catchUp();
    this.#workloads.push(workload);
    for (const node of on) this.#create(workload, node);
    this.#catchUp();
    return workload;
  }

  daemonSet(name: string, spec: PodSpec = {}) {
    this.workload(name, { cpu: 10, ...spec, kind: 'DaemonSet' });
  }

  /** Adds a pod that has no controller. */
  barePod(name: string, node: string, { isFinished = false, ...spec }: PodSpec & { isFinished?: boolean } = {}) {
    const uid = `uid-${++this.#serial}`;
    this.#pods.push({
      ...podTemplate(name, spec),
      uid,
      name,
      node,
      isFinished,
      spec,
      env: spec.env,
      readyAt: this.now(),
    });
  }

  /** Completes the running pods of a Job or a bare pod, or the one pod of that name. */
  finish(name: string) {
    this.#catchUp();
    for (const pod of this.#pods) if (pod.node && (pod.workload === name || pod.name === name)) this.#finish(pod);
  }

  /** Adds a disruption budget for the pods of one workload. Returns a function that changes the budget's limit. */
  budget(name: string, workload: string, spec: BudgetSpec) {
    const selector = [{ key: 'app', operator: 'In' as const, values: [workload] }];
    const budget = { namespace: 'default', ...spec, name, selector };
    this.#budgets.push(budget);
    return (next: BudgetSpec) => void Object.assign(budget, next);
  }

  /** Simulates someone else's change to a node, as in `editNode(name, { isCordoned: true })`. */
  editNode(name: string, change: Partial<Node>) {
    this.#catchUp();
    const node = this.#nodes.get(name);
    if (node) this.#nodes.set(name, withExclusion({ ...node, ...change, version: String(++this.#serial) }, change));
  }

  node(name: string): Node | undefined {
    this.#catchUp();
    return this.#nodes.get(name);
  }

  volumes(): Volume[] {
    this.#catchUp();
    return this.#volumes.list();
  }

  /** Adds a NodePool of Karpenter. Its nodes have 2 CPUs and 7 GiB. */
  nodePool(name: string, limits?: Record<string, Spelling>, spec: NodePoolSpec = {}) {
    const { region, name: cluster } = this.#cluster;
    const pool = new SandboxNodePool(name, `${region}-${cluster}-${++this.#serial}`, `${region}a`, limits, spec);
    this.pools.push(pool);
    return pool;
  }

  nodePools(): SandboxNodePool[] {
    this.#catchUp();
    return [...this.pools];
  }

  scale({ namespace, kind, name }: Owner): Scale | undefined {
    const workload = this.#workloads.find(
      (each) => each.kind === kind && controllerName(each) === name && (each.namespace ?? 'default') === namespace,
    );
    if (!workload) return undefined;
    const selector = Object.entries(labelsOf(workload)).map((label) => label.join('='));
    return { replicas: workload.replicas, selector: selector.join(',') };
  }

  nodes(): Node[] {
    this.#catchUp();
    return [...this.#nodes.values()];
  }

  pods(scope: Scope = 'all'): SandboxPod[] {
    this.#catchUp();
    const wanted = equalitiesIn(typeof scope === 'object' && 'selector' in scope ? scope.selector : undefined);
    const isIn = ({ node, namespace, labels }: Pod) => {
      if (typeof scope === 'string') return scope === 'all' || !node;
      if ('node' in scope) return node === scope.node;
      return namespace === scope.namespace && wanted.every(([key = '', value]) => labels[key] === value);
    };
    return this.#pods.filter(isIn).map((pod) => ({ ...pod, isReady: this.isHealthy(pod) }));
  }

  isHealthy({ node = '', readyAt, evictedAt, isFinished }: SandboxPod): boolean {
    const hasStarted = readyAt !== undefined && readyAt <= this.now();
    return hasStarted && evictedAt === undefined && !isFinished && Boolean(this.#nodes.get(node)?.isReady);
  }

  budgets(): DisruptionBudget[] {
    this.#catchUp();
    return this.#budgets.map(({ namespace, name, selector, minAvailable, maxUnavailable = 0 }) => {
      const budget = { namespace, name, selector, disruptionsAllowed: 0 };
      const covered = this.#pods.filter((pod) => budgetsCovering(pod, [budget]).length);
      const owners = this.#workloads.filter(({ uid }) => covered.some(({ controller }) => controller?.uid === uid));
      const needed = minAvailable ?? owners.reduce((sum, { replicas }) => sum + replicas, 0) - maxUnavailable;
      const healthy = covered.filter((pod) => this.isHealthy(pod)).length;
      return { ...budget, disruptionsAllowed: Math.max(0, healthy - Math.max(0, needed)) };
    });
  }

  /** Without a version the patch is unconditional, as in Kubernetes. */
  patchNode({ name, version }: { name: string; version?: string }, change: Partial<Node>): Patched {
    this.#catchUp();
    const node = this.#nodes.get(name);
    if (!node) return { kind: 'gone' };
    if (version && version !== node.version) return { kind: 'conflict' };
    this.editNode(name, change);
    return { kind: 'patched' };
  }

  cordon(node: Node, request: string) {
    return this.patchNode(node, { isCordoned: true, cordonedBy: request });
  }

  uncordon(node: Node) {
    const label = node.isExcludedByBot && { isExcludedByBot: false };
    return this.patchNode(node, { isCordoned: false, cordonedBy: undefined, ...label });
  }

  excludeFromLoadBalancers(node: Node) {
    return this.patchNode(node, { isExcludedByBot: true });
  }

  includeInLoadBalancers(node: Node) {
    return this.patchNode(node, { isExcludedByBot: false });
  }

  /** Like the real Eviction API, this does not protect DaemonSet pods, bare pods or annotated pods. */
  evict({ namespace, name, uid }: { namespace: string; name: string; uid?: string }): Evicted {
    const budgets = this.budgets();
    const pod = this.#pods.find((each) => each.namespace === namespace && each.name === name);
    if (!pod || pod.uid !== (uid ?? pod.uid)) return { kind: 'gone' };
    const webhook = this.webhooks.get(pod.workload);
    if (webhook) return { kind: 'held', webhook };
    if (pod.evictedAt !== undefined) return { kind: 'evicted' };
    const isRunning = pod.node && !pod.isFinished;
    const [budget, second] = isRunning ? budgetsCovering(pod, budgets) : [];
    if (second) return { kind: 'refused', problem: `${namespace}/${name} is under more than one disruption budget.` };
    if (budget && !budget.disruptionsAllowed) return { kind: 'held', budget: budget.name };
    const at = this.now();
    pod.graceEndsAt = at + pod.gracePeriodMs;
    pod.evictedAt = at;
    this.evictions.push({ at, pod: name, node: pod.node });
    this.#catchUp();
    return { kind: 'evicted' };
  }

  #catchUp() {
    const now = this.now();
    const present = joined(this.#cluster.groups, now, this.timing.joinMs);
    const hosts = new Set(present.map(({ instance }) => instance.host));
    for (const { group, instance } of present)
      if (!this.#nodes.has(instance.host)) this.#nodes.set(instance.host, nodeFor(group, instance));

    for (const pool of this.pools) pool.provision(this.#pods.filter(isUnschedulable), now);
    for (const node of this.pools.flatMap(({ nodes }) => nodes)) {
      hosts.add(node.name);
      if (!this.#nodes.has(node.name)) this.#nodes.set(node.name, node);
    }
    this.#pods = this.#pods.filter((pod) => !this.#hasStopped(pod, now));
    for (const node of this.#nodes.keys()) if (!hosts.has(node)) this.#removeNode(node, now);
    for (const pod of this.#pods)
      if (pod.spec.runMs !== undefined && (pod.readyAt ?? Infinity) + pod.spec.runMs <= now) this.#finish(pod);
    for (const workload of this.#workloads) this.#reconcile(workload);
    if (this.#pods.some(({ node }) => !node))
      this.#pods = schedule(this.#pods, [...this.#nodes.values()], this.#volumes.list());
    for (const pod of this.#pods) pod.unschedulableSince = pod.node ? undefined : (pod.unschedulableSince ?? now);
    this.#tendVolumes(now);
    for (const pod of this.#pods)
      if (pod.node && pod.readyAt === undefined && this.#volumes.areAttachedFor(pod))
        pod.readyAt = now + (pod.spec.startMs ?? this.timing.startMs);
  }

  #tendVolumes(now: number) {
    for (const name of this.#volumes.tend(this.#pods, this.#nodes, now, this.timing.detachMs)) {
      const node = this.#nodes.get(name);
      const volumesAttached = this.#volumes.attachedTo(name);
      if (node) this.#nodes.set(name, { ...node, volumesAttached, version: String(++this.#serial) });
    }
  }

  /** A Job's `replicas` counts the pods that have yet to complete. */
  #finish(pod: StoredPod) {
    if (pod.isFinished || !pod.runsToCompletion || pod.evictedAt !== undefined) return;
    pod.isFinished = true;
    const job = this.#workloads.find(({ uid }) => uid === pod.controller?.uid);
    if (job) job.replicas--;
  }

  #hasStopped({ evictedAt, node, isFinished, spec }: StoredPod, now: number): boolean {
    if (evictedAt === undefined) return false;
    if (!node || isFinished) return true;
    // A pod's deletion completes only when a live kubelet confirms it.
    return evictedAt + (spec.shutdownMs ?? this.timing.shutdownMs) <= now && Boolean(this.#nodes.get(node)?.isReady);
  }

  #removeNode(node: string, at: number) {
    for (const pod of this.#pods)
      if (pod.node === node && isMovable(pod)) this.killed.push({ at, pod: pod.name, node });
    this.#pods = this.#pods.filter((pod) => pod.node !== node);
    for (const volume of this.#volumes.attachedTo(node)) this.stuckVolumes.push({ at, volume, node });
    this.#nodes.delete(node);
  }

  #reconcile(workload: Workload) {
    const own = this.#pods.filter(({ controller, isFinished }) => controller?.uid === workload.uid && !isFinished);
    if (workload.kind === 'DaemonSet') {
      const bare = [...this.#nodes.values()].filter(({ name }) => !own.some((pod) => pod.node === name));
      for (const node of bare)
        if (mayRunOn({ ...podTemplate(workload.name, workload), uid: '', name: '' }, node))
          this.#create(workload, node.name);
      return;
    }
    // A StatefulSet replaces a pod only once it has gone, since the next has the same name.
    const counted = workload.kind === 'StatefulSet' ? own : own.filter(({ evictedAt }) => evictedAt === undefined);
    for (let count = counted.length; count < workload.replicas && !workload.isBlocked; count++) this.#create(workload);
    const surplus = counted.slice(workload.replicas);
    if (surplus.length) this.#pods = this.#pods.filter((pod) => !surplus.includes(pod));
  }

  #create(workload: Workload, node?: string) {
    const { name, kind, uid, env } = workload;
    const template = podTemplate(name, workload);
    const serial = ++this.#serial;
    let suffix: string | number =
      `${kind === 'ReplicaSet' ? `${TEMPLATE_HASH}-` : ''}${serial.toString(36).padStart(5, 'x')}`;
    if (kind === 'StatefulSet') for (suffix = 0; this.#pods.some((pod) => pod.name === `${name}-${suffix}`); ) suffix++;
    this.#pods.push({
      ...template,
      uid: `uid-${serial}`,
      name: `${name}-${suffix}`,
      labels: labelsOf(workload),
      controller: { uid, kind, name: controllerName(workload) },
      claims: kind === 'StatefulSet' ? template.claims.map((claim) => `${claim}-${suffix}`) : template.claims,
      spec: workload,
      node,
      env,
      readyAt: node ? this.now() : undefined,
    });
  }
}
