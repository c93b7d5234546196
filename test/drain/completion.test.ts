// Drains that run to completion.
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { offeredIn, timeIn } from '../ahead/times.ts';
import { hostsOf, short } from '../kubernetes/on-stage.ts';
import { hold, loseReply } from '../support/faults.ts';
import { APPROVER, CHANNEL, ONCALL } from '../support/stage.ts';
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
    await card.says('✅');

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
  await card.says('✅');
  expect(web.writes.map(({ landed }) => landed.after.desired)).toEqual([4]);
  expect([web.sizes, web.terminations.length, model.killed]).toEqual(['1/3/6', 1, []]);
});

test('a pod under two budgets keeps its node, named or not', async ({ empty: stage }) => {
  const { model, web, hosts } = await setUpCluster(stage, { sizes: '0/3/6' });
  model.workload('ledger', { on: [hosts[0]] });
  for (const name of ['one', 'two']) model.budget(name, 'ledger', { maxUnavailable: 1 });
  expect(await stage.privately(`scale prod/web remove=${short(hosts[0])}`)).toContain('more than one budget');
  expect(offeredIn(await stage.privately('scale prod/web desired=0'))).toBe('scale prod/web desired=0 drain=no');
  await (await startDrain(stage, 'scale prod/web desired=1')).says('✅');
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
  await card.says('✅');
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
  expect(cordoned()).toHaveLength(1);
  expect(other.terminations).toEqual([]);
  unblock();
  await card.says('[Undo]');
  expect([web.sizes, other.sizes, model.killed]).toEqual(['1/1/6', '1/1/6', []]);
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

test("after a crash, the drain still waits for an evicted pod's replacement to be scheduled", async ({
  empty: stage,
}) => {
  const { model, traffic, web, hosts, restart } = await setUpCluster(stage, { sizes: '1/2/6' });
  model.workload('big', { cpu: 1500, on: hosts });
  traffic.intercept('create pods/eviction', loseReply, 2);
  const card = await stage.card('scale prod/web desired=1');
  expect(card.text).toContain('no room');
  await card.click(APPROVER, 'approve_removal');
  await until('the evictions', () => model.evictions.length === 2);
  await restart();
  await stage.skip(MINUTE);
  await card.says('big have yet to find a place');
  expect(web.terminations).toEqual([]);
  stage.cloud.selfManagedGroup('prod/spare', '1/1/1');
  await card.says('✅');
  expect([web.sizes, model.killed, model.pods('pending')]).toEqual(['1/1/6', [], []]);
});

test('a termination that loses its answer is not sent again', async ({ empty: stage }) => {
  const { web } = await setUpCluster(stage);
  stage.aws.traffic.intercept('TerminateInstanceInAutoScalingGroup', loseReply);
  await (await startDrain(stage, 'scale prod/web desired=2')).says('✅');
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
  await card.says('✅');
  expect(hostsOf(web)).toContain(named.host);
});

test('for= counts from the end of the drain, and brings desired back', async ({ empty: stage }) => {
  const { web, block } = await setUpCluster(stage, { policy: { drainTimeout: '30m' } });
  const unblock = block();
  const card = await startBlockedDrain(stage, 'scale prod/web desired=3 max=3 for=1h');
  await stage.skip(20 * MINUTE);
  unblock();
  await card.says('✅');
  await stage.skip(55 * MINUTE);
  expect(web.sizes).toBe('1/3/3');
  await stage.skip(6 * MINUTE);
  await card.threadSays('restored');
  expect(web.sizes).toBe('1/4/6');
});

test('undo brings desired back', async ({ empty: stage }) => {
  const { model, web } = await setUpCluster(stage);
  const card = await startDrain(stage, 'scale prod/web desired=3');
  await card.says('✅');
  const undo = await card.answerTo(ONCALL, 'undo');
  await undo.click(APPROVER, 'approve');
  await undo.says('✅');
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

test('the form names nodes, or goes without a drain', async ({ empty: stage }) => {
  const { web, hosts } = await setUpCluster(stage);
  const submit = (values) => stage.hands.submit(ONCALL, { 'groups:prod': ['web'], ...values });
  async function openForm() {
    await stage.hands.type(ONCALL, CHANNEL, '');
    await until('the groups', () => JSON.stringify(stage.workspace.modals.get(ONCALL) ?? '').includes('groups:prod'));
  }
  await openForm();
  expect(await submit({ remove: 'ip-10-9-9-9' })).toEqual({ remove: expect.stringContaining(short(hosts[0])) });
  const card = await stage.next(() => submit({ remove: `${short(hosts[1])}, ${web.machines[2].id}` }));
  await card.click(APPROVER, 'approve_removal');
  await card.says('✅');
  expect(hostsOf(web)).toEqual([hosts[0], hosts[3]]);

  await openForm();
  const undrained = await stage.next(() => submit({ desired: '1', drain: ['no'] }));
  await undrained.click(APPROVER, 'approve_removal');
  await undrained.says('✅');
  expect([web.sizes, web.terminations.length]).toEqual(['1/1/6', 2]);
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
  const podsWithoutRoom = async () => {
    const card = await stage.card('scale prod/web,web-b desired=0');
    const { length } = card.text.match(/have no room/g) ?? [];
    await card.click(ONCALL, 'cancel');
    await card.says('cancelled');
    return length;
  };
  expect(await podsWithoutRoom()).toBe(2);
  stage.cloud.selfManagedGroup('prod/spare', '1/1/1');
  expect(await podsWithoutRoom()).toBe(1);
  stage.cloud.selfManagedGroup('prod/more', '1/1/1');
  expect(await podsWithoutRoom()).toBe(0);
});

test('remove= of a node that AWS has replaced by the click ends without a write', async ({ empty: stage }) => {
  const { web, hosts } = await setUpCluster(stage);
  const card = await stage.card(`scale prod/web remove=${short(hosts[0])}`);
  web.replace(web.machines[0].id);
  await card.click(APPROVER, 'approve_removal');
  await card.says(`Ended without a write. ${short(hosts[0])} left prod/web by another hand`);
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
