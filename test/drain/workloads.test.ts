// A drain must not take an app down.
import { MINUTE, SECOND } from '../../src/core/duration.ts';
import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';
import { offeredIn } from '../ahead/times.ts';
import { hostsOf, short } from '../kubernetes/on-stage.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { setUpCluster, startBlockedDrain, startDrain, watchReadyPods } from './helpers.ts';

const HOSTNAME = 'kubernetes.io/hostname';
const ZONE = 'topology.kubernetes.io/zone';
const AUTOSCALER_TAINT = { key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' };
const evictionsOf = (model, workload) => model.evictions.filter(({ pod }) => pod.startsWith(workload));

test.for([
  ['3 pods lose one', { pods: 3 }, 2],
  ['8 pods lose a quarter', { pods: 8 }, 6],
  ['a StatefulSet of 8 loses one', { pods: 8, kind: 'StatefulSet' }, 7],
])(
  'with no budget, %s at a time, until the new ones are Ready',
  async ([, { pods, kind }, fewest], { empty: stage }) => {
    const cluster = await setUpCluster(stage);
    const { model, hosts } = cluster;
    model.workload('api', { kind, on: Array(pods).fill(hosts[0]), startMs: 20 * SECOND });
    const fewestReady = watchReadyPods(cluster, 'api');
    const card = await startDrain(stage, `scale prod/web remove=${hosts[0]}`);
    await card.laterSays('✅');
    expect([fewestReady(), evictionsOf(model, 'api').length, model.killed]).toEqual([fewest, pods, []]);
  },
);

test('a new pod that is never Ready costs one pod, and no node', async ({ empty: stage }) => {
  const { model, web, hosts, cordoned } = await setUpCluster(stage);
  model.workload('api', { on: Array(3).fill(hosts[0]), startMs: Infinity });
  const card = await startDrain(stage, `scale prod/web remove=${hosts[0]}`);
  await card.says(/New pods of .*api are not Ready yet/);
  await stage.skip(10 * MINUTE);
  await card.says(/Failed.*timed out.*api/s);
  expect([evictionsOf(model, 'api').length, web.terminations, cordoned()]).toEqual([1, [], []]);
  expect(model.nodes().filter((node) => node.isExcludedFromLoadBalancers)).toEqual([]);
});

test('a workload that is scaled down during the drain is judged by its new size', async ({ empty: stage }) => {
  const { model, hosts } = await setUpCluster(stage);
  const api = model.workload('api', { on: [hosts[1], hosts[2], hosts[0]], startMs: Infinity });
  const card = await startDrain(stage, `scale prod/web remove=${hosts[0]}`);
  await card.says(/New pods of .*api are not Ready yet/);
  api.replicas = 2;
  await card.laterSays('✅');
  expect(model.killed).toEqual([]);
});

test.for([
  ["the only node in its volume's zone", (hosts) => ({ kind: 'StatefulSet', hasVolume: true, on: [hosts[0]] })],
  ['anti-affinity', (hosts) => ({ apartBy: HOSTNAME, on: hosts })],
  ['a host port', (hosts) => ({ hostPort: 80, on: hosts })],
])('a pod that has no other place, through %s, keeps its node', async ([, specOn], { empty: stage }) => {
  const { model, hosts } = await setUpCluster(stage, { sizes: '0/3/6' });
  model.workload('redis', specOn(hosts));
  expect(await stage.privately(`scale prod/web remove=${hosts[0]}`)).toMatch(/no other place for default\/redis/);
  const refusal = await stage.privately('scale prod/web desired=0');
  expect(refusal).toContain('default/redis');
  expect(offeredIn(refusal)).toBe('scale prod/web desired=0 drain=no');
});

test('a pod that can spread only once its node has gone is named, and awaited after the termination', async ({
  empty: stage,
}) => {
  const { model, web, hosts } = await setUpCluster(stage, { sizes: '1/3/6' });
  model.workload('api', { spreadBy: ZONE, on: hosts });
  model.workload('cache', { spreadBy: HOSTNAME, on: hosts });
  const card = await stage.card(`scale prod/web remove=${hosts[0]}`);
  expect(card.text).toMatch(/One pod short until its node has gone.*default\/cache/);
  await card.click(APPROVER, 'approve_removal');
  await card.laterSays('✅');
  expect(web.terminations).toHaveLength(1);
  expect(model.pods().filter(({ workload, isReady }) => workload === 'cache' && isReady)).toHaveLength(3);
});

test("a Job's node is chosen last, and the Job is awaited and never evicted", async ({ empty: stage }) => {
  const { model, web, hosts } = await setUpCluster(stage, { sizes: '1/2/6', traits: { zones: ['eu-west-1a'] } });
  model.workload('migrate', { kind: 'Job', on: [hosts[0]] });
  model.workload('api', { on: [hosts[0], hosts[1], hosts[1], hosts[1]] });
  expect((await stage.card('scale prod/web desired=1')).text).toContain(`• ${short(hosts[1])} ·`);

  const card = await startDrain(stage, `scale prod/web remove=${hosts[0]}`);
  await card.laterSays('default/migrate must finish first');
  await stage.skip(MINUTE);
  expect(web.terminations).toEqual([]);
  model.finish('migrate');
  await card.laterSays('✅');
  expect([evictionsOf(model, 'migrate'), model.killed]).toEqual([[], []]);
});

test('a placeholder is evicted, needs no place and is not awaited', async ({ empty: stage }) => {
  const { model, hosts } = await setUpCluster(stage);
  model.workload('overprovisioning', { on: hosts, cpu: 1500, priority: -1 });
  const card = await startDrain(stage, `scale prod/web remove=${hosts[0]}`);
  await card.laterSays('✅');
  expect([evictionsOf(model, 'overprovisioning').length, model.killed]).toEqual([1, []]);
});

test('a pod that tolerates the cordon is named, and evicted once after the others', async ({ empty: stage }) => {
  const { model, hosts } = await setUpCluster(stage);
  // The other nodes are fuller, so the scheduler sends the pod back to the cordoned one.
  model.workload('search', { on: [...hosts.slice(1), ...hosts.slice(1)], cpu: 500 });
  model.workload('agent', { on: [hosts[0]], tolerations: [{ operator: 'Exists' }] });
  const card = await stage.card(`scale prod/web remove=${hosts[0]}`);
  expect(card.text).toMatch(/tolerates the cordon: default\/agent/);
  await card.click(APPROVER, 'approve_removal');
  await stage.passUntil(() => card.text.includes('Drained and removed') || card.text.includes('Terminated'));
  expect(model.evictions.map(({ pod }) => pod.split('-')[0])).toEqual(['checkout', 'agent']);
});

test('only the current node leaves its load balancers, 5 s before its end, and its volumes detach first', async ({
  empty: stage,
}) => {
  const { model, web, hosts, block } = await setUpCluster(stage, { traits: { zones: ['eu-west-1a'] } });
  model.timing.detachMs = 30 * SECOND;
  model.workload('db', { kind: 'StatefulSet', hasVolume: true, on: [hosts[0], hosts[3]] });
  const unblock = block();
  const startedAt = stage.now();
  const card = await startDrain(stage, `scale prod/web remove=${hosts[0]},${hosts[1]}`);
  await until('an eviction', () => model.evictions.length);
  expect(model.nodes().flatMap(({ name, isExcludedByBot }) => (isExcludedByBot ? name : []))).toEqual([hosts[0]]);
  unblock();
  await card.laterSays('✅');
  const [first, second] = web.terminations;
  expect(first.at - startedAt).toBeGreaterThan(30 * SECOND);
  expect(second.at - first.at).toBeGreaterThanOrEqual(5 * SECOND);
  expect(model.stuckVolumes).toEqual([]);
});

test("a webhook's denial is waited out", async ({ empty: stage }) => {
  const { model, web } = await setUpCluster(stage);
  model.webhooks.set('checkout', 'guard.example.com');
  const card = await startDrain(stage, 'scale prod/web desired=3');
  await card.says(/admission webhook guard/);
  model.webhooks.clear();
  await card.laterSays('✅');
  expect(web.sizes).toBe('1/3/6');
});

test('a node that the autoscaler is deleting counts first, and is left to the autoscaler', async ({ empty: stage }) => {
  const { model, web, hosts } = await setUpCluster(stage);
  model.editNode(hosts[2], { taints: [AUTOSCALER_TAINT] });
  const card = await startDrain(stage, 'scale prod/web desired=3');
  await card.says(`The autoscaler is removing ${short(hosts[2])} itself`);
  web.terminate(web.machines[2].id);
  await card.laterSays('I removed no node');
  expect([web.sizes, web.terminations.length, model.evictions]).toEqual(['1/3/6', 1, []]);
  expect(card.text).not.toContain('✅');
});

test('an instance in a state that the bot does not know is no empty slot, and cannot go', async ({ empty: stage }) => {
  const { web, hosts } = await setUpCluster(stage);
  web.replaceRootVolume(web.machines[0].id);
  const { text } = await stage.card('scale prod/web desired=3');
  expect(text).toContain('Drains and removes 1 node');
  expect(text).not.toContain(`${short(hosts[0])} ·`);
  expect(await stage.privately(`scale prod/web remove=${hosts[0]}`)).toContain('a state that I do not know');
});

test('when the autoscaler shrinks the group during a drain, the card takes no credit', async ({ empty: stage }) => {
  const { web, block, cordoned } = await setUpCluster(stage);
  block();
  const card = await startBlockedDrain(stage, 'scale prod/web desired=3');
  web.terminate(web.machines.find(({ host }) => !cordoned().includes(host)).id);
  await card.says('Something else lowered desired, so I removed no node.');
  expect(card.text).not.toMatch(/✅|Applied|timer/);
  await until('the uncordon', () => !cordoned().length);
});

test('a stopped card says who stopped it, and how many pods had been moved', async ({ empty: stage }) => {
  const { model, hosts, block } = await setUpCluster(stage);
  model.workload('api', { on: hosts });
  block();
  const card = await startBlockedDrain(stage, 'scale prod/web desired=3');
  await card.click(ONCALL, 'stop');
  await card.says(/Stopped\. @oncall.*1 pod had been moved/s);
  expect(card.text).not.toContain('Failed');
});

test('a drain that spans clusters takes one after the other', async ({ empty: stage }) => {
  const { web, block } = await setUpCluster(stage);
  const staging = await startKubernetes(stage.cloud, 'staging');
  stage.onClose(staging.stop);
  const other = stage.cloud.managedGroup('staging/web', '1/4/6');
  staging.model.workload('checkout', { on: hostsOf(other) });
  const cluster = { region: 'eu-west-1', kubernetes: 'drain' };
  await stage.start({ clusters: { prod: cluster, staging: cluster } });
  const unblock = block();
  const card = await startDrain(stage, 'scale prod,staging/web desired=3');
  await card.says('allows no eviction');
  expect(staging.model.nodes().filter(({ isCordoned }) => isCordoned)).toEqual([]);
  unblock();
  await stage.passUntil(() => other.terminations.length);
  expect([web.sizes, other.sizes, staging.model.killed]).toEqual(['1/3/6', '1/3/6', []]);
});
