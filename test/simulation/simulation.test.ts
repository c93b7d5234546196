import { expect, test } from 'vitest';
import { simulate } from './scenario.ts';
import { SAFEGUARDS } from './world.ts';

const PATIENCE = 600_000;

test('300 seeds of faults break no promise', { timeout: PATIENCE }, async () => {
  const events = [];
  for (let seed = 0; seed < 300; seed++) {
    const { world, violations } = await simulate(seed);
    expect(violations, `npm run simulate -- --seed ${seed}`).toEqual([]);
    events.push(...world.ledger.events.map(({ event }) => event));
  }
  const least = { applied: 200, scheduled: 20, terminated: 30, drain_stopped: 10, changed_since: 2 };
  for (const [name, count] of Object.entries(least))
    expect(events.filter((event) => event === name).length, name).toBeGreaterThan(count);
});

test.for([
  { seed: 9121, story: 'a cancel that skips the last waiting groups ends the request' },
  { seed: 79843, story: 'Extend on an undo whose timer is through gets a duration' },
  { seed: 9949, story: 'a restore that an undo brought back is not taken for a change by someone else' },
])('$story', async ({ seed }) => expect((await simulate(seed)).violations).toEqual([]));

test.for([
  { seed: 42490, promise: 3, race: 'frozen', story: 'a write that a frozen process sent is made a second time' },
  { seed: 1679, promise: 3, race: 'mimicked', story: 'someone reverts an unanswered write, which is sent again' },
  { seed: 46544, promise: 4, race: 'late', story: 'a late write lands after its request has let go of the lock' },
  {
    seed: 57897,
    promise: 'direction',
    race: 'skewed',
    story: 'a clock that is ahead frees a lock before reads show the write',
  },
  { seed: 5339, promise: 'watch', race: 'unrecorded', story: 'an alert that Slack never confirmed cannot be ended' },
  { seed: 1729, promise: 'watch', race: 'unrecorded', story: 'a process is cut off with an alert just posted' },
])('it is a stated race when $story', async ({ seed, promise, race }) => {
  const { violations, races } = await simulate(seed);
  expect(violations).toEqual([]);
  expect(races).toContainEqual(expect.objectContaining({ promise, race }));
});

test.for([0, 4, 2, 19])('seed %i replays exactly', async (seed) => {
  const [first, second] = [await simulate(seed), await simulate(seed)];
  expect(first.world.ledger.events.length).toBeGreaterThan(1);
  expect(second.world.ledger.events).toEqual(first.world.ledger.events);
});

const SIGNS = {
  'version-check': /twice|second time|without a recorded|card said|while/,
  lock: /while/,
  'second-plan': /became/,
  deadline: /became|while|second time|card said/,
  'lease-renewal': /held .* too long/,
  rescheduling: /with nothing to do/,
  'emptiness-check': /killed/,
  'single-send': /sent twice/,
  uncordon: /left .* cordoned/,
};

test.for(Object.entries(SAFEGUARDS))(
  'without the %s, the checker finds a broken promise',
  { timeout: PATIENCE },
  async ([without, flavour]) => {
    let broken = [];
    for (let seed = 0; seed < 1000 && !broken.length; seed++) {
      const { violations } = await simulate(seed, { without, flavour });
      broken = violations.filter(({ what }) => SIGNS[without].test(what));
    }
    expect(broken).not.toEqual([]);
  },
);
