// A watched cluster: bounds that someone sets back, and groups that reach their max.
import { MINUTE, SECOND } from '../../../src/core/duration.ts';
import { wakeClusterWatch } from '../../../src/workflow/watch/wake.ts';
import { PROD, REQUESTER } from '../world.ts';
import { someCommand } from './ordinary.ts';
import { ACTIVE_PERIOD, moveGroups, repeat, someGroup } from './people.ts';

/** Long enough after the faults for a throttled watch to end its backoff and poll three times. */
const WATCH_AFTER_FAULTS = 12 * MINUTE;

export const watch = {
  build: (time, cloud) => ({
    groups: ['web-a', 'web-b'].slice(0, time.between(1, 2)).map((name) => someGroup(time, cloud, `prod/${name}`)),
    clusters: {
      prod: { ...PROD, watch: true, alerts: time.chance(0.6) ? { channel: 'C0ALERTS00', after: '1m' } : undefined },
    },
  }),

  play(world) {
    const { time, groups, faultsEndAt } = world;
    const { between, pick, chance } = time;
    world.watchedUntil = faultsEndAt + WATCH_AFTER_FAULTS;
    if (world.outage) world.outage.to = Math.min(world.outage.to, faultsEndAt);
    const wakeAllWatches = (context) =>
      Promise.all(context.config.clusters.map((cluster) => wakeClusterWatch(context, cluster)));
    for (let at = time.now; at < faultsEndAt + 5 * MINUTE; at += 45 * SECOND)
      time.at(at, () => world.deliver(wakeAllWatches));

    repeat(world, between(1, 2), ACTIVE_PERIOD / 3, () => world.type(REQUESTER, someCommand(world)));
    moveGroups(world, between(0, 3));
    for (const group of groups) {
      const { min, max } = group.live;
      const fill = () => world.move('autoscaler', group, () => group.autoscaleTo(99));
      repeat(world, pick([0, 1, 1, 2]), ACTIVE_PERIOD, () =>
        world.move('console', group, () => group.edit({ min, max })),
      );
      repeat(world, pick([0, 1, 2]), ACTIVE_PERIOD, fill);
      if (chance(0.3)) time.at(faultsEndAt + SECOND, fill);
    }
  },
};
