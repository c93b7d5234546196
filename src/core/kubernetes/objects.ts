// The few fields of Kubernetes objects that the bot needs. Nothing else of them leaves the adapter.

/** By resource name. CPU is in millicores, and everything else in its base unit. */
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
  /** From the providerID. Missing for a node that is no EC2 instance. */
  instanceId?: string;
  isReady: boolean;
  isCordoned: boolean;
  /** The request whose mark is on it. */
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
  /** What people call it: a Deployment's name without the hash, another controller's name, or its own. */
  workload: string;
  controller?: { uid: string; kind: string };
  node?: string;
  labels: Record<string, string>;
  /** As the scheduler counts them, with init containers, sidecars and overhead. */
  requests: Resources;
  /** It can run on a node that meets every requirement of any one term. The node selector is part of each term. */
  nodeTerms: Requirement[][];
  tolerations: Toleration[];
  /** The scheduler's own words, while it finds no node. */
  unschedulable?: string;
  isFinished: boolean;
  isMirror: boolean;
  hasEmptyDir: boolean;
  /** The annotation that forbids moving it. */
  pinnedBy?: 'safe-to-evict' | 'do-not-disrupt';
  /** Set once it is being deleted: the end of its grace period. */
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

/** `held`: a budget refuses for now. `refused`: asking again will not help, as under two budgets. */
export type Evicted =
  { kind: 'evicted' | 'gone' } | { kind: 'held'; budget?: string } | { kind: 'refused'; problem: string } | Unreadable;
