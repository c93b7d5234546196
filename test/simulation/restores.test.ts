import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY, MINUTE, SECOND } from '../../src/core/duration.ts';
import { assignments } from '../../src/core/sizes.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { buttonsOf } from './card-text.ts';
import { check } from './checker.ts';
import { FakeClock } from './fake-clock.ts';
import { APPROVERS, REQUESTER, World } from './world.ts';

// The bot sets even bounds and the console odd ones, so an edit never looks like the bot's own value.
const bounds = (odd) =>
  fc.record(
    { min: fc.nat(9).map((n) => 2 * n + odd), max: fc.nat(19).map((n) => 20 + 2 * n + odd) },
    { requiredKeys: [] },
  );
const minutes = fc.integer({ min: 1, max: 20 });
const anyStep = fc.oneof(
  { weight: 3, arbitrary: fc.record({ boost: bounds(0), minutes }) },
  fc.record({ extend: fc.constant(true) }),
  fc.record({ permanent: bounds(0) }),
  fc.record({ edit: bounds(1) }),
  { weight: 2, arbitrary: fc.record({ autoscale: fc.nat(60) }) },
  { weight: 2, arbitrary: fc.record({ wait: minutes }) },
);

/** Returns the bounds that should be left once every timer has run out. */
async function play(world, web, steps) {
  const { time, history } = world;
  const lasting = { min: web.live.min, max: web.live.max };
  const newest = (action) =>
    [...history.cards.values()].findLast((card) =>
      buttonsOf(card.versions.at(-1).content).some(({ action_id }) => action_id.startsWith(action)),
    );
  async function press(user, action) {
    const card = newest(action);
    const seen = card?.versions.at(-1).content;
    if (card)
      world.click(
        user,
        card,
        seen,
        buttonsOf(seen).find(({ action_id }) => action_id.startsWith(action)),
      );
    await time.run(10 * SECOND);
  }

  for (const step of steps) {
    const sizes = step.boost ?? step.permanent;
    const known = history.cards.size;
    if (sizes && assignments(sizes))
      world.type(REQUESTER, `scale prod/web ${assignments(sizes)}${step.boost ? ` for=${step.minutes}m` : ''}`);
    if (step.extend) await press(REQUESTER, 'extend');
    if (step.autoscale !== undefined) world.move('autoscaler', web, () => web.autoscaleTo(step.autoscale));
    if (step.edit && web.status !== 'UPDATING') {
      Object.assign(lasting, step.edit);
      world.move('console', web, () => web.edit(step.edit));
    }
    await time.run((step.wait ?? 0) * MINUTE + 2 * SECOND);
    // A restore may hold the lock, or move the bounds and make a revision.
    for (let tries = 0; tries < 5 && newest('approve'); tries++) await press(APPROVERS[0], 'approve');
    if (step.permanent && history.cards.size > known) Object.assign(lasting, step.permanent);
  }
  return lasting;
}

test('over boosts, extensions, edits and autoscaler moves, no restore plans a removal and none is lost', async () => {
  let restores = 0;
  const property = fc.asyncProperty(
    fc.array(anyStep, { minLength: 2, maxLength: 12, size: 'max' }),
    fc.boolean(),
    async (steps, isManaged) => {
      const time = new FakeClock(1);
      const web = new Cloud(() => time.now)[isManaged ? 'managedGroup' : 'selfManagedGroup']('prod/web', '1/5/21');
      const world = new World({ time, groups: [web] });
      const lasting = await play(world, web, steps);
      await time.run(30 * MINUTE);
      world.move('autoscaler', web, () => web.autoscaleTo(0));

      expect((await check(world, await time.run(2 * DAY))).violations).toEqual([]);
      expect(web.live).toMatchObject(lasting);
      for (const { event, restore, atApply } of world.history.events) {
        if (event !== 'write_intended' || !restore) continue;
        restores++;
        expect(atApply.after.desired).toBeGreaterThanOrEqual(atApply.before.desired);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
  expect(restores).toBeGreaterThan(200);
}, 600_000);
