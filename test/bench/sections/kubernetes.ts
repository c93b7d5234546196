// Against kubectl, on a real control plane.
import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { templateManifest } from '../../../src/sandbox/kubernetes/manifests.ts';
import { podTemplate } from '../../../src/sandbox/kubernetes/specs.ts';
import { startRealKubernetes } from '../../support/real-kubernetes.ts';
import { APPROVER } from '../../support/stage.ts';
import { until } from '../../support/wait.ts';
import { against, atMost, mustSay, show } from '../report.ts';
import { medianOf, timed, using } from '../rig.ts';

const PATIENCE = 180_000;

const withKubernetes = (level, measure) =>
  using({ clusters: 1, groups: 0, configOf: () => ({ kubernetes: level }) }, async (rig) => {
    const kube = await startRealKubernetes(rig.stage.cloud, 'c0', { level });
    return measure(rig, kube).finally(kube.stop);
  });

/** 90 pods fill each node, and 500 more find no room. */
async function fill(kube, { machines }) {
  const owners = Array.from({ length: 50 }, (_, i) => ({ name: `app${i}`, uid: randomUUID() }));
  function create(n, cpu, nodeName) {
    const owner = owners[n % owners.length];
    const template = podTemplate(owner.name, { cpu });
    const { metadata, spec } = templateManifest({ ...template, env: { SETTINGS: randomBytes(4000).toString('hex') } });
    const ownerReferences = [{ ...owner, apiVersion: 'batch/v1', kind: 'Job', controller: true }];
    return kube.call('POST', '/api/v1/namespaces/default/pods', {
      metadata: { ...metadata, generateName: `${owner.name}-${n}-`, ownerReferences },
      spec: { ...spec, nodeName },
    });
  }
  const times = (count, work) => pLimit(16).map(Array(count).keys(), work);
  await times(4500, (n) => create(n, 20, machines[n % machines.length].host));
  await times(500, (n) => create(n, 900, undefined));
  const areJudged = async () => {
    const { items } = await kube.call('GET', '/api/v1/pods?fieldSelector=spec.nodeName=');
    return items.every(({ status }) => status.conditions?.length);
  };
  await until('the scheduler', async () => (await sleep(1000, true)) && areJudged(), PATIENCE);
}

export const pods = () =>
  withKubernetes('read', async ({ stage, timeAnswer, peakMiB }, kube) => {
    kube.kubelets.tendsPods = false;
    const group = stage.cloud.managedGroup('c0/web', '1/50/50');
    await kube.nodesJoined();
    await stage.privately('status c0');
    const empty = `${show(peakMiB(), 'MiB')}, no pods`;
    await fill(kube, group);
    const theirs = await medianOf(5, () => timed(() => kube.kubectl(['get', 'pods', '-A'])));
    const ours = await medianOf(5, async () => {
      const { ms, shown } = await timeAnswer('respond', 'status c0');
      mustSay(shown.text, /500 pods Pending/);
      return ms;
    });
    against('`status` of 5,000 pods of 10 KB, 500 Pending', ours, '`kubectl get pods -A`', theirs, 2);
    atMost('Peak memory, through that `status`', peakMiB(), 250, 'MiB', empty);
  });

export const drain = () =>
  withKubernetes('drain', async ({ stage }, kube) => {
    kube.timing.shutdownMs = 3000;
    stage.cloud.selfManagedGroup('c0/spare', '3/3/3');
    async function loaded(name) {
      const group = stage.cloud.selfManagedGroup(`c0/${name}`, '0/3/3');
      const hosts = group.machines.map(({ host }) => host);
      await kube.workload(name, { cpu: 10, on: hosts.flatMap((host) => Array(30).fill(host)) });
      return { group, hosts };
    }

    const { group } = await loaded('ours');
    const card = await stage.card('scale c0/ours desired=0');
    mustSay(card.text, /3 nodes, with 90 pods/);
    const ours = await timed(async () => {
      await card.click(APPROVER, 'approve_removal');
      await until(
        () => `three terminations:\n${card.text}`,
        () => group.terminations.length === 3,
        PATIENCE,
      );
    });
    await card.says('✅');
    if (kube.killed.length) throw new Error(`${kube.killed.length} pods went with their nodes.`);

    const { hosts } = await loaded('theirs');
    const theirs = await timed(() => kube.kubectl(['drain', ...hosts]));
    against(
      'Draining 3 nodes of 30 pods that take 3 s to stop',
      ours / 1000,
      '`kubectl drain`',
      theirs / 1000,
      0.7,
      's',
    );
  });
