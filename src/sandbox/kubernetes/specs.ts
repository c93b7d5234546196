// How a test or the demo describes what runs in a cluster.

import type { Node, Pod, Resources } from '../../core/kubernetes/objects.ts';
import { justJoined } from '../../core/workloads/new-node.ts';
import type { SandboxAsg } from '../aws/asg.ts';
import type { SandboxInstance } from '../aws/instances.ts';

type CopiedField =
  | 'namespace'
  | 'nodeTerms'
  | 'tolerations'
  | 'hasEmptyDir'
  | 'pinnedBy'
  | 'priority'
  | 'gracePeriodMs'
  | 'runsToCompletion'
  | 'isSafeToEvict'
  | 'isMarkedAsDaemon';

export type PodSpec = Partial<Pick<Pod, CopiedField>> & {
  hostPort?: number;
  /** A topology key, such as `kubernetes.io/hostname`. No two of the workload's pods may share its value. */
  apartBy?: string;
  /** A topology key over which the workload's pods are spread, with a `maxSkew` of 1. */
  spreadBy?: string;
  /** Gives each pod of a StatefulSet a zonal volume, and any other workload one. It is made where its pod first runs. */
  hasVolume?: boolean;
  /** These two override the model's `timing`. With a `startMs` of Infinity, a new pod is never Ready. */
  startMs?: number;
  shutdownMs?: number;
  /** How long a pod that runs to completion takes. By default it runs until `finish` is called. */
  runMs?: number;
  /** The CPU request in millicores, as 900 or `900m`. A node has 2,000. */
  cpu?: number | `${number}m`;
  requests?: Resources;
  nodeSelector?: Record<string, string>;
  /** Served as Kubernetes would serve it, so that tests can check that the bot never passes it on. */
  env?: Record<string, string>;
};

export type WorkloadSpec = PodSpec & {
  kind?: 'ReplicaSet' | 'StatefulSet' | 'DaemonSet' | 'Job';
  /** The controller can create no pods, as under a quota that is used up. */
  isBlocked?: boolean;
  /** Default: the number of nodes in `on`. */
  replicas?: number;
  /** The names of the nodes on which its first pods are running already. */
  on?: string[];
};

export type BudgetSpec = { namespace?: string; minAvailable?: number; maxUnavailable?: number };

export const TEMPLATE_HASH = '5d8f7b9c64';

/** What all the pods of a workload share. */
export function podTemplate(workload: string, spec: WorkloadSpec): Omit<Pod, 'uid' | 'name'> {
  const { namespace = 'default', cpu = 100, nodeSelector = {}, nodeTerms = [[]], tolerations = [] } = spec;
  const selector = Object.entries(nodeSelector).map(([key, value]) => ({
    key,
    operator: 'In' as const,
    values: [value],
  }));
  const own = [{ key: 'app', operator: 'In' as const, values: [workload] }];
  const spread = { maxSkew: 1, selector: own, minDomains: 1, honorsNodeAffinity: true, honorsTaints: false };
  return {
    namespace,
    workload,
    labels: { app: workload },
    requests: { cpu: Number.parseInt(String(cpu), 10), memory: 64 * 2 ** 20, ...spec.requests },
    nodeTerms: nodeTerms.map((term) => [...selector, ...term]),
    tolerations,
    hostPorts: spec.hostPort ? [{ port: spec.hostPort, protocol: 'TCP' }] : [],
    affinity: [],
    antiAffinity: spec.apartBy ? [{ topologyKey: spec.apartBy, selector: own, namespaces: [namespace] }] : [],
    spread: spec.spreadBy ? [{ ...spread, topologyKey: spec.spreadBy }] : [],
    claims: spec.hasVolume ? [`data-${workload}`] : [],
    ephemeralClaims: [],
    priority: spec.priority ?? 0,
    gracePeriodMs: spec.gracePeriodMs ?? 30_000,
    runsToCompletion: spec.runsToCompletion ?? spec.kind === 'Job',
    isSafeToEvict: spec.isSafeToEvict ?? false,
    isMarkedAsDaemon: spec.isMarkedAsDaemon ?? false,
    isReady: false,
    isFinished: false,
    isMirror: false,
    hasEmptyDir: spec.hasEmptyDir ?? false,
    pinnedBy: spec.pinnedBy,
  };
}

/** The Node that an instance's kubelet registers. */
export function nodeFor({ traits }: SandboxAsg, { id, host, zone }: SandboxInstance): Node {
  const nodegroup = traits.tags['eks:nodegroup-name'];
  return {
    name: host,
    version: '1',
    instanceId: id,
    ...justJoined(),
    labels: {
      'kubernetes.io/hostname': host,
      'kubernetes.io/os': 'linux',
      'kubernetes.io/arch': 'amd64',
      'topology.kubernetes.io/zone': zone,
      'node.kubernetes.io/instance-type': traits.instanceType,
      ...(nodegroup && { 'eks.amazonaws.com/nodegroup': nodegroup }),
      ...traits.labels,
    },
    taints: traits.taints,
    allocatable: { cpu: 2000, memory: 7 * 2 ** 30, pods: 110, ...traits.allocatable },
  };
}

/** The instances that have been in service for `joinMs`, except those beyond their group's `joinLimit`. */
export const joined = (groups: SandboxAsg[], now: number, joinMs: number) =>
  groups.flatMap((group) =>
    group.machines
      .slice(0, group.traits.joinLimit)
      .filter(({ inServiceAt }) => inServiceAt + joinMs <= now)
      .map((instance) => ({ group, instance })),
  );
