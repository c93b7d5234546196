// Nothing is sent or said before Redis's replica has it. The replica is cut off first, so a failover loses the last commits.
import { setTimeout as sleep } from 'node:timers/promises';
import { HOUR } from '../../src/core/duration.ts';
import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';
import { timeIn } from '../ahead/times.ts';
import { startBlockedDrain, startDrain } from '../drain/helpers.ts';
import { hostsOf } from '../kubernetes/on-stage.ts';
import { hold } from '../support/faults.ts';
import { startCluster, startSentinel, startWithReplica } from '../support/redis-topologies.ts';
import { APPROVER, CHANNEL, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const TOPOLOGIES = { 'A plain primary': startWithReplica, Sentinel: startSentinel, Cluster: startCluster };
const UNCONFIRMED = /cannot confirm that a request or a click was recorded/;

async function replicated(stage, start = startWithReplica) {
  const redis = await start(stage.prefix);
  stage.onClose(redis.remove);
  stage.redisUrl = redis.url;
  return redis;
}

async function drainable(stage, cluster) {
  const { model, traffic, stop } = await startKubernetes(stage.cloud, cluster);
  stage.onClose(stop);
  const group = stage.cloud.selfManagedGroup(`${cluster}/${cluster}-pool`, '1/3/6');
  model.workload('checkout', { on: hostsOf(group) });
  return { model, traffic, group };
}

const textsSince = ({ workspace }, from) => workspace.messages.slice(from).map((message) => JSON.stringify(message));

test.for(Object.keys(TOPOLOGIES))(
  '%s loses a write, a termination, a cancel, a stop and a freeze, and none of them had been sent or announced',
  { timeout: 180_000 },
  async (name, { empty: stage }) => {
    const redis = await replicated(stage, TOPOLOGIES[name]);
    const [web] = ['web', 'api'].map((group) => stage.cloud.selfManagedGroup(`prod/${group}`, '1/2/4'));
    const [stuck, moving] = [await drainable(stage, 'stuck'), await drainable(stage, 'moving')];
    stuck.model.budget('checkout-pdb', 'checkout', { maxUnavailable: 0 });
    const draining = { region: 'eu-west-1', kubernetes: 'drain' };
    const config = { clusters: { prod: { region: 'eu-west-1' }, stuck: draining, moving: draining } };
    const bots = [await stage.replica(config), await stage.replica(config)];

    const boost = await stage.storedCard('scale prod/web max=9 for=1h');
    const start = await stage.storedCard(`scale prod/api max=9 at=${timeIn(stage, HOUR)}`);
    await start.click(APPROVER, 'approve');
    await start.says('Approved by');
    const stopped = await startBlockedDrain(stage, 'scale stuck/stuck-pool desired=2');
    const eviction = hold(moving.traffic, 'create pods/eviction', { after: true });
    const removal = await startDrain(stage, 'scale moving/moving-pool desired=2');
    await until(
      () => `an eviction: ${removal.text}`,
      () => moving.traffic.calls.some(({ action }) => action === 'create pods/eviction'),
    );

    await redis.cutOffReplica();
    const from = stage.workspace.messages.length;
    eviction.release();
    await boost.click(APPROVER, 'approve');
    await start.click(ONCALL, 'cancel');
    await stopped.click(APPROVER, 'stop');
    await stage.hands.type(APPROVER, CHANNEL, 'freeze prod/api reason=sale');
    await until('the primary to have all four', async () => {
      const events = (await stage.audit()).map(({ event, group }) => `${event} ${group}`);
      return ['approved web', 'cancelled api', 'drain_stopped stuck-pool', 'frozen api'].every((one) =>
        events.includes(one),
      );
    });
    await sleep(8000);

    expect([web.writes, moving.group.terminations]).toEqual([[], []]);
    expect([boost.buttons[0], start.buttons, stopped.buttons]).toEqual([
      'approve',
      expect.arrayContaining(['cancel']),
      ['stop'],
    ]);
    expect(stuck.model.nodes().filter(({ isCordoned }) => isCordoned)).toHaveLength(1);
    expect(textsSince(stage, from)).toEqual([]);

    await redis.losePrimary();
    await until('four answers', () => textsSince(stage, from).filter((text) => UNCONFIRMED.test(text)).length === 4);
    for (const bot of bots) await until('/readyz', bot.isReady);
    await removal.says(/Drained and removed|Removed so far/, 60_000);
    expect([web.writes.length, moving.group.terminations.length, moving.group.sizes]).toEqual([0, 1, '1/2/6']);
    expect([await stage.eventsOf('cancelled'), await stage.eventsOf('frozen')]).toEqual([[], []]);

    // The new primary has no replica, so nothing waits.
    await boost.click(APPROVER, 'approve');
    await boost.says('Applied');
    expect(web.writes).toHaveLength(1);
  },
);

test('while the replica is silent, status and help answer, and a card follows when it is back', async ({
  empty: stage,
}) => {
  const redis = await replicated(stage);
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  await stage.replica();
  await redis.cutOffReplica();

  await stage.hands.type(ONCALL, CHANNEL, 'scale prod/web max=5');
  await until('the request', async () => (await stage.eventsOf('requested')).length);
  expect(await stage.privately('status prod')).toContain('1/2/4');
  expect(await stage.privately('help')).toContain('scale');
  expect(stage.calls('chat.postMessage')).toEqual([]);
  expect((await stage.next(redis.reconnectReplica)).buttons).toContain('approve');
});

test('someone who tries again is not told that the first try worked, since a failover can lose it', async ({
  empty: stage,
}) => {
  const redis = await replicated(stage);
  for (const group of ['web', 'api']) stage.cloud.selfManagedGroup(`prod/${group}`, '1/2/4');
  await stage.replica();
  await stage.type(APPROVER, 'freeze prod/api reason=sale');
  await redis.cutOffReplica();
  const from = stage.workspace.messages.length;

  for (const [text, event] of [
    ['unfreeze prod/api', 'unfrozen'],
    ['scale prod/web max=5', 'requested'],
  ]) {
    await stage.hands.type(APPROVER, CHANNEL, text);
    await until(event, async () => (await stage.eventsOf(event)).length);
    await stage.hands.type(APPROVER, CHANNEL, text);
  }
  await sleep(1500);
  expect(textsSince(stage, from)).toEqual([]);
  await redis.losePrimary();
  await until('four answers', () => textsSince(stage, from).filter((text) => UNCONFIRMED.test(text)).length === 4);
});

test('a write that was held is planned again, so it keeps to what was done meanwhile', async ({ empty: stage }) => {
  const redis = await replicated(stage);
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  await stage.replica({ policy: { watch: false } });
  const card = await stage.storedCard('scale prod/web max=5');
  const read = hold(stage.aws.traffic, 'DescribeAutoScalingGroups', { after: true });
  await card.click(APPROVER, 'approve');
  await read.reached;
  await redis.cutOffReplica();
  read.release();
  await until('the intent', async () => (await stage.eventsOf('write_intended')).length);

  web.edit({ max: 20 });
  await sleep(1500);
  await redis.reconnectReplica();
  await until('the revision', async () => (await stage.eventsOf('revised')).length);
  expect([web.sizes, stage.calls('UpdateAutoScalingGroup')]).toEqual(['1/2/20', []]);
});

test('after 45 s of silence the bot goes on, says so, and does not wait again', { timeout: 150_000 }, async ({
  empty: stage,
}) => {
  const redis = await replicated(stage);
  const [web, api] = ['web', 'api'].map((group) => stage.cloud.selfManagedGroup(`prod/${group}`, '1/2/4'));
  const bot = await stage.replica();
  const isLost = async () => /^nodegroup_redis_replica_lost 1$/m.test(await (await bot.get('/metrics')).text());
  const card = await stage.storedCard('scale prod/web max=5');
  await redis.cutOffReplica();
  const cutAt = Date.now();

  await sleep(30_000);
  await card.click(APPROVER, 'approve');
  expect(await isLost()).toBe(false);
  await card.says('Applied', 35_000);
  expect(Date.now() - cutAt).toBeGreaterThan(44_000);
  await stage.apply('scale prod/api max=5');
  expect([web.sizes, api.sizes, await isLost()]).toEqual(['1/2/5', '1/2/5', true]);
  expect(bot.stdout.match(/silent for 45 s/g)).toHaveLength(1);

  await redis.reconnectReplica();
  await until('the metric to clear', async () => !(await isLost()));
});
