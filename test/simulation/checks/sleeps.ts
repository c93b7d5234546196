// Nothing sleeps without its notice or inside a window, a wake lowers nothing, and whatever slept wakes.
// The windows are worked out here by plain arithmetic, apart from the bot's own schedule.
import { DAY, HOUR, MINUTE, parseDuration } from '../../../src/core/duration.ts';
import { formatSizes, GROUP_FIELDS } from '../../../src/core/sizes.ts';
import { delayedWriteRace, delayRaceOf, movesOf } from './races.ts';

/** How long a wake may take while nothing holds it. An EKS update that is in its way can last 70 minutes. */
const TIME_TO_WAKE = 3 * HOUR;

const finding = (what, race) => ({ promise: 'sleep', race, what });
const at = (time) => new Date(time).toISOString();

export const isBySchedule = ({ request }) => request === 'schedule';

function scheduleOf(world, group) {
  const { awake, notice } = world.clusters[world.clusterOf(group)].sleep;
  const [from, to] = awake.match(/\d\d(?=:)/g).map((hour) => hour * HOUR);
  const sinceLast = (time, hour) => (time - hour) % DAY;
  return {
    noticeMs: parseDuration(notice).ms,
    isAwake: (time) => time >= world.sleepsUntil || sinceLast(time, from) < sinceLast(time, to),
    nightBefore: (time) => time - sinceLast(time, to),
  };
}

const eventsIn = (world, group, names) =>
  world.history.events.filter(({ event, cluster }) => names.test(event) && cluster === world.clusterOf(group));

const freezesOn = (world, group) =>
  eventsIn(world, group, /^frozen$/)
    .filter((event) => (event.group ?? group.name) === group.name && !event.detail)
    .map((event) => ({ from: event.at, to: Date.parse(event.until) }));

function* checkSleep(world, sent, intent) {
  const { history, skewMs } = world;
  const { group, leftAt } = sent;
  const { noticeMs, isAwake, nightBefore } = scheduleOf(world, group);
  const slept = `${group.name} was put to sleep at ${at(leftAt)}`;
  if (group.name === 'tools') yield finding(`${slept}, though it is ignored`);
  if (isAwake(leftAt - skewMs) && isAwake(leftAt + skewMs))
    yield finding(`${slept}, inside a window`, delayRaceOf(sent));

  const wake = eventsIn(world, group, /^wake_(requested|ended)$/).findLast((event) => event.at < intent.at);
  const wakeEnd = wake ? Date.parse(wake.until ?? wake.time) : 0;
  if (wakeEnd > intent.at + skewMs) yield finding(`${slept}, during a wake`);
  const earliest = Math.max(nightBefore(intent.at + skewMs) - noticeMs - MINUTE, wakeEnd - skewMs);
  const announces = new RegExp(`\\b${world.clusterOf(group)}\\b[^.]* to sleep`);
  const isNotice = (post) =>
    post.buttons.includes('keep_awake') &&
    announces.test(post.text) &&
    post.at >= earliest &&
    post.at <= leftAt - noticeMs + skewMs;
  if (!history.sleepPosts.some(isNotice)) yield finding(`${slept}, without its notice`);
}

/** The first time by which the cluster should have been awake for a while, with the bot up and no freeze on the group. */
function wakeDeadline(world, group, sleptAt) {
  const { isAwake } = scheduleOf(world, group);
  const holds = [...world.history.downtimes, ...freezesOn(world, group)];
  let calmSince = sleptAt;
  for (let time = sleptAt; ; time += 10 * MINUTE) {
    if (!isAwake(time) || holds.some(({ from, to }) => from <= time && time < to)) calmSince = time;
    if (time - calmSince >= TIME_TO_WAKE) return time;
  }
}

function* checkWakes(world, sent) {
  const { group, write, received } = sent;
  const { before } = write.plan;
  const deadline = wakeDeadline(world, group, received.landed.at);
  const states = [
    received.landed,
    ...group.writes.flatMap(({ landed }) => landed ?? []),
    ...movesOf(world, group, 0, deadline),
  ];
  const later = states.filter((state) => state.at >= received.landed.at && state.at <= deadline);
  if (GROUP_FIELDS.every((field) => later.some(({ after }) => after[field] >= before[field]))) return;
  const what = `${group.name} slept at ${at(received.landed.at)}, and had not woken to ${formatSizes(before)} by ${at(deadline)}`;
  yield finding(what, sent.wasFrozen && 'frozen');
}

function* checkLowersNothing(world, sent) {
  const { group, readAt, received } = sent;
  const { before, after, at: to } = received.landed;
  if (GROUP_FIELDS.every((field) => after[field] >= before[field])) return;
  const from = readAt - group.around.behaviour.readLagMs;
  const race = movesOf(world, group, from, to).length
    ? 'moved'
    : (delayRaceOf(sent) ?? delayedWriteRace(world, { group, own: sent, from, to }, () => true));
  yield finding(`a wake took ${group.name} from ${formatSizes(before)} to ${formatSizes(after)}`, race);
}

export function* checkSleeps(world) {
  for (const sent of world.history.sent.filter(isBySchedule)) {
    const { group, write, received, readAt } = sent;
    const intent = world.history.sleepIntents.get(write.token);
    if (!intent) {
      yield finding(`the schedule wrote to ${group.name} without a recorded intent`);
      continue;
    }
    if (freezesOn(world, group).some(({ from, to }) => from < readAt - world.skewMs && intent.at < to - world.skewMs))
      yield finding(`the schedule wrote to ${group.name} under a freeze`);
    const isSleep = write.plan.after.desired === 0 && write.plan.after.max <= 1 && intent.sending === 'sleep';
    if (isSleep) yield* checkSleep(world, sent, intent);
    if (received?.landed) yield* (isSleep ? checkWakes : checkLowersNothing)(world, sent);
  }
}
