import { runBin } from '../support/processes.ts';
import { onOwnRedis } from '../support/redis.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const limited = (policy) => ['--maxmemory', '100mb', '--maxmemory-policy', policy];

test.for(['allkeys-lru', 'allkeys-random'])('%s with a memory limit stops the start', async (policy, { open }) => {
  const { stage } = await onOwnRedis(open, limited(policy));
  expect(await runBin(['start'], stage.environment())).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(new RegExp(`${policy}.*Set maxmemory-policy noeviction`)),
  });
});

test.for([
  ['evicts only keys that expire', limited('volatile-lru')],
  ['has no memory limit', ['--maxmemory-policy', 'allkeys-lru']],
  ['hides its policy', [...limited('allkeys-lru'), '--user', 'default', 'on', 'nopass', '~*', '+@all', '-info']],
])('the bot starts on a Redis that %s', async ([, settings], { open }) => {
  const { stage } = await onOwnRedis(open, settings);
  expect(await (await stage.replica()).isReady()).toBe(true);
});

test('a Redis that begins to evict later gets a log line', async ({ open }) => {
  const { redis, stage } = await onOwnRedis(open);
  const bot = await stage.replica();
  await redis.call('CONFIG', 'SET', 'maxmemory', '100mb', 'maxmemory-policy', 'allkeys-lru');
  await redis.call('CLIENT', 'KILL', 'TYPE', 'normal');
  await until('the log line', () => /"level":"error".*Set maxmemory-policy noeviction/.test(bot.stdout));
});
