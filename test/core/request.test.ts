import { expect, test } from 'vitest';
import { liveWarningsOf } from '../../src/core/card/live-warnings.ts';
import { DAY, HOUR, MINUTE } from '../../src/core/duration.ts';
import { workDueTimes } from '../../src/core/execution/due.ts';
import { reconcileRequest, takeAnswers } from '../../src/core/execution/reconcile.ts';
import { timingFrom } from '../../src/core/request/timing.ts';
import { applyTransition, ofChange } from '../../src/core/request/transition.ts';
import { encodeRecord } from '../../src/workflow/engine/kind.ts';
import { REQUESTS } from '../../src/workflow/records/requests.ts';
import { clusterWith } from '../support/groups.ts';
import {
  applied,
  atTime,
  clicked,
  freezeOn,
  inputWith,
  liveAt,
  NOW,
  observed,
  outcomeName,
  PROD,
  requestFor,
  summarize,
  UNREADABLE,
} from '../support/requests.ts';

const pending = requestFor('1/2/9', { max: 5 });
const approved = clicked(pending).state;
const { request: timed, tracks } = applied('1/2/4', { max: 9 }, { forMs: HOUR });
const emergency = clicked(requestFor('1/2/4', { max: 5 }, { reason: 'outage' }), {
  user: 'U0RESPONDER',
  action: 'emergency',
}).state;

/** The line begins with the states of the request, of its change and of any try at a restore. */
function line(next) {
  const [{ progress, steps, restore }] = next.state.changes;
  const change = progress.outcome ? outcomeName(progress.outcome) : (steps[0].attempt ?? progress).state;
  return summarize(next, [next.state.state, change, restore?.attempt?.state].filter(Boolean).join('/'));
}

const REVISED = 'pending/proposed revised says:revised';

test.for([
  ['is sent if the group is as previewed', approved, '1/2/9', {}, 'applying/sending write_intended does:write'],
  [
    'is announced if it is an emergency',
    emergency,
    '1/2/4',
    {},
    'applying/sending write_intended says:emergency does:write',
  ],
  ['is revised if the group has moved', approved, '1/8/9', {}, REVISED],
  ['is revised under a stricter policy', approved, '1/2/9', { cluster: clusterWith({ approvals: 2 }) }, REVISED],
  [
    'goes back to its card under a freeze',
    approved,
    '1/2/9',
    { freezes: [freezeOn()] },
    'pending/proposed approval_returned says:frozen',
  ],
  ['waits while the group is unreadable', approved, UNREADABLE, {}, 'applying/queued'],
  ['is skipped if the group is there already', approved, '1/2/5', {}, 'done/skipped skipped says:already-there'],
  [
    'fails 10 minutes after its approval',
    approved,
    '1/2/9',
    { now: NOW + 10 * MINUTE },
    'done/failed failed says:too-late',
  ],
])('an approved change %s', ([, request, seen, rest, wanted]) => {
  const before = structuredClone(request);
  expect(line(reconcileRequest(request, inputWith([observed(seen)], rest)))).toBe(wanted);
  expect(request).toEqual(before);
});

test.for([
  ['an accepted write is followed up', 'accepted', 0, 'applying/accepted write_accepted'],
  ['a refused write ends the request', 'refused', 0, 'done/failed failed says:failed'],
  ['the answer to another write is ignored', 'refused', -1, 'applying/sending'],
])('%s', ([, kind, offset, wanted]) => {
  const input = inputWith([observed('1/2/9')]);
  const { state, effects } = reconcileRequest(approved, input);
  const write = { ...effects[0].write, deadline: effects[0].write.deadline + offset };
  const answers = new Map([['arn:web', { kind: 'write', write, answer: { kind, problem: 'No.' } }]]);
  expect(line(takeAnswers(state, answers, input))).toBe(wanted);
});

test.for([
  ['a new card is left alone', pending, 4 * MINUTE, false, 'nothing'],
  ['the approvers are reminded after 5 minutes', pending, 5 * MINUTE, false, 'pending/proposed says:still-pending'],
  ['a card expires after 30 minutes', pending, 30 * MINUTE, false, 'expired/proposed expired says:expired'],
  ['a running timer is left alone', timed, 49 * MINUTE, false, 'nothing'],
  ['the requester is reminded 10 minutes before the end', timed, 50 * MINUTE, false, 'done/settled says:reminder'],
  ['the restore begins at the end', timed, HOUR, false, 'done/settled/ready'],
  ["the restore waits for another request's lock", timed, HOUR, true, 'done/settled'],
  [
    'the restore is given up after a week',
    timed,
    HOUR + 7 * DAY,
    false,
    'done/settled restore_closed says:restore-abandoned',
  ],
])('%s', ([, request, ms, isLocked, wanted]) => {
  const now = NOW + ms;
  const next = atTime(request, now, { isLocked: () => isLocked, timelines: new Map([['arn:web', tracks]]) });
  expect(next.state === request ? summarize(next, 'nothing') : line(next)).toBe(wanted);
  const needsRead = next.state.changes[0].restore?.attempt !== undefined;
  expect(workDueTimes(next.state).some(({ at }) => at <= now)).toBe(needsRead);
});

test('a notice with a key is queued once, and an event is audited for each group', () => {
  const request = requestFor([liveAt('1/2/4'), liveAt('1/2/4', { name: 'api' })], { max: 5 });
  const tell = (one) => ofChange(one, { state: one.changes[0], notices: [{ code: 'x', text: [], once: 'x' }] });
  const { record, events } = applyTransition({ ...tell(request), events: [{ event: 'requested' }] }, NOW);
  expect(events.map(({ group }) => group)).toEqual(['web', 'api']);
  expect(applyTransition(tell(record), NOW).record.outbox).toMatchObject([{ code: 'x', mention: ['U0ONCALL'] }]);
});

const withTiming = (times) => ({ ...pending, timing: timingFrom(times) });

test.for([
  ['warns of a freeze', {}, [freezeOn('web')], [], ['frozen']],
  ['ignores a freeze that ends before its start', { startsAt: NOW + DAY }, [freezeOn('web', NOW + HOUR)], [], []],
  ['ignores itself and a later card', {}, [], [pending, { ...pending, id: 'later', createdAt: NOW + 1 }], []],
  ['warns of another open card', {}, [], [{ ...pending, id: 'other' }], ['other-card']],
  ['warns of an approved start', {}, [], [{ ...pending, id: 'other', state: 'scheduled' }], ['other-start']],
])('an open card %s', ([, times, freezes, others, codes]) => {
  const warnings = liveWarningsOf(withTiming(times), { clusters: [PROD] }, freezes, others);
  expect(warnings.map(({ code }) => code)).toEqual(codes);
});

const [rules] = pending.approvalRules;

test.for([
  ['an open card', pending],
  ['a running timer', timed],
  ['an extension', { ...withTiming({ forMs: HOUR, endsAt: NOW + DAY }), verb: 'extend' }],
  ['a request with an end time', withTiming({ endsAt: NOW + DAY })],
  ['a request with a start time', withTiming({ startsAt: NOW + DAY })],
  ['a request for two clusters', { ...pending, approvalRules: [rules, { ...rules, clusterId: 'far' }] }],
])('%s is read back as it was stored', ([, request]) => {
  expect(REQUESTS.decode(encodeRecord(request, {})).record).toEqual(request);
});
