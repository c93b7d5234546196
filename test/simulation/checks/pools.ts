// The promises for NodePools, checked against what Kubernetes received. The write is conditional, so no race excuses a
// limit that was overwritten, however late the patch came.
import { isDeepStrictEqual } from 'node:util';
import { SECOND } from '../../../src/core/duration.ts';
import { LIMIT_KEYS } from '../../../src/core/node-pool/pool.ts';
import { amountOf } from '../../../src/core/quantity.ts';
import { IN_GIT } from '../flavours/pools.ts';

/** Limits by Kubernetes's names, as amounts that can be compared. */
const amounts = (limits) =>
  Object.fromEntries(Object.entries(limits).map(([key, value]) => [key, amountOf(key, String(value))]));

const amountsOfPairs = (pairs) =>
  amounts(
    Object.fromEntries(
      pairs.filter(([, value]) => value !== 'unlimited').map(([field, value]) => [LIMIT_KEYS[field], value]),
    ),
  );

/** The limits before and after, as a person reads them off a card. */
function shownOn({ blocks }, name) {
  const text = blocks.flatMap((block) => block.text?.text ?? []).join('\n');
  const row = new RegExp(`^\\*${name}\\* {2}(.*?) → ([^·\\n]*)`, 'm').exec(text);
  const sides = row
    ? row.slice(1).map((side) => [...side.matchAll(/(\w+)=(\S+)/g)].map((match) => match.slice(1)))
    : [2, 3].map((side) =>
        [...text.matchAll(/^(cpu|memory|gpu) +(\S+) +→? +(\S+)$/gm)].map((match) => [match[1], match[side]]),
      );
  return sides.map(amountsOfPairs);
}

/** Two requests may commit the very same patch, and then either may have sent it. */
const intentsOf = ({ history }, { patch, leftAt }) =>
  [...history.intents.values()].filter(
    ({ write, at }) => at <= leftAt && isDeepStrictEqual(write.plan.conditional?.patch, patch),
  );

function faultOfChange({ history }, { request }, { pool, before, after }) {
  const isRecorded = ({ user }) =>
    history.events.some(
      (e) => e.event === 'approved' && e.user === user && e.request === request.id && e.revision === request.revision,
    );
  const click = history.clicks.find(
    (one) => one.id === request.id && one.revision === request.revision && isRecorded(one),
  );
  if (!click) return { promise: 3, what: 'without an approval' };
  const isAsShown = isDeepStrictEqual(shownOn(click.seen, pool.name), [before, after].map(amounts));
  return isAsShown ? undefined : { promise: 1, what: 'but its card showed other limits' };
}

function faultOfRestore({ history, skewMs }, { at }, { pool, before, after }) {
  const [from, to] = [before, after].map(amounts);
  const reads = history.poolReads.filter(
    (read) => read.pool === pool && read.at <= at && read.at >= at - 250 * SECOND - skewMs,
  );
  for (const [field, key] of Object.entries(LIMIT_KEYS).filter(([, key]) => before[key] !== after[key])) {
    const isOwn = ({ change, write }) =>
      change.resource.name === pool.name &&
      (write.plan.after[field] * (key === 'cpu' ? 1000 : 1) === from[key] || !(key in from));
    if (![...history.intents.values()].some(isOwn))
      return { promise: 1, what: `over a ${field} that was not the bot's` };
    if (to[key] < (from[key] ?? Infinity) && !reads.some(({ used }) => (used[key] ?? 0) <= to[key]))
      return { promise: 2, what: `although usage did not fit its ${field}` };
    if (to[key] === amounts(IN_GIT)[key] && after[key] !== IN_GIT[key])
      return { promise: 1, what: `and did not put ${field} back as it stood` };
  }
  return undefined;
}

function* checkPatches(world, landed) {
  const changes = new Set();
  for (const call of landed) {
    const wrote = `${call.pool.name} went from ${JSON.stringify(call.before)} to ${JSON.stringify(call.after)}`;
    const intents = intentsOf(world, call);
    const faults = intents.map((intent) => (intent.isRestore ? faultOfRestore : faultOfChange)(world, intent, call));
    if (!intents.length) yield { promise: 3, what: `${wrote} without a recorded intent` };
    else if (faults.every(Boolean))
      yield { ...faults[0], what: `${wrote} for ${intents[0].request.id}, ${faults[0].what}` };
    const [owner, other] = new Set(
      intents.map(({ request, isRestore }) => (isRestore ? '' : `${request.id} ${call.pool.name}`)),
    );
    if (!owner || other !== undefined) continue;
    if (changes.has(owner)) yield { promise: 3, what: `${wrote}, a second time for ${owner}` };
    changes.add(owner);
  }
}

function* checkOutcomes(world, landed) {
  const { events, reverts } = world.history;
  for (const { event, request, group, restore, sent = {}, at } of events) {
    const isOwn = (intent) => intent.request.id === request && !intent.isRestore;
    const onPool = landed.filter(({ pool }) => pool.name === group);
    const wasReverted = reverts.some((revert) => revert.pool.name === group && revert.at <= at);
    if (restore) continue;
    if (/^(failed|skipped)$/.test(event) && onPool.some((call) => intentsOf(world, call).every(isOwn)))
      yield { promise: 5, what: `${request} said that it had not changed ${group}` };
    if (
      event === 'applied' &&
      Object.keys(sent).length &&
      !onPool.some((call) => call.arrivedAt <= at && intentsOf(world, call).some(isOwn))
    )
      yield { promise: 5, race: wasReverted && 'mimicked', what: `${request} said that it had changed ${group}` };
    if (event === 'changed_since' && !wasReverted)
      yield { promise: 'watch', what: `${request} heard of a change to ${group} that only the bot made` };
  }
}

export function* checkPools(world) {
  if (!world.model?.pools.length) return;
  const landed = world.history.poolPatches.filter(({ after }) => after).sort((a, b) => a.arrivedAt - b.arrivedAt);
  yield* checkPatches(world, landed);
  yield* checkOutcomes(world, landed);
}
