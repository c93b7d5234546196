import { expect, test } from 'vitest';
import { extending, extensionOf, lengthToRepeat } from '../../src/core/buttons/extend.ts';
import { undoing } from '../../src/core/buttons/undo.ts';
import { DAY, HOUR, MINUTE } from '../../src/core/duration.ts';
import { planChange } from '../../src/core/node-group/plan.ts';
import { plainText } from '../../src/core/phrase.ts';
import { yieldTo } from '../../src/core/restore/handover.ts';
import { beginTry, finishTry, giveUp } from '../../src/core/restore/reconcile.ts';
import { timeUp } from '../../src/core/restore/report.ts';
import { tryRestore } from '../../src/core/restore/try.ts';
import { postpone } from '../../src/core/write/attempt.ts';
import { clusterWith } from '../support/groups.ts';
import { applied, freezeOn, gist, liveAt, NOW, observed, owed, PROD, UNREADABLE } from '../support/requests.ts';

const ledger = (debts, rest) => ({ owed: debts, closed: [], reported: 0, retryAt: NOW, writing: [], ...rest });
const group = liveAt('1/2/4');
const timer = {
  group: group.ref,
  plan: planChange(group, { desired: 4 }).plan,
  cluster: PROD,
  requester: 'U',
  told: [],
};
const MAX = owed('max', 4, 9);
const debtsOf = (debts = []) =>
  debts.map(({ field, original, at }) => `${field}=${original}@${(at - NOW) / HOUR}`).join(' ');
const line = (next) => gist(next, next.state.closed.map(({ outcome, why }) => why ?? outcome).join() || 'owed');

function tried(debts, seen, { cluster = PROD, freezes = [], settings } = {}) {
  const restore = beginTry(ledger(debts), NOW);
  const known = { observation: observed(seen, NOW, { settings }), freezes, others: [], token: 'token', now: NOW };
  return tryRestore(restore, restore.attempt, { ...timer, cluster }, known);
}

const WRITES = 'owed write_intended does:write';
const WAITS = 'owed says:restore-delayed';

test.for([
  ['it fits', [MAX], '1/2/9', {}, WRITES, { max: 4 }],
  ['it does not fit', [MAX], '1/5/9', {}, 'owed says:restore'],
  ['only min fits', [MAX, owed('min', 1, 5)], '5/5/9', {}, WRITES, { min: 1 }],
  ['desired comes back', [owed('desired', 3, 0)], '0/1/9', {}, WRITES, { desired: 3 }],
  ['desired is higher', [owed('desired', 3, 0)], '0/5/9', {}, 'back restore_closed says:restore'],
  ['it has not fitted for a day', [{ ...MAX, lapsesAt: NOW }], '1/5/9', {}, 'lapsed restore_closed says:restore'],
  ['it is back', [MAX], '1/2/4', {}, 'back restore_closed says:restore'],
  ['it was edited', [MAX], '1/2/7', {}, 'skipped restore_closed says:restore'],
  [
    'a request set it',
    [MAX],
    '1/2/7',
    { settings: { max: { value: 7, by: [] } } },
    'later-request restore_closed says:restore',
  ],
  ['a freeze', [MAX], '1/2/9', { freezes: [freezeOn()] }, WAITS],
  ['no read', [MAX], UNREADABLE, {}, WAITS],
  ['no cluster', [MAX], '1/2/9', { cluster: null }, WAITS],
  ['over the ceiling', [owed('max', 20, 9)], '1/2/9', { cluster: clusterWith({ maxGroupSize: 10 }) }, WAITS],
  ['the group is gone', [MAX], { kind: 'gone' }, {}, 'abandoned restore_closed says:restore-abandoned'],
])('tryRestore: %s', ([, debts, seen, rest, wanted, write]) => {
  const next = tried(debts, seen, rest);
  expect([line(next), next.effects?.[0]?.write.plan.write]).toEqual([wanted, write]);
  expect(next.state.attempt?.state).toBe(write && 'sending');
});

test.for([
  [MAX, 'applied', '1/2/4', 'restored restore_closed says:restore'],
  [MAX, 'failed', '1/2/9', 'owed'],
  [MAX, 'unknown', '1/3/9', 'owed'],
  [owed('desired', 4, 2), 'unknown', '1/3/9', 'abandoned restore_closed'],
])('finishTry %#', ([debt, state, result, wanted]) => {
  const restore = tried([debt], '1/2/9').state;
  expect(line(finishTry(restore, { ...restore.attempt, state, result: liveAt(result).sizes }, timer, NOW))).toBe(
    wanted,
  );
});

test.for([
  [0, 1000],
  [5 * MINUTE, 30_000],
  [DAY, 15 * MINUTE],
  [7 * DAY - MINUTE, MINUTE],
])('after %i ms of tries the next is in %i ms', ([ms, pause]) => {
  expect(postpone(ledger([MAX], { stuck: { since: NOW } }), NOW + ms).retryAt).toBe(NOW + ms + pause);
});

test.for([
  [{}, 7 * DAY - 1, undefined],
  [{}, 7 * DAY, 'scale prod/web max=4'],
  [{ seen: liveAt('1/6/9').sizes }, 7 * DAY, 'scale prod/web max=6'],
  [{ frozenAt: NOW + DAY }, 7 * DAY, undefined],
])('giveUp %#', ([rest, ms, command]) => {
  expect(giveUp(ledger([MAX], rest), timer, NOW + ms)?.notices[0].text.at(-1).command).toBe(command);
});

test.for([
  ['1/4/9', { kubernetes: 'drain' }, 'scale prod/web desired=2'],
  ['1/4/9', {}, undefined],
  ['1/4/4', { kubernetes: 'drain' }, undefined],
  ['1/4/9', { kubernetes: 'drain', protect: ['web'] }, undefined],
  ['1/1/9', { kubernetes: 'drain' }, undefined],
  ['3/4/9', { kubernetes: 'drain' }, 'scale prod/web desired=3'],
])('at %s under %j, the end of a timer suggests %s', ([live, policy, command]) => {
  const { text } = timeUp({ ...timer, cluster: clusterWith(policy) }, liveAt(live));
  expect(text.find((part) => part.command)?.command).toBe(command);
});

const waiting = [owed('max', 4, 9, NOW + 2 * HOUR)];

test.for([
  ['a first timer', { max: 12 }, { forMs: HOUR }, 'max=9@1', ''],
  ['a shorter timer', { max: 12 }, { forMs: HOUR, waiting }, 'max=4@2', 'max=4@2'],
  ['a longer timer', { max: 9 }, { forMs: 3 * HOUR, waiting }, 'max=4@3', 'max=4@2'],
  ['a change for good', { max: 12 }, { waiting }, '', 'max=4@2'],
  ['a min above the max that is owed', { min: 5 }, { waiting }, '', 'max=4@2'],
  ['a timed one', { min: 5 }, { forMs: HOUR, waiting }, 'min=1@1', ''],
  ['a min that fits', { min: 4 }, { waiting }, '', ''],
])('handOver: %s', ([, asked, facts, owes, takes]) => {
  const [{ restore, touches }] = applied('1/2/9', asked, facts).changes;
  expect([debtsOf(restore?.owed), debtsOf(touches)]).toEqual([owes, takes]);
});

const boost = applied('1/2/4', { min: 2, max: 9 }, { forMs: HOUR });

test.for([
  [['max'], {}, true, 'min=1@1', 'took over the restore of prod/web to max=4'],
  [['min', 'max'], {}, false, '', 'cancelled the restore of prod/web to min=1 max=4'],
  [[], { max: 6 }, true, 'min=1@1 max=6@1', 'only as far as max=6'],
])('yieldTo %#', ([fields, limits, isTimed, left, said]) => {
  const timers = boost.changes[0].restore.owed;
  const taken = timers.filter(({ field }) => fields.includes(field));
  const amended = timers
    .filter(({ field }) => field in limits)
    .map((from) => ({ from, to: { ...from, original: limits[from.field] } }));
  const { state, notices } = yieldTo(boost, boost, { arn: 'arn:web', taken, amended, isTimed }, NOW);
  expect([debtsOf(state.changes[0].restore.owed), plainText(notices[0].text)]).toEqual([
    left,
    expect.stringContaining(said),
  ]);
});

test.for([
  ['a bound', { max: 12 }, {}, '1/2/12', 0, { max: 9 }, ''],
  ['a removal', { max: 1 }, {}, '1/1/1', 0, { desired: 2, max: 9 }, ''],
  ['a raised desired', { desired: 5 }, {}, '1/5/9', 0, undefined, ''],
  ['a change over a timer', { max: 12 }, { waiting }, '1/2/12', 0, { max: 9 }, 'max=4@2'],
  ['an extension', { max: 9 }, { waiting, forMs: DAY }, '1/2/9', 0, { max: 9 }, 'max=4@2'],
  ['the same after the end', { max: 12 }, { waiting }, '1/2/12', 3, { max: 4 }, ''],
  ['the same, with more nodes', { max: 12 }, { waiting }, '1/7/12', 3, { max: 7 }, 'max=4@3'],
])('undoing %s', ([, asked, facts, live, hours, wanted, revived]) => {
  const [change] = applied('1/2/9', asked, facts).changes;
  const undo = undoing('request', change, liveAt(live), {}, NOW + hours * HOUR);
  expect([undo.asked, debtsOf(undo.revives)]).toEqual([wanted, revived]);
});

test.for([
  [30 * MINUTE, '2/2/9', { verb: 'extend', forMs: HOUR, endsAt: NOW + 2 * HOUR }, { min: 2, max: 9 }],
  [30 * MINUTE, '2/2/7', { verb: 'extend', forMs: HOUR, endsAt: NOW + 2 * HOUR }, { min: 2 }],
  [HOUR, '1/8/9', { verb: 'scale', forMs: HOUR }, { min: 2, max: 9 }],
])('extending after %i ms at %s', ([ms, live, extension, asked]) => {
  expect(extensionOf(boost, NOW + ms)).toEqual(extension);
  expect(extending(boost.changes[0], liveAt(live), extension.verb).asked).toEqual(asked);
});

test('a length that was measured, and not typed, is extended by whole minutes', () => {
  const untilThen = { ...boost, forMs: undefined, endsAt: boost.createdAt + HOUR - 1400 };
  expect(extensionOf(untilThen, NOW).forMs).toBe(HOUR);
});

test.for([
  ['a typed length, however short', { forMs: 3000 }, 3000],
  ['a raise that had seconds of a timer left', { forMs: 1000, endsAt: NOW + 1000 }, 10 * MINUTE],
  ['a raise that had longer', { forMs: HOUR - 2000, endsAt: NOW + HOUR - 2000 }, HOUR],
  ['an undo that had 89 s', { verb: 'undo', forMs: undefined }, 10 * MINUTE],
])('lengthToRepeat: %s', ([, facts, ms]) => expect(lengthToRepeat({ ...boost, ...facts }, NOW + 89_000)).toBe(ms));
