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
