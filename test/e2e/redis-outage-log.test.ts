import { setTimeout as sleep } from 'node:timers/promises';
import { onOwnRedis } from '../support/redis.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

test('an outage that fails several due items again and again is logged once, without a stack', async ({ open }) => {
  const { redis, stage } = await onOwnRedis(open);
  const bot = await stage.replica({ policy: { expiresAfter: '5s' } });
  for (const name of ['a', 'b', 'c']) stage.cloud.selfManagedGroup(`prod/${name}`, '1/2/4');
  for (const name of ['a', 'b', 'c']) await stage.storedCard(`scale prod/${name} max=5`);
  await redis.call('CONFIG', 'SET', 'maxmemory', '1');

  await until('the first failure', () => bot.stdout.includes('OOM'));
  await sleep(4000);
  expect(bot.stdout.match(/^.*"level":"error".*$/gm)).toEqual([expect.not.stringContaining('"stack"')]);
});
