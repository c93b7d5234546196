// What people and the autoscaler do in every flavour.
import { MINUTE, SECOND } from '../../../src/core/duration.ts';
import { buttonsOf } from '../card-text.ts';
import { APPROVERS, REQUESTER } from '../world.ts';

export const ACTIVE_PERIOD = 4 * MINUTE;

export const isoTime = (time) => new Date(time).toISOString().replace(/\.\d+/, '');

export function repeat({ time }, times, within, action) {
  for (let left = times; left > 0; left--) time.after(time.between(0, within), action);
}

export function someGroup({ between, chance }, cloud, path, place) {
  const sizes = `${between(0, 3)}/${between(3, 8)}/${between(8, 12)}`;
  // With a launch error, the group keeps its instances but cannot launch more.
  const group = cloud[chance(0.6) ? 'managedGroup' : 'selfManagedGroup'](path, sizes, {}, place);
  if (chance(0.02)) group.traits.launchError = 'We currently do not have sufficient capacity.';
  return group;
}

export function someSizes({ between, pick }) {
  const low = between(0, 8);
  return pick([
    `max=${between(3, 20)}`,
    `max=+${between(1, 4)}`,
    `min=${low}`,
    `desired=${between(2, 9)}`,
    `min=${low} max=${low + between(1, 12)}`,
    'min=0 desired=0',
  ]);
}

/** People read the card, then click a little later, on what they read: often twice, sometimes all at once. */
export function react(world, card) {
  const { time, clusters } = world;
  const { between, pick, chance } = time;
  const seen = card.versions.at(-1).content;
  const buttons = buttonsOf(seen);
  const approvers = [...new Set(Object.values(clusters).flatMap((cluster) => cluster.approvers))];
  const click = (user, button, ms) => time.after(ms, () => world.click(user, card, seen, button));
  const [first] = buttons;
  if (!first || card.versions.length > 12) return;
  if (!first.action_id.startsWith('approve')) {
    const button = pick(buttons);
    const odds = { reject: 0.15, cancel: 0.15 }[button.action_id] ?? 0.04;
    if (chance(odds)) click(button.action_id === 'reject' ? pick(approvers) : REQUESTER, button, between(100, 30_000));
    return;
  }
  const delay = pick([1, 1, 5, 15, 40]) * SECOND;
  // On a coarse grid, so that clicks on different cards meet.
  const together = delay + 4 * SECOND - ((time.now + delay) % (4 * SECOND));
  for (const user of [...approvers, pick(approvers), REQUESTER]) {
    if (chance(user === REQUESTER ? 0.1 : 0.6)) click(user, first, together + pick([0, 1, 300, 20 * SECOND]));
  }
  if (chance(0.06)) click(pick([REQUESTER, ...approvers]), pick(buttons.slice(1)), together);
}

export function freezeSometimes(world, odds, target = 'prod') {
  const { between, chance } = world.time;
  repeat(world, Number(chance(odds)), ACTIVE_PERIOD / 2, () =>
    world.type(APPROVERS[0], `freeze ${target} for=${between(5, 90)}s reason=release`),
  );
}

export function moveGroups(world, autoscalings) {
  const { time, groups } = world;
  const { between, pick, chance } = time;
  repeat(world, autoscalings, ACTIVE_PERIOD, () => {
    const group = pick(groups);
    world.move('autoscaler', group, () => group.autoscaleTo(group.live.desired + between(-3, 4)));
  });
  repeat(world, pick([0, 0, 1, 3]), ACTIVE_PERIOD, () => {
    const group = pick(groups);
    world.move('console', group, () =>
      group.edit(chance(0.5) ? { max: group.live.min + between(1, 12) } : { min: between(0, group.live.max) }),
    );
  });
}
