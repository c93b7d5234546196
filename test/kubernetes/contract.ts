// What the adapter expects of Kubernetes. The sandbox and a real control plane must both pass these tests.

import { afterAll, beforeAll, expect, test } from 'vitest';
import { readiness } from '../../src/core/workloads/readiness.ts';
import { openRig, PROD, seen, valueIn, workloadsOf } from '../support/kubernetes-rig.ts';
import { until } from '../support/wait.ts';
import { nodePoolContract } from './node-pool-contract.ts';

export function kubernetesContract(startKubernetes) {
  let rig = null;
  let [api, kube] = [null, null];
  beforeAll(async () => {
    rig = await openRig(startKubernetes);
    ({ api, kube } = rig);
  }, 180_000);
  afterAll(() => rig?.close());

  const nodeNamed = async (name) => (await valueIn(api.nodes(PROD))).find((node) => node.name === name);
  const podsOf = async (name) => (await valueIn(api.pods(PROD, 'all'))).filter(({ workload }) => workload === name);

  /** The tests share a cluster, so each has a group of its own, and `spec` keeps its pods there. */
  async function pool(name, sizes, traits = {}) {
    const taint = { key: 'pool', value: name, effect: 'NoSchedule' };
    const group = rig.cloud.managedGroup(`prod/${name}`, sizes, { labels: { pool: name }, taints: [taint], ...traits });
    const hosts = group.machines.slice(0, traits.joinLimit).map(({ host }) => host);
    await until('the nodes', () => nodeNamed(hosts.at(-1)));
    return { group, hosts, spec: { nodeSelector: { pool: name }, tolerations: [{ ...taint, operator: 'Equal' }] } };
  }

  test('a node maps to its instance, counts once it is Ready, and disappears with the instance', async () => {
    const { group, hosts } = await pool('nodes', '0/3/3', { joinLimit: 2, allocatable: { 'nvidia.com/gpu': 1 } });
    const ids = group.machines.map(({ id }) => id);
    await kube.editNode(hosts[1], { isReady: false, scaleDownDisabled: true });
    expect(await nodeNamed(hosts[0])).toMatchObject({
      instanceId: ids[0],
      isCordoned: false,
      scaleDownDisabled: false,
      labels: { pool: 'nodes', 'topology.kubernetes.io/zone': 'eu-west-1a' },
      taints: [{ key: 'pool', value: 'nodes', effect: 'NoSchedule' }],
      allocatable: { cpu: 2000, memory: 7 * 2 ** 30, pods: 110, 'nvidia.com/gpu': 1 },
    });
    expect((await nodeNamed(hosts[1])).scaleDownDisabled).toBe(true);
    expect(readiness(seen(group), await valueIn(api.nodes(PROD)))).toEqual({ ready: 1, unjoined: ids.slice(1) });

    const node = await nodeNamed(hosts[0]);
    group.terminate(ids[0]);
    await until('the node to go', async () => !(await nodeNamed(hosts[0])));
    expect(await api.cordon(PROD, node, 'r1')).toEqual({ kind: 'gone' });
  });

  test('a cordon and its annotation are one patch, which fails if the node changed since it was read', async () => {
    const [name] = (await pool('cordon', '0/1/1')).hosts;
    const before = await nodeNamed(name);
    expect(await api.cordon(PROD, before, 'r1')).toEqual({ kind: 'patched' });
    expect(await api.cordon(PROD, before, 'r2')).toEqual({ kind: 'conflict' });
    expect(await api.uncordon(PROD, before)).toEqual({ kind: 'conflict' });
    expect(await nodeNamed(name)).toMatchObject({ isCordoned: true, cordonedBy: 'r1' });

    await kube.editNode(name, { scaleDownDisabled: true });
    expect(await api.uncordon(PROD, await nodeNamed(name))).toEqual({ kind: 'patched' });
    expect(await nodeNamed(name)).toMatchObject({ isCordoned: false, cordonedBy: undefined, scaleDownDisabled: true });
  });

  test("a node's pods have the fields that a drain needs, and no environment variables", async () => {
    const { hosts, spec } = await pool('kinds', '0/2/2');
    const env = { PASSWORD: 'canary' };
    await kube.workload('cache', { ...spec, on: hosts, cpu: 250, hasEmptyDir: true, pinnedBy: 'safe-to-evict', env });
    await kube.daemonSet('agent', spec);
    await kube.barePod('report', hosts[0], { isFinished: true, pinnedBy: 'do-not-disrupt' });
    const pods = (await valueIn(api.pods(PROD, { node: hosts[0] }))).sort((a, b) => a.name.localeCompare(b.name));
    expect(pods).toMatchObject([
      { workload: 'agent', controller: { kind: 'DaemonSet' }, hasEmptyDir: false, pinnedBy: undefined },
      { workload: 'cache', controller: { kind: 'ReplicaSet' }, hasEmptyDir: true, pinnedBy: 'safe-to-evict' },
      { workload: 'report', controller: undefined, isFinished: true, pinnedBy: 'do-not-disrupt' },
    ]);
    expect(pods[1].requests).toEqual({ cpu: 250, memory: 64 * 2 ** 20 });
    expect(JSON.stringify(pods)).not.toContain('canary');
    expect(await valueIn(api.pods(PROD, { namespace: 'kube-system' }))).toEqual([]);
  });

  test('the raise suggested for Pending pods gets them scheduled', async () => {
    const { group, spec } = await pool('web', '1/2/2');
    await kube.daemonSet('logs', { ...spec, cpu: 300 });
    await kube.workload('checkout', { ...spec, replicas: 6, cpu: 900 });
    await kube.workload('giant', { ...spec, replicas: 1, cpu: 1800 });
    const { demand } = await workloadsOf(api, [group], 30_000);
    expect(demand.waiting).toMatchObject([
      { name: 'checkout', pods: 4, groups: [{ ref: { name: 'web' } }] },
      { name: 'giant', pods: 1, groups: [], why: expect.stringContaining('2 Insufficient cpu') },
    ]);
    expect(demand.needs).toMatchObject([{ nodes: 4, sizeNeeded: 6 }]);
    group.edit({ max: 6, desired: 6 });
    await until('a place for each', async () => (await podsOf('checkout')).every(({ node }) => node));
  });

  test('a budget holds an eviction until it allows one, and the pod is replaced elsewhere', async () => {
    const { hosts, spec } = await pool('quorum', '0/2/2');
    await kube.workload('votes', { ...spec, on: hosts });
    const setLimit = await kube.budget('votes.quorum', 'votes', { minAvailable: 2 });
    const pod = (await podsOf('votes')).find(({ node }) => node === hosts[0]);
    expect(await api.evict(PROD, pod)).toEqual({ kind: 'held', budget: 'votes.quorum' });

    await setLimit({ minAvailable: 1 });
    const selector = [{ key: 'app', operator: 'In', values: ['votes'] }];
    const budgets = await valueIn(api.budgets(PROD));
    expect(budgets).toContainEqual({ namespace: 'default', name: 'votes.quorum', selector, disruptionsAllowed: 1 });
    await api.cordon(PROD, await nodeNamed(hosts[0]), 'r1');
    kube.timing.shutdownMs = 60_000;
    expect([await api.evict(PROD, pod), await api.evict(PROD, pod)]).toEqual([
      { kind: 'evicted' },
      { kind: 'evicted' },
    ]);
    expect((await podsOf('votes')).find(({ uid }) => uid === pod.uid).graceEndsAt).toBeGreaterThan(Date.now());

    kube.timing.shutdownMs = 0;
    await expect
      .poll(async () => (await podsOf('votes')).map(({ node }) => node), { timeout: 25_000 })
      .toEqual([hosts[1], hosts[1]]);
    expect(await api.evict(PROD, pod)).toEqual({ kind: 'gone' });
  });

  test('a pod under two budgets cannot be evicted', async () => {
    const { hosts, spec } = await pool('twice', '0/2/2');
    await kube.workload('ledger', { ...spec, on: hosts });
    for (const name of ['one', 'two']) await kube.budget(name, 'ledger', { maxUnavailable: 1 });
    const evicted = await api.evict(PROD, (await podsOf('ledger'))[0]);
    expect(evicted).toEqual({ kind: 'refused', problem: expect.stringContaining('more than one disruption budget') });
  });

  test("a StatefulSet's replacement pod is not evicted in place of the old pod of that name", async () => {
    const { spec } = await pool('state', '0/1/1');
    await kube.workload('db', { ...spec, kind: 'StatefulSet', replicas: 1 });
    const [first] = await podsOf('db');
    await api.evict(PROD, first);
    const next = await until('the next', async () =>
      (await podsOf('db')).find(({ uid, node }) => node && uid !== first.uid),
    );
    expect(await api.evict(PROD, first)).toEqual({ kind: 'gone' });
    expect(await podsOf('db')).toMatchObject([{ uid: next.uid, name: first.name, graceEndsAt: undefined }]);
  });

  test("the autoscaler's status is read where there is one", async () => {
    expect(await valueIn(api.autoscaler(PROD))).toBeUndefined();
    const status = { at: Date.now(), groups: [{ asgName: 'eks-web', min: 0, max: 5, backOff: 'no capacity' }] };
    await kube.publishAutoscaler(status);
    expect(await valueIn(api.autoscaler(PROD))).toEqual(status);
  });

  test('the load balancer label is set and removed like a cordon, and an uncordon removes it too', async () => {
    const [name] = (await pool('balancer', '0/2/2')).hosts;
    const read = () => valueIn(api.node(PROD, name));
    const before = await read();
    expect(await api.excludeFromLoadBalancers(PROD, before)).toEqual({ kind: 'patched' });
    expect(await api.includeInLoadBalancers(PROD, before)).toEqual({ kind: 'conflict' });
    await api.cordon(PROD, await read(), 'r1');
    expect(await read()).toMatchObject({ name, isExcludedByBot: true, isExcludedFromLoadBalancers: true });
    await api.includeInLoadBalancers(PROD, await read());
    expect(await read()).toMatchObject({ isCordoned: true, cordonedBy: 'r1', isExcludedFromLoadBalancers: false });

    await api.excludeFromLoadBalancers(PROD, await read());
    expect(await api.uncordon(PROD, await read())).toEqual({ kind: 'patched' });
    expect(await read()).toMatchObject({
      isCordoned: false,
      isExcludedFromLoadBalancers: false,
      labels: before.labels,
    });
    expect(await valueIn(api.node(PROD, 'no-such-node'))).toBeUndefined();
  });

  test("a controller's scale gives its replicas, and a selector that lists only its pods", async () => {
    const { hosts, spec } = await pool('scale', '0/2/2');
    await kube.workload('shop', { ...spec, on: hosts });
    await kube.workload('idle', { ...spec, kind: 'StatefulSet', replicas: 0 });
    const [{ namespace, controller }] = await podsOf('shop');
    const scaleOf = (kind, name) => valueIn(api.scale(PROD, { namespace, kind, name }));
    const { replicas, selector } = await scaleOf(controller.kind, controller.name);
    expect(replicas).toBe(2);
    const ready = { workload: 'shop', isReady: true };
    expect(await valueIn(api.pods(PROD, { namespace, selector }))).toMatchObject([ready, ready]);
    expect(await scaleOf('StatefulSet', 'idle')).toEqual({ replicas: 0, selector: 'app=idle' });
    for (const kind of ['ReplicaSet', 'StatefulSet', 'ReplicationController'])
      expect(await scaleOf(kind, 'gone')).toBeUndefined();
  });

  test("a pod's rules of placement are read, and its volume is tied to a zone", async () => {
    const { hosts, spec } = await pool('rules', '0/1/1');
    const [apartBy, spreadBy] = ['kubernetes.io/hostname', 'topology.kubernetes.io/zone'];
    const rules = { hasVolume: true, hostPort: 8080, apartBy, spreadBy, priority: -5, gracePeriodMs: 90_000 };
    await kube.workload('broker', { ...spec, ...rules, on: hosts });
    const selector = [{ key: 'app', operator: 'In', values: ['broker'] }];
    expect(await podsOf('broker')).toMatchObject([
      {
        claims: ['data-broker'],
        hostPorts: [{ port: 8080, protocol: 'TCP' }],
        antiAffinity: [{ topologyKey: apartBy, selector, namespaces: ['default'] }],
        spread: [{ topologyKey: spreadBy, selector, maxSkew: 1, honorsNodeAffinity: true, honorsTaints: false }],
        priority: -5,
        gracePeriodMs: 90_000,
        runsToCompletion: false,
      },
    ]);
    const nodeTerms = [[{ key: spreadBy, operator: 'In', values: ['eu-west-1a'] }]];
    expect(await valueIn(api.volumes(PROD))).toEqual([
      { claim: 'default/data-broker', nodeTerms, handle: expect.stringMatching(/^vol-/) },
    ]);
  });

  test('a pod that runs to completion is known as one, and is finished afterwards', async () => {
    const { hosts, spec } = await pool('runs', '0/1/1');
    await kube.barePod('build', hosts[0], { ...spec, runsToCompletion: true, isSafeToEvict: true });
    expect(await podsOf('build')).toMatchObject([{ runsToCompletion: true, isSafeToEvict: true, isFinished: false }]);
    await kube.finish('build');
    expect(await podsOf('build')).toMatchObject([{ isFinished: true, isReady: false }]);
  });

  test("a webhook's denial holds an eviction", async () => {
    const { hosts, spec } = await pool('guarded', '0/1/1');
    await kube.workload('kafka', { ...spec, on: hosts });
    await kube.denyEvictions('drain.example.com', 'kafka');
    expect(await api.evict(PROD, (await podsOf('kafka'))[0])).toEqual({ kind: 'held', webhook: 'drain.example.com' });
  });

  nodePoolContract(() => rig);

  test('a long listing comes whole, in pages', async () => {
    await kube.workload('many', { replicas: 260, nodeSelector: { pool: 'none' } });
    kube.traffic.calls.length = 0;
    const pending = (await valueIn(api.pods(PROD, 'pending'))).filter(({ workload }) => workload === 'many');
    expect([new Set(pending.map(({ uid }) => uid)).size, kube.traffic.calls.length]).toEqual([260, 2]);
    const cached = await valueIn(api.pods(PROD, 'pending', { mayBeStale: true }));
    expect([cached.filter(({ workload }) => workload === 'many').length, kube.traffic.calls.length]).toEqual([260, 4]);
  });

  test('the RBAC for reading does not allow draining', async () => {
    expect(await valueIn(api.missingRights(PROD, 'drain'))).toEqual([]);
    expect(await valueIn(api.missingRights(PROD, 'optional'))).toEqual([]);
    await kube.grant('read');
    const missing = () => valueIn(api.missingRights(PROD, 'drain'));
    await expect.poll(missing, { timeout: 10_000 }).toEqual(['patch nodes', 'create pods/eviction']);
    expect(await valueIn(api.missingRights(PROD, 'read'))).toEqual([]);
    const owner = { namespace: 'default', kind: 'StatefulSet', name: 'idle' };
    expect(await api.scale(PROD, owner)).toMatchObject({ cause: 'forbidden' });
    const [[node], [pod]] = [await valueIn(api.nodes(PROD)), await valueIn(api.pods(PROD, 'all'))];
    expect([await api.cordon(PROD, node, 'r1'), await api.evict(PROD, pod)]).toMatchObject([
      { cause: 'forbidden', problem: expect.stringContaining('patch nodes') },
      { cause: 'forbidden', problem: expect.stringContaining('create pods/eviction') },
    ]);
  });
}
