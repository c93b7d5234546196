import { expect, test } from 'vitest';
import { askedByExtend, extensionOf, lengthToRepeat } from '../../src/core/buttons/extend.ts';
import { askedByUndo } from '../../src/core/buttons/undo.ts';
import { DAY, HOUR, MINUTE } from '../../src/core/duration.ts';
import { onTimelineChanged } from '../../src/core/execution/record-change.ts';
import { planChange } from '../../src/core/node-group/plan.ts';
import { plainText } from '../../src/core/phrase.ts';
import { timingFrom } from '../../src/core/request/timing.ts';
import { timeUpNotice } from '../../src/core/restore/report.ts';
import { newRestore } from '../../src/core/restore/restore.ts';
import {
  confirmRestore,
  giveUpRestore,
  postponeRestore,
  takeRestoreAnswer,
  tryRestore,
} from '../../src/core/restore/try.ts';
import { pendingRestores } from '../../src/core/timeline/timeline.ts';
import { readyAt } from '../../src/core/write/attempt.ts';
import { clusterWith } from '../support/groups.ts';
import {
  applied,
  freezeOn,
  linkFor,
  listRestores,
  liveAt,
  NOW,
  observed,
  PROD,
  summarize,
  timedTrack,
  UNREADABLE,
} from '../support/requests.ts';

const group = liveAt('1/2/4');
const endedTimer = { resource: group.ref, plan: planChange(group, { desired: 4 }).plan, cluster: PROD };
const inputFor = (tracks, now = NOW) => ({
  ...endedTimer,
  ...{ isRestore: true, request: linkFor('earlier'), sentNotices: [], tracks, now },
});
const restoreOf = (tracks, rest) => ({ ...newRestore(pendingRestores(tracks), NOW), ...rest });
const line = (next) => summarize(next, next.state.closed.map(({ outcome, why }) => why ?? outcome).join() || 'pending');

/** A max of 9 that is due to go back to 4. */
const MAX = { max: timedTrack(4, 9) };

function tried(tracks, seen, { cluster = PROD, freezes = [], stored } = {}) {
  const input = { ...inputFor(tracks), cluster, observation: observed(seen), freezes, token: 'token' };
  return tryRestore(restoreOf(tracks, { ...stored, attempt: readyAt(NOW) }), readyAt(NOW), input);
}

const WRITES = 'pending write_intended does:write';
const WAITS = 'pending says:restore-delayed';
const closesAs = (outcome) => `${outcome} restore_closed says:restore`;
const expired = { stored: { pending: [{ field: 'max', value: 4, at: NOW, expiresAt: NOW }] } };
const setLater = { max: { ...MAX.max, lastWrite: { value: 7, at: NOW, by: linkFor('later'), isRestore: false } } };

test.for([
  ['writes a max that fits', MAX, '1/2/9', {}, WRITES, { max: 4 }],
  ['says that a max does not fit yet', MAX, '1/5/9', {}, 'pending says:restore'],
  ['writes min alone if only min fits', { ...MAX, min: timedTrack(1, 5) }, '5/5/9', {}, WRITES, { min: 1 }],
  ['raises desired back', { desired: timedTrack(3, 0) }, '0/1/9', {}, WRITES, { desired: 3 }],
  ['leaves a higher desired alone', { desired: timedTrack(3, 0) }, '0/5/9', {}, closesAs('back')],
  ['lapses when it has not fitted for a day', MAX, '1/5/9', expired, closesAs('lapsed')],
  ['writes nothing if the value is back', MAX, '1/2/4', {}, closesAs('back')],
  ['skips a bound that someone edited', MAX, '1/2/7', {}, closesAs('skipped')],
  ['skips a bound that another request set', setLater, '1/2/7', {}, closesAs('later-request')],
  ['waits for a freeze', MAX, '1/2/9', { freezes: [freezeOn()] }, WAITS],
  ['waits while the group is unreadable', MAX, UNREADABLE, {}, WAITS],
  ['waits while the cluster is not configured', MAX, '1/2/9', { cluster: null }, WAITS],
  [
    'waits if it is over maxGroupSize',
    { max: timedTrack(20, 9) },
    '1/2/9',
    { cluster: clusterWith({ maxGroupSize: 10 }) },
    WAITS,
  ],
  ['is dropped if the group is gone', MAX, { kind: 'gone' }, {}, 'abandoned restore_closed says:restore-abandoned'],
])('a restore %s', ([, tracks, seen, rest, wanted, write]) => {
  const next = tried(tracks, seen, rest);
  const sent = next.effects?.find(({ kind }) => kind === 'write');
  expect([line(next), sent?.write.plan.write]).toEqual([wanted, write]);
  expect(next.state.attempt?.state).toBe(write && 'sending');
});

test.for([
  ['is done once its write shows', MAX, 'successful', '1/2/4', 'restored applied restore_closed says:restore'],
  ['stays pending if its write fails', MAX, 'failed', '1/2/9', 'pending failed says:failed'],
  ['of a bound stays pending if the outcome is unknown', MAX, 'unreadable', '1/3/9', 'pending unknown says:unknown'],
  [
    'of desired is dropped if the outcome is unknown and desired has moved',
    { desired: timedTrack(4, 2) },
    'unreadable',
    '1/3/9',
    'abandoned unknown restore_closed says:unknown',
  ],
])('a restore %s', ([, tracks, kind, sizes, wanted]) => {
  const restore = tried(tracks, '1/2/9').state;
  const now = NOW + HOUR;
  const observation = observed(sizes, now, { update: { kind, problem: 'No.' } });
  const next = confirmRestore(restore, { ...restore.attempt, state: 'accepted' }, observation, inputFor(tracks, now));
  expect([line(next), next.state.attempt]).toEqual([wanted, undefined]);
});

test.for([
  ['is not audited if AWS refuses it in the same way', 'refused', 'pending says:failed', undefined],
  ['is audited if AWS accepts it', 'accepted', 'pending write_intended write_accepted', 'accepted'],
])('the next try of a refused restore %s', ([, kind, wanted, attempt]) => {
  const retry = tried(MAX, '1/2/9', { stored: { stuck: { since: NOW, cause: 'refused Code' } } });
  expect(line(retry)).toBe('pending does:write');
  const answer = { kind, code: 'Code', problem: 'No.' };
  const next = takeRestoreAnswer(retry.state, retry.state.attempt, answer, inputFor(MAX));
  expect([line(next), next.state.attempt?.state]).toEqual([wanted, attempt]);
});

test.for([
  [0, 1000],
  [5 * MINUTE, 30_000],
  [DAY, 15 * MINUTE],
  [7 * DAY - MINUTE, MINUTE],
])('after %i ms of tries the next is in %i ms', ([ms, pause]) => {
  expect(postponeRestore(restoreOf(MAX, { stuck: { since: NOW } }), NOW + ms).retryAt).toBe(NOW + ms + pause);
});

test.for([
  ['is kept for 7 days', {}, 7 * DAY - 1, undefined],
  ['is given up after 7 days, with a command', {}, 7 * DAY, 'scale prod/web max=4'],
  [
    'is given up with a command that removes no node',
    { lastRead: liveAt('1/6/9').sizes },
    7 * DAY,
    'scale prod/web max=6',
  ],
  ['is kept for 7 days after a freeze', { frozenAt: NOW + DAY }, 7 * DAY, undefined],
])('a restore that is stuck %s', ([, stored, ms, command]) => {
  const next = giveUpRestore(restoreOf(MAX, stored), inputFor(MAX, NOW + ms));
  expect(next?.notices[0].text.at(-1).command).toBe(command);
});

test.for([
  ['1/4/9', { kubernetes: 'drain' }, 'scale prod/web desired=2'],
  ['1/4/9', {}, undefined],
  ['1/4/4', { kubernetes: 'drain' }, undefined],
  ['1/4/9', { kubernetes: 'drain', protect: ['web'] }, undefined],
  ['1/1/9', { kubernetes: 'drain' }, undefined],
  ['3/4/9', { kubernetes: 'drain' }, 'scale prod/web desired=3'],
])('at %s under %j, the end of a timer suggests %s', ([live, policy, command]) => {
  const { text } = timeUpNotice({ ...endedTimer, cluster: clusterWith(policy) }, liveAt(live).sizes);
  expect(text.find((part) => part.command)?.command).toBe(command);
});

/** Another request holds max at 9, and takes it back to 4 in two hours. */
const tracks = { max: timedTrack(4, 9, NOW + 2 * HOUR) };

test.for([
  ['a first timer goes back to the live value', { max: 12 }, { forMs: HOUR }, 'max=9@1', ''],
  ['a shorter timer takes over a restore and its end', { max: 12 }, { forMs: HOUR, tracks }, 'max=4@2', 'max=4@2'],
  ['a longer timer puts a restore off', { max: 9 }, { forMs: 3 * HOUR, tracks }, 'max=4@3', 'max=4@2'],
  ['a lasting change cancels a restore', { max: 12 }, { tracks }, '', 'max=4@2'],
  ['a lasting min cancels the restore of a max below it', { min: 5 }, { tracks }, '', 'max=4@2'],
  ['a timed min keeps the restore of a max below it', { min: 5 }, { forMs: HOUR, tracks }, 'min=1@1', ''],
  ['a lasting min keeps the restore of a max that fits', { min: 4 }, { tracks }, '', ''],
])('%s', ([, asked, facts, own, superseded]) => {
  const after = applied('1/2/9', asked, facts);
  const [{ restore, supersededRestores }] = after.request.changes;
  expect([listRestores(restore?.pending), listRestores(supersededRestores)]).toEqual([own, superseded]);
  expect(listRestores(pendingRestores(after.tracks, 'earlier'))).toBe(facts.tracks && !superseded ? 'max=4@2' : '');
});

const timed = applied('1/2/4', { min: 2, max: 9 }, { forMs: HOUR });
const changedBy = (asked, facts) => applied('2/2/9', asked, { id: 'later', tracks: timed.tracks, ...facts }).tracks;
const limited = { ...timed.tracks, max: { ...timed.tracks.max, lasting: { value: 6 } } };

test.for([
  [
    'took over the timer that was to put prod/web back to max=4',
    changedBy({ max: 12 }, { forMs: HOUR }),
    'timed-change',
    'min=1@1',
  ],
  [
    'cancelled this timer, so prod/web will not go back to min=1 max=4',
    changedBy({ min: 2, max: 12 }),
    'lasting-change',
    '',
  ],
  ['changed what this timer puts prod/web back to, which is now max=6', limited, 'timed-change', 'min=1@1 max=6@1'],
])("a timer's thread hears that a later request %s", ([said, tracks, cause, left]) => {
  const effect = { kind: 'timeline', resource: group.ref, tracks, cause };
  const { state, notices } = onTimelineChanged(timed.request, effect, linkFor('later'), NOW);
  expect([listRestores(state.changes[0].restore.pending), plainText(notices[0].text)]).toEqual([
    left,
    expect.stringContaining(said),
  ]);
});

test.for([
  ['a bound asks for its old value', { max: 12 }, {}, '1/2/12', 0, { max: 9 }, ''],
  ['a removal asks for the nodes again', { max: 1 }, {}, '1/1/1', 0, { desired: 2, max: 9 }, ''],
  ['a raised desired asks for nothing', { desired: 5 }, {}, '1/5/9', 0, undefined, ''],
  [
    'a change that cancelled a timer brings the timer back',
    { max: 12 },
    { tracks },
    '1/2/12',
    0,
    { max: 9 },
    'max=4@2',
  ],
  ['an extension brings the first end back', { max: 9 }, { tracks, forMs: DAY }, '1/2/9', 0, { max: 9 }, 'max=4@2'],
  [
    "a change after its cancelled timer's end asks for the lasting value",
    { max: 12 },
    { tracks },
    '1/2/12',
    3,
    { max: 4 },
    '',
  ],
  [
    "a change after its cancelled timer's end removes no node",
    { max: 12 },
    { tracks },
    '1/7/12',
    3,
    { max: 7 },
    'max=4@3',
  ],
])('the undo of %s', ([, asked, facts, live, hours, wanted, restores]) => {
  const after = applied('1/2/9', asked, facts);
  const undo = askedByUndo('request', after.request.changes[0], liveAt(live), after.tracks, NOW + hours * HOUR);
  expect([undo.asked, listRestores(pendingRestores(undo.putsBack ?? {}))]).toEqual([wanted, restores]);
});

const ONE_MORE_HOUR = { verb: 'extend', forMs: HOUR, endsAt: NOW + 2 * HOUR };

test.for([
  ['adds the same time before the end', 30 * MINUTE, '2/2/9', ONE_MORE_HOUR, { min: 2, max: 9 }],
  ['leaves out a bound that someone edited', 30 * MINUTE, '2/2/7', ONE_MORE_HOUR, { min: 2 }],
  ['asks for the whole change again after the end', HOUR, '1/8/9', { verb: 'scale', forMs: HOUR }, { min: 2, max: 9 }],
])('Extend %s', ([, ms, live, extension, asked]) => {
  expect(extensionOf(timed.request, NOW + ms)).toEqual(extension);
  expect(askedByExtend(timed.request.changes[0], liveAt(live), timed.tracks, extension.verb).asked).toEqual(asked);
});

test('a length that was measured, and not typed, is extended by whole minutes', () => {
  const untilThen = { ...timed.request, timing: timingFrom({ endsAt: NOW + HOUR - 1400 }) };
  expect(extensionOf(untilThen, NOW).forMs).toBe(HOUR);
});

test.for([
  ['a typed length, however short', 3000, 'scale', { forMs: 3000 }],
  ['a raise that had seconds of a timer left', 10 * MINUTE, 'scale', { forMs: 1000, endsAt: NOW + 1000 }],
  ['a raise that had longer', HOUR, 'scale', { forMs: HOUR - 2000, endsAt: NOW + HOUR - 2000 }],
  ['an undo that had 89 s', 10 * MINUTE, 'undo', {}],
])('%s is repeated for %i ms', ([, ms, verb, times]) =>
  expect(lengthToRepeat({ ...timed.request, verb, timing: timingFrom(times) }, NOW + 89_000)).toBe(ms),
);
