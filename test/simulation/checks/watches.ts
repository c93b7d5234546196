// The watch reports nothing twice, reports nothing false, and misses no lasting problem.
// A write by the watch would have no approval, so writes.ts would catch it.
import { MINUTE } from '../../../src/core/duration.ts';
import { BOUNDS } from '../../../src/core/sizes.ts';
import { delayRaceOf } from './races.ts';
import { intentOf } from './writes.ts';

const finding = (what, race) => ({ promise: 'watch', race, what });
const isOpenOn = (group) => (one) => one.group.name === group.name && one.endedAt === undefined;

/**
 * The posting process crashed, was paused or lost Redis before it could store the post's result.
 * The result of a notice is stored together with that of the card's edit, once Slack has answered both.
 */
function wasInterrupted({ by, from, to, edit, hasJustWoken }) {
  const answeredAt = Math.max(to ?? Infinity, edit?.to ?? 0);
  return hasJustWoken || by.stalls.some((at) => at >= from && at <= answeredAt + 1000);
}

/** Only Slack's answer to a post gives the timestamp by which it can be edited. */
const cannotBeEdited = (version) => wasInterrupted(version) || (!version.alert.ts && version.isUnconfirmed);

function* checkPostedOnce({ history }) {
  for (const post of history.posts) {
    const duplicates = history.posts.filter(({ key }) => key === post.key);
    const earlier = duplicates.filter((other) => other.from < post.from && !other.isUnconfirmed);
    if (earlier.length)
      yield finding(
        `${post.key} was posted twice`,
        (wasInterrupted(post) || earlier.every(wasInterrupted)) && 'unrecorded',
      );
  }
}

function* checkChangeReports(world, group) {
  const { history } = world;
  const events = history.events.filter(({ groupArn }) => groupArn === group.arn);
  const writes = history.sent.filter((sent) => sent.group === group && sent.received?.landed);
  const reported = new Set();
  for (const { request, detail, at } of events.filter(({ event }) => event === 'changed_since')) {
    for (const bound of BOUNDS.filter((one) => detail.includes(one))) {
      if (reported.has(request + bound)) yield finding(`${request} heard twice of ${group.name}'s ${bound}`);
      reported.add(request + bound);
    }
    if (!history.moves.some((move) => move.by === 'console' && move.group === group && move.at <= at))
      yield finding(`${request} heard of a change to ${group.name} that only the bot made`, delayRaceOf(...writes));
  }

  const last = writes.toSorted((a, b) => a.received.landed.at - b.received.landed.at).at(-1);
  const outcome = events.findLast(({ event }) => /^(applied|unknown)$/.test(event));
  if (!last || outcome?.event !== 'applied' || outcome.request !== last.request || intentOf(world, last).isRestore)
    return;
  const { restore } = history.requests.get(last.request).changes.find((change) => change.resource.id === group.arn);
  const { before, after } = last.write.plan;
  const isUndone = BOUNDS.some((bound) => before[bound] !== after[bound] && group.live[bound] !== after[bound]);
  const isReported = events.some((e) => e.request === last.request && /^(changed_since|sizes_differ)$/.test(e.event));
  if (isUndone && !restore && !isReported && outcome.at < world.watchedUntil - 5 * MINUTE)
    yield finding(`${last.request} never heard that ${group.name} was changed back`);
}

function* checkAlerts({ history, watchedUntil, faultsEndAt }, group) {
  const polls = history.polls.filter((poll) => poll.group === group && poll.at <= watchedUntil);
  const versions = history.alerts.filter(({ at }) => at <= watchedUntil);
  const findings = versions.flatMap(({ alert }) =>
    alert.findings.filter(isOpenOn(group)).map((one) => ({ ...one, ...alert })),
  );
  const distinctAlerts = [...new Map(findings.toReversed().map((one) => [one.number, one])).values()].sort(
    (a, b) => a.number - b.number,
  );
  const shownAt = ({ number }) => versions.find(({ alert }) => alert.number === number).at;
  for (const [index, alert] of distinctAlerts.entries()) {
    const troubles = polls.filter(({ at }) => at <= shownAt(alert)).map(({ troubles }) => troubles);
    const onsets = troubles.flatMap((now, poll) => now.filter((one) => !troubles[poll - 1]?.includes(one)));
    if (onsets.length <= index) yield finding(`alert ${alert.number} of ${group.name} had no new trouble behind it`);
  }

  const recentPolls = polls.filter(({ at }) => at > watchedUntil - 3.5 * MINUTE);
  if (!recentPolls.length) yield finding(`${group.name} was no longer polled`);
  if (
    history.lockHolds.some(({ arn, to }) => arn === group.arn && to > faultsEndAt + 6 * MINUTE) ||
    recentPolls.some((poll) => poll.isUpdating)
  )
    return;
  const latest = [...new Map(versions.map((version) => [version.alert.number, version])).values()];
  const open = latest.filter(({ alert }) => alert.findings.some(isOpenOn(group)));
  if (!open.length && recentPolls.every(({ troubles }) => troubles.length))
    yield finding(`${group.name}'s trouble has no alert`);
  if (open.length && !recentPolls.some(({ troubles }) => troubles.length))
    yield finding(`${group.name} is well, and its alert says otherwise`, open.every(cannotBeEdited) && 'unrecorded');
}

export function* checkWatch(world) {
  if (!world.watchedUntil) return;
  yield* checkPostedOnce(world);
  for (const group of world.groups) {
    yield* checkChangeReports(world, group);
    if (world.clusters.prod.alerts) yield* checkAlerts(world, group);
  }
}
