import { MINUTE } from '../../src/core/duration.ts';
import { status } from '../../src/sandbox/kubernetes/endpoint.ts';
import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';
import { hold, loseReply, loseRequest } from '../support/faults.ts';
import { APPROVER, CHANNEL, ONCALL, RESPONDER, SECOND_APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { commandsIn, withPools } from './helpers.ts';

test('one patch raises a limit however usage moves, and an undo puts it back as it stood', async ({ empty: stage }) => {
  const { model, patches } = await withPools(stage, { watch: false });
  const pool = model.nodePool('general', { cpu: 100, memory: '1Ti' }, { nodes: 3 });
  const card = await stage.card('scale prod/general cpu=+50 memory=+100gb');
  pool.use(5);
  await card.click(APPROVER, 'approve');
  await card.says('☑️ Applied');
  expect(pool.limits).toEqual({ cpu: 150, memory: '1118Gi' });
  expect(patches().map(({ url }) => url.search)).toEqual(['?fieldManager=nodegroup-bot']);
  expect(stage.aws.traffic.calls.map(({ action }) => action).filter((action) => action !== 'DescribeCluster')).toEqual(
    [],
  );
  await stage.apply('undo prod/general');
  expect(pool.limits).toEqual({ cpu: 100, memory: '1Ti' });
  expect((await stage.eventsOf('applied'))[0]).toMatchObject({
    group: 'general',
    sent: { cpu: 150 },
    result: { gpu: null },
  });
});

test('a command for a node group makes no call to Kubernetes before its card', async ({ empty: stage }) => {
  const { model, traffic } = await withPools(stage, { watch: false });
  model.nodePool('general', { cpu: '100' });
  const web = stage.cloud.managedGroup('prod/web', '1/1/5');
  await stage.apply('scale prod/* max=9');
  await stage.idle();
  traffic.calls.length = 0;
  for (const text of ['scale prod/web max=12', 'scale web max=13', 'undo prod/*']) await stage.card(text);
  expect([web.sizes, traffic.calls]).toEqual(['1/1/9', []]);
});

test('a limit that moves between the read and the patch is not overwritten, and revises the card', async ({
  empty: stage,
}) => {
  const { model, traffic } = await withPools(stage);
  const pool = model.nodePool('general', { cpu: '100' });
  const card = await stage.card('scale prod/general cpu=150');
  const gate = hold(traffic, 'patch nodepools');
  await card.click(APPROVER, 'approve');
  await gate.reached;
  pool.edit({ cpu: '400' });
  gate.release();
  await card.laterSays('revision 2');
  expect(pool.limits).toEqual({ cpu: '400' });
  expect(card.thread).toContain('from cpu=100 to cpu=400');
});

test.for([
  ['its reply is lost', loseReply, 1],
  ['it is lost', loseRequest, 2],
  ['it is throttled', () => status(429, 'slow down'), 2],
])('a patch lands once if %s', async ([, fault, sent], { empty: stage }) => {
  const { model, traffic, patches } = await withPools(stage);
  const pool = model.nodePool('general', { cpu: '100' });
  const card = await stage.card('scale prod/general cpu=150');
  traffic.intercept('patch nodepools', fault);
  await card.click(APPROVER, 'approve');
  await card.laterSays('Applied');
  expect([pool.limits, pool.generation, patches().length]).toEqual([{ cpu: '150' }, 2, sent]);
});

test('a patch that may have landed and been reverted is not sent again', async ({ empty: stage }) => {
  const { model, traffic, patches } = await withPools(stage);
  const pool = model.nodePool('general', { cpu: '100' });
  const card = await stage.card('scale prod/general cpu=150');
  traffic.intercept('patch nodepools', (proceed) => void [proceed(), pool.edit({ cpu: '100' })]);
  await card.click(APPROVER, 'approve');
  await card.laterSays('Unknown outcome');
  expect([pool.limits, patches().length]).toEqual([{ cpu: '100' }, 1]);
});

test('a late patch that lands and is reverted while its copy is on the way is not sent a third time', async ({
  empty: stage,
}) => {
  const { model, traffic, patches } = await withPools(stage);
  const pool = model.nodePool('general', { cpu: '100' });
  const card = await stage.card('scale prod/general cpu=150');
  const delayed = [];
  traffic.intercept('patch nodepools', (proceed) => void delayed.push(proceed));
  traffic.intercept('patch nodepools', (proceed) => {
    delayed[0]();
    pool.edit({ cpu: '100' });
    return proceed();
  });
  await card.click(APPROVER, 'approve');
  await card.laterSays('Unknown outcome');
  expect([pool.limits, patches().length]).toEqual([{ cpu: '100' }, 2]);
});

test('a patch that Kubernetes finds invalid fails, and is not taken for a conflict', async ({ empty: stage }) => {
  const { model, traffic, patches } = await withPools(stage);
  model.nodePool('general', { cpu: '100' });
  const card = await stage.card('scale prod/general cpu=150');
  traffic.intercept('patch nodepools', () => status(422, 'secret'));
  await card.click(APPROVER, 'approve');
  expect(await card.says('Failed')).not.toContain('secret');
  expect(patches()).toHaveLength(1);
});

test('a pool that was made anew is left alone', async ({ empty: stage }) => {
  const { model, patches } = await withPools(stage);
  model.nodePool('general', { cpu: '100' });
  const card = await stage.card('scale prod/general cpu=150');
  model.pools.pop();
  model.nodePool('general', { cpu: '100' });
  await card.click(APPROVER, 'approve');
  await card.says('was replaced');
  expect(patches()).toEqual([]);
});

test('a limit below usage warns, needs removalApprovals, and removes no node', async ({ empty: stage }) => {
  const { model } = await withPools(stage, { removalApprovals: 2 });
  const pool = model.nodePool('general', { cpu: '100' }, { nodes: 10 });
  expect((await stage.card('scale prod/general cpu=20')).text).toContain('Needs 1 approval');
  const card = await stage.card('scale prod/general cpu=19');
  expect(card.text).toMatch(/below its usage.*Needs 2 approvals/s);
  for (const approver of [APPROVER, SECOND_APPROVER]) await card.click(approver, 'approve');
  await card.says('Applied');
  expect([pool.limits, pool.nodes.length]).toEqual([{ cpu: '19' }, 10]);
});

test('a glob takes one kind, and a command without a size takes both', async ({ empty: stage }) => {
  const { model } = await withPools(stage);
  const group = stage.cloud.managedGroup('prod/web', '1/1/5');
  const [web, other] = [
    model.nodePool('web', { cpu: '10', nodes: 5 }),
    model.nodePool('other', { cpu: '20', nodes: 4 }),
  ];
  await stage.apply('scale prod/web,other max=+2');
  await stage.apply('scale prod/* cpu=+50%');
  expect([group.sizes, web.limits, other.limits]).toEqual(['1/1/7', { cpu: '15', nodes: 5 }, { cpu: '30', nodes: 6 }]);
  await stage.apply('undo prod/web');
  expect([group.sizes, web.limits.cpu, other.limits.cpu]).toEqual(['1/1/5', '10', '30']);
  await stage.type(APPROVER, 'freeze prod/o* reason=release');
  expect(await stage.privately('scale other cpu=50')).toContain('prod/other is frozen');
  expect(await stage.privately('history prod/other')).toContain('cpu=20 nodes=6 → cpu=30 nodes=6');
});

test("a freeze by name takes the pool too, where the name is a group's short name", async ({ empty: stage }) => {
  const { model, traffic } = await withPools(stage, { watch: false });
  for (const name of ['general', 'batch']) stage.cloud.managedGroup(`prod/${name}-20240101000000000000000001`, '1/1/5');
  model.nodePool('general', { cpu: '100' });
  await stage.type(APPROVER, 'freeze prod/general reason=release');
  for (const size of ['cpu=150', 'max=9'])
    expect(await stage.privately(`scale prod/general ${size}`)).toContain('is frozen');

  traffic.intercept('list nodepools', () => status(500, 'down'), Infinity);
  await stage.type(APPROVER, 'freeze prod/batch reason=release');
  expect(await stage.privately('scale prod/batch max=9')).toContain('is frozen');
});

test('a status and a freeze take a name that is a group in one cluster and a pool in another', async ({
  empty: stage,
}) => {
  stage.cloud.managedGroup('eu/general', '1/1/5');
  const { model, stop } = await startKubernetes(stage.cloud, 'us');
  stage.onClose(stop);
  model.nodePool('general', { cpu: '100' }, { nodes: 3 });
  const region = 'eu-west-1';
  await stage.start({ clusters: { eu: { region }, us: { region, kubernetes: 'read', nodePools: true } } });
  expect(await stage.privately('status eu,us/general')).toContain('6 of 100 cpu');
  await stage.type(APPROVER, 'freeze eu,us/general reason=release');
  expect(await stage.privately('scale us/general cpu=150')).toContain('us/general is frozen');
});

test("memory that stays as it is has the pool's unit", async ({ empty: stage }) => {
  const { model } = await withPools(stage, { watch: false });
  model.nodePool('general', { memory: '1Ti' });
  model.nodePool('small', { memory: '400Gi' });
  expect(await stage.privately('scale prod/general memory=1024Gi')).toContain('already at memory=1Ti');
  expect((await stage.card('scale prod/* memory=1024Gi')).text).toContain('memory=1Ti unchanged');
  expect(await stage.privately('scale prod/small memory=-430G')).toContain('below 0');
});

test.for([
  ['prod/general max=+5 for=1h', ['scale prod/general cpu=+10 memory=+35Gi for=1h']],
  ['general max=80', ['scale prod/general cpu=160 memory=560Gi']],
  ['prod/general desired=+10%', ['scale prod/general cpu=+10% memory=+10%']],
  ['prod/general desired=5', []],
  ['prod/general mem=+1Ti', ['scale prod/general memory=+1Ti']],
  ['prod/genral cpu=+5', ['scale prod/general cpu=+5']],
  ['prod/web cpu=+7', ['scale prod/web max=+4']],
  ['prod/web cpu=2', []],
])('scale %s suggests %j', async ([text, commands], { empty: stage }) => {
  const { model } = await withPools(stage);
  model.nodePool('general', { cpu: '100', memory: '400Gi' }, { nodes: 2 });
  stage.cloud.managedGroup('prod/web', '1/3/5', { instanceType: 'm5.large' });
  expect(commandsIn(await stage.privately(`scale ${text}`))).toEqual(commands);
});

test('what cannot be changed is refused with its reason, before any card', async ({ empty: stage }) => {
  const { model, restart } = await withPools(stage, { maxGroupSize: 60, protect: ['infra'] });
  model.nodePool('general', { cpu: '100' }, { nodes: 2 });
  model.nodePool('infra', { cpu: '20' });
  model.nodePool('fixed', { nodes: 5 }, { replicas: 3 });
  model.nodePool('system', {}, { isAuto: true });
  const refusals = {
    'general cpu=-500': 'below 0',
    'general gpu=+2': 'no gpu limit',
    'general cpu=121': '61 nodes, above the limit of 60',
    'infra cpu=241': 'maxGroupSize',
    'infra memory=1Ti': 'protected',
    'fixed cpu=10': 'static',
    'system cpu=10': 'Auto Mode',
  };
  for (const [text, why] of Object.entries(refusals))
    expect(await stage.privately(`scale prod/${text}`)).toContain(why);
  model.denied.add('patch nodepools');
  for (const name of ['general', 'gen*'])
    expect(await stage.privately(`scale prod/${name} cpu=110`)).toMatch(/patch nodepools.*rbac/);
  await restart({ nodePools: false });
  expect(await stage.privately('scale prod/general cpu=110')).toContain('(nodePools)');
});

test('the emergency path counts in the average node of the preview', async ({ empty: stage }) => {
  const { model } = await withPools(stage, { emergency: { responders: [RESPONDER], maxIncrease: 5 } });
  const pool = model.nodePool('general', { cpu: '100', memory: '400Gi' }, { nodes: 2 });
  const over = await stage.card('scale prod/general cpu=+12 memory=+100Gi reason=pods');
  expect([over.buttons.includes('emergency'), commandsIn(over.text)]).toEqual([
    false,
    ['scale prod/general cpu=110 memory=435Gi reason=pods'],
  ]);
  const card = await stage.card('scale prod/general cpu=+7 reason=pods');
  pool.use(0);
  await card.click(RESPONDER, 'emergency');
  await card.says('Applied');
  pool.use(2);
  await stage.skip(MINUTE);
  expect(commandsIn((await stage.card('scale prod/general cpu=+4 reason=pods')).text)).toEqual([
    'scale prod/general cpu=110 reason=pods',
  ]);
});

test('the form lists pools with their usage, and takes their limits', async ({ empty: stage }) => {
  const { model } = await withPools(stage);
  model.nodePool('general', { cpu: '100', memory: '400Gi' }, { nodes: 3 });
  const formSays = (wanted) =>
    until(wanted, () => JSON.stringify(stage.workspace.modals.get(ONCALL) ?? '').includes(wanted));
  await stage.hands.type(ONCALL, CHANNEL, '');
  await formSays('general');
  const picked = { cluster: 'prod', 'groups:prod': ['general'] };
  await stage.hands.pick(ONCALL, 'groups:prod', picked);
  await formSays('6 of 100 cpu');
  const submit = (values) => stage.hands.submit(ONCALL, { ...picked, ...values });
  expect(await submit({ memory: '500' })).toEqual({ memory: expect.stringContaining('needs a unit') });
  expect((await stage.next(() => submit({ memory: '500 gi' }))).text).toMatch(/400Gi +→ +500Gi/);
});

test('one card changes the pools of several clusters, and names the cluster that may not be changed', async ({
  empty: stage,
}) => {
  const pools = [];
  for (const name of ['eu', 'us', 'lab']) {
    const { model, stop } = await startKubernetes(stage.cloud, name);
    stage.onClose(stop);
    pools.push(model.nodePool('general', { cpu: 100 * (pools.length + 1) }));
  }
  const cluster = { region: 'eu-west-1', kubernetes: 'read', nodePools: true, accountId: '111111111111' };
  await stage.start({ clusters: { eu: cluster, us: cluster, lab: { ...cluster, accountId: '222222222222' } } });
  const refusal = await stage.privately('scale */general cpu=+10%');
  expect(refusal).toContain('accountId');
  await stage.apply(commandsIn(refusal)[0]);
  await stage.idle();
  expect(pools.map(({ limits }) => limits.cpu)).toEqual([110, 220, 300]);
});
