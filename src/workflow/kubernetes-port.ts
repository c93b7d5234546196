import type { Cluster } from '../core/cluster/cluster.ts';
import type {
  AutoscalerStatus,
  DisruptionBudget,
  Evicted,
  Node,
  Patched,
  Pod,
  Read,
} from '../core/kubernetes/objects.ts';

/** `pending` means those that wait for a node. */
export type PodScope = 'all' | 'pending' | { node: string } | { namespace: string };

/** `timeoutMs` covers the whole call, with every page and the token. The default is 8 s for each page. */
export type ReadOptions = {
  timeoutMs?: number;
  /** Pods may come from the API server's cache, which is far quicker and can be behind. Never for a drain. */
  mayBeStale?: boolean;
};

/** No method throws, and none repeats a write. */
export type Kubernetes = {
  nodes(cluster: Cluster, options?: ReadOptions): Promise<Read<Node[]>>;
  pods(cluster: Cluster, scope: PodScope, options?: ReadOptions): Promise<Read<Pod[]>>;
  budgets(cluster: Cluster, options?: ReadOptions): Promise<Read<DisruptionBudget[]>>;
  /** Undefined where the autoscaler publishes none that can be read. */
  autoscaler(cluster: Cluster, options?: ReadOptions): Promise<Read<AutoscalerStatus | undefined>>;
  /** The rights that the level needs and the bot lacks, such as "patch nodes". */
  missingRights(cluster: Cluster, level: 'read' | 'drain', options?: ReadOptions): Promise<Read<string[]>>;
  /**
   * Cordons the node and annotates it with the request's id in one patch, if the node is unchanged since it was read.
   */
  cordon(cluster: Cluster, node: Node, request: string): Promise<Patched>;
  /** Uncordons the node and removes the annotation in one patch, if the node is unchanged since it was read. */
  uncordon(cluster: Cluster, node: Node): Promise<Patched>;
  evict(cluster: Cluster, pod: Pod): Promise<Evicted>;
};

/** How to reach a cluster's API now. `certificate` is its CA's, as PEM. */
export type Credentials = { endpoint: string; certificate: string; token: string };

/** What the AWS adapter gives the Kubernetes one. It never throws. */
export type ClusterAccess = (cluster: Cluster) => Promise<Read<Credentials>>;
