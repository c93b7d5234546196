import { expect, test } from 'vitest';
import { FLAVOURS, simulate } from './scenario.ts';
import { SAFEGUARDS } from './world.ts';

const TEST_TIMEOUT = 600_000;

test('300 seeds of faults break no promise', { timeout: TEST_TIMEOUT }, async () => {
  const events = [];
  let lostCommits = 0;
  for (let seed = 0; seed < 300; seed++) {
    const { world, violations } = await simulate(seed);
    expect(violations, `npm run simulate -- --seed ${seed}`).toEqual([]);
    events.push(...world.history.events.map(({ event }) => event));
    lostCommits += world.redisReplica?.lostCommits ?? 0;
  }
  expect(lostCommits).toBeGreaterThan(100);
  const least = {
    applied: 200,
    scheduled: 20,
    terminated: 15,
    drain_stopped: 10,
    changed_since: 2,
    sleep_announced: 8,
  };
  for (const [name, count] of Object.entries(least))
    expect(events.filter((event) => event === name).length, name).toBeGreaterThan(count);
});

test.for(Object.keys(FLAVOURS))('seeds of the %s flavour replay exactly', async (flavour) => {
  const eventsOf = async (seed) => (await simulate(seed, { flavour })).world.history.events;
  let compared = 0;
  for (let seed = 0; compared < 10; seed++) {
    const first = await eventsOf(seed);
    expect(await eventsOf(seed)).toEqual(first);
    compared += first.length;
  }
});

const EXPECTED_VIOLATIONS = {
  'version-check': /twice|second time|without a recorded|card said|while/,
  lock: /while/,
  'second-plan': /became/,
  deadline: /became|while|second time|card said/,
  'lease-renewal': /held .* too long/,
  rescheduling: /with nothing to do/,
  'emptiness-check': /killed/,
  'ready-wait': /Ready pods short|last Ready pod/,
  'single-send': /sent twice/,
  uncordon: /left .* cordoned/,
  'replica-wait': /without a recorded intent/,
  'late-wake': /had not woken/,
  notice: /without its notice/,
  'generation-test': /showed other limits|second time|not the bot's/,
};

test.for(Object.entries(SAFEGUARDS))(
  'without the %s, the checker finds a broken promise',
  { timeout: TEST_TIMEOUT },
  async ([without, flavour]) => {
    let broken = [];
    for (let seed = 0; seed < 1000 && !broken.length; seed++) {
      const { violations } = await simulate(seed, { without, flavour });
      broken = violations.filter(({ what }) => EXPECTED_VIOLATIONS[without].test(what));
    }
    expect(broken).not.toEqual([]);
  },
);
