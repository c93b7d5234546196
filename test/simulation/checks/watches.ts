// The watch repeats nothing, invents nothing and misses nothing that lasts. A write of its own would have no approval.
import { MINUTE } from '../../../src/core/duration.ts';
import { BOUNDS } from '../../../src/core/sizes.ts';
import { delayOf } from './races.ts';
import { intentOf } from './writes.ts';

const finding = (what, race) => ({ promise: 'watch', race, what });
const isOpenOn = (group) => (one) => one.group.name === group.name && one.endedAt === undefined;

/** Its process died, stood still or lost Redis with the post in hand. */
const wasCutOff = ({ by, from, to, hasJustWoken }) =>
  hasJustWoken || by.stalls.some((at) => at >= from && at <= (to ?? at) + 1000);

/** Only Slack's answer to a post gives the timestamp by which it can be edited. */
const isOutOfReach = (version) => wasCutOff(version) || (!version.alert.ts && version.isUnconfirmed);

function* postedOnce({ ledger }) {
  for (const post of ledger.posts) {
    const twins = ledger.posts.filter(({ key }) => key === post.key);
    const earlier = twins.filter((other) => other.from < post.from && !other.isUnconfirmed);
    if (earlier.length)
      yield finding(`${post.key} was posted twice`, (wasCutOff(post) || earlier.every(wasCutOff)) && 'unrecorded');
  }
}

function* differencesTold(world, group) {
  const { ledger } = world;
  const events = ledger.events.filter(({ groupArn }) => groupArn === group.arn);
  const writes = ledger.sent.filter((sent) => sent.group === group && sent.received?.landed);
  const told = new Set();
  for (const { request, detail, at } of events.filter(({ event }) => event === 'changed_since')) {
    for (const bound of BOUNDS.filter((one) => detail.includes(one))) {
      if (told.has(request + bound)) yield finding(`${request} heard twice of ${group.name}'s ${bound}`);
      told.add(request + bound);
    }
    if (!ledger.moves.some((move) => move.by === 'console' && move.group === group && move.at <= at))
      yield finding(`${request} heard of a change to ${group.name} that only the bot made`, delayOf(...writes));
  }

  const last = writes.toSorted((a, b) => a.received.landed.at - b.received.landed.at).at(-1);
  const outcome = events.findLast(({ event }) => /^(applied|unknown)$/.test(event));
  if (!last || outcome?.event !== 'applied' || outcome.request !== last.request || intentOf(world, last).isRestore)
    return;
  const { restore } = ledger.requests.get(last.request).changes.find((change) => change.resource.id === group.arn);
  const { before, after } = last.write.plan;
  const isUndone = BOUNDS.some((bound) => before[bound] !== after[bound] && group.live[bound] !== after[bound]);
  const isTold = events.some((e) => e.request === last.request && /^(changed_since|sizes_differ)$/.test(e.event));
  if (isUndone && !restore && !isTold && outcome.at < world.watchedUntil - 5 * MINUTE)
    yield finding(`${last.request} never heard that ${group.name} no longer holds`);
}

function* alertsTold({ ledger, watchedUntil, calmAt }, group) {
  const looks = ledger.looks.filter((look) => look.group === group && look.at <= watchedUntil);
  const versions = ledger.alerts.filter(({ at }) => at <= watchedUntil);
  const findings = versions.flatMap(({ alert }) =>
    alert.findings.filter(isOpenOn(group)).map((one) => ({ ...one, ...alert })),
  );
  const begun = [...new Map(findings.toReversed().map((one) => [one.number, one])).values()].sort(
    (a, b) => a.number - b.number,
  );
  const shownAt = ({ number }) => versions.find(({ alert }) => alert.number === number).at;
  for (const [index, alert] of begun.entries()) {
    const troubles = looks.filter(({ at }) => at <= shownAt(alert)).map(({ troubles }) => troubles);
    const onsets = troubles.flatMap((now, look) => now.filter((one) => !troubles[look - 1]?.includes(one)));
    if (onsets.length <= index) yield finding(`alert ${alert.number} of ${group.name} had no new trouble behind it`);
  }

  const lately = looks.filter(({ at }) => at > watchedUntil - 3.5 * MINUTE);
  if (!lately.length) yield finding(`nobody was looking at ${group.name} any more`);
  if (
    ledger.holds.some(({ arn, to }) => arn === group.arn && to > calmAt + 6 * MINUTE) ||
    lately.some((look) => look.isUpdating)
  )
    return;
  const latest = [...new Map(versions.map((version) => [version.alert.number, version])).values()];
  const open = latest.filter(({ alert }) => alert.findings.some(isOpenOn(group)));
  if (!open.length && lately.every(({ troubles }) => troubles.length))
    yield finding(`${group.name}'s trouble has no alert`);
  if (open.length && !lately.some(({ troubles }) => troubles.length))
    yield finding(`${group.name} is well, and its alert says otherwise`, open.every(isOutOfReach) && 'unrecorded');
}

export function* watchKept(world) {
  if (!world.watchedUntil) return;
  yield* postedOnce(world);
  for (const group of world.groups) {
    yield* differencesTold(world, group);
    if (world.clusters.prod.alerts) yield* alertsTold(world, group);
  }
}
