import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/core/duration.ts';
import { takeAnswers } from '../../src/core/execution/reconcile.ts';
import { fireTimers } from '../../src/core/execution/timers.ts';
import { asidesOf } from '../../src/core/request/asides.ts';
import { decodeRequest, encodeRequest, formatOf } from '../../src/core/request/codec.ts';
import { timersDueAt, workDueAt } from '../../src/core/request/due.ts';
import { reconcile } from '../../src/core/request/reconcile.ts';
import { applyTransition, ofChange } from '../../src/core/request/transition.ts';
import { clusterWith } from '../support/groups.ts';
import {
  applied,
  circumstances,
  clicked,
  freezeOn,
  gist,
  liveAt,
  NOW,
  observed,
  PROD,
  requestFor,
  UNREADABLE,
} from '../support/requests.ts';

const pending = requestFor('1/2/9', { max: 5 });
const approved = clicked(pending).state;
const boost = applied('1/2/4', { max: 9 }, { forMs: HOUR });
const emergency = clicked(requestFor('1/2/4', { max: 5 }, { reason: 'outage' }), {
  user: 'U0RESPONDER',
  action: 'emergency',
}).state;

function line(next) {
  if (!next) return 'nothing';
  const [{ attempt, restore }] = next.state.changes;
  return gist(next, [next.state.state, attempt.state, restore?.attempt?.state].filter(Boolean).join('/'));
}

test.for([
  ['as previewed', approved, '1/2/9', {}, 'applying/sending write_intended does:write'],
  ['an emergency', emergency, '1/2/4', {}, 'applying/sending write_intended says:emergency does:write'],
  ['moved', approved, '1/8/9', {}, 'pending/ready revised says:revised'],
  [
    'a stricter policy',
    approved,
    '1/2/9',
    { cluster: clusterWith({ approvals: 2 }) },
    'pending/ready revised says:revised',
  ],
  ['frozen', approved, '1/2/9', { freezes: [freezeOn()] }, 'pending/ready approval_returned says:frozen'],
  ['unread', approved, UNREADABLE, {}, 'applying/ready'],
  ['there already', approved, '1/2/5', {}, 'done/skipped skipped says:already-there'],
  ['too late', approved, '1/2/9', { now: NOW + 10 * MINUTE }, 'done/failed failed says:too-late'],
])('reconcile: %s', ([, request, seen, rest, wanted]) => {
  const before = structuredClone(request);
  expect(line(reconcile(request, circumstances([observed(seen)], rest)))).toBe(wanted);
  expect(request).toEqual(before);
});

test.for([
  ['accepted', 0, 'applying/accepted write_accepted'],
  ['refused', 0, 'done/failed failed says:failed'],
  ['refused', -1, 'applying/sending'],
])('takeAnswers: %s, for a write whose deadline is off by %i', ([kind, off, wanted]) => {
  const known = circumstances([observed('1/2/9')]);
  const { state, effects } = reconcile(approved, known);
  const write = { ...effects[0].write, deadline: effects[0].write.deadline + off };
  expect(line(takeAnswers(state, [{ arn: 'arn:web', write, answer: { kind, problem: 'No.' } }], known))).toBe(wanted);
});

test.for([
  ['a new card', pending, 4 * MINUTE, [], 'nothing'],
  ['a card that waits', pending, 5 * MINUTE, [], 'pending/ready says:still-pending'],
  ['an old card', pending, 30 * MINUTE, [], 'expired/ready expired says:expired'],
  ['a boost', boost, 49 * MINUTE, [], 'nothing'],
  ['a boost near its end', boost, 50 * MINUTE, [], 'done/settled says:reminder'],
  ['a boost at its end', boost, HOUR, [], 'done/settled/ready'],
  ['a boost at its end, under a lock', boost, HOUR, ['arn:web'], 'done/settled'],
  ['a boost a week past its end', boost, HOUR + 7 * DAY, [], 'done/settled restore_closed says:restore-abandoned'],
])('fireTimers: %s', ([, request, ms, locked, wanted]) => {
  const now = NOW + ms;
  const next = fireTimers(request, locked, now);
  expect(line(next)).toBe(wanted);
  const after = next?.state ?? request;
  const needsRead = after.changes[0].restore?.attempt !== undefined;
  expect(Math.min(workDueAt(after), timersDueAt(after)) <= now).toBe(needsRead);
});

test('a notice with a key is queued once, and an event is audited for each group', () => {
  const request = requestFor([liveAt('1/2/4'), liveAt('1/2/4', { name: 'api' })], { max: 5 });
  const tell = (one) => ofChange(one, { state: one.changes[0], notices: [{ code: 'x', text: [], once: 'x' }] });
  const { record, events } = applyTransition({ ...tell(request), events: [{ event: 'requested' }] }, NOW);
  expect(events.map(({ group }) => group)).toEqual(['web', 'api']);
  expect(applyTransition(tell(record), NOW).record.outbox).toMatchObject([{ code: 'x', mention: ['U0ONCALL'] }]);
});

test.for([
  [{}, [freezeOn('web')], [], ['frozen']],
  [{ startsAt: NOW + DAY }, [freezeOn('web', NOW + HOUR)], [], []],
  [{}, [], [pending, { ...pending, id: 'later', createdAt: NOW + 1 }], []],
  [{}, [], [{ ...pending, id: 'other' }], ['other-card']],
  [{}, [], [{ ...pending, id: 'other', state: 'scheduled' }], ['other-start']],
])('asidesOf %#', ([facts, freezes, others, codes]) => {
  expect(asidesOf({ ...pending, ...facts }, { clusters: [PROD] }, freezes, others).map(({ code }) => code)).toEqual(
    codes,
  );
});

test.for([
  [pending, 1],
  [boost, 1],
  [{ ...pending, verb: 'extend', forMs: HOUR, endsAt: NOW + DAY }, 1],
  [{ ...pending, endsAt: NOW + DAY }, 2],
  [{ ...pending, startsAt: NOW + DAY }, 2],
  [{ ...pending, terms: [...pending.terms, { ...pending.terms[0], place: 'far' }] }, 2],
])('the codec keeps request %#', ([request, format]) => {
  expect(formatOf(request)).toBe(format);
  expect(decodeRequest(encodeRequest(request))).toEqual(request);
});
