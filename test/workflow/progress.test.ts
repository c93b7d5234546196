// Work goes on, or ends and says so, whatever AWS and Slack do.

import { setTimeout as sleep } from 'node:timers/promises';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/core/duration.ts';
import { LEASE } from '../../src/workflow/engine/reconciler.ts';
import { due } from '../../src/workflow/records/keys.ts';
import { awsError, hold, httpError, slackError } from '../support/faults.ts';
import { Shown } from '../support/shown.ts';
import { APPROVER, CHANNEL, GUEST, ONCALL, RESPONDER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const policy = { emergency: { responders: [RESPONDER], maxIncrease: 5 } };
const recordOf = async (stage, id) => JSON.parse((await stage.store.read(`request:${id}`)).body);

test('a step that waits on a hanging region keeps its lease, and holds up no other region', async ({
  empty: stage,
}) => {
  await stage.start({ clusters: { prod: { region: 'eu-west-1' }, far: { region: 'us-east-1' } } });
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const far = stage.cloud.managedGroup('far/web', '1/2/4', {}, { account: '111111111111', region: 'us-east-1' });
  await stage.apply('scale far/web max=9 for=1h');
  await stage.apply('scale prod/web max=9 for=61m');
  await stage.idle();
  const [{ request: id }] = await stage.audit();

  const hanging = [];
  const endFault = stage.aws.traffic.intercept(
    'DescribeNodegroup',
    (proceed) => new Promise((go) => hanging.push(() => go(proceed()))),
    Infinity,
  );
  stage.jump(HOUR);
  await until('a read that hangs', () => hanging.length);
  const { work } = (await recordOf(stage, id)).leases;
  await until('a renewal', async () => {
    const lease = (await recordOf(stage, id)).leases.work;
    return lease?.token === work.token && lease.until > work.until && lease.until <= stage.now() + LEASE;
  });
  stage.jump(MINUTE);
  await until('the healthy region', () => web.sizes === '1/2/4');
  expect(far.sizes).toBe('1/2/9');

  endFault();
  for (const go of hanging) go();
  await stage.skip(3 * MINUTE);
  await until('the other', () => far.sizes === '1/2/4');
});

test('a due-index entry with nothing to do is corrected', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  await (await stage.card('scale prod/web max=5')).click(ONCALL, 'cancel');
  await stage.idle();
  const [{ request: id }] = await stage.audit();
  const indexes = [due.changes, due.messages];
  await stage.store.commit({
    add: indexes.flatMap((index) => [id, 'gone'].map((member) => ({ index, member, score: 1 }))),
  });
  await stage.idle();
  expect(await Promise.all(indexes.map((index) => stage.store.latest(index, 9)))).toEqual([[], []]);
});

test.for([
  ['region', { region: 'us-east-1' }],
  ['cluster name', { name: 'typo' }],
  ['account', { roleArn: 'arn:aws:iam::222222222222:role/bot' }],
])('a restore outlives a restart with a wrong %s', async ([, wrong], { stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  stage.cloud.cluster('prod', { account: '222222222222', region: 'eu-west-1' });
  const card = await stage.apply('scale prod/web max=9 for=1h');
  await stage.start({ policy: wrong });
  await stage.skip(2 * HOUR);
  await card.threadSays('has to wait');
  await stage.start();
  await stage.skip(15 * MINUTE);
  await card.threadSays('max=4 restored');
  expect(web.sizes).toBe('1/2/4');
});

test('a denied restore backs off, is audited once, and ends after 7 days with the command', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.apply('scale prod/web max=9 for=1h reason=sale');
  stage.aws.traffic.intercept('UpdateAutoScalingGroup', awsError('AccessDenied', 'no', 403), Infinity);
  await stage.skip(HOUR);
  const audited = (await stage.audit()).length;
  for (let i = 0; i < 3; i++) await stage.skip(HOUR);
  const tries = stage.calls('UpdateAutoScalingGroup').length;
  await stage.skip(10 * MINUTE);
  expect(stage.calls('UpdateAutoScalingGroup')).toHaveLength(tries);
  await stage.skip(5 * MINUTE);
  expect(stage.calls('UpdateAutoScalingGroup')).toHaveLength(tries + 1);
  expect(await stage.audit()).toHaveLength(audited);

  await stage.skip(7 * DAY);
  await card.threadSays(/given up.*AccessDenied.*`\/nodegroup scale prod\/web max=4 reason=sale`/s);
  expect(await stage.store.latest(due.changes, 9)).toEqual([]);
  expect(web.sizes).toBe('1/2/9');
});

test('a restore whose cluster left the config does not fire a year later', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.apply('scale prod/web max=9 for=1h');
  await stage.start({ clusters: { other: { region: 'us-east-1' } } });
  await stage.skip(2 * HOUR);
  await stage.bot.stop();
  stage.jump(365 * DAY);
  await stage.start();
  await card.threadSays('given up');
  expect(web.sizes).toBe('1/2/9');
});

test('timers fire while Slack is down at the start', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.apply('scale prod/web max=9 for=10m');
  await stage.idle();
  const endFault = stage.slack.traffic.intercept('*', httpError(503), Infinity);
  await stage.start();
  stage.jump(10 * MINUTE);
  await until('the restore', () => web.sizes === '1/2/4');
  endFault();
  await card.threadSays('max=4 restored');
});

test('a card waits out Retry-After: 10, and is given up after 2 minutes', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const limited = httpError(429, { 'retry-after': '10' });
  stage.slack.traffic.intercept('chat.postMessage', limited);
  expect(await stage.privately('scale prod/web max=5')).toContain('Your card follows');
  expect((await stage.next(() => stage.jump(10 * SECOND))).buttons).toContain('approve');

  stage.slack.traffic.intercept('chat.postMessage', limited, Infinity);
  await stage.privately('scale prod/web max=6');
  expect((await stage.next(() => stage.jump(2 * MINUTE))).text).toContain('the request is cancelled');
});

test('an emergency that took the retry path is announced, also a day after the bot was removed from the channel', async ({
  empty: stage,
}) => {
  await stage.start({ policy });
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=6 reason=outage');
  await stage.idle();
  const letIn = ['chat.postMessage', 'chat.update'].map((method) =>
    stage.slack.traffic.intercept(method, slackError('not_in_channel'), Infinity),
  );
  stage.aws.traffic.intercept('UpdateAutoScalingGroup', awsError('Throttling', 'Rate exceeded'));
  await card.click(RESPONDER, 'emergency');
  await until('the write', () => web.sizes === '1/2/6');
  await stage.skip(DAY);
  const metrics = await (await fetch(`http://127.0.0.1:${stage.bot.port}/metrics`)).text();
  expect(metrics).toMatch(/^nodegroup_\w*undelivered\w* 1$/m);

  for (const end of letIn) end();
  await stage.skip(15 * MINUTE);
  await card.says('Applied');
  expect(card.thread.match(/Emergency: @responder/g)).toHaveLength(1);
});

test('a deleted card can be retyped, and a replica whose clock is 20 s ahead cancels none', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const { messages } = stage.workspace;
  const { message } = await stage.card('scale prod/web max=5');
  await stage.idle();
  messages.splice(messages.indexOf(message), 1);

  const post = hold(stage.slack.traffic, 'chat.postMessage');
  await stage.hands.type(ONCALL, CHANNEL, 'scale prod/web max=5');
  await post.reached;
  stage.jump(20 * SECOND);
  await sleep(1000);
  post.release();
  await stage.idle();
  expect(messages.map((one) => new Shown(stage, one).buttons)).toEqual([['approve', 'reject', 'cancel']]);
});

test('a throttled read still leads to a revision', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/9');
  const card = await stage.card('scale prod/web max=5');
  web.autoscaleTo(8);
  const endFault = stage.aws.traffic.intercept('DescribeAutoScalingGroups', awsError('Throttling', 'Rate'), Infinity);
  await card.click(APPROVER, 'approve');
  await card.says('waiting to try again');
  endFault();
  await card.says(/Removes 3 nodes.*revision 2/s);
  expect(web.writes).toEqual([]);
});

test("a guest's command with 700 names stores little", async ({ stage }) => {
  const names = Array.from({ length: 700 }, (_, i) => i.toString(36)).join();
  for (const verb of ['scale prod/NAMES max=5', 'freeze prod/NAMES reason=x', 'unfreeze prod/NAMES', 'undo prod/NAMES'])
    await stage.privately(verb.replace('NAMES', names), GUEST);
  expect(JSON.stringify(await stage.audit()).length).toBeLessThan(10_000);
});
