// Holds what AWS received, and what the cards said, to the five promises.
import { MINUTE, SECOND } from '../../src/core/duration.ts';
import { BOUNDS, clamp, formatSizes, sameBounds } from '../../src/core/sizes.ts';
import { renderCard } from '../../src/slack/cards/card.ts';
import { decodeRequest } from '../../src/core/request/codec.ts';
import { LANES } from '../../src/workflow/lanes.ts';
import { indexes, locks } from '../../src/workflow/request/keys.ts';
import { STYLE } from './messenger.ts';
import { rowsOf } from './reading.ts';
import { APPROVERS } from './world.ts';

/** The limits that docs/guarantees.md states. A finding that one of them explains is counted, not hidden. */
export const RACES = {
  moved: 'the group moved between the last read and the write landing',
  late: 'a write was delayed in the network past its deadline',
  frozen: 'a process froze between its last look at the clock and the wire',
  mimicked: 'someone else set or reverted the same sizes while a write was unanswered',
};

const READ_TO_WIRE = 10 * SECOND;

const intentOf = ({ ledger }, { write }) => ledger.intents.get(`${write.token} ${write.deadline}`);
const describe = ({ request, group, write }) => `${request} wrote ${JSON.stringify(write.plan.write)} to ${group.name}`;
const delayOf = (...writes) =>
  writes.some((sent) => sent.wasFrozen) ? 'frozen' : writes.some((sent) => sent.isLate) ? 'late' : undefined;
const movesOf = ({ ledger }, group, from, to) =>
  ledger.moves.filter((move) => move.group === group && move.at >= from && move.at <= to);

/** The race behind a delayed write, other than `own`, whose landing on the group in that time `explains` a finding. */
function strayCause({ ledger }, { group, own, from, to }, explains) {
  const isCause = (landed) => landed?.at >= from && landed.at <= to && explains(landed);
  return delayOf(
    ...ledger.sent.filter((sent) => sent.group === group && sent !== own && isCause(sent.received?.landed)),
  );
}

/** The clicks that approved this very revision, in time. */
function approvalsOf({ ledger }, sent, { request }) {
  const isRecorded = (user) =>
    ledger.events.some(
      (e) =>
        e.event === 'approved' &&
        e.user === user &&
        e.request === request.id &&
        e.revision === request.revision &&
        Date.parse(e.time) <= sent.leftAt,
    );
  return ledger.clicks.filter(
    ({ id, revision, action, user, at }) =>
      id === request.id &&
      revision === request.revision &&
      action.startsWith('approve') &&
      APPROVERS.includes(user) &&
      at <= sent.leftAt &&
      isRecorded(user),
  );
}

/** Promises 1 and 2. */
function* sizesKept(world, sent, intent, approvals) {
  const { landed, sizes } = sent.received;
  const shown = approvals.map(({ seen }) => rowsOf(seen).get(sent.group.name));
  const allowed = intent.isRestore
    ? 0
    : Math.max(0, Math.min(...shown.map((row) => (row ? row.before.desired - row.after.desired : 0))));
  const isAsked = (desired) =>
    intent.isRestore
      ? intent.change.restore.owed.some(({ field, original }) => field === 'desired' && desired <= original)
      : desired === intent.change.asked.desired;
  const broken = (before, after) => {
    if (before.desired - after.desired > allowed) return 2;
    return after.desired === clamp(before.desired, after.min, after.max) || isAsked(after.desired) ? undefined : 1;
  };
  const promise = broken(landed.before, landed.after);
  if (!promise) return;

  // Excused only if the write was right for some state that the group had while it was being planned or on its way.
  const wasRightFor = (state) => {
    const { min = state.min, max = state.max, desired = clamp(state.desired, min, max) } = sizes;
    return !broken(state, { min, desired, max });
  };
  const { group, write } = sent;
  const explains = ({ before }) => wasRightFor(before);
  const moves = movesOf(world, group, (sent.wasFrozen ? write.deadline : sent.leftAt) - READ_TO_WIRE, landed.at);
  // A write that landed just before the read may not have shown in it.
  const from = write.deadline - READ_TO_WIRE - group.around.behaviour.readLagMs;
  const race = moves.some(explains)
    ? 'moved'
    : (strayCause(world, { group, own: sent, from, to: landed.at }, explains) ?? delayOf(sent));
  yield {
    promise,
    race,
    what: `${describe(sent)}: ${formatSizes(landed.before)} became ${formatSizes(landed.after)}, with ${allowed} approved to go`,
  };
}

/** Other requests' writes that took effect between this one's read and its landing. */
function overlapping({ ledger }, sent) {
  const { at } = sent.received.landed;
  return ledger.sent.filter(
    ({ group, request, received }) =>
      group === sent.group &&
      request !== sent.request &&
      received?.landed?.at > sent.write.deadline - READ_TO_WIRE &&
      received.landed.at <= at,
  );
}

function* writesKept(world) {
  const landed = [];
  for (const sent of world.ledger.sent) {
    const intent = intentOf(world, sent);
    const approvals = intent ? approvalsOf(world, sent, intent) : [];
    if (new Set(approvals.map(({ user }) => user)).size < world.approvals) {
      yield { promise: 3, what: `${describe(sent)} without a recorded intent and enough approvals` };
      continue;
    }
    if (
      world.ledger.sent.find(
        ({ write }) => write.token === sent.write.token && write.deadline === sent.write.deadline,
      ) !== sent
    ) {
      yield { promise: 3, what: `${describe(sent)} twice on one intent` };
    }
    // EKS answers a repeated token with the first update.
    if (!sent.received?.landed || landed.some(({ received }) => received === sent.received)) continue;

    yield* sizesKept(world, sent, intent, approvals);
    for (const other of overlapping(world, sent))
      yield { promise: 4, race: delayOf(sent, other), what: `${describe(sent)} while ${describe(other)}` };
    const isSameChange = (other) =>
      other.request === sent.request && other.group === sent.group && !intentOf(world, other).isRestore;
    const first = !intent.isRestore && landed.find(isSameChange);
    if (first) {
      const between = { group: sent.group, own: first, from: first.received.landed.at, to: sent.leftAt };
      const reverts = ({ after }) => sameBounds(after, first.write.plan.before);
      const race = movesOf(world, sent.group, between.from, between.to).some(reverts)
        ? 'mimicked'
        : first.wasFrozen
          ? 'frozen'
          : strayCause(world, between, reverts);
      yield { promise: 3, race, what: `${describe(sent)} a second time` };
    }
    landed.push(sent);
  }
}

/** A change that got no answer is judged by reading back, which cannot tell who set the sizes. */
function whyItLookedApplied(world, id, name, at) {
  const group = world.groups.find((one) => one.name === name);
  const isOwn = ({ request, change, isRestore }) => request.id === id && change.group.name === name && !isRestore;
  const intent = [...world.ledger.intents.values()].findLast(isOwn);
  if (!intent) return undefined;
  const { plan, deadline } = intent.change.run.write;
  const fields = sameBounds(plan.before, plan.after)
    ? ['desired']
    : BOUNDS.filter((bound) => plan.before[bound] !== plan.after[bound]);
  const from = deadline - READ_TO_WIRE;
  const mimics = ({ after }) => fields.every((field) => after[field] === plan.after[field]);
  return movesOf(world, group, from, at).some(mimics) ? 'mimicked' : strayCause(world, { group, from, to: at }, mimics);
}

/** Promise 5. */
function* cardsKept(world) {
  const { ledger } = world;
  for (const { id, versions } of ledger.cards.values()) {
    for (const { at, content } of versions) {
      for (const [name, { said }] of rowsOf(content)) {
        const own = ledger.sent.filter(
          (sent) => sent.request === id && sent.group.name === name && !intentOf(world, sent)?.isRestore,
        );
        const finding = (race) => ({
          promise: 5,
          race,
          what: `${id}'s card said of ${name}: ${said.trim().slice(0, 60)}`,
        });
        const outcome = said.split('⏱')[0];
        if (/AWS accepted it/.test(outcome) && !own.some(({ received }) => received?.at <= at)) yield finding();
        if (
          /Failed\.|Not sent|Nothing was changed|without a write/.test(outcome) &&
          own.some(({ received }) => received?.landed)
        )
          yield finding();
        if (/Applied\.(?! Only the timer)/.test(outcome) && !own.some(({ received }) => received?.landed?.at <= at)) {
          yield finding(whyItLookedApplied(world, id, name, at));
        }
      }
    }
    const request = ledger.requests.get(id);
    if (request.card.ts && JSON.stringify(versions.at(-1).content) !== JSON.stringify(renderCard(decodeRequest(JSON.stringify(request)), STYLE, world.time.now))) {
      yield {
        promise: 5,
        race: versions.at(-1).by.pausedUntil > versions.at(-1).at - MINUTE ? 'frozen' : undefined,
        what: `${id}'s card was left out of date`,
      };
    }
  }
}

async function* allEnded({ ledger, groups, store }, isQuiet) {
  const finding = (what) => ({ promise: 'ends', what });
  if (!isQuiet) yield finding('the bot was still busy after three days');
  for (const error of ledger.errors) yield finding(`the workflow threw ${error.stack}`);
  for (const { id, state, changes, outbox } of ledger.requests.values()) {
    if (state === 'pending' || state === 'applying') yield finding(`${id} is still ${state}`);
    if (changes.some(({ restore }) => restore?.owed.length)) yield finding(`${id} still owes a restore`);
    if (outbox.length) yield finding(`${id} has notices that were never posted`);
  }
  for (const { arn, name } of groups) if (await store.lock(locks.group(arn))) yield finding(`${name} is still locked`);
  for (const index of [...LANES.map((lane) => lane.index), indexes.open(), indexes.owing(), indexes.locking]) {
    if ((await store.latest(index, 1)).length) yield finding(`${index} is not empty`);
  }
}

export async function check(world, isQuiet) {
  for (const group of world.groups) group.live;
  const findings = [...writesKept(world), ...cardsKept(world)];
  for await (const finding of allEnded(world, isQuiet)) findings.push(finding);
  const distinct = [...new Map(findings.map((finding) => [finding.what, finding])).values()];
  return { violations: distinct.filter(({ race }) => !race), races: distinct.filter(({ race }) => race) };
}
