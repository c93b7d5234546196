// The fields of Kubernetes objects that the bot needs. No other field leaves the Kubernetes adapter.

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
  isCordoned: boolean;
  /** The ID of the request that cordoned the node, from the bot's annotation. */
  cordonedBy?: string;
  scaleDownDisabled: boolean;
  labels: Record<string, string>;
  taints: Taint[];
  allocatable: Resources;
};

export type Pod = {
  uid: string;
  namespace: string;
  name: string;
  /** The Deployment's name without the hash, or the name of another controller, or else the pod's own name. */
  workload: string;
  controller?: { uid: string; kind: string };
  node?: string;
  labels: Record<string, string>;
  /** Resource requests as the scheduler counts them, including init containers, sidecars and overhead. */
  requests: Resources;
  /** The pod can run on a node that meets every requirement of any one term. Each term includes the node selector. */
  nodeTerms: Requirement[][];
  tolerations: Toleration[];
  /** The scheduler's message, set while it finds no node for the pod. */
  unschedulable?: string;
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
 * `held`: a disruption budget refuses the eviction for now. `refused`: retrying will not help, for example because two
 * budgets cover the pod.
 */
export type Evicted =
  { kind: 'evicted' | 'gone' } | { kind: 'held'; budget?: string } | { kind: 'refused'; problem: string } | Unreadable;
