// Two clusters that sleep every night for several days, with outages, freezes, timers, and people who wake them.
import { DAY, HOUR, MINUTE, SECOND } from '../../../src/core/duration.ts';
import { followSleepConfig } from '../../../src/workflow/sleep/follow-config.ts';
import { APPROVERS, PROD, REQUESTER } from '../world.ts';
import { isoTime, repeat, someGroup } from './people.ts';

const FAULTY_DAYS = 2 * DAY;
const CALM_DAYS = 1.5 * DAY;

const clock = (hour) => `${String(hour % 24).padStart(2, '0')}:00`;

function someSchedule({ pick }) {
  const from = pick([7, 7, 22]);
  const awake = `daily ${clock(from)}-${clock(from + pick([10, 13]))}`;
  return { awake, zone: 'UTC', channel: 'C0SLEEP000', ignore: ['tools'], notice: pick(['5m', '15m']) };
}

function someCommand({ time, groups, clusterOf }) {
  const { between, pick } = time;
  const group = pick(groups);
  const target = `${clusterOf(group)}/${group.name}`;
  return pick([
    `wake ${clusterOf(group)}`,
    `wake * for=${pick(['20s', '30m', '5h'])}`,
    'sleep *',
    `scale ${target} max=+2 for=${between(1, 6)}h`,
    `scale ${target} max=+2 at=${isoTime(time.now + between(1, 14) * HOUR)} for=1h`,
  ]);
}

/** Every replica is down. */
function goDown(world, ms) {
  const { time, history } = world;
  if (world.replicas.every(({ isDead }) => isDead)) return;
  history.downtimes.push({ from: time.now, to: time.now + ms });
  for (const replica of world.replicas) replica.restartAfter(ms);
}

export const sleep = {
  build(time, cloud) {
    const schedule = someSchedule(time);
    return {
      groups: ['prod/web-a', 'prod/tools', 'dev/web-b'].map((path) => someGroup(time, cloud, path)),
      clusters: {
        prod: { ...PROD, sleep: schedule },
        dev: { ...PROD, sleep: time.pick([schedule, someSchedule(time)]) },
      },
    };
  },

  play(world) {
    const { time, groups } = world;
    const { between, pick } = time;
    world.faultsEndAt = time.now + FAULTY_DAYS;
    world.hadFaults = true;
    world.sleepsUntil = world.faultsEndAt + CALM_DAYS;
    for (let at = time.now; at <= world.sleepsUntil + HOUR; at += 6 * HOUR)
      time.at(at, () => world.deliver(followSleepConfig));
    // Taking the schedules out of the config must wake whatever sleeps.
    time.at(world.sleepsUntil, () => {
      world.reconfigure({ prod: PROD, dev: PROD });
      time.after(MINUTE, () => world.deliver(followSleepConfig));
    });

    repeat(world, between(2, 8), FAULTY_DAYS, () => world.type(REQUESTER, someCommand(world)));
    repeat(world, between(0, 2), FAULTY_DAYS - 14 * HOUR, () => goDown(world, pick([1, 5, 13]) * HOUR));
    repeat(world, between(0, 2), FAULTY_DAYS - 12 * HOUR, () => {
      const rest = `for=${between(1, 12)}h${pick(['', '', ' except=scheduled'])} reason=release`;
      world.type(APPROVERS[0], `freeze ${pick(['prod', 'dev', 'prod/web-a'])} ${rest}`);
    });
    repeat(world, between(0, 8), FAULTY_DAYS, () => {
      const group = pick(groups);
      if (time.chance(0.3)) world.move('console', group, () => group.edit({ min: 1, max: between(4, 14) }));
      else world.move('autoscaler', group, () => group.autoscaleTo(group.live.desired + between(-2, 3)));
    });
    world.onSleepPost = ({ id, buttons }) => {
      if (buttons.length && time.now < world.faultsEndAt && time.chance(0.08))
        time.after(between(SECOND, 20 * MINUTE), () => world.clickWake(REQUESTER, id));
    };
  },
};
