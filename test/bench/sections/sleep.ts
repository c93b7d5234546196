// Many clusters that sleep and wake at the same minute.
import { setTimeout as pause } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../../src/core/duration.ts';
import { APPROVER, OTHER_CHANNEL } from '../../support/stage.ts';
import { until } from '../../support/wait.ts';
import { against, atMost, FLAT, show } from '../report.ts';
import { using } from '../rig.ts';

const GROUPS = 6;

const clock = (time) => new Date(time).toISOString().slice(11, 16);

/** The cluster c0 never sleeps, and takes the approved changes. The others sleep for the minute that begins at `from`. */
function fleetOf(sleeping, from) {
  const sleep = {
    awake: `daily ${clock(from + MINUTE)}-${clock(from)}`,
    zone: 'UTC',
    channel: OTHER_CHANNEL,
    notice: '5s',
  };
  return { clusters: sleeping + 1, groups: GROUPS, configOf: (c) => ({ watch: false, ...(c && { sleep }) }) };
}

/** From `time` until the last write that the schedule sends for it. Meanwhile a change is approved, and timed too. */
async function wave({ stage }, time, group) {
  const card = await stage.card(`scale c0/${group} max=+1`);
  const groups = stage.cloud.clusters.slice(1).flatMap((cluster) => cluster.groups);
  const count = groups[0].writes.length;
  await pause(time + SECOND - Date.now());
  const toWrite = await clickToWrite(stage, card, group);
  await until('the writes', () => groups.every(({ writes }) => writes.length > count), 40_000);
  const delays = groups.map(({ writes }) => writes[count].at - time);
  if (Math.min(...delays) < 0) throw new Error('A write came before its time.');
  return { last: Math.max(...delays), toWrite };
}

async function clickToWrite(stage, card, name) {
  const { writes } = stage.cloud.cluster('c0').groups.find((group) => group.name === name);
  const clickedAt = Date.now();
  await card.click(APPROVER, 'approve');
  return (await until('the approved write', () => writes[0])).at - clickedAt;
}

export async function sleep() {
  // The sweep of the schedules runs every 15 s, so idle traffic is counted over just that long.
  const few = await using(fleetOf(10, Date.now() + 60 * MINUTE), (rig) =>
    pause(2 * SECOND).then(() => rig.idleRedisCommands(15)),
  );
  const from = Math.ceil((Date.now() + 50 * SECOND) / MINUTE) * MINUTE;
  await using(fleetOf(50, from), async (rig) => {
    await pause(2 * SECOND);
    const idle = await rig.idleRedisCommands(15);
    against('Redis commands when idle, 50 sleep schedules', idle, '10 schedules', few, FLAT, '/s');
    await clickToWrite(rig.stage, await rig.stage.card('scale c0/g0 max=+1'), 'g0');
    const alone = await clickToWrite(rig.stage, await rig.stage.card('scale c0/g1 max=+1'), 'g1');
    const [slept, woke] = [await wave(rig, from, 'g2'), await wave(rig, from + MINUTE, 'g3')];
    atMost('Sleep time to the last write, 50 clusters of 6', slept.last, 10_000, 'ms');
    atMost('Wake time to the last write, 50 clusters of 6', woke.last, 10_000, 'ms');
    const worst = Math.max(slept.toWrite, woke.toWrite);
    atMost('Click to write, while those sleep or wake', worst, 1000, 'ms', `${show(alone, 'ms')}, before`);
  });
}
