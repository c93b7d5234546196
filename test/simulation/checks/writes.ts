// Promises 1 to 4, checked against what AWS received.

import { SECOND } from '../../../src/core/duration.ts';
import { BOUNDS, clamp, formatSizes, sameBounds } from '../../../src/core/sizes.ts';
import { isDrained, rowsOf, timesOf } from '../card-text.ts';
import { approvalsOf } from './approvals.ts';
import { clockSkewRace, delayedWriteRace, delayRaceOf, movesOf, READ_TO_SEND_LIMIT } from './races.ts';
import { isBySchedule } from './sleeps.ts';

export const intentOf = ({ history }, { write }) => history.intents.get(`${write.token} ${write.sentAt}`);
const describe = ({ request, group, write }) => `${request} wrote ${JSON.stringify(write.plan.write)} to ${group.name}`;

/** How far a write may lower desired. With a drain, only by the unfilled capacity (desired minus started) that a read showed. */
function allowedDecrease({ history }, sent, shown) {
  const approved = Math.min(...shown.map((row) => (row ? row.before.desired - row.after.desired : 0)));
  const reads = history.reads.filter(({ group, at }) => group === sent.group && at >= sent.readAt && at <= sent.leftAt);
  const slots = shown.some(isDrained) ? Math.max(...reads.map((read) => read.slots)) : approved;
  return Math.max(0, Math.min(approved, slots));
}

/** Promises 1 and 2, and the direction of a change with a start time. */
function* checkSizes(world, sent, intent, approvals) {
  const { group } = sent;
  const { landed, sizes } = sent.received;
  const shown = approvals.map(({ seen }) => rowsOf(seen).get(group.name));
  const [row] = shown;
  const allowed = intent.isRestore ? 0 : allowedDecrease(world, sent, shown);
  // A late restore writes the value that is wanted by then, so it also serves other timers that have ended.
  const restoresDue = intent.restoresOfGroup.filter(({ at }) => at <= intent.write.sentAt);
  const isAsked = (before, { desired }) =>
    intent.isRestore
      ? restoresDue.some(({ field, value }) => field === 'desired' && desired <= value)
      : desired === intent.change.asked.desired || (isDrained(row) && desired < before.desired);
  const hasStart = !intent.isRestore && timesOf(approvals[0].seen).start;
  const movesWrongWay = (before, after) => (bound) =>
    row.after[bound] < row.before[bound]
      ? after[bound] !== before[bound] && before[bound] !== row.before[bound]
      : after[bound] < before[bound];
  const broken = (before, after) => {
    if (before.desired - after.desired > allowed) return 2;
    if (hasStart && BOUNDS.some(movesWrongWay(before, after))) return 'direction';
    return after.desired === clamp(before.desired, after.min, after.max) || isAsked(before, after) ? undefined : 1;
  };
  const promise = broken(landed.before, landed.after);
  if (!promise) return;

  // Excused only if the write was right for some state that the group had while it was being planned or on its way.
  const explains = ({ before }) => {
    const { min = before.min, max = before.max, desired = clamp(before.desired, min, max) } = sizes;
    return !broken(before, { min, desired, max });
  };
  const moves = movesOf(world, group, (sent.wasFrozen ? sent.deadline : sent.leftAt) - READ_TO_SEND_LIMIT, landed.at);
  // A write that landed just before the read may not have shown in it.
  const from = sent.readAt - group.around.behaviour.readLagMs;
  const recently = { group, own: sent, from, to: landed.at };
  const race = moves.some(explains)
    ? 'moved'
    : (delayedWriteRace(world, recently, explains) ?? delayRaceOf(sent) ?? clockSkewRace(world, recently, explains));
  yield {
    promise,
    race,
    what: `${describe(sent)}: ${formatSizes(landed.before)} became ${formatSizes(landed.after)}, with ${allowed} approved to go`,
  };
}

/** A write must leave between the card's start and end, and not after a cancel or reject. A card gives whole seconds. */
function* checkTimes({ history, skewMs }, sent, intent, [{ seen }]) {
  const { start, end } = timesOf(seen);
  const finding = (when, race) => ({ promise: 3, race, what: `${describe(sent)} ${when}` });
  if (sent.leftAt < start - skewMs) yield finding('before its start');
  if (sent.leftAt > end + SECOND + skewMs) yield finding('after its end', sent.wasFrozen && 'frozen');
  const isCallingOff = ({ request, event, code, at }) =>
    request === sent.request && event !== 'denied' && /^(cancelled|rejected)$/.test(code) && at < intent.at;
  if (history.events.some(isCallingOff)) yield finding('after it was called off');
}

/** Other requests' writes that took effect between this one's read and its landing. */
function overlapping({ history }, sent) {
  const { at } = sent.received.landed;
  return history.sent.filter(
    ({ group, request, received }) =>
      group === sent.group &&
      request !== sent.request &&
      received?.landed?.at > sent.readAt &&
      received.landed.at <= at,
  );
}

function* checkAppliedOnce(world, sent, intent, landed) {
  const isSameChange = (other) => {
    const { isRestore, change } = intentOf(world, other);
    const isSameStep = change.progress.step === intent.change.progress.step;
    return other.request === sent.request && other.group === sent.group && !isRestore && isSameStep;
  };
  const first = landed.find(isSameChange);
  if (!first) return;
  const between = { group: sent.group, own: first, from: first.received.landed.at, to: sent.leftAt };
  const reverts = ({ after }) => sameBounds(after, first.write.plan.before);
  const race = movesOf(world, sent.group, between.from, between.to).some(reverts)
    ? 'mimicked'
    : first.wasFrozen
      ? 'frozen'
      : delayedWriteRace(world, between, reverts);
  yield { promise: 3, race, what: `${describe(sent)} a second time` };
}

export function* checkWrites(world) {
  const landed = [];
  const intents = new Set();
  for (const sent of world.history.sent.filter((one) => !isBySchedule(one))) {
    const intent = intentOf(world, sent);
    const approvals = intent && approvalsOf(world, intent.request, sent.leftAt);
    if (!approvals) {
      yield { promise: 3, what: `${describe(sent)} without a recorded intent and enough approvals in each cluster` };
      continue;
    }
    if (intents.has(intent)) yield { promise: 3, what: `${describe(sent)} twice on one intent` };
    intents.add(intent);
    if (!intent.isRestore) yield* checkTimes(world, sent, intent, approvals);
    // EKS answers a repeated token with the first update.
    if (!sent.received?.landed || landed.some(({ received }) => received === sent.received)) continue;

    yield* checkSizes(world, sent, intent, approvals);
    for (const other of overlapping(world, sent))
      yield { promise: 4, race: delayRaceOf(sent, other), what: `${describe(sent)} while ${describe(other)}` };
    if (!intent.isRestore) yield* checkAppliedOnce(world, sent, intent, landed);
    landed.push(sent);
  }
}
