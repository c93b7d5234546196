// Two clusters in two regions, each with its own approvers, and changes with a start and an end.
import { SECOND } from '../../../src/core/duration.ts';
import { HOME } from '../../../src/sandbox/aws/cloud.ts';
import { APPROVERS, PROD, REQUESTER } from '../world.ts';
import { ACTIVE_PERIOD, freezeSometimes, isoTime, moveGroups, repeat, someGroup, someSizes } from './people.ts';

const WEST = { ...HOME, region: 'us-west-2' };

function someCommand({ time }) {
  const { between, pick, chance } = time;
  const target = pick(['prod/web-a', 'west/web-c', 'prod,west/web-*', '*/*,!web-b', '*/*']);
  if (chance(0.05)) return `undo ${target}`;
  const start = chance(0.7) ? time.now + between(20, 150) * SECOND : undefined;
  const end = isoTime((start ?? time.now) + between(2, 150) * SECOND);
  const ending = pick(['', '', ` until=${end}`, ` until=${end}`, ` for=${between(10, 120)}s`]);
  return `scale ${target} ${someSizes(time)}${start ? ` at=${isoTime(start)}` : ''}${ending}`;
}

export const ahead = {
  build(time, cloud) {
    const { pick, between } = time;
    const approvers = pick([['U0THIRD'], ['U0THIRD', APPROVERS[0]]]);
    return {
      groups: [
        ...['web-a', 'web-b'].slice(0, between(1, 2)).map((name) => someGroup(time, cloud, `prod/${name}`)),
        someGroup(time, cloud, 'west/web-c', WEST),
      ],
      clusters: {
        prod: { ...PROD, approvals: pick([1, 1, 2]) },
        west: { ...PROD, region: WEST.region, approvers, approvals: between(1, approvers.length) },
      },
    };
  },

  play(world) {
    const { between, pick } = world.time;
    repeat(world, between(1, 3), pick([5 * SECOND, ACTIVE_PERIOD / 3]), () =>
      world.type(REQUESTER, someCommand(world)),
    );
    freezeSometimes(world, 0.3);
    moveGroups(world, between(0, 8));
  },
};
