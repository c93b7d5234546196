// The model's objects as Kubernetes writes them.
import { stringify } from 'yaml';
import type {
  AutoscalerStatus,
  DisruptionBudget,
  Node,
  Requirement,
  Resources,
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
    conditions: [{ type: 'Ready', status: node.isReady ? 'True' : 'False' }],
  },
});

function affinityOf(terms: Requirement[][]) {
  if (terms.some((term) => !term.length)) return undefined;
  const nodeSelectorTerms = terms.map((matchExpressions) => ({ matchExpressions }));
  return { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
}

/** The part of a pod that its workload's template holds. */
export function templateManifest(pod: Omit<SandboxPod, 'uid' | 'name'>) {
  const requests = quantities(pod.requests);
  // An extended resource cannot be overcommitted, so its limit must be given too.
  const limits = Object.fromEntries(Object.entries(requests).filter(([name]) => name.includes('/')));
  const env = Object.entries(pod.env ?? {}).map(([name, value]) => ({ name, value }));
  return {
    metadata: { labels: pod.labels, annotations: pod.pinnedBy && PINS[pod.pinnedBy] },
    spec: {
      containers: [{ name: 'main', image: 'none', env, resources: { requests, limits } }],
      affinity: affinityOf(pod.nodeTerms),
      tolerations: pod.tolerations,
      volumes: pod.hasEmptyDir ? [{ name: 'scratch', emptyDir: {} }] : undefined,
    },
  };
}

export function podManifest(pod: SandboxPod) {
  const { uid, namespace, name, workload, controller, node, unschedulable: message, graceEndsAt } = pod;
  const { metadata, spec } = templateManifest(pod);
  const owner = [workload, pod.labels['pod-template-hash']].filter(Boolean).join('-');
  const phase = node ? 'Running' : 'Pending';
  return {
    metadata: {
      ...metadata,
      uid,
      namespace,
      name,
      ownerReferences: controller && [{ ...controller, name: owner, controller: true }],
      deletionTimestamp: graceEndsAt && new Date(graceEndsAt).toISOString(),
    },
    spec: { ...spec, nodeName: node },
    status: {
      phase: pod.isFinished ? 'Succeeded' : phase,
      conditions: message ? [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }] : [],
    },
  };
}

export const budgetManifest = ({ namespace, name, selector, disruptionsAllowed }: DisruptionBudget) => ({
  metadata: { namespace, name },
  spec: { selector: selector && { matchExpressions: selector } },
  status: { disruptionsAllowed },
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
