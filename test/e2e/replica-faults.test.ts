// Real processes, killed and frozen. Another must take over, and the group must be written once.

import { setTimeout as sleep } from 'node:timers/promises';
import { FIRST_POST_LEASE } from '../../src/workflow/card/reconciler.ts';
import { hold } from '../support/faults.ts';
import { APPROVER, CHANNEL, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const STAGES = {
  'reading for the second plan': ({ aws }) => hold(aws.traffic, 'DescribeNodegroup'),
  'waiting for the reply to its write': ({ aws }) => hold(aws.traffic, 'UpdateNodegroupConfig', { after: true }),
  'following the update': ({ aws }) => hold(aws.traffic, 'DescribeUpdate'),
  'watching nodes come up': ({ aws }) => hold(aws.traffic, 'DescribeScalingActivities'),
  'editing the card': ({ slack }) => hold(slack.traffic, 'chat.update'),
};
const CASES = Object.keys(STAGES).flatMap((doing) => ['SIGKILL', 'SIGSTOP'].map((signal) => ({ doing, signal })));

test.for(CASES)('$signal while $doing', async ({ doing, signal }, { empty: stage }) => {
  // Nodes start only when the test says so, so that there is always something left to take over.
  stage.cloud.behaviour.launchMs = 0;
  const web = stage.cloud.managedGroup('prod/web', '1/2/4', { suspended: ['Launch'] });
  const victim = await stage.replica();
  const card = await stage.storedCard('scale prod/web min=3 max=5');
  const call = STAGES[doing](stage);
  await card.click(APPROVER, 'approve');
  await call.reached;
  victim.signal(signal);
  const signalledAt = Date.now();
  call.release();

  // The longest that anyone waits is the lease, and the store says when that ends.
  const [{ request: id }] = await stage.audit();
  const { leases } = JSON.parse((await stage.store.read(`request:${id}`)).body);
  expect(Math.max(...Object.values(leases).map(({ until }) => until)) - signalledAt).toBeLessThanOrEqual(15_000);

  await stage.start();
  await card.says('Applied', 45_000);
  web.traits.suspended = [];
  web.autoscaleTo(3);
  await card.says('✅ Applied. 3 of 3 in service', 45_000);

  victim.signal('SIGCONT');
  await sleep(1000);
  await stage.apply('scale prod/web max=6');
  expect(web.writes.map(({ sizes }) => sizes.max)).toEqual([5, 6]);
  expect(card.text).toContain('3 of 3 in service');
});

test('a process frozen past its deadline does not send when it wakes', async ({ empty: stage }) => {
  const roleArn = 'arn:aws:iam::111111111111:role/bot';
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/9');
  const victim = await stage.replica({ policy: { roleArn } });
  const card = await stage.storedCard('scale prod/web desired=3');
  // The write's own credentials are the last thing that the process waits for before sending.
  const credentials = hold(stage.aws.traffic, 'AssumeRole');
  await card.click(APPROVER, 'approve');
  await until('the intent', async () => (await stage.audit()).at(-1).event === 'write_intended');
  victim.signal('SIGSTOP');
  credentials.release();
  web.autoscaleTo(8);
  await sleep(10_500);
  victim.signal('SIGCONT');
  await card.says(/Removes 5 nodes|Failed|Unknown/);
  expect(web.writes).toEqual([]);
});

test('a rolling restart under load loses no acknowledged approval', async ({ empty: stage }) => {
  const groups = Array.from({ length: 40 }, (_, i) =>
    stage.cloud[i % 2 ? 'managedGroup' : 'selfManagedGroup'](`prod/g${i}`, '1/2/4'),
  );
  const old = [await stage.replica(), await stage.replica()];
  const cards = [];
  for (const { name } of groups) cards.push(await stage.card(`scale prod/${name} max=5`));
  stage.aws.traffic.intercept('*', (proceed) => sleep(150).then(proceed), Infinity);

  // A person whose click is not acknowledged sees an error in Slack, and clicks again.
  const approve = (card) => card.frozen.click(APPROVER, 'approve').catch(() => sleep(50).then(() => approve(card)));
  async function approveSome(count) {
    for (const card of cards.splice(0, count)) await approve(card);
  }
  for (const replica of old) {
    await stage.replica();
    await approveSome(10);
    const [code] = await Promise.all([replica.end('SIGTERM'), approveSome(10)]);
    expect(code).toBe(0);
  }
  await until('every change', () => groups.every(({ sizes }) => sizes === '1/2/5'));
  expect(groups.map(({ writes }) => writes.length)).toEqual(groups.map(() => 1));
});

test('a replica that dies before it posts the card leaves no open request, and the person is told', async ({
  empty: stage,
}) => {
  stage.cloud.managedGroup('prod/web', '1/2/4');
  const victim = await stage.replica();
  const post = hold(stage.slack.traffic, 'chat.postMessage');
  await stage.hands.type(ONCALL, CHANNEL, 'scale prod/web max=5');
  await post.reached;
  await victim.end();
  await stage.start();
  expect((await stage.next(() => stage.jump(FIRST_POST_LEASE))).text).toContain('Send the command again');
  await stage.card('scale prod/web max=5');
});
