// A cluster that is awake from 07:00 to 20:00 UTC, on a stage whose clock begins at 18:00.
import { DAY, HOUR, MINUTE, SECOND } from '../../src/core/duration.ts';
import { Shown } from '../support/shown.ts';
import { CHANNEL } from '../support/stage.ts';
import { until } from '../support/wait.ts';

export const SCHEDULE = { awake: 'daily 07:00-20:00', zone: 'UTC', channel: CHANNEL };

/** How long it is until the clock next shows this time, given as 19:45. */
function timeUntil(stage, time) {
  const [hours, minutes] = time.split(':').map(Number);
  return (hours * HOUR + minutes * MINUTE - (stage.now() % DAY) + DAY) % DAY;
}

export function beginAtSix(stage) {
  stage.jump(timeUntil(stage, '18:00'));
  Object.assign(stage.cloud.behaviour, { updateMs: 0, launchMs: 0, terminateMs: 0 });
}

/** Starts the bot, and waits until it has read its schedules. */
export async function startWith(stage, policy = {}) {
  await stage.start({ policy: { sleep: SCHEDULE, ...policy } });
  await until('the schedule', async () => (await stage.store.latest('sleeps', 1)).length);
}

/** Lets the bot finish what it is doing, and show it in Slack. */
export async function settle(stage) {
  for (let turn = 0; turn < 3; turn++) await stage.skip(2 * SECOND);
}

export async function passTo(stage, time) {
  await stage.skip(timeUntil(stage, time));
  await settle(stage);
}

export async function fallAsleep(stage) {
  await passTo(stage, '19:45');
  await passTo(stage, '20:01');
}

/** The messages in the channel, without replies and private answers. */
export const posts = (stage) =>
  stage.workspace.messages
    .filter(({ threadTs, only }) => !threadTs && !only)
    .map((message) => new Shown(stage, message));

export async function overdueSeconds(stage) {
  const metrics = await (await fetch(`http://127.0.0.1:${stage.bot.port}/metrics`)).text();
  return Number(/^nodegroup_wake_overdue_seconds (.*)$/m.exec(metrics)[1]);
}
