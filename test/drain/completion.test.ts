// Drains that run to completion.
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { offeredIn, timeIn } from '../ahead/times.ts';
import { hostsOf, short, withKubernetes } from '../kubernetes/on-stage.ts';
import { hold, loseReply } from '../support/faults.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { setUpCluster, startBlockedDrain, startDrain } from './helpers.ts';

test.for(['managedGroup', 'selfManagedGroup'])(
  'min goes first, then the named nodes, then max: %s',
  async (kind, { empty: stage }) => {
    const { model, web, hosts, cordoned, block } = await setUpCluster(stage, { sizes: '4/4/6', kind });
    const unblock = block();
    const machines = web.machines;
    const card = await stage.card('scale prod/web min=1 desired=2 max=2');
    const named = machines.filter(({ host }) => card.text.includes(`${short(host)} ·`));
    await card.click(APPROVER, 'approve_removal');
    await card.says('allows no eviction');
    expect([web.sizes, cordoned()]).toEqual(['1/4/6', named.map(({ host }) => host)]);
    unblock();
    await card.laterSays('✅');

    expect([web.sizes, model.killed]).toEqual(['1/2/2', []]);
    expect(web.writes.map(({ landed }) => landed.before.desired - landed.after.desired)).toEqual([0, 0]);
    expect(hostsOf(web)).toEqual(hosts.filter((host) => !named.some((one) => one.host === host)));
    const ids = named.map(({ id }) => id);
    for (const event of ['cordoned', 'evicted', 'termination_intended', 'terminated']) {
      const lines = await stage.eventsOf(event);
      expect(lines.map(({ instance }) => instance).sort()).toEqual(ids);
      for (const line of lines) expect(line).toMatchObject({ cluster: 'prod', group: 'web', approvers: [APPROVER] });
    }
    expect((await stage.eventsOf('evicted')).map(({ pods }) => pods)).toEqual([1, 1]);
    expect(await stage.eventsOf('applied')).toHaveLength(1);
  },
);

test('the write before the drain removes unfilled capacity, and no node', async ({ empty: stage }) => {
  const { model, web } = await setUpCluster(stage);
  web.traits.launchError = 'InsufficientInstanceCapacity';
  web.autoscaleTo(6);
  const card = await startDrain(stage, 'scale prod/web desired=3');
  await card.laterSays('✅');
  expect(web.writes.map(({ landed }) => landed.after.desired)).toEqual([4]);
  expect([web.sizes, web.terminations.length, model.killed]).toEqual(['1/3/6', 1, []]);
});

test('a pod under two budgets keeps its node, named or not', async ({ empty: stage }) => {
  const { model, web, hosts } = await setUpCluster(stage, { sizes: '0/3/6' });
  model.workload('ledger', { on: [hosts[0]] });
  for (const name of ['one', 'two']) model.budget(name, 'ledger', { maxUnavailable: 1 });
  expect(await stage.privately(`scale prod/web remove=${short(hosts[0])}`)).toContain('more than one budget');
  expect(offeredIn(await stage.privately('scale prod/web desired=0'))).toBe('scale prod/web desired=0 drain=no');
  await (await startDrain(stage, 'scale prod/web desired=1')).laterSays('✅');
  expect([hostsOf(web), model.killed]).toEqual([[hosts[0]], []]);
});

test('a node that is not Ready goes first, once its grace period is over', async ({ empty: stage }) => {
  const { model, web, hosts } = await setUpCluster(stage, { sizes: '1/3/6' });
  model.workload('db', { kind: 'StatefulSet', on: [hosts[1]] });
  model.editNode(hosts[1], { isReady: false });
  const card = await startDrain(stage, 'scale prod/web desired=2');
  await card.says('have yet to stop');
  await stage.skip(10_000);
  expect(web.terminations).toEqual([]);
  await stage.skip(30_000);
  await card.laterSays('✅');
  expect(hostsOf(web)).toEqual([hosts[0], hosts[2]]);
});

test('several groups drain one at a time', async ({ empty: stage }) => {
  const { model, web, cordoned, block } = await setUpCluster(stage, { sizes: '1/2/6' });
  const other = stage.cloud.managedGroup('prod/web-b', '1/2/6');
  model.workload('search', { on: hostsOf(other) });
  model.budget('search-pdb', 'search', { maxUnavailable: 1 });
  const unblock = block();
  const card = await startDrain(stage, 'scale prod/web,web-b desired=1');
  await card.says('checkout-pdb allows no eviction');
  await stage.idle();
  expect(card.text.match(/⏳ Draining/g)).toHaveLength(1);
  expect(cordoned()).toHaveLength(1);
  expect(other.terminations).toEqual([]);
  unblock();
  await card.laterSays('[Undo]');
  expect([web.sizes, other.sizes, model.killed]).toEqual(['1/1/6', '1/1/6', []]);
});

test("a pod that the card warned of may move to a later group's node, and from there again", async ({
  empty: stage,
}) => {
  const { model } = await withKubernetes(stage, { kubernetes: 'drain' });

  const [first, second] = ['prod/a', 'prod/b'].map((name) => stage.cloud.selfManagedGroup(name, '0/1/2'));
  const spare = stage.cloud.selfManagedGroup('prod/spare', '1/1/2');
  model.workload('filler', { cpu: 500, on: [...hostsOf(spare), ...hostsOf(spare)] });
  model.workload('ledger', { on: hostsOf(first) });
  const card = await startDrain(stage, 'scale prod/a,b desired=0');
  await card.laterSays('[Undo]');
  expect([first.sizes, second.sizes, model.evictions.length, model.killed]).toEqual(['0/0/2', '0/0/2', 2, []]);
});

test('two requests in one cluster drain one after the other', async ({ empty: stage }) => {
  const { model, cordoned, block } = await setUpCluster(stage, { sizes: '1/2/6' });
  const other = stage.cloud.selfManagedGroup('prod/api', '1/2/6');
  model.workload('search', { on: hostsOf(other) });
  block();
  await startBlockedDrain(stage, 'scale prod/web desired=1');
  await startDrain(stage, 'scale prod/api desired=1');
  await stage.skip(5000);
  await stage.skip(5000);
  expect([cordoned().length, other.terminations]).toEqual([1, []]);
});

test("after a crash, the drain still waits for an evicted pod's replacement to be Ready", async ({ empty: stage }) => {
  const { model, traffic, web, hosts, restart } = await setUpCluster(stage, { sizes: '1/2/6' });
  model.workload('slow', { on: hosts, startMs: 5 * MINUTE });
  traffic.intercept('create pods/eviction', loseReply, 2);
  const card = await startDrain(stage, 'scale prod/web desired=1');
  await until('the evictions', () => model.evictions.length === 2);
  await restart();
  await stage.skip(MINUTE);
  await card.says('slow are not Ready yet');
  expect(web.terminations).toEqual([]);
  await stage.skip(5 * MINUTE);
  await card.laterSays('✅');
  expect([web.sizes, model.killed, model.evictions.length]).toEqual(['1/1/6', [], 2]);
});

test('a termination that loses its answer is not sent again', async ({ empty: stage }) => {
  const { web } = await setUpCluster(stage);
  stage.aws.traffic.intercept('TerminateInstanceInAutoScalingGroup', loseReply);
  await (await startDrain(stage, 'scale prod/web desired=2')).laterSays('✅');
  expect([web.sizes, stage.calls('TerminateInstanceInAutoScalingGroup').length]).toEqual(['1/2/6', 2]);
});

test('the card is revised if a named node can no longer go', async ({ empty: stage }) => {
  const { web, cordoned } = await setUpCluster(stage);
  const card = await stage.card('scale prod/web desired=3');
  const named = web.machines.find(({ host }) => card.text.includes(short(host)));
  web.protect(named.id);
  await card.click(APPROVER, 'approve_removal');
  await card.says('revision 2');
  expect(cordoned()).toEqual([]);
  await card.click(APPROVER, 'approve_removal');
  await card.laterSays('✅');
  expect(hostsOf(web)).toContain(named.host);
});

test('for= counts from the end of the drain, and brings desired back', async ({ empty: stage }) => {
  const { web, block } = await setUpCluster(stage, { policy: { drainTimeout: '30m' } });
  const unblock = block();
  const card = await startBlockedDrain(stage, 'scale prod/web desired=3 max=3 for=1h');
  await stage.skip(20 * MINUTE);
  unblock();
  await card.laterSays('✅');
  await stage.skip(55 * MINUTE);
  expect(web.sizes).toBe('1/3/3');
  await stage.skip(6 * MINUTE);
  await card.threadSays('restored');
  expect(web.sizes).toBe('1/4/6');
});

test('undo brings desired back', async ({ empty: stage }) => {
  const { model, web } = await setUpCluster(stage);
  const card = await startDrain(stage, 'scale prod/web desired=3');
  await card.laterSays('✅');
  const undo = await card.answerTo(ONCALL, 'undo');
  await undo.click(APPROVER, 'approve');
  await undo.laterSays('✅');
  expect([web.sizes, model.killed]).toEqual(['1/4/6', []]);
});

test.for([
  ['patch nodes is denied', ({ model }) => model.denied.add('patch nodes'), '', 'patch nodes'],
  ['evictions are denied', ({ model }) => model.denied.add('create pods/eviction'), '', 'pods/eviction'],
  ['the API is down', ({ traffic }) => traffic.intercept('*', () => undefined, Infinity), '', 'I cannot drain'],
  ['it has a start time', () => {}, 'at', 'start time'],
])('a drain is refused before approval if %s, with drain=no', async ([, spoil, key, cause], { empty: stage }) => {
  const parts = await setUpCluster(stage);
  spoil(parts);
  const refusal = await stage.privately(`scale prod/web desired=3 ${key && `at=${timeIn(stage, HOUR)}`} reason=quiet`);
  expect(refusal).toContain(cause);
  expect(offeredIn(refusal)).toMatch(/desired=3.* drain=no.* reason=quiet$/);
  const card = await startDrain(stage, offeredIn(refusal));
  await card.says('Approved by');
  await stage.skip(HOUR + 2 * MINUTE);
  expect([parts.web.sizes, parts.web.terminations, parts.model.evictions]).toEqual(['1/3/6', [], []]);
});

test('a lowered max is left out if desired has risen above it by then', async ({ empty: stage }) => {
  const { web } = await setUpCluster(stage);
  const termination = hold(stage.aws.traffic, 'TerminateInstanceInAutoScalingGroup', { after: true });
  const card = await startDrain(stage, 'scale prod/web max=3');
  await termination.reached;
  web.autoscaleTo(5);
  termination.release();
  await card.says('Partly done');
  expect([web.sizes, web.writes]).toEqual(['1/5/6', []]);
});

test('two groups on a card do not count on each other for room, nor on the same room', async ({ empty: stage }) => {
  const { model, hosts } = await setUpCluster(stage, { sizes: '0/1/6' });
  const other = stage.cloud.selfManagedGroup('prod/web-b', '0/1/6');
  model.workload('search', { on: hosts, cpu: 1200 });
  model.workload('mail', { on: hostsOf(other), cpu: 1200 });
  const command = 'scale prod/web,web-b desired=0';
  expect(await stage.privately(command)).toContain('no other place for');
  stage.cloud.selfManagedGroup('prod/spare', '1/1/1');
  expect(await stage.privately(command)).toContain('no other place for');
  stage.cloud.selfManagedGroup('prod/more', '1/1/1');
  expect((await stage.card(command)).buttons).toContain('approve_removal');
});

test('remove= of a node that AWS has replaced by the click ends without a write', async ({ empty: stage }) => {
  const { web, hosts } = await setUpCluster(stage);
  const card = await stage.card(`scale prod/web remove=${short(hosts[0])}`);
  web.replace(web.machines[0].id);
  await card.click(APPROVER, 'approve_removal');
  await card.says(`Ended without a write. Something else removed ${short(hosts[0])} from prod/web`);
  expect([web.sizes, web.writes, web.terminations]).toEqual(['1/4/6', [], []]);
});

test("an Undo that cannot drain offers its own sizes, and not an undo of the group's last change", async ({
  empty: stage,
}) => {
  const { model, web } = await setUpCluster(stage);
  const boost = await stage.apply('scale prod/web max=9');
  web.autoscaleTo(8);
  await stage.apply('scale prod/web min=2');
  model.denied.add('list pods');
  expect(offeredIn((await boost.answerTo(ONCALL, 'undo')).text)).toBe('scale prod/web max=6 drain=no');
});
