// Builds and runs one seed's scenario: its flavour, how AWS behaves, and what goes wrong.

import { DAY, MINUTE, SECOND } from '../../src/core/duration.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { check } from './checker.ts';
import { RedisReplica, takeCardsOfLostRequests } from './failover.ts';
import { FakeClock } from './fake-clock.ts';
import { ahead } from './flavours/ahead.ts';
import { drain } from './flavours/drain.ts';
import { ordinary } from './flavours/ordinary.ts';
import { ACTIVE_PERIOD, react } from './flavours/people.ts';
import { pools } from './flavours/pools.ts';
import { sleep } from './flavours/sleep.ts';
import { watch } from './flavours/watch.ts';
import { World } from './world.ts';

export const FLAVOURS = { ordinary, ahead, drain, watch, sleep, pools };
const FLAVOUR_ROTATION = [
  'ordinary',
  'ahead',
  'drain',
  'ordinary',
  'ahead',
  'drain',
  'pools',
  'ahead',
  'drain',
  'watch',
];
/** A seed of the sleep flavour covers several days, so only one in a hundred is of it. */
export const flavourOf = (seed) => (seed % 100 === 13 ? 'sleep' : FLAVOUR_ROTATION[seed % FLAVOUR_ROTATION.length]);

/** The highest probability of each fault. A seed has about half of them switched on. */
const FAULTS = {
  crash: 0.004,
  pause: 0.004,
  storeDown: 0.004,
  slow: 0.04,
  throttle: 0.15,
  lostWrite: 0.2,
  lateWrite: 0.15,
  lostReply: 0.25,
  frozenAtSend: 0.02,
  updateFails: 0.1,
  noUpdateId: 0.1,
  slackLimits: 0.15,
  slackSilent: 0.08,
  lookupFails: 0.05,
  kubernetesDown: 0.05,
};
/** The share of seeds in which Redis has a replica, and fails over. */
const FAILOVER_SHARE = 0.15;
const STALLS = ['crash', 'pause', 'storeDown', 'slow', 'throttle', 'frozenAtSend'];

function build(seed, flavour, without, hasFailovers) {
  const time = new FakeClock(seed);
  const { between, pick, chance } = time;
  const cloud = new Cloud(() => time.now, {
    updateMs: chance(0.005) ? 70 * MINUTE : between(1, 12) * SECOND,
    launchMs: between(1, 12) * SECOND,
    terminateMs: pick([300, 20 * SECOND]),
    copyLagMs: pick([0, 30 * SECOND, DAY]),
    validatesAgainst: pick(['copy', 'asg']),
    pushesOldCopy: chance(0.5),
    readLagMs: pick([0, 3 * SECOND]),
    tokenLifeMs: pick([0, DAY]),
  });
  const world = new World({
    ...flavour.build(time, cloud),
    time,
    without,
    replicas: between(2, 3),
    // Replicas are within a second of Redis's clock, or use their own clocks where Redis does not allow TIME.
    skewMs: pick([0, 0, 2 * SECOND, 20 * SECOND]),
    postedAt: chance(0.5) ? {} : undefined,
    faultsEndAt: time.now + 1.5 * ACTIVE_PERIOD,
  });
  for (const [fault, most] of Object.entries(FAULTS))
    if (chance(0.5)) world.faults[fault] = (most * between(1, 10)) / 10;
  world.hadFaults = STALLS.some((fault) => world.faults[fault]);
  if (chance(0.06)) {
    const from = time.now + between(0, ACTIVE_PERIOD / 3);
    const { region } = pick(world.groups).around;
    world.outage = { region, kind: pick(['hangs', 'crawls']), from, to: from + pick([1, 1, 25, 70]) * MINUTE };
  }
  if (hasFailovers) Object.assign(world, { redisReplica: new RedisReplica(world), hadFaults: true });
  return world;
}

/** This is drawn apart from the seed's other choices, so that it changes none of them. */
const drawsFailovers = (seed) => new FakeClock(`failover ${seed}`).chance(FAILOVER_SHARE);

export async function simulate(
  seed,
  { without, flavour = flavourOf(seed), hasFailovers = without === 'replica-wait' || drawsFailovers(seed) } = {},
) {
  const world = build(seed, FLAVOURS[flavour], without, hasFailovers);
  const { time, groups } = world;
  world.onCard = (card) => react(world, card);
  FLAVOURS[flavour].play(world);
  await time.run(world.faultsEndAt - time.now);

  // The faults stop, and the autoscaler scales down. From here on everything must come to an end.
  world.faults = {};
  for (const group of groups) if (time.chance(0.95)) world.move('autoscaler', group, () => group.autoscaleTo(0));
  const isIdle = await time.run(9 * DAY);
  const lostCards = takeCardsOfLostRequests(world);
  const { violations, races } = await check(world, isIdle);
  return { world, violations: [...violations, ...lostCards], races };
}
