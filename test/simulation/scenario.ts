// One seed's story: who does what and when, how AWS behaves, and what goes wrong.
import { DAY, MINUTE, SECOND } from '../../src/core/duration.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { check } from './checker.ts';
import { buttonsOf } from './reading.ts';
import { Timeline } from './timeline.ts';
import { APPROVERS, REQUESTER, World } from './world.ts';

const BUSY = 4 * MINUTE;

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
};

function build(seed, without) {
  const time = new Timeline(seed);
  const { between, pick, chance } = time;
  const cloud = new Cloud(() => time.now, {
    updateMs: between(1, 20) * SECOND,
    launchMs: between(1, 20) * SECOND,
    copyLagMs: pick([0, 30 * SECOND, DAY]),
    validatesAgainst: pick(['copy', 'asg']),
    pushesOldCopy: chance(0.5),
    readLagMs: pick([0, 3 * SECOND]),
    tokenLifeMs: pick([0, DAY]),
  });
  const groups = ['web-a', 'web-b', 'api'].slice(0, between(1, 3)).map((name) => {
    const sizes = `${between(0, 3)}/${between(3, 8)}/${between(8, 12)}`;
    return chance(0.6) ? cloud.managedGroup(`prod/${name}`, sizes) : cloud.selfManagedGroup(`prod/${name}`, sizes);
  });
  const world = new World({ time, groups, without, approvals: pick([1, 1, 2]), replicas: between(2, 3) });
  for (const [fault, most] of Object.entries(FAULTS))
    if (chance(0.5)) world.faults[fault] = (most * between(1, 10)) / 10;
  return world;
}

function someCommand({ time: { between, pick, chance }, groups }) {
  const target = `prod/${chance(0.25) ? pick(['*', 'web-*']) : pick(groups).name}`;
  if (chance(0.08)) return `undo ${target}`;
  const low = between(0, 8);
  const sizes = pick([
    `max=${between(3, 20)}`,
    `max=+${between(1, 4)}`,
    `min=${low}`,
    `desired=${between(2, 9)}`,
    `min=${low} max=${low + between(1, 12)}`,
    'min=0 desired=0',
  ]);
  return `scale ${target} ${sizes}${chance(0.35) ? ` for=${between(10, 180)}s` : ''}`;
}

/** People read the card, then click a little later, on what they read: often twice, sometimes all at once. */
function react(world, card) {
  const { time } = world;
  const { between, pick, chance } = time;
  const seen = card.versions.at(-1).content;
  const buttons = buttonsOf(seen);
  const click = (user, button, ms) => time.after(ms, () => world.click(user, card, seen, button));
  const [first] = buttons;
  if (!first || card.versions.length > 12) return;
  if (!first.action_id.startsWith('approve')) {
    if (chance(0.04)) click(REQUESTER, pick(buttons), between(1, 30) * SECOND);
    return;
  }
  const delay = pick([1, 1, 5, 15, 40]) * SECOND;
  // On a coarse grid, so that clicks on different cards meet.
  const together = delay + 4 * SECOND - ((time.now + delay) % (4 * SECOND));
  for (const user of [...APPROVERS, pick(APPROVERS), REQUESTER]) {
    if (chance(user === REQUESTER ? 0.1 : 0.75)) click(user, first, together + pick([0, 1, 300, 20 * SECOND]));
  }
  if (chance(0.06)) click(pick([REQUESTER, ...APPROVERS]), pick(buttons.slice(1)), together);
}

function schedule(world) {
  const { time, groups } = world;
  const { between, pick, chance } = time;
  const repeat = (times, within, deed) => {
    for (let left = times; left > 0; left--) time.after(between(0, within), deed);
  };
  world.onCardChanged = (card) => react(world, card);
  repeat(between(2, 4), pick([5 * SECOND, BUSY / 2]), () => world.type(REQUESTER, someCommand(world)));
  repeat(Number(chance(0.1)), BUSY / 2, () =>
    world.type(APPROVERS[0], `freeze prod for=${between(5, 90)}s reason=release`),
  );
  repeat(between(0, 12), BUSY, () => {
    const group = pick(groups);
    world.move('autoscaler', group, () => group.autoscaleTo(group.live.desired + between(-3, 4)));
  });
  repeat(pick([0, 0, 1, 3]), BUSY, () => {
    const group = pick(groups);
    world.move('console', group, () =>
      group.edit(chance(0.5) ? { max: group.live.min + between(1, 12) } : { min: between(0, group.live.max) }),
    );
  });
}

export async function simulate(seed, without) {
  const world = build(seed, without);
  schedule(world);
  await world.time.run(2 * BUSY);

  // The faults stop, and the load goes. From here on everything must come to an end.
  world.faults = {};
  for (const group of world.groups)
    if (world.time.chance(0.95)) world.move('autoscaler', group, () => group.autoscaleTo(0));
  const isQuiet = await world.time.run(3 * DAY);
  return { world, ...(await check(world, isQuiet)) };
}
