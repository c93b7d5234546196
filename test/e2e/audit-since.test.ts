import { DAY, MINUTE } from '../../src/core/duration.ts';
import { runBin } from '../support/processes.ts';
import { onOwnRedis } from '../support/redis.ts';
import { expect, test } from '../support/test.ts';

const SINCE = Date.parse('2026-03-01T00:00Z');

test('--since skips what was stored earlier, and leaves out no event of its period', async ({ open }) => {
  const { redis, stage } = await onOwnRedis(open);
  await stage.connect();
  const add = (storedAt, request, event, at = storedAt) => {
    const line = JSON.stringify({ format: 1, time: new Date(at).toISOString(), cluster: 'prod', request, event });
    return stage.redis.xadd(`${stage.prefix}audit`, `${storedAt}-0`, 'event', line);
  };
  await Promise.all(Array.from({ length: 5000 }, (_, n) => add(SINCE - DAY + n, `old-${n}`, 'requested')));
  await add(SINCE - MINUTE, 'by-a-fast-clock', 'requested', SINCE);
  await add(SINCE + 1, 'old-1', 'applied');
  await add(SINCE + 2, 'new', 'requested');

  async function requests(...flags) {
    await redis.call('CONFIG', 'RESETSTAT');
    const { stdout } = await runBin(['audit', '--since', '2026-03-01', ...flags], stage.environment());
    const [, pages] = /cmdstat_xrange:calls=(\d+)/.exec(await redis.call('INFO', 'commandstats'));
    return [Number(pages), ...stdout.match(/(?<="request":")[^"]+/g)];
  }
  expect(await requests()).toEqual([1, 'by-a-fast-clock', 'old-1', 'new']);
  expect(await requests('--summary')).toEqual([2, 'by-a-fast-clock', 'new']);
});
