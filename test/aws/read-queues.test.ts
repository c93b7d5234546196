import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { classify } from '../../src/aws/errors.ts';
import { fixedTimeoutQueue, slidingTimeoutQueue } from '../../src/aws/reader.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const after = (ms) => () => new Promise((resolve) => setTimeout(resolve, ms, 'answered'));
const never = () => new Promise(() => {});

/** Queues a read every 2 ms. Returns how each ended, and the longest that any took. */
async function outcomesOf(queue, reads) {
  const ends = reads.map(async (read, index) => {
    await after(2 * index)();
    const start = Date.now();
    return [await queue(read).catch((error) => classify(error).code), Date.now() - start];
  });
  await vi.runAllTimersAsync();
  const ended = await Promise.all(ends);
  const count = (wanted) => ended.filter(([outcome]) => outcome === wanted).length;
  return { answered: count('answered'), timedOut: count('Timeout'), longest: Math.max(...ended.map(([, ms]) => ms)) };
}

test.for([fixedTimeoutQueue, slidingTimeoutQueue])(
  'when nothing answers, every queued read of lane %# ends in 8 s',
  async (open) => {
    const queue = open();
    expect(await outcomesOf(queue, Array(500).fill(never))).toEqual({ answered: 0, timedOut: 500, longest: 8000 });
    expect(await outcomesOf(queue, Array(50).fill(after(100)))).toMatchObject({ answered: 50 });
  },
);

test('every preview read in a burst is served, even if the burst is slow and one call is lost', async () => {
  const { longest, ...ends } = await outcomesOf(slidingTimeoutQueue(), [never, ...Array(999).fill(after(500))]);
  expect(ends).toEqual({ answered: 999, timedOut: 1 });
  expect(longest).toBeGreaterThan(30_000);
});

test('preview reads time out behind a hanging service, even while another service answers', async () => {
  const reads = Array.from({ length: 500 }, (_, index) => (index % 2 ? never : after(5)));
  expect((await outcomesOf(slidingTimeoutQueue(), reads)).longest).toBeLessThan(16_100);
});

test("the time-out of an approved change's read covers all its retries", async () => {
  const stumbles = () => after(5000)().then(() => Promise.reject(new Error('reset')));
  expect(await outcomesOf(fixedTimeoutQueue(), [stumbles])).toEqual({ answered: 0, timedOut: 1, longest: 8000 });
});
