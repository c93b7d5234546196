// The process dies before or after each call that a night makes, in turn. Another one must finish the night.
import { expect, test } from 'vitest';
import { HOUR } from '../../src/core/duration.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { followSleepConfig } from '../../src/workflow/sleep/follow-config.ts';
import { checkSleeps } from '../simulation/checks/sleeps.ts';
import { FakeClock } from '../simulation/fake-clock.ts';
import { PROD, World } from '../simulation/world.ts';

const sleep = { awake: 'daily 07:00-01:00', zone: 'UTC', channel: 'C0SLEEP000', notice: '15m' };

/** The clock begins at midnight. Returns how many steps there were. */
async function nightWithCrashAt(step) {
  const time = new FakeClock(1);
  const cloud = new Cloud(() => time.now);
  const groups = [cloud.managedGroup('prod/web', '2/7/9'), cloud.selfManagedGroup('prod/batch', '1/2/6')];
  const world = new World({ time, groups, clusters: { prod: { ...PROD, sleep } }, sleepsUntil: Infinity });
  world.deliver(followSleepConfig);
  await time.run(1000);
  let steps = 0;
  world.faultOccurs = (fault, weight) => fault === 'crash' && weight > 0 && ++steps === step;

  await time.run(3 * HOUR);
  const asleep = groups.map(({ sizes }) => sizes);
  await time.run(8 * HOUR);
  const [posts, errors] = [world.history.sleepPosts, world.history.errors];
  expect(
    {
      asleep,
      awake: groups.map(({ sizes }) => sizes),
      broken: [...checkSleeps(world), ...errors],
      locks: groups.map(world.lockHoldOn),
    },
    `a crash at step ${step}`,
  ).toEqual({ asleep: ['0/0/1', '0/0/0'], awake: ['2/7/9', '1/2/6'], broken: [], locks: [undefined, undefined] });
  expect(posts.at(-1).text, `a crash at step ${step}`).toContain('awake again');
  return steps;
}

test('a crash at any step loses neither the sleep nor the wake', { timeout: 300_000 }, async () => {
  const steps = await nightWithCrashAt(0);
  expect(steps).toBeGreaterThan(100);
  for (let step = 1; step <= steps; step++) await nightWithCrashAt(step);
});
