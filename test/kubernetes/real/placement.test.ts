// Placement against the real scheduler, on generated groups and pods. docs/kubernetes.md gives the figures that this prints.

import seedrandom from 'seedrandom';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { HOSTNAME, ZONE } from '../../../src/core/kubernetes/labels.ts';
import { CORDON_TAINT, freeResourcesOn, mayRunOn } from '../../../src/core/kubernetes/placement.ts';
import { PlacementModel } from '../../../src/core/kubernetes/placement-model.ts';
import { hasEnough } from '../../../src/core/kubernetes/resources.ts';
import { podSchema } from '../../../src/kubernetes/wire/pod.ts';
import { podPath } from '../../support/kubelets.ts';
import { demandOf, openRig, PROD, seen, valueIn, workloadsOf } from '../../support/kubernetes-rig.ts';
import { startRealKubernetes } from '../../support/real-kubernetes.ts';
import { until } from '../../support/wait.ts';

function generator(seed) {
  const random = seedrandom(seed);
  const pick = (...choices) => choices[Math.floor(random() * choices.length)];
  const some = (most, make) => Array.from({ length: Math.floor(random() * (most + 1)) }, make);
  const rarely = (make) => (random() < 0.25 ? make() : undefined);
  const effect = () => pick('NoSchedule', 'NoExecute', 'PreferNoSchedule');

  const traits = (pool) => ({
    zones: [pick('eu-west-1a', 'eu-west-1b')],
    labels: { pool, tier: pick('1', '2', '3'), ...pick({}, { disk: 'ssd' }, { disk: 'nvme' }) },
    taints: some(1, () => ({ key: 'team', value: pick('ml', 'data', undefined), effect: effect() })),
    allocatable: { cpu: pick(1930, 3920), memory: pick(3, 7) * 2 ** 30, ...pick({}, { 'nvidia.com/gpu': pick(1, 4) }) },
  });
  const requirement = () =>
    pick(
      { key: 'disk', operator: pick('In', 'NotIn'), values: pick(['ssd'], ['ssd', 'nvme']) },
      { key: 'disk', operator: pick('Exists', 'DoesNotExist') },
      { key: 'tier', operator: pick('Gt', 'Lt'), values: [pick('1', '2', '3')] },
      { key: 'topology.kubernetes.io/zone', operator: 'In', values: [pick('eu-west-1a', 'eu-west-1b')] },
    );
  function container(name) {
    const limits = pick({}, {}, {}, {}, {}, {}, { 'nvidia.com/gpu': pick('1', '2') });
    const requests = {
      cpu: pick('10m', '0.1', '250m', '890m', '1', '1780m', '1781m'),
      memory: pick('64Mi', '5e8', '1G', '1.5Gi'),
    };
    return { name, image: 'none', resources: { requests, limits } };
  }
  const toleration = () => ({
    ...pick(
      { operator: 'Exists' },
      { key: 'team', operator: 'Exists' },
      { key: 'team', value: pick('ml', 'data', '') },
    ),
    effect: pick(undefined, effect()),
  });
  const terms = () =>
    [requirement, ...some(1, () => requirement)].map((make) => ({ matchExpressions: [make(), ...some(1, make)] }));
  const podSpec = () => ({
    containers: [container('main'), ...some(1, () => container('second'))],
    initContainers: some(2, (_, index) => ({
      ...container(`init-${index}`),
      restartPolicy: pick('Always', undefined),
    })),
    nodeSelector: rarely(() => ({ disk: pick('ssd', 'nvme') })),
    affinity: pick(undefined, {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: terms() } },
    }),
    tolerations: some(2, toleration),
  });
  const app = () => pick('a', 'b', 'c', 'd');
  const topologyKey = () => pick(HOSTNAME, HOSTNAME, ZONE, ZONE, 'rack');
  const affinityTerms = () =>
    [app, ...(rarely(() => [app]) ?? [])].map((name) => ({
      topologyKey: topologyKey(),
      labelSelector: { matchLabels: { app: name() } },
      ...pick({}, {}, { namespaces: ['other'] }, { namespaceSelector: {} }),
    }));
  const required = () => rarely(() => ({ requiredDuringSchedulingIgnoredDuringExecution: affinityTerms() }));
  const spread = (own) => ({
    topologyKey: topologyKey(),
    maxSkew: pick(1, 1, 2),
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector: { matchLabels: { app: pick(own, own, app()) } },
    matchLabelKeys: rarely(() => ['version']),
    minDomains: rarely(() => 4),
    nodeAffinityPolicy: pick(undefined, 'Ignore'),
    nodeTaintsPolicy: rarely(() => 'Honor'),
  });
  const port = () => ({
    containerPort: 80,
    hostPort: pick(80, 443),
    protocol: pick('TCP', 'TCP', 'UDP'),
    hostIP: pick(undefined, '127.0.0.1', '127.0.0.2'),
  });
  /** Half of the pods are tied to one node, so that a wrong verdict on that node cannot hide behind another node. */
  function podAmongOthers(name, hosts, claims) {
    const own = app();
    const requests = { cpu: pick('10m', '100m', '400m') };
    return {
      metadata: { name, namespace: pick('default', 'default', 'other'), labels: { app: own, version: pick('1', '2') } },
      spec: {
        containers: [{ name: 'main', image: 'none', resources: { requests }, ports: some(1, port) }],
        nodeSelector: pick(undefined, { [HOSTNAME]: pick(...hosts) }),
        affinity: { podAffinity: required(), podAntiAffinity: required() },
        topologySpreadConstraints: some(1, () => spread(own)),
        volumes: rarely(() => [{ name: 'data', persistentVolumeClaim: { claimName: pick(...claims) } }]),
      },
    };
  }
  return { pick, traits, podSpec, podAmongOthers };
}

let rig = null;
beforeAll(async () => {
  rig = await openRig(startRealKubernetes);
}, 180_000);
afterAll(() => rig?.close());

test('among other pods, the scheduler finds a node exactly when the model does, and one that the model allows', async () => {
  const { cloud, kube, api } = rig;
  const { podAmongOthers } = generator('topology');
  const zones = ['eu-west-1a', 'eu-west-1b', 'eu-west-1c'];
  const groups = [{ rack: '1' }, { rack: '2' }, {}].map((labels, i) =>
    cloud.managedGroup(`prod/mixed-${i}`, '0/3/3', { zones, labels }),
  );
  const hosts = groups.flatMap(({ machines }) => machines.map(({ host }) => host));
  await kube.editNode(hosts[0], { isCordoned: true });
  // The node controller, which does not run here, gives a cordoned node this taint.
  await kube.call('PATCH', `/api/v1/nodes/${hosts[0]}`, { spec: { taints: [CORDON_TAINT] } });
  await kube.call('POST', '/api/v1/namespaces', { metadata: { name: 'other' } });
  for (const namespace of ['default', 'other']) for (const zone of zones) await kube.volume(zone, zone, namespace);
  const [nodes, volumes] = [await valueIn(api.nodes(PROD)), await valueIn(api.volumes(PROD))];
  kube.kubelets.tendsPods = false;

  const remove = (manifest) => kube.call('DELETE', podPath(manifest), { gracePeriodSeconds: 0 });
  const verdicts = [];
  for (let round = 0; round < 15; round++) {
    const model = new PlacementModel(nodes, [], volumes);
    const placed = [];
    for (let index = 0; index < 40; index++) {
      const manifest = podAmongOthers(`mixed-${round}-${index}`, hosts, zones);
      await kube.call('POST', `/api/v1/namespaces/${manifest.metadata.namespace}/pods`, manifest);
      const isDecided = async () => {
        const pod = podSchema.parse(await kube.call('GET', podPath(manifest)));
        return (pod.node || pod.unschedulable) && pod;
      };
      const pod = await until('a verdict', isDecided, 60_000);
      const misfitOn = model.judge(pod);
      const misfits = [...model.hosts()].map(misfitOn);
      const agrees = pod.node ? !misfitOn(model.host(pod.node)) : misfits.every(Boolean);
      verdicts.push({ manifest, agrees, misfits, node: pod.node, why: pod.unschedulable });
      if (pod.node) {
        model.bind(pod, model.host(pod.node));
        placed.push(manifest);
      } else await remove(manifest);
    }
    await Promise.all(placed.map(remove));
  }
  kube.kubelets.tendsPods = true;
  const [wrong, pending] = [verdicts.filter(({ agrees }) => !agrees), verdicts.filter(({ node }) => !node)];
  const causes = ['volume', 'host-port', 'spread', 'affinity', 'anti-affinity'].map((cause) => [
    cause,
    pending.filter(({ misfits }) => misfits.includes(cause)).length,
  ]);
  console.log(
    `Among other pods: ${verdicts.length - wrong.length} of ${verdicts.length} verdicts agree; ${pending.length} stayed Pending (${causes.map((each) => each.join(' ')).join(', ')}).`,
  );
  expect(wrong).toEqual([]);
  for (const [, count] of causes) expect(count).toBeGreaterThan(10);
}, 400_000);

test('likelyFits is true exactly when the scheduler puts the pod on an empty node of the group', async () => {
  const { cloud, kube, api } = rig;
  const { traits, podSpec } = generator('fit');
  const groups = Array.from({ length: 10 }, (_, i) => cloud.managedGroup(`prod/fit-${i}`, '0/1/1', traits(`fit-${i}`)));
  const everyPool = [[{ key: 'tier', operator: 'Exists' }]];
  await kube.daemonSet('agent', { cpu: 150, tolerations: [{ operator: 'Exists' }], nodeTerms: everyPool });
  const [nodes, daemons] = [await valueIn(api.nodes(PROD)), await valueIn(api.pods(PROD, 'all'))];
  const specs = Array.from({ length: 60 }, podSpec);

  async function verdictOn(group, spec, name) {
    const nodeSelector = { ...spec.nodeSelector, pool: group.name };
    const made = await kube.call('POST', '/api/v1/namespaces/default/pods', {
      metadata: { name },
      spec: { ...spec, nodeSelector },
    });
    const decided = await until(
      `a verdict on ${name}`,
      async () => {
        const pod = podSchema.parse(await kube.call('GET', podPath(made)));
        return (pod.node || pod.unschedulable) && pod;
      },
      60_000,
    );
    await kube.call('DELETE', podPath(made), { gracePeriodSeconds: 0 });
    const { needs } = demandOf([{ group: seen(group) }], nodes, [
      ...daemons,
      { ...decided, node: undefined, unschedulable: '' },
    ]);
    return { name, real: Boolean(decided.node), ours: needs.length > 0 };
  }
  kube.kubelets.tendsPods = false;
  const verdicts = [];
  await Promise.all(
    groups.map(async (group) => {
      for (const [index, spec] of specs.entries())
        verdicts.push(await verdictOn(group, spec, `${group.name}-${index}`));
    }),
  );
  const [fitting, wrong] = [
    verdicts.filter(({ real }) => real).length,
    verdicts.filter(({ real, ours }) => real !== ours),
  ];
  console.log(`Fit: ${verdicts.length - wrong.length} of ${verdicts.length} verdicts agree; ${fitting} were a fit.`);
  expect(wrong).toEqual([]);
  expect(Math.min(fitting, verdicts.length - fitting)).toBeGreaterThan(50);
});

test('a raise of the suggested size places nearly every pod, and leaves no node empty', async () => {
  const { cloud, kube, api } = rig;
  const { pick } = generator('size');
  kube.kubelets.tendsPods = true;
  const groups = Array.from({ length: 8 }, (_, i) =>
    cloud.managedGroup(`prod/size-${i}`, '0/1/1', { labels: { pool: `size-${i}` } }),
  );
  const workloads = groups.flatMap(({ name }) =>
    ['a', 'b'].map((part) => {
      const spec = {
        replicas: pick(4, 6, 9),
        cpu: pick(300, 450, 700, 900, 1200),
        requests: { memory: pick(1, 2, 3) * 2 ** 30 },
      };
      return [`${name}-${part}`, { ...spec, nodeSelector: { pool: name } }];
    }),
  );
  for (const [name, spec] of workloads) await kube.workload(name, spec);
  const { needs } = (await workloadsOf(api, groups, 60_000)).demand;
  for (const { group, sizeNeeded } of needs)
    groups.find(({ name }) => name === group.ref.name).edit({ max: sizeNeeded, desired: sizeNeeded });
  await kube.nodesJoined();

  // The scheduler has finished once no pod that still waits would fit on any node as it is.
  const hosts = groups.flatMap(({ machines }) => machines.map(({ host }) => host));
  const pods = await until(
    'the scheduler to finish',
    async () => {
      const [nodes, all] = [await valueIn(api.nodes(PROD)), await valueIn(api.pods(PROD, 'all'))];
      const hasPlace = (pod) =>
        nodes.some((node) => mayRunOn(pod, node) && hasEnough(freeResourcesOn(node, all), pod.requests));
      return !all.some((pod) => !pod.node && hasPlace(pod)) && all;
    },
    120_000,
  );
  const [waited, left] = [needs.reduce((sum, need) => sum + need.pods, 0), pods.filter(({ node }) => !node).length];
  const empty = hosts.filter((host) => !pods.some(({ node }) => node === host));
  console.log(
    `Size: ${waited - left} of ${waited} Pending pods placed on ${hosts.length - groups.length} new nodes; ${empty.length} empty.`,
  );
  expect(waited).toBeGreaterThan(50);
  expect(left / waited).toBeLessThan(0.2);
  expect(empty).toEqual([]);
});
