// One cluster: globs, timers, undo and freezes.
import { SECOND } from '../../../src/core/duration.ts';
import { PROD, REQUESTER } from '../world.ts';
import { ACTIVE_PERIOD, freezeSometimes, moveGroups, repeat, someGroup, someSizes } from './people.ts';

export function someCommand({ time, groups }) {
  const { between, pick, chance } = time;
  const target = `prod/${chance(0.25) ? pick(['*', 'web-*']) : pick(groups).name}`;
  if (chance(0.08)) return `undo ${target}`;
  return `scale ${target} ${someSizes(time)}${chance(0.35) ? ` for=${between(10, 180)}s` : ''}`;
}

export const ordinary = {
  build: (time, cloud) => ({
    groups: ['web-a', 'web-b', 'api']
      .slice(0, time.between(1, 3))
      .map((name) => someGroup(time, cloud, `prod/${name}`)),
    clusters: { prod: { ...PROD, approvals: time.pick([1, 1, 2]) } },
  }),

  play(world) {
    const { between, pick } = world.time;
    repeat(world, between(2, 3), pick([5 * SECOND, ACTIVE_PERIOD / 2]), () =>
      world.type(REQUESTER, someCommand(world)),
    );
    freezeSometimes(world, 0.1);
    moveGroups(world, between(0, 12));
  },
};
