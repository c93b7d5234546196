import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { classify } from '../../src/aws/errors.ts';
import { patientQueue, promptQueue } from '../../src/aws/reader.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const after = (ms) => () => new Promise((resolve) => setTimeout(resolve, ms, 'answered'));
const never = () => new Promise(() => {});

/** Queues a read every 2 ms. Returns how each ended, and the longest that any took. */
async function outcomesOf(lane, reads) {
  const ends = reads.map(async (read, index) => {
    await after(2 * index)();
    const start = Date.now();
    return [await lane(read).catch((error) => classify(error).code), Date.now() - start];
  });
  await vi.runAllTimersAsync();
  const ended = await Promise.all(ends);
  const count = (wanted) => ended.filter(([outcome]) => outcome === wanted).length;
  return { answered: count('answered'), timedOut: count('Timeout'), longest: Math.max(...ended.map(([, ms]) => ms)) };
}

test.for([promptQueue, patientQueue])(
  'when nothing answers, every queued read of lane %# ends in 8 s',
  async (open) => {
    const lane = open();
    expect(await outcomesOf(lane, Array(500).fill(never))).toEqual({ answered: 0, timedOut: 500, longest: 8000 });
    expect(await outcomesOf(lane, Array(50).fill(after(100)))).toMatchObject({ answered: 50 });
  },
);

test('a burst of previews is served in full, though it takes long and a call is lost', async () => {
  const { longest, ...ends } = await outcomesOf(patientQueue(), [never, ...Array(999).fill(after(500))]);
  expect(ends).toEqual({ answered: 999, timedOut: 1 });
  expect(longest).toBeGreaterThan(30_000);
});

test('previews do not queue on behind a service that hangs while another answers', async () => {
  const reads = Array.from({ length: 500 }, (_, index) => (index % 2 ? never : after(5)));
  expect((await outcomesOf(patientQueue(), reads)).longest).toBeLessThan(16_100);
});

test("an approved read's time covers all its tries", async () => {
  const stumbles = () => after(5000)().then(() => Promise.reject(new Error('reset')));
  expect(await outcomesOf(promptQueue(), [stumbles])).toEqual({ answered: 0, timedOut: 1, longest: 8000 });
});
