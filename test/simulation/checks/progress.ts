// Every request ends, no due entry loops without progress, and no lock outlasts the limits in docs/operations.md.
import { formatDuration, HOUR, MINUTE, SECOND } from '../../../src/core/duration.ts';
import { drainStepOf, isReplacement, nodeChoiceOf } from '../../../src/core/scale-down/choose.ts';
import { RECONCILERS } from '../../../src/workflow/background/background.ts';
import { due, indexes, locks } from '../../../src/workflow/records/keys.ts';

const IN_TRANSIT = 2 * MINUTE;
/** The bot notices an expired limit at its next poll. A poll and a send may be in flight, each with up to two slow calls. */
const SLOW_POLL_MARGIN = 150 * SECOND;
const LONGEST_PAUSE = 4 * MINUTE;

function lastWriteLimit({ outage }, { group, deadline, update, answer }) {
  // An update that EKS gave no id for, and that no read shows, is waited for as one that is running.
  if (answer?.kind === 'accepted' && group.copy && !answer.updateId) return deadline + HOUR;
  const knownAt = Math.max(deadline + IN_TRANSIT, (update?.dueAt ?? 0) + 2 * MINUTE);
  const isUnreadable = group && outage?.region === group.around.region && outage.kind === 'hangs';
  return Math.min(knownAt + (isUnreadable ? 15 * MINUTE : 0), deadline + HOUR);
}

function limitOf(world, { arn, owner, from, to }) {
  const { history, config } = world;
  const { changes, timing } = history.requests.get(owner);
  const isOwn = ({ request, change, at }) =>
    request.id === owner && change.resource.id === arn && at >= from && at <= to;
  const writes = [...history.intents.values()].filter(isOwn).map(({ write, at }) => {
    const sent = history.sent.find((one) => one.write.token === write.token && one.write.sentAt === write.sentAt);
    return sent ?? { group: world.groups.find((group) => group.arn === arn), deadline: at + 10 * SECOND };
  });
  // A replica that dies before storing AWS's refusal leaves a write that has no answer.
  const refusals = history.events.filter(
    (one) => one.event === 'write_deferred' && one.request === owner && one.groupArn === arn,
  );
  const sent = writes.filter(({ isDeferred, write }) => !isDeferred || !refusals.some(({ at }) => at >= write.sentAt));
  // Someone else's update hides whether a write that got no answer has landed.
  const updates = history.sent.filter(({ group, update }) => group.arn === arn && update?.write.at <= to);
  const update = { dueAt: Math.max(0, ...updates.map((one) => one.update.dueAt)) };
  const toSend = timing.start.kind === 'now' ? 10 * MINUTE : sent.length ? HOUR : 0;
  const limit = Math.max(from + toSend, ...sent.map((one) => lastWriteLimit(world, { ...one, update })));
  const nodes = changes.flatMap((change) => nodeChoiceOf(change)?.instances ?? []).length;
  // One drainTimeout each for the drain, for the pods that start after the termination, and for a replacement's new node.
  const waits = changes.some(isReplacement) ? 3 : 2;
  const limitPerNode = waits * config.clusters[0].policy.drainTimeoutMs + IN_TRANSIT + 10 * SECOND;
  return limit + (changes.some(drainStepOf) ? nodes * limitPerNode + changes.length * 20 * MINUTE : 0);
}

function* checkLockDurations(world) {
  const { history, skewMs, outage, faultsEndAt, hadFaults } = world;
  // No limit can hold while every replica is dead or paused, or Redis is down.
  const recoveredAt = hadFaults ? faultsEndAt + LONGEST_PAUSE : 0;
  for (const hold of history.lockHolds.filter(({ owner }) => history.requests.has(owner))) {
    const limit = Math.max(limitOf(world, hold), recoveredAt) + 2 * skewMs + (outage ? SLOW_POLL_MARGIN : 5 * SECOND);
    if (hold.to <= limit || !Number.isFinite(hold.to)) continue;
    const what = `${hold.owner} held ${hold.arn} for ${formatDuration(hold.to - hold.from)}, ${formatDuration(hold.to - limit)} too long`;
    yield { promise: 'lock limits', what };
  }
}

export async function* checkProgress(world, isIdle) {
  const { history, groups, store } = world;
  const finding = (what) => ({ promise: 'ends', what });
  yield* checkLockDurations(world);
  yield* history.busyLoops.map(finding);
  if (!isIdle) yield finding('the bot was still busy at the end of the run');
  for (const error of history.errors) yield finding(`the workflow threw ${error.stack}`);
  for (const { id, state, changes, outbox } of history.requests.values()) {
    if (['pending', 'scheduled', 'applying'].includes(state)) yield finding(`${id} is still ${state}`);
    if (changes.some(({ restore }) => restore?.pending.length)) yield finding(`${id} still has a pending restore`);
    if (outbox.length) yield finding(`${id} has notices that were never posted`);
  }
  for (const { arn, name } of groups)
    if (await store.lock(locks.resource(arn))) yield finding(`${name} is still locked`);
  const lists = [
    indexes.open(),
    indexes.timers(),
    indexes.scheduled(),
    indexes.locking,
    indexes.undelivered,
    indexes.sleeps,
    indexes.wakes,
  ];
  const dueIndexes = RECONCILERS.map((reconciler) => reconciler.index).filter(
    (index) => index !== due.watches || !world.clusters.prod.alerts,
  );
  for (const index of [...dueIndexes, ...lists]) {
    if ((await store.latest(index, 1)).length) yield finding(`${index} is not empty`);
  }
}
