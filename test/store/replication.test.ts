import { checkWait } from '../../src/cli/doctor/redis.ts';
import { openRedis } from '../../src/store/redis-connection.ts';
import { readDurability, waitRefusal } from '../../src/store/redis-inspect.ts';
import { followReplication } from '../../src/store/redis-replication.ts';
import { StoreUnavailable } from '../../src/workflow/ports.ts';
import { startRedis } from '../support/redis.ts';
import { startWithReplica } from '../support/redis-topologies.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

async function following(stage, redis, longestHoldMs) {
  stage.onClose(redis.remove);
  const client = await openRedis(redis.url);
  const replication = followReplication(client, stage.prefix, () => {}, longestHoldMs);
  stage.onClose(() => client.disconnect());
  stage.onClose(replication.stop);
  await replication.checkpoint()?.replicated();
  return { client, replication };
}

test('with no replica there is nothing to wait for, and no second connection', async ({ empty }) => {
  const redis = await startRedis();
  const { client, replication } = await following(empty, redis);
  expect(replication.checkpoint()).toBeUndefined();
  expect(await client.info()).toMatch(/^connected_clients:1\r$/m);
});

test("under release 0.2's ACL nothing waits, and doctor gives the fix", async ({ empty }) => {
  const redis = await startWithReplica();
  await redis.primary.call('ACL', 'SETUSER', 'bot', '-wait');
  const { client, replication } = await following(empty, redis);
  expect([replication.state(), replication.checkpoint()]).toEqual(['refused', undefined]);
  expect(checkWait(await readDurability(client), await waitRefusal(client, empty.prefix))).toEqual([
    { level: 'warn', text: expect.stringContaining('Add +wait') },
  ]);
});

test.for(['allowed', 'refused'])("with INFO %s, the wait covers another client's write", async (info, { empty }) => {
  const redis = await startWithReplica();
  if (info === 'refused') await redis.primary.call('ACL', 'SETUSER', 'bot', '-info');
  const { replication } = await following(empty, redis);
  await until('the replica to be known', () => replication.state() === 'acknowledging');
  await redis.cutOffReplica();
  await redis.primary.call('SET', 'written', 'by another');
  const seen = replication
    .checkpoint()
    .replicated()
    .then(async (result) => [result, await redis.replica.call('GET', 'written')]);
  await until('the silence', () => replication.state() === 'silent');
  await redis.reconnectReplica();
  expect(await seen).toEqual([{ wasHeld: expect.any(Boolean) }, 'by another']);
});

test("whoever waits behind another's unanswered WAIT counts as held, even if their own is answered", async ({
  empty,
}) => {
  const redis = await startWithReplica();
  const { replication } = await following(empty, redis);
  await until('the replica to be known', () => replication.state() === 'acknowledging');
  redis.replica.signal('SIGSTOP');
  const waits = [replication.checkpoint().replicated(), replication.checkpoint().replicated()];
  await until('the silence', () => replication.state() === 'silent');
  redis.replica.signal('SIGCONT');
  expect(await Promise.all(waits)).toEqual([{ wasHeld: true }, { wasHeld: true }]);
});

test('a reconnection leaves a held commit unanswered, and the hold goes on without starting again', async ({
  empty,
}) => {
  const redis = await startWithReplica();
  const { client, replication } = await following(empty, redis, 8000);
  await redis.cutOffReplica();
  const checkpoint = replication.checkpoint();
  const held = checkpoint.replicated().catch((error) => error);
  await until('the silence', () => replication.state() === 'silent');

  client.disconnect(true);
  expect(await held).toBeInstanceOf(StoreUnavailable);
  await until('the reconnection', () => client.status === 'ready');
  expect([checkpoint.isCurrent(), replication.checkpoint().isReplicaSilent]).toEqual([false, true]);
  expect(await replication.checkpoint().replicated()).toEqual({ wasHeld: true });
  expect([replication.state(), replication.checkpoint()]).toEqual(['lost', undefined]);
});
