// A real Kubernetes for a cluster of the sandbox. It is set up by the same calls as the sandbox's model, but awaited.
import { LIMITS_POLICY } from '../../src/cli/rbac/admission-policy.ts';
import { rbacFor } from '../../src/cli/rbac.ts';
import { ZONE } from '../../src/core/kubernetes/labels.ts';
import { HOME } from '../../src/sandbox/aws/cloud.ts';
import { startEndpoint } from '../../src/sandbox/kubernetes/endpoint.ts';
import { autoscalerManifest, templateManifest, volumeManifest } from '../../src/sandbox/kubernetes/manifests.ts';
import { SandboxNodePool } from '../../src/sandbox/kubernetes/node-pool.ts';
import { podTemplate, TEMPLATE_HASH } from '../../src/sandbox/kubernetes/specs.ts';
import { startControlPlane } from './control-plane.ts';
import { startEvictionWebhook } from './eviction-webhook.ts';
import { podPath, startKubelets } from './kubelets.ts';
import { until } from './wait.ts';

const PATIENCE = 60_000;

const POOLS = '/apis/karpenter.sh/v1/nodepools';
const ANYTHING = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const POOL_DEFINITION = {
  metadata: { name: 'nodepools.karpenter.sh' },
  spec: {
    group: 'karpenter.sh',
    scope: 'Cluster',
    names: { kind: 'NodePool', plural: 'nodepools' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', properties: { spec: ANYTHING, status: ANYTHING } } },
      },
    ],
  },
};

const isSettled = ({ status }) =>
  status.phase === 'Running' || status.conditions?.some(({ reason }) => reason === 'Unschedulable');

function setUpCalls({ call }, kubelets) {
  const nodesJoined = () => until('the nodes to join', kubelets.haveJoined, PATIENCE);
  const podsOf = async (app) => (await call('GET', `/api/v1/pods?labelSelector=app=${app}`)).items;
  async function templateOf(name, spec) {
    const template = templateManifest({ ...podTemplate(name, spec), env: spec.env });
    if (spec.priority === undefined) return template;
    await call('POST', '/apis/scheduling.k8s.io/v1/priorityclasses', { metadata: { name }, value: spec.priority });
    return { ...template, spec: { ...template.spec, priorityClassName: name } };
  }

  /** Creates a claim and its volume, bound to each other as a controller would leave them. */
  async function volume(name, zone, namespace = 'default') {
    const nodeTerms = [[{ key: ZONE, operator: 'In', values: [zone] }]];
    const { metadata, spec } = volumeManifest({ claim: `${namespace}/${name}`, nodeTerms, handle: `vol-${name}` });
    await call('POST', '/api/v1/persistentvolumes', { metadata, spec });
    await call('POST', `/api/v1/namespaces/${namespace}/persistentvolumeclaims`, {
      metadata: { name, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
      spec: { accessModes: spec.accessModes, resources: { requests: spec.capacity }, volumeName: metadata.name },
    });
  }

  async function createPod(namespace, { metadata, spec }, naming, nodeName) {
    const pod = { metadata: { ...metadata, ...naming }, spec: { ...spec, nodeName } };
    return call('POST', `/api/v1/namespaces/${namespace}/pods`, pod);
  }

  async function workload(name, spec = {}) {
    const { kind = 'ReplicaSet', namespace = 'default', on = [], replicas = on.length } = spec;
    await nodesJoined();
    const template = await templateOf(name, spec);
    // Unlike in the sandbox, all the pods of a StatefulSet share one volume too, in the zone of the first pod.
    if (spec.hasVolume)
      await volume(`data-${name}`, (await call('GET', `/api/v1/nodes/${on[0]}`)).metadata.labels[ZONE], namespace);
    const owner = kind === 'ReplicaSet' ? `${name}-${TEMPLATE_HASH}` : name;
    if (kind === 'ReplicaSet') template.metadata.labels['pod-template-hash'] = TEMPLATE_HASH;
    // The workload's controller adopts these pods.
    for (const [index, node] of on.entries()) await createPod(namespace, template, { name: `${owner}-${index}` }, node);
    const path = `/apis/apps/v1/namespaces/${namespace}/${kind.toLowerCase()}s`;
    const own = { ReplicaSet: { replicas }, StatefulSet: { replicas, updateStrategy: { type: 'OnDelete' } } }[kind];
    const selector = { matchLabels: template.metadata.labels };
    await call('POST', path, { metadata: { name: owner }, spec: { ...own, selector, template } });
    const isUp = async () => {
      const { status } = await call('GET', `${path}/${owner}`);
      const settled = (await podsOf(name)).filter((pod) => pod.metadata.ownerReferences && isSettled(pod));
      return status.observedGeneration && settled.length === (status.desiredNumberScheduled ?? replicas);
    };
    await until(`the pods of ${name}`, isUp, PATIENCE);
    if (spec.startMs !== undefined) kubelets.startMsByApp.set(name, spec.startMs);
  }

  return {
    nodesJoined,
    /** Returns pods as raw Kubernetes objects. */
    podsOf,
    workload,
    daemonSet: (name, spec) => workload(name, { cpu: 10, ...spec, kind: 'DaemonSet' }),

    async barePod(name, node, { isFinished = false, ...spec } = {}) {
      await nodesJoined();
      const pod = await createPod(spec.namespace ?? 'default', await templateOf(name, spec), { name }, node);
      await until(`${name} to run`, async () => isSettled(await call('GET', podPath(pod))), PATIENCE);
      if (isFinished) await call('PATCH', `${podPath(pod)}/status`, { status: { phase: 'Succeeded' } });
    },

    volume,

    async finish(app) {
      const status = { phase: 'Succeeded', conditions: [{ type: 'Ready', status: 'False' }] };
      for (const pod of await podsOf(app)) await call('PATCH', `${podPath(pod)}/status`, { status });
    },

    /** Creates a NodePool under a small CRD of our own. It has no Karpenter behind it, so its nodes are only a status. */
    async nodePool(name, limits, spec = {}) {
      if (!(await call('GET', POOLS).catch(() => false))) {
        await call('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', POOL_DEFINITION);
        await until('the CRD', () => call('GET', POOLS).catch(() => false), PATIENCE);
      }
      const model = new SandboxNodePool(name, undefined, 'eu-west-1a', limits, spec);
      const { metadata, status: _, ...manifest } = model.manifest();
      await call('POST', POOLS, { ...manifest, metadata: { name, annotations: metadata.annotations } });
      async function use(count) {
        model.use(count);
        await call('PATCH', `${POOLS}/${name}/status`, { status: model.manifest().status });
      }
      await use(spec.nodes ?? 0);
      return { use, edit: (next) => call('PATCH', `${POOLS}/${name}`, { spec: { limits: next } }) };
    },

    removeLimitsPolicy: () =>
      call('DELETE', `/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${LIMITS_POLICY}`),

    async budget(name, app, { namespace = 'default', ...limit }) {
      const path = `/apis/policy/v1/namespaces/${namespace}/poddisruptionbudgets`;
      const isCounted = async () => {
        const { metadata, status } = await call('GET', `${path}/${name}`);
        return status.observedGeneration === metadata.generation && status.currentHealthy;
      };
      await call('POST', path, { metadata: { name }, spec: { selector: { matchLabels: { app } }, ...limit } });
      await until(`the status of ${name}`, isCounted, PATIENCE);
      return async (spec) => {
        await call('PATCH', `${path}/${name}`, { spec });
        await until(`the status of ${name}`, isCounted, PATIENCE);
      };
    },

    async editNode(name, { isReady, isCordoned, scaleDownDisabled }) {
      await nodesJoined();
      const annotations = { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': scaleDownDisabled?.toString() };
      await call('PATCH', `/api/v1/nodes/${name}`, { metadata: { annotations }, spec: { unschedulable: isCordoned } });
      if (isReady === undefined) return;
      const conditions = [{ type: 'Ready', status: isReady ? 'True' : 'False' }];
      await call('PATCH', `/api/v1/nodes/${name}/status`, { status: { conditions } });
      // The scheduler goes by this taint, which the node controller would set.
      const { taints = [] } = (await call('GET', `/api/v1/nodes/${name}`)).spec;
      const notReady = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' };
      const kept = taints.filter(({ key }) => key !== notReady.key);
      await call('PATCH', `/api/v1/nodes/${name}`, { spec: { taints: isReady ? kept : [...kept, notReady] } });
    },

    publishAutoscaler: (status) =>
      call('POST', '/api/v1/namespaces/kube-system/configmaps', autoscalerManifest(status)),
  };
}

/** The bot gets just what `nodegroup-bot rbac` prints for `level`. `traffic` logs and intercepts its calls. */
export async function startRealKubernetes(cloud, name, { level = 'drain', place = HOME } = {}) {
  const cluster = cloud.cluster(name, place);
  const plane = await startControlPlane();
  const front = await startEndpoint(cluster, ({ method, url, headers: { accept, ...sent }, body }) => {
    const headers = { accept, 'accept-encoding': sent['accept-encoding'], 'content-type': sent['content-type'] };
    return plane.pass('bot', { method, path: url.pathname + url.search, headers, body: body || undefined });
  });
  const kubelets = startKubelets(plane, cluster, cloud.now);
  const grant = (granted, nodePools?) => plane.kubectl(['apply', '-f', '-'], rbacFor(granted, nodePools));
  const webhooks = [];
  async function stop() {
    for (const webhook of webhooks) webhook.stop();
    front.stop();
    await kubelets.stop().finally(plane.stop);
  }
  await grant(level).catch(async (error) => {
    await stop();
    throw error;
  });
  const { call, kubectl } = plane;
  return {
    ...setUpCalls(plane, kubelets),
    denyEvictions: async (webhook, app) => void webhooks.push(await startEvictionWebhook(plane, webhook, app)),
    traffic: front.traffic,
    kubelets,
    timing: kubelets.timing,
    killed: kubelets.killed,
    call,
    kubectl,
    grant,
    stop,
  };
}
