import { expect, test } from 'vitest';
import { simulate } from './scenario.ts';
import { SAFEGUARDS } from './world.ts';

test('300 seeds of faults break no promise', async () => {
  let writes = 0;
  for (let seed = 0; seed < 300; seed++) {
    const { world, violations } = await simulate(seed);
    expect(violations, `npm run simulate -- --seed ${seed}`).toEqual([]);
    writes += world.ledger.sent.length;
  }
  expect(writes).toBeGreaterThan(500);
});

test.for([
  { seed: 71948, promise: 1, race: 'late', story: 'a late write lands just before a read, which does not show it' },
  { seed: 140332, promise: 1, race: 'frozen', story: 'a frozen write lands just before its own restore reads' },
  { seed: 144609, promise: 3, race: 'frozen', story: 'a frozen write reverts an unanswered one, which is sent again' },
])('it is a stated race when $story', async ({ seed, promise, race }) => {
  const { violations, races } = await simulate(seed);
  expect(violations).toEqual([]);
  expect(races).toContainEqual(expect.objectContaining({ promise, race }));
});

test('a seed replays exactly', async () => {
  const [first, second] = [await simulate(1), await simulate(1)];
  expect(first.world.ledger.events.length).toBeGreaterThan(5);
  expect(second.world.ledger.events).toEqual(first.world.ledger.events);
});

test.for(SAFEGUARDS)('without the %s, the checker finds a broken promise', async (safeguard) => {
  let broken = [];
  for (let seed = 0; seed < 1000 && !broken.length; seed++) {
    broken = (await simulate(seed, safeguard)).violations.filter(({ promise }) => promise !== 'ends');
  }
  expect(broken).not.toEqual([]);
});
