// Promise 5, checked against the text of every card that was shown.
import { MINUTE } from '../../../src/core/duration.ts';
import { drainStepOf } from '../../../src/core/scale-down/choose.ts';
import { BOUNDS, sameBounds } from '../../../src/core/sizes.ts';
import { renderCard } from '../../../src/slack/cards/card.ts';
import { namesIn, rowsOf } from '../card-text.ts';
import { STYLE } from '../ports/messenger.ts';
import { delayedWriteRace, delayRaceOf, movesOf, READ_TO_SEND_LIMIT } from './races.ts';
import { intentOf } from './writes.ts';

/** A change that got no answer is judged by reading back, which cannot tell who set the sizes. */
function whyItLookedApplied(world, id, group, at) {
  const isOwn = ({ request, change, isRestore }) => request.id === id && change.resource.id === group.arn && !isRestore;
  const intent = [...world.history.intents.values()].findLast(isOwn);
  if (!intent) return undefined;
  const { plan } = intent.write;
  const fields = sameBounds(plan.before, plan.after)
    ? ['desired']
    : BOUNDS.filter((bound) => plan.before[bound] !== plan.after[bound]);
  const from = intent.at - READ_TO_SEND_LIMIT - group.around.behaviour.readLagMs;
  const mimics = ({ after }) => fields.every((field) => after[field] === plan.after[field]);
  return movesOf(world, group, from, at).some(mimics)
    ? 'mimicked'
    : delayedWriteRace(world, { group, from, to: at }, mimics);
}

/** For each false claim about removed nodes, yields the race that explains it, or undefined if none does. */
function* falseRemovalClaims(world, { id, group, at, all }) {
  const own = world.history.drainCalls.filter(
    (call) => call.kind === 'terminate' && call.request === id && call.group === group,
  );
  const landed = own.filter((call) => call.landed);
  if (/I removed no node/.test(all) && landed.length) yield delayRaceOf(...landed);
  for (const name of namesIn(/(Drained and removed|Removed so far).*/.exec(all)?.[0])) {
    const sent = own.filter(({ instance }) =>
      [instance, ...namesIn(world.drainRecorder.hostOf(instance))].includes(name),
    );
    if (sent.some((call) => call.landed?.at <= at)) continue;
    const intended = world.history.events.findLast(
      (e) => e.event === 'termination_intended' && e.request === id && [e.instance, ...namesIn(e.node)].includes(name),
    );
    const from = intended?.at - READ_TO_SEND_LIMIT;
    yield movesOf(world, group, from, at).length
      ? 'mimicked'
      : delayedWriteRace(world, { group, from, to: at }, () => true);
  }
}

/** For each false claim about the outcome, yields the race that explains it, or undefined if none does. */
function* falseOutcomeClaims(world, { id, group, at, said }) {
  const { sent, reads, requests } = world.history;
  const own = sent.filter((one) => one.request === id && one.group === group && !intentOf(world, one)?.isRestore);
  const landed = own.filter(({ received }) => received?.landed);
  const outcome = said.split('⏱')[0];
  const drains = requests.get(id).changes.some((change) => change.resource.id === group.arn && drainStepOf(change));
  if (/AWS accepted it\./.test(outcome) && !own.some(({ received }) => received?.at <= at)) yield;
  if (/Failed\.|Not sent|Nothing was changed|It was met already|without a write/.test(outcome) && landed.length) yield;
  if (
    !drains &&
    /Applied\.(?! Only the timer| It was met already)/.test(outcome) &&
    !landed.some(({ received }) => received.landed.at <= at)
  )
    yield whyItLookedApplied(world, id, group, at);
  const since =
    [...world.history.intents.values()].find(
      (one) => one.request.id === id && one.change.resource.id === group.arn && !one.isRestore,
    )?.at ?? 0;
  const isProof = (read) => read.request === id && read.group === group && read.at >= since && read.at <= at;
  if (/✅ Applied/.test(outcome) && !reads.some((read) => isProof(read) && read.hasReachedDesired)) yield;
}

export function* checkCards(world) {
  const { history, groups, time } = world;
  for (const { id, versions } of history.cards.values()) {
    for (const { at, content } of versions) {
      for (const [name, row] of rowsOf(content)) {
        const claim = { ...row, id, at, group: groups.find((group) => group.name === name) };
        // A NodePool's outcome is checked in pools.ts.
        if (world.model?.pools.some((pool) => pool.name === name)) continue;
        const what = `${id}'s card said of ${name}: ${row.all.trim().slice(0, 160)}`;
        for (const race of [...falseOutcomeClaims(world, claim), ...falseRemovalClaims(world, claim)])
          yield { promise: 5, race, what: race ? `${id}'s card said too much of ${name}` : what };
      }
    }
    const request = history.requests.get(id);
    const last = versions.at(-1);
    if (request.card.ts && JSON.stringify(last.content) !== JSON.stringify(renderCard(request, STYLE, time.now))) {
      const race = last.by.pausedUntil > last.at - MINUTE ? 'frozen' : undefined;
      yield { promise: 5, race, what: `${id}'s card was left out of date` };
    }
  }
}
