// The fields of Kubernetes objects that the bot needs. No other field leaves the Kubernetes adapter.

import type { Spelling } from '../sizes.ts';

/** Amounts by resource name. CPU is in millicores, and everything else is in its base unit. */
export type Resources = Record<string, number>;

export type Taint = { key: string; value?: string; effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute' };
export type Toleration = { key?: string; operator?: 'Equal' | 'Exists'; value?: string; effect?: Taint['effect'] };
export type Requirement = {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
  values: string[];
};

export type Node = {
  name: string;
  /** The resourceVersion, which makes a patch conditional. */
  version: string;
  /** Taken from the providerID. Undefined for a node that is not an EC2 instance. */
  instanceId?: string;
  isReady: boolean;
  /** The node is not Ready, and that is not because it is still starting. */
  hasFailed?: boolean;
  isCordoned: boolean;
  /** The ID of the request that cordoned the node, from the bot's annotation. */
  cordonedBy?: string;
  scaleDownDisabled: boolean;
  /** The node has the label that takes it out of load balancers, with any value. */
  isExcludedFromLoadBalancers: boolean;
  /** That label has the bot's value. */
  isExcludedByBot: boolean;
  /** The names in `status.volumesAttached`. Each ends with a volume's handle. */
  volumesAttached: string[];
  labels: Record<string, string>;
  taints: Taint[];
  allocatable: Resources;
};

/** A port that a pod opens on its node. Without `address`, it is opened on every address. */
export type HostPort = { port: number; protocol: string; address?: string };

/** A required term of pod affinity or anti-affinity. Without a selector it matches no pod. */
export type AffinityTerm = {
  topologyKey: string;
  selector?: Requirement[];
  namespaces: string[];
  /** Selects further namespaces by name. The bot cannot read their other labels, and takes those to match. */
  namespaceSelector?: Requirement[];
};

/** A topology spread constraint with `DoNotSchedule`. Without a selector it counts no pod. */
export type SpreadConstraint = {
  topologyKey: string;
  maxSkew: number;
  selector?: Requirement[];
  minDomains: number;
  /** Whether a node counts only if the pod's node selector and node affinity allow it. */
  honorsNodeAffinity: boolean;
  /** Whether a node counts only if the pod tolerates its taints. */
  honorsTaints: boolean;
};

export type Pod = {
  uid: string;
  namespace: string;
  name: string;
  /** The Deployment's name without the hash, or the name of another controller, or else the pod's own name. */
  workload: string;
  /** A custom kind with the name of a built-in one has its API group added, as in `StatefulSet.apps.kruise.io`. */
  controller?: { uid: string; kind: string; name: string };
  node?: string;
  labels: Record<string, string>;
  /** Resource requests as the scheduler counts them, including init containers, sidecars and overhead. */
  requests: Resources;
  /** The pod can run on a node that meets every requirement of any one term. Each term includes the node selector. */
  nodeTerms: Requirement[][];
  tolerations: Toleration[];
  hostPorts: HostPort[];
  affinity: AffinityTerm[];
  antiAffinity: AffinityTerm[];
  spread: SpreadConstraint[];
  /** The names of the pod's PersistentVolumeClaims, including those of ephemeral volumes. */
  claims: string[];
  /** The claims that are deleted with the pod. Its replacement gets new volumes, in any zone. */
  ephemeralClaims: string[];
  priority: number;
  gracePeriodMs: number;
  isReady: boolean;
  /** The pod's `restartPolicy` is not `Always`. */
  runsToCompletion: boolean;
  /** The annotation `safe-to-evict` is exactly "true". */
  isSafeToEvict: boolean;
  /** The pod has the autoscaler's annotation `daemonset-pod`. */
  isMarkedAsDaemon: boolean;
  /** The scheduler's message, set while it finds no node for the pod. */
  unschedulable?: string;
  /** When the scheduler first found no node for the pod. */
  unschedulableSince?: number;
  isFinished: boolean;
  isMirror: boolean;
  hasEmptyDir: boolean;
  /** The annotation that forbids evicting the pod. */
  pinnedBy?: 'safe-to-evict' | 'do-not-disrupt';
  /** The end of the pod's grace period. Set once the pod is being deleted. */
  graceEndsAt?: number;
};

/** A PodDisruptionBudget. Without a selector it covers no pod; with an empty one, its whole namespace. */
export type DisruptionBudget = {
  namespace: string;
  name: string;
  selector?: Requirement[];
  disruptionsAllowed: number;
};

/** A PersistentVolume that is bound to a claim. */
export type Volume = {
  /** The claim, as `namespace/name`. */
  claim: string;
  /** The volume can be used on a node that meets every requirement of any one term. */
  nodeTerms: Requirement[][];
  /** The CSI volumeHandle, or the ID of the EBS volume. */
  handle?: string;
};

/** A pod's controller. */
export type Owner = { namespace: string; kind: string; name: string };

/** A controller's scale subresource. `selector` is the label selector of its pods. */
export type Scale = { replicas: number; selector?: string };

/** A NodePool of Karpenter or Auto Mode. */
export type NodePool = {
  name: string;
  uid: string;
  /** It rises by one with each change of the pool's spec, and not with its status. */
  generation: number;
  isReady: boolean;
  isDeleting: boolean;
  /** Set for a static pool, which keeps this many nodes and launches none for Pending pods. */
  replicas?: number;
  /** The API group of the pool's node class. Auto Mode's is `eks.amazonaws.com`. */
  nodeClassGroup?: string;
  /** The tool whose marks the pool bears. */
  managedBy?: 'Argo CD' | 'Flux' | 'Helm';
  labels: Record<string, string>;
  taints: Taint[];
  requirements: Requirement[];
  limits: Resources;
  /** The same limits, exactly as they stand in the pool. */
  limitSpellings: Record<string, Spelling>;
  /** The capacity of the pool's nodes, and their number as `nodes`. */
  used: Resources;
};

/** What cluster-autoscaler last published, by ASG name. */
export type AutoscalerStatus = {
  at?: number;
  groups: { asgName: string; min?: number; max?: number; backOff?: string }[];
};

export type Unreadable = {
  kind: 'unreadable';
  cause: 'unreachable' | 'unauthorized' | 'forbidden' | 'nonsense' | 'aws';
  /** A whole sentence that names Kubernetes. */
  problem: string;
};
export type Read<T> = { kind: 'read'; value: T } | Unreadable;

/** `conflict`: the node has changed since it was read, and nothing was patched. */
export type Patched = { kind: 'patched' | 'conflict' | 'gone' } | Unreadable;

/**
 * `held`: a disruption budget or an admission webhook refuses the eviction for now. `refused`: retrying will not help,
 * for example because two budgets cover the pod.
 */
export type Evicted =
  | { kind: 'evicted' | 'gone' }
  | { kind: 'held'; budget?: string; webhook?: string }
  | { kind: 'refused'; problem: string }
  | Unreadable;

/**
 * Only `patched` changed anything. `invalid`: one of the patch's tests failed, or its result is not valid. `denied`: an
 * admission policy or webhook refused it.
 */
export type PoolPatched =
  | { kind: 'patched' | 'gone' | 'conflict' | 'throttled' | 'invalid' }
  | { kind: 'denied'; problem: string }
  | Unreadable;
