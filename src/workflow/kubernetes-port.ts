import type { Cluster } from '../core/cluster/cluster.ts';
import type {
  AutoscalerStatus,
  DisruptionBudget,
  Evicted,
  Node,
  NodePool,
  Owner,
  Patched,
  Pod,
  PoolPatched,
  Read,
  Scale,
  Volume,
} from '../core/kubernetes/objects.ts';
import type { PendingPods } from '../core/kubernetes/pending.ts';
import type { JsonPatch } from '../core/plan.ts';

/** `pending` means those that wait for a node. `selector` is a label selector, such as `app=web`. */
export type PodScope = 'all' | 'pending' | { node: string } | { namespace: string; selector?: string; hasNode?: true };

/** `timeoutMs` covers the whole call, with every page and the token. The default is 8 s for each page. */
export type ReadOptions = {
  timeoutMs?: number;
  /** Pods may come from the API server's cache, which is far quicker and can be behind. Never for a drain. */
  mayBeStale?: boolean;
};

/** No method throws, and none repeats a write. */
export type Kubernetes = {
  nodes(cluster: Cluster, options?: ReadOptions): Promise<Read<Node[]>>;
  /** Undefined if the node is gone. */
  node(cluster: Cluster, name: string, options?: ReadOptions): Promise<Read<Node | undefined>>;
  pods(cluster: Cluster, scope: PodScope, options?: ReadOptions): Promise<Read<Pod[]>>;
  /**
   * The pods that have no node, from the API server's cache. The list is cut after 20,000 pods, or once most of
   * `timeoutMs` has passed.
   */
  pendingPods(cluster: Cluster, options: { timeoutMs: number }): Promise<Read<PendingPods>>;
  budgets(cluster: Cluster, options?: ReadOptions): Promise<Read<DisruptionBudget[]>>;
  volumes(cluster: Cluster, options?: ReadOptions): Promise<Read<Volume[]>>;
  /** Undefined if the owner is gone. Any kind but ReplicaSet, StatefulSet and ReplicationController is `forbidden`. */
  scale(cluster: Cluster, owner: Owner, options?: ReadOptions): Promise<Read<Scale | undefined>>;
  /** Empty in a cluster without Karpenter. */
  nodePools(cluster: Cluster, options?: ReadOptions): Promise<Read<NodePool[]>>;
  /** Undefined where the autoscaler publishes none that can be read. */
  autoscaler(cluster: Cluster, options?: ReadOptions): Promise<Read<AutoscalerStatus | undefined>>;
  /** The rights that the level needs and the bot lacks, such as "patch nodes". `optional` asks about a drain's extras. */
  missingRights(cluster: Cluster, level: 'read' | 'drain' | 'optional', options?: ReadOptions): Promise<Read<string[]>>;
  /**
   * Cordons the node and annotates it with the request's id in one patch, if the node is unchanged since it was read.
   */
  cordon(cluster: Cluster, node: Node, request: string): Promise<Patched>;
  /**
   * Uncordons the node, and removes the annotation and the bot's own load balancer label, in one patch, if the node is
   * unchanged since it was read.
   */
  uncordon(cluster: Cluster, node: Node): Promise<Patched>;
  /** Sets the label that takes the node out of its load balancers, if the node is unchanged since it was read. */
  excludeFromLoadBalancers(cluster: Cluster, node: Node): Promise<Patched>;
  /** Removes only that label, if the node is unchanged since it was read. */
  includeInLoadBalancers(cluster: Cluster, node: Node): Promise<Patched>;
  evict(cluster: Cluster, pod: Pod): Promise<Evicted>;
  /** Sends a JSON Patch, as the field manager `nodegroup-bot`. A dry run is checked like a write, and stores nothing. */
  patchNodePool(
    cluster: Cluster,
    name: string,
    patch: JsonPatch,
    options?: { isDryRun?: boolean; timeoutMs?: number },
  ): Promise<PoolPatched>;
};

/** How to reach a cluster's API now. `certificate` is its CA's, as PEM. */
export type Credentials = { endpoint: string; certificate: string; token: string };

/** What the AWS adapter gives the Kubernetes one. It never throws. */
export type ClusterAccess = (cluster: Cluster) => Promise<Read<Credentials>>;
