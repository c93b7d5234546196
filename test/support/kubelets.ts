// Stands in for the kubelets of a sandbox cluster's instances, and for the controller that removes a dead instance's Node.
import { setTimeout as sleep } from 'node:timers/promises';
import { nodeManifest } from '../../src/sandbox/kubernetes/manifests.ts';
import { joined, nodeFor } from '../../src/sandbox/kubernetes/specs.ts';

export const podPath = ({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
const RUNNING = { status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] } };

const isMovable = ({ metadata, status }) =>
  metadata.ownerReferences?.[0].kind !== 'DaemonSet' && !['Succeeded', 'Failed'].includes(status.phase);

export function startKubelets({ call }, cluster, now) {
  const registered = new Set();
  const startingSince = new Map();
  const stoppingSince = new Map();

  async function tendNodes() {
    const present = joined(cluster.groups, now(), kubelets.timing.joinMs);
    for (const { group, instance } of present.filter(({ instance }) => !registered.has(instance.host))) {
      await call('POST', '/api/v1/nodes', nodeManifest({ ...nodeFor(group, instance), version: undefined }));
      registered.add(instance.host);
    }
    for (const node of [...registered].filter((name) => !present.some(({ instance }) => instance.host === name))) {
      await call('DELETE', `/api/v1/nodes/${node}`);
      registered.delete(node);
    }
  }

  async function tendPod(pod, silent) {
    const { uid, name, deletionTimestamp } = pod.metadata;
    const node = pod.spec.nodeName;
    const remove = () => call('DELETE', podPath(pod), { gracePeriodSeconds: 0, preconditions: { uid } });
    if (!registered.has(node)) {
      await remove();
      if (isMovable(pod)) kubelets.killed.push({ at: now(), pod: name, node });
    } else if (silent.includes(node)) {
      // A node that is not Ready does not confirm that its pods have started or stopped.
    } else if (deletionTimestamp) {
      if (!stoppingSince.has(uid)) stoppingSince.set(uid, Date.now());
      if (Date.now() - stoppingSince.get(uid) >= kubelets.timing.shutdownMs) await remove();
    } else if (pod.status.phase === 'Pending') {
      if (!startingSince.has(uid)) startingSince.set(uid, Date.now());
      const startMs = kubelets.startMsByApp.get(pod.metadata.labels?.app) ?? kubelets.timing.startMs;
      if (Date.now() - startingSince.get(uid) >= startMs) await call('PATCH', `${podPath(pod)}/status`, RUNNING);
    }
  }

  async function tendPods() {
    const nodes = (await call('GET', '/api/v1/nodes')).items;
    const silent = nodes.flatMap(({ metadata, status }) =>
      status.conditions[0].status === 'True' ? [] : metadata.name,
    );
    const { items } = await call('GET', '/api/v1/pods?fieldSelector=spec.nodeName!=');
    // A pod may change or disappear between the listing and the write. The next round handles that pod.
    await Promise.allSettled(items.map((pod) => tendPod(pod, silent)));
  }

  let isStopped = false;
  const kubelets = {
    timing: { joinMs: 0, startMs: 0, shutdownMs: 300 },
    /** Overrides `timing.startMs` for the pods with this `app` label. */
    startMsByApp: new Map(),
    /** The pods that needed another node but were still running when their node was removed. */
    killed: [],
    /** A benchmark turns this off, so that listing thousands of pods does not load what it measures. */
    tendsPods: true,
    /** Whether every instance that should have a Node by now has one. */
    haveJoined: () =>
      joined(cluster.groups, now(), kubelets.timing.joinMs).every(({ instance }) => registered.has(instance.host)),
    stop() {
      isStopped = true;
      return rounds;
    },
  };
  const rounds = (async () => {
    for (; !isStopped; await sleep(100)) {
      await tendNodes();
      if (kubelets.tendsPods) await tendPods();
    }
  })();
  return kubelets;
}
