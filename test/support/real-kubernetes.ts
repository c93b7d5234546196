// A real Kubernetes for a cluster of the sandbox. It is set up by the same calls as the sandbox's model, but awaited.
import { rbacFor } from '../../src/cli/rbac.ts';
import { HOME } from '../../src/sandbox/aws/cloud.ts';
import { startEndpoint } from '../../src/sandbox/kubernetes/endpoint.ts';
import { autoscalerManifest, templateManifest } from '../../src/sandbox/kubernetes/manifests.ts';
import { podTemplate, TEMPLATE_HASH } from '../../src/sandbox/kubernetes/specs.ts';
import { startControlPlane } from './control-plane.ts';
import { podPath, startKubelets } from './kubelets.ts';
import { until } from './wait.ts';

const PATIENCE = 60_000;

const isSettled = ({ status }) =>
  status.phase === 'Running' || status.conditions?.some(({ reason }) => reason === 'Unschedulable');

function setUpCalls({ call }, kubelets) {
  const nodesJoined = () => until('the nodes to join', kubelets.haveJoined, PATIENCE);
  const podsOf = async (app) => (await call('GET', `/api/v1/pods?labelSelector=app=${app}`)).items;
  const templateOf = (name, spec) => templateManifest({ ...podTemplate(name, spec), env: spec.env });

  async function createPod(namespace, { metadata, spec }, naming, nodeName) {
    const pod = { metadata: { ...metadata, ...naming }, spec: { ...spec, nodeName } };
    return call('POST', `/api/v1/namespaces/${namespace}/pods`, pod);
  }

  async function workload(name, spec = {}) {
    const { kind = 'ReplicaSet', namespace = 'default', on = [], replicas = on.length } = spec;
    await nodesJoined();
    const template = templateOf(name, spec);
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
  }

  return {
    nodesJoined,
    /** Returns pods as raw Kubernetes objects. */
    podsOf,
    workload,
    daemonSet: (name, spec) => workload(name, { cpu: 10, ...spec, kind: 'DaemonSet' }),

    async barePod(name, node, { isFinished = false, ...spec } = {}) {
      await nodesJoined();
      const pod = await createPod(spec.namespace ?? 'default', templateOf(name, spec), { name }, node);
      await until(`${name} to run`, async () => isSettled(await call('GET', podPath(pod))), PATIENCE);
      if (isFinished) await call('PATCH', `${podPath(pod)}/status`, { status: { phase: 'Succeeded' } });
    },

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
  const grant = (granted) => plane.kubectl(['apply', '-f', '-'], rbacFor(granted));
  async function stop() {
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
