// The model's objects as Kubernetes writes them.

import { stringify } from 'yaml';
import type {
  AffinityTerm,
  AutoscalerStatus,
  DisruptionBudget,
  Node,
  Requirement,
  Resources,
  Scale,
  SpreadConstraint,
  Volume,
} from '../../core/kubernetes/objects.ts';
import { CORDON_MARK, RIGHTS } from '../../core/kubernetes/rights.ts';
import type { SandboxPod } from './model.ts';

const quantities = (resources: Resources) =>
  Object.fromEntries(
    Object.entries(resources).map(([name, amount]) => [name, `${amount}${name === 'cpu' ? 'm' : ''}`]),
  );

const PINS = {
  'safe-to-evict': { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' },
  'do-not-disrupt': { 'karpenter.sh/do-not-disrupt': 'true' },
};

export const nodeManifest = (node: Node) => ({
  kind: 'Node',
  metadata: {
    name: node.name,
    resourceVersion: node.version,
    labels: node.labels,
    annotations: {
      [CORDON_MARK]: node.cordonedBy,
      'cluster-autoscaler.kubernetes.io/scale-down-disabled': node.scaleDownDisabled ? 'true' : undefined,
    },
  },
  spec: {
    providerID: `aws:///${node.labels['topology.kubernetes.io/zone']}/${node.instanceId}`,
    unschedulable: node.isCordoned || undefined,
    taints: node.taints,
  },
  status: {
    capacity: quantities(node.allocatable),
    allocatable: quantities(node.allocatable),
    conditions: [{ type: 'Ready', status: node.isReady ? 'True' : node.hasFailed ? 'Unknown' : 'False' }],
    volumesAttached: node.volumesAttached.map((name) => ({ name, devicePath: '' })),
  },
});

const nodeSelectorOf = (terms: Requirement[][]) =>
  terms.some((term) => !term.length)
    ? undefined
    : { nodeSelectorTerms: terms.map((matchExpressions) => ({ matchExpressions })) };
const selectorOf = (matchExpressions?: Requirement[]) => matchExpressions && { matchExpressions };
const required = <Rule>(rule?: Rule) => rule && { requiredDuringSchedulingIgnoredDuringExecution: rule };

function podAffinityOf(terms: AffinityTerm[]) {
  const written = terms.map(({ topologyKey, selector, namespaces }) => ({
    topologyKey,
    namespaces,
    labelSelector: selectorOf(selector),
  }));
  return written.length ? required(written) : undefined;
}

const spreadManifest = ({ topologyKey, maxSkew, selector }: SpreadConstraint) => ({
  topologyKey,
  maxSkew,
  whenUnsatisfiable: 'DoNotSchedule',
  labelSelector: selectorOf(selector),
});

/** The part of a pod that its workload's template holds. */
export function templateManifest(pod: Omit<SandboxPod, 'uid' | 'name'>) {
  const requests = quantities(pod.requests);
  // An extended resource cannot be overcommitted, so its limit must be given too.
  const limits = Object.fromEntries(Object.entries(requests).filter(([name]) => name.includes('/')));
  const env = Object.entries(pod.env ?? {}).map(([name, value]) => ({ name, value }));
  const ports = pod.hostPorts.map(({ port, protocol }) => ({ containerPort: port, hostPort: port, protocol }));
  const annotations = {
    ...(pod.isSafeToEvict && { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' }),
    ...(pod.isMarkedAsDaemon && { 'cluster-autoscaler.kubernetes.io/daemonset-pod': 'true' }),
    ...(pod.pinnedBy && PINS[pod.pinnedBy]),
  };
  return {
    metadata: { labels: pod.labels, annotations },
    spec: {
      containers: [{ name: 'main', image: 'none', env, ports, resources: { requests, limits } }],
      restartPolicy: pod.runsToCompletion ? 'Never' : 'Always',
      terminationGracePeriodSeconds: Math.ceil(pod.gracePeriodMs / 1000),
      affinity: {
        nodeAffinity: required(nodeSelectorOf(pod.nodeTerms)),
        podAffinity: podAffinityOf(pod.affinity),
        podAntiAffinity: podAffinityOf(pod.antiAffinity),
      },
      topologySpreadConstraints: pod.spread.map(spreadManifest),
      tolerations: pod.tolerations,
      volumes: [
        ...(pod.hasEmptyDir ? [{ name: 'scratch', emptyDir: {} }] : []),
        ...pod.claims.map((claimName, index) => ({ name: `data-${index}`, persistentVolumeClaim: { claimName } })),
      ],
    },
  };
}

export function podManifest(pod: SandboxPod) {
  const { uid, namespace, name, controller, node, unschedulable: message, graceEndsAt } = pod;
  const { metadata, spec } = templateManifest(pod);
  const phase = node ? 'Running' : 'Pending';
  return {
    metadata: {
      ...metadata,
      uid,
      namespace,
      name,
      ownerReferences: controller && [{ ...controller, controller: true }],
      deletionTimestamp: graceEndsAt && new Date(graceEndsAt).toISOString(),
    },
    spec: { ...spec, nodeName: node, priority: pod.priority },
    status: {
      phase: pod.isFinished ? 'Succeeded' : phase,
      conditions: message
        ? [
            {
              type: 'PodScheduled',
              status: 'False',
              reason: 'Unschedulable',
              message,
              lastTransitionTime: new Date(pod.unschedulableSince ?? 0).toISOString(),
            },
          ]
        : [{ type: 'Ready', status: pod.isReady ? 'True' : 'False' }],
    },
  };
}

export const budgetManifest = ({ namespace, name, selector, disruptionsAllowed }: DisruptionBudget) => ({
  metadata: { namespace, name },
  spec: { selector: selector && { matchExpressions: selector } },
  status: { disruptionsAllowed },
});

export function volumeManifest({ claim, nodeTerms, handle }: Volume) {
  const [namespace, name] = claim.split('/');
  const zones = nodeSelectorOf(nodeTerms);
  return {
    metadata: { name: `pv-${namespace}-${name}` },
    spec: {
      capacity: { storage: '1Gi' },
      accessModes: ['ReadWriteOnce'],
      claimRef: { namespace, name },
      csi: { driver: 'ebs.csi.aws.com', volumeHandle: handle },
      nodeAffinity: zones && { required: zones },
    },
  };
}

export const scaleManifest = ({ replicas, selector }: Scale) => ({
  kind: 'Scale',
  spec: { replicas: replicas || undefined },
  status: { selector },
});

export function autoscalerManifest({ at, groups }: AutoscalerStatus) {
  const time = at && new Date(at).toISOString().replace('T', ' ').replace('Z', '000000 +0000 UTC');
  const nodeGroups = groups.map(({ asgName, min, max, backOff }) => ({
    name: asgName,
    health: { status: 'Healthy', minSize: min, maxSize: max },
    scaleUp: backOff ? { status: 'Backoff', backoffInfo: { errorMessage: backOff } } : { status: 'NoActivity' },
  }));
  const { namespace, name } = RIGHTS.autoscaler;
  return { kind: 'ConfigMap', metadata: { namespace, name }, data: { status: stringify({ time, nodeGroups }) } };
}
