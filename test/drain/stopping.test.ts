// Whatever ends a drain early uncordons.
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { typed } from '../ahead/times.ts';
import { hostsOf, short } from '../kubernetes/on-stage.ts';
import { awsError, hold, loseRequest } from '../support/faults.ts';
import { APPROVER, MEMBER, ONCALL, RESPONDER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { setUpCluster, startBlockedDrain, startDrain } from './helpers.ts';

const policy = { emergency: { responders: [RESPONDER], maxIncrease: 5 } };
const TERMINATE = 'TerminateInstanceInAutoScalingGroup';

test.for([
  ['Stop from the requester', ({ card }) => card.click(ONCALL, 'stop'), '@oncall stopped it'],
  ['Stop from an approver', ({ card }) => card.click(APPROVER, 'stop'), '@approver stopped it'],
  ['Stop from a responder', ({ card }) => card.click(RESPONDER, 'stop'), '@responder stopped it'],
  ['a freeze', ({ stage }) => typed(stage, 'freeze prod reason=incident', APPROVER), 'incident'],
  ['the timeout', ({ stage }) => stage.skip(10 * MINUTE), /timed out.*checkout-pdb/],
  ['a rise of desired', ({ web }) => web.autoscaleTo(5), 'Desired rose'],
  ['a pod with no controller', ({ model, cordoned }) => model.barePod('debug', cordoned()[0]), 'no controller'],
  ['a config that turns Kubernetes off', ({ restart }) => restart({ kubernetes: 'off' }), 'config'],
])('%s ends the drain, and frees the nodes and the lock', async ([name, interrupt, cause], { empty: stage }) => {
  const parts = await setUpCluster(stage, { policy });
  const { web, model, block, cordoned } = parts;
  block();
  const card = await startBlockedDrain(stage, 'scale prod/web desired=2');
  await interrupt({ ...parts, stage, card });
  await card.says(name.startsWith('Stop') ? 'Stopped' : /Failed|Stopped/);
  await card.threadSays(cause);
  expect([cordoned(), web.terminations, web.writes, model.evictions]).toEqual([[], [], [], []]);
  expect(await stage.store.lock(`group:${web.arn}`)).toBeFalsy();
  const instancesOf = async (event) => (await stage.eventsOf(event)).map(({ instance }) => instance).sort();
  expect(await instancesOf('uncordoned')).toEqual(await instancesOf('cordoned'));
  expect(await stage.eventsOf('drain_stopped')).toHaveLength(1);
});

test('a bystander cannot stop a drain, and a click on another card is told where to stop it', async ({
  empty: stage,
}) => {
  const { block, cordoned } = await setUpCluster(stage);
  block();
  const other = await stage.card('scale prod/web max=9');
  const card = await startBlockedDrain(stage, 'scale prod/web desired=3');
  expect((await card.answerTo(MEMBER, 'stop')).text).toContain('can stop this');
  expect((await other.answerTo(APPROVER, 'approve')).text).toMatch(/drain.*Stop/is);
  expect([cordoned().length, card.buttons]).toEqual([1, ['stop']]);
});

test("a person's uncordon stops the drain, and a person's cordon stays after the drain", async ({ empty: stage }) => {
  const { model, hosts, block, cordoned } = await setUpCluster(stage);
  block();
  model.editNode(hosts[0], { isCordoned: true });
  const card = await startBlockedDrain(stage, `scale prod/web remove=${hosts.slice(0, 3).join(',')}`);
  model.editNode(hosts[1], { isCordoned: false });
  await card.says('Failed');
  expect(cordoned()).toEqual([hosts[0]]);
});

test('a drain stopped halfway lists the removed nodes, and its pending restore covers only those', async ({
  empty: stage,
}) => {
  const { model, web, hosts, cordoned } = await setUpCluster(stage, { sizes: '4/4/6' });
  model.workload('ledger', { on: [hosts[1]] });
  model.budget('ledger-pdb', 'ledger', { maxUnavailable: 0 });
  const card = await startDrain(stage, `scale prod/web min=1 max=2 remove=${hosts[0]},${hosts[1]} for=1h`);
  await card.laterSays(/Waiting: The budget \S*ledger-pdb/);
  await card.click(ONCALL, 'stop');
  await card.says(new RegExp(`Stopped.*removed 1 node: ${short(hosts[0])}`, 's'));
  expect(web.sizes).toBe('1/3/6');
  expect(cordoned()).toEqual([]);
  expect(await stage.eventsOf('partial')).toHaveLength(1);
  await stage.skip(HOUR + MINUTE);
  await card.threadSays('restored');
  expect(web.sizes).toBe('4/4/6');
});

test('an uncordon that fails gives the kubectl command, and is retried without the lock', async ({ empty: stage }) => {
  const { model, web, block, cordoned } = await setUpCluster(stage);
  block();
  const card = await startBlockedDrain(stage, 'scale prod/web desired=3');
  model.denied.add('patch nodes');
  await card.click(ONCALL, 'stop');
  await card.threadSays(`kubectl uncordon ${cordoned()[0]}`);
  await card.says('I could not uncordon');
  await stage.apply('scale prod/web max=9');
  await stage.skip(HOUR);
  model.denied.clear();
  await stage.skip(HOUR);
  expect([cordoned(), web.sizes]).toEqual([[], '1/4/9']);
  expect(card.text).not.toContain('could not uncordon');
  expect(card.thread.match(/kubectl/g)).toHaveLength(1);
});

test('stopping one group spares those that wait their turn', async ({ empty: stage }) => {
  const { model, block, cordoned } = await setUpCluster(stage);
  const other = stage.cloud.selfManagedGroup('prod/web-b', '4/4/6');
  model.workload('search', { on: hostsOf(other) });
  block();
  const card = await startDrain(stage, 'scale prod/web,web-b min=1 desired=3');
  await card.says('allows no eviction');
  await card.click(ONCALL, 'stop');
  await card.threadSays('stopped it');
  await stage.skip(MINUTE);
  await card.says(/⏹ Stopped. @oncall stopped it.*0 pods had been moved/s);
  expect([cordoned(), other.sizes, model.evictions]).toEqual([[], '4/4/6', []]);
});

test('a termination that AWS denies leaves the node in use', async ({ empty: stage }) => {
  const { web, cordoned } = await setUpCluster(stage);
  stage.aws.traffic.intercept(TERMINATE, awsError('AccessDenied', 'not authorized', 403), Infinity);
  const card = await startDrain(stage, 'scale prod/web desired=2');
  await card.says('Failed');
  expect([cordoned(), web.sizes, stage.calls(TERMINATE).length]).toEqual([[], '1/4/6', 1]);
});

test('a termination that vanishes keeps its cordon and the lock for two minutes', async ({ empty: stage }) => {
  const { web, cordoned } = await setUpCluster(stage);
  stage.aws.traffic.intercept(TERMINATE, loseRequest);
  const card = await startDrain(stage, 'scale prod/web desired=3');
  await card.says('got no answer');
  await card.click(ONCALL, 'stop');
  await stage.skip(MINUTE);
  expect(cordoned()).toHaveLength(1);
  expect(await stage.store.lock(`group:${web.arn}`)).toBeTruthy();
  await stage.skip(2 * MINUTE);
  await card.threadSays('did not finish');
  expect([cordoned(), web.sizes, stage.calls(TERMINATE).length]).toEqual([[], '1/4/6', 1]);
});

test('a named node that AWS replaces is not made up for by another', async ({ empty: stage }) => {
  const { web, cordoned } = await setUpCluster(stage);
  const termination = hold(stage.aws.traffic, TERMINATE);
  const card = await startDrain(stage, 'scale prod/web desired=2');
  await termination.reached;
  const sent = stage.calls(TERMINATE)[0].input.InstanceId;
  web.replace(web.machines.find(({ id, host }) => id !== sent && cordoned().includes(host)).id);
  termination.release();
  await card.says('Partly done');
  expect([web.sizes, web.terminations.length, web.writes]).toEqual(['1/3/6', 1, []]);
});

test('a stopped drain leaves the restore of a max that it never wrote', async ({ empty: stage }) => {
  const { web, block } = await setUpCluster(stage, { sizes: '4/4/6' });
  await stage.apply('scale prod/web max=9 for=1h');
  block();
  const card = await startBlockedDrain(stage, 'scale prod/web min=1 desired=2 max=3');
  await card.click(ONCALL, 'stop');
  await card.says('Stopped');
  await stage.skip(61 * MINUTE);
  expect(web.sizes).toBe('1/4/6');
});

test('the outcome gives the sizes that were read, not those that the drain would have left', async ({
  empty: stage,
}) => {
  const { web, block } = await setUpCluster(stage);
  block();
  const card = await startBlockedDrain(stage, 'scale prod/web desired=2');
  web.autoscaleTo(6);
  await stage.skip(MINUTE);
  await card.threadSays('I changed no size. I last saw it at 1/6/6.');
});

test('a node that AWS is terminating stays cordoned, however long that takes', async ({ empty: stage }) => {
  const { web, block, cordoned } = await setUpCluster(stage);
  stage.cloud.behaviour.terminateMs = 60 * MINUTE;
  block();
  const card = await startBlockedDrain(stage, 'scale prod/web desired=3');
  const [host] = cordoned();
  web.replace(web.machines.find((one) => one.host === host).id);
  await stage.skip(MINUTE);
  await card.says('Failed');
  await stage.skip(5 * MINUTE);
  expect(cordoned()).toEqual([host]);
});

test('no drain begins more than 10 minutes after its approval, though its first write was in time', async ({
  empty: stage,
}) => {
  const { web, model, cordoned } = await setUpCluster(stage, { sizes: '4/4/6', kind: 'managedGroup' });
  stage.cloud.behaviour.updateMs = MINUTE;
  const card = await startDrain(stage, 'scale prod/web min=1 desired=2');
  await card.says('AWS accepted');
  await stage.skip(120 * MINUTE);
  await card.says(/Partly done.*within 10 minutes of the approval/s);
  expect([web.sizes, cordoned(), model.evictions]).toEqual(['1/4/6', [], []]);
});

test('after an outage the next group does not get its turn', async ({ empty: stage }) => {
  const { web, block } = await setUpCluster(stage, { sizes: '1/2/6' });
  const other = stage.cloud.selfManagedGroup('prod/web-b', '1/2/6');
  block();
  const card = await startBlockedDrain(stage, 'scale prod/web,web-b desired=1');
  await stage.idle();
  web.autoscaleTo(1);
  stage.jump(120 * MINUTE);
  await card.threadSays('I was away for more than 10 minutes');
  await stage.idle();
  expect([other.sizes, other.terminations]).toEqual(['1/2/6', []]);
});

test.for([[[9, 2]], [[120]]])(
  'the command to try again has the groups that never got their turn: %j',
  async ([skips], { empty: stage }) => {
    const { block } = await setUpCluster(stage, { sizes: '1/2/6' });
    stage.cloud.selfManagedGroup('prod/web-b', '1/2/6');
    block();
    const card = await startBlockedDrain(stage, 'scale prod/web,web-b desired=1');
    for (const minutes of skips) await stage.skip(minutes * MINUTE);
    await card.says('scale prod/web,web-b desired=1');
  },
);

test('with for=, the pending restore also covers a termination that may have landed', async ({ empty: stage }) => {
  const { web } = await setUpCluster(stage);
  const gate = hold(stage.aws.traffic, TERMINATE);
  const card = await startDrain(stage, 'scale prod/web desired=3 for=1h');
  await gate.reached;
  stage.aws.traffic.intercept('DescribeAutoScalingGroups', loseRequest, Infinity);
  stage.jump(3 * MINUTE);
  await card.says(/Unknown outcome.*Goes back to desired=4/s);
  expect(web.sizes).toBe('1/4/6');
});

test('a stopped undo does not bring back the timer of a max that it never wrote', async ({ empty: stage }) => {
  const { web, model, block } = await setUpCluster(stage, { sizes: '1/9/10' });
  await stage.apply('scale prod/web max=11 for=2h');
  const boost = await stage.apply('scale prod/web min=3 max=20 for=3h');
  web.autoscaleTo(13);
  await stage.skip(2 * MINUTE);
  model.workload('search', { on: hostsOf(web) });
  model.budget('search-pdb', 'search', { maxUnavailable: 0 });
  block();
  const undo = await boost.answerTo(ONCALL, 'undo');
  await undo.click(APPROVER, 'approve_removal');
  await undo.says('Waiting: The budget');
  await undo.click(ONCALL, 'stop');
  await undo.says('Stopped');
  web.autoscaleTo(4);
  await stage.skip(200 * MINUTE);
  expect(web.sizes).toBe('1/4/10');
});

test("a drain stops, and lifts its cordons, if its cluster's role is changed to one in another account", async ({
  empty: stage,
}) => {
  const { web, block, cordoned, restart } = await setUpCluster(stage);
  block();
  const card = await startBlockedDrain(stage, 'scale prod/web desired=2');
  expect(cordoned()).toHaveLength(2);
  await restart({ roleArn: 'arn:aws:iam::222222222222:role/bot' });
  await card.threadSays('another name, region or role');
  expect([web.sizes, cordoned()]).toEqual(['1/4/6', []]);
});
