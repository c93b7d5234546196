import { expect, test } from 'vitest';
import { roleToApprove, staleClick } from '../../src/core/approval/clicks.ts';
import { emergencyRefusal, emergencyUseOf } from '../../src/core/approval/emergency.ts';
import { callOff, cancelUnseen } from '../../src/core/approval/endings.ts';
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { replan } from '../../src/core/execution/second-plan.ts';
import { refuse } from '../../src/core/phrase.ts';
import { clusterWith } from '../support/groups.ts';
import {
  afterReading,
  clicked,
  freezeOn,
  inputWith,
  liveAt,
  NOW,
  observed,
  PROD,
  requestFor,
  summarize,
  timedTrack,
  UNREADABLE,
} from '../support/requests.ts';

const pending = requestFor('1/2/4', { max: 5 });
const approved = clicked(pending).state;
const line = (next) => next.refusal?.code ?? summarize(next, next.state.state);

test.for([
  ['Approve on an open card counts', pending, 'approve', 1, 0, undefined],
  ['Approve after 30 minutes is too late', pending, 'approve', 1, 30, 'expired'],
  ['Approve on an old revision does not count', { ...pending, revision: 2 }, 'approve', 1, 0, 'old-revision'],
  ['an old revision of an approved card is called old', { ...approved, revision: 2 }, 'approve', 1, 0, 'old-revision'],
  ['a plain Approve does not count for a removal', requestFor('1/2/4', { max: 1 }), 'approve', 1, 0, 'old-revision'],
  ['Cancel after the approval is too late', approved, 'cancel', 1, 0, 'closed'],
  ['Cancel before a start time counts', { ...pending, state: 'scheduled' }, 'cancel', 1, 0, undefined],
  ['Approve on a rejected card does not count', { ...pending, state: 'rejected' }, 'approve', 1, 0, 'closed'],
])('%s', ([, request, action, revision, minutes, code]) => {
  expect(staleClick(request, { action, revision }, NOW + minutes * MINUTE)?.code).toBe(code);
});

test.for([
  [1, 'U0OTHER', 'approve', 'approver'],
  [1, 'U0ONCALL', 'approve', 'own-request'],
  [1, 'U0ONCALL', 'emergency', 'responder'],
  [0, 'U0ONCALL', 'approve', 'member'],
  [0, 'U0OTHER', 'approve', 'not-own'],
])('with %i approvals, %s who clicks %s: %s', ([approvals, user, action, wanted]) => {
  const role = roleToApprove(pending, clusterWith({ approvals }), pending.approvalRules[0].clusterId, { action, user });
  expect(role.refusal?.code ?? role).toBe(wanted);
});

const two = { cluster: clusterWith({ approvals: 2 }) };
const half = clicked(pending, two).state;
const second = (first) => ({ ...two, user: 'U0SECOND', admissions: { earlier: new Map([['U0APPROVER', first]]) } });
const alone = { user: 'U0RESPONDER', action: 'emergency' };

test.for([
  ['the one approval', pending, {}, 'applying approved'],
  ['the first of two', pending, two, 'pending approved'],
  ['the same person again', half, two, 'already-approved'],
  ['the second of two', half, second({ kind: 'admitted' }), 'applying approved'],
  ['the first has left', half, second(refuse('not-approver', [])), 'pending approved'],
  ['the first cannot be checked', half, second(refuse('lookup-failed', [])), 'lookup-failed'],
  ['no approver', pending, { admissions: { clicker: refuse('not-approver', []) } }, 'not-approver'],
  ['the requester has left', pending, { admissions: { requester: refuse('not-member', []) } }, 'not-member'],
  ['a freeze', pending, { freezes: [freezeOn('web')] }, 'frozen'],
  ["another group's freeze", pending, { freezes: [freezeOn('api')] }, 'applying approved'],
  ['a start time', requestFor('1/2/4', { max: 5 }, { startsAt: NOW + HOUR }), {}, 'scheduled approved scheduled'],
  ['an emergency', { ...pending, reason: 'outage' }, alone, 'applying emergency'],
  ['an emergency with no reason', pending, alone, 'needs-reason'],
  ['an emergency under a freeze', pending, { ...alone, freezes: [freezeOn()] }, 'frozen'],
])('what the card does on a click: %s', ([, request, click, wanted]) => {
  expect(line(clicked(request, click))).toBe(wanted);
});

const approvedAlone = (max, now = NOW) =>
  clicked(requestFor('1/2/4', { max }, { reason: 'outage' }), { ...alone, now }).state;
const raisedAlone = (max, now = NOW) => afterReading(approvedAlone(max, now), [liveAt('1/2/4')], { now }).state;
const endedUnsent = afterReading(approvedAlone(9), [liveAt('1/2/9')]).state;
const withTimer = { tracks: { max: timedTrack(3, 4, NOW + MINUTE) } };

test.for([
  ['may use the whole allowance', { max: 9 }, {}, [], undefined],
  ['may not exceed the allowance', { max: 10 }, {}, [], 'no-emergency'],
  ['may not lower a size', { min: 0 }, {}, [], 'no-emergency'],
  ['may use the rest of the allowance', { max: 6 }, {}, [raisedAlone(7)], undefined],
  ['may not exceed the rest', { max: 7 }, {}, [raisedAlone(7)], 'emergency-spent'],
  ['has an allowance for each size', { desired: 4 }, {}, [raisedAlone(9)], undefined],
  ['has the allowance again an hour later', { max: 9 }, {}, [raisedAlone(9, NOW - HOUR)], undefined],
  ['is not charged for a request that sent nothing', { max: 9 }, {}, [endedUnsent], undefined],
  ['is charged for cancelling a restore', { max: 9 }, withTimer, [], 'no-emergency'],
  ['is not charged for putting a restore off', { max: 9 }, { ...withTimer, forMs: HOUR }, [], undefined],
  ['may not approve a start time', { max: 5 }, { startsAt: NOW + HOUR }, [], 'no-emergency'],
])('a responder alone %s', ([, asked, facts, recent, code]) => {
  const used = new Map([['arn:web', emergencyUseOf('arn:web', recent, NOW)]]);
  expect(emergencyRefusal(PROD, requestFor('1/2/4', asked, facts), used)?.code).toBe(code);
});

test.for([
  ['a cancelled card posts no notice', callOff(pending, 'cancelled', { user: 'U0ONCALL' }, NOW), 'cancelled cancelled'],
  [
    'a rejection is announced',
    callOff(pending, 'rejected', { user: 'U0APPROVER' }, NOW),
    'rejected rejected says:rejected',
  ],
  [
    'a cancelled start is announced',
    callOff({ ...approved, state: 'scheduled' }, 'cancelled', { user: 'U0ONCALL' }, NOW),
    'cancelled cancelled says:cancelled',
  ],
  [
    'a deleted card is cancelled without a notice',
    cancelUnseen(pending, { code: 'card-deleted', text: [] }),
    'cancelled cancelled',
  ],
])('%s', ([, next, wanted]) => {
  expect(line(next)).toBe(wanted);
});

test.for([
  ['as previewed', '1/2/9', {}, 'planned'],
  ['the autoscaler moved within it', '1/5/9', {}, 'planned'],
  ['it would now remove nodes', '1/6/9', {}, 'planned moved'],
  ['a bound moved', '2/2/9', {}, 'planned moved'],
  ['it is there already', '1/2/5', {}, 'unchanged already-there'],
  ['a freeze', '1/2/9', { freezes: [freezeOn()] }, 'blocked frozen'],
  ['an update', liveAt('1/2/9', { status: 'UPDATING' }), {}, 'blocked updating'],
  ['a throttled read', UNREADABLE, {}, 'unread unreadable'],
  ['a new group of that name', liveAt('1/2/9', { name: 'new' }), { ids: ['arn:web'] }, 'over replaced'],
  ['ten minutes on', '1/2/9', { now: NOW + 10 * MINUTE }, 'over too-late'],
  ['now protected', '1/2/9', { cluster: clusterWith({ protect: ['web'] }) }, 'over protected'],
  ['now read-only', '1/2/9', { cluster: clusterWith({ readOnly: true }) }, 'over read-only'],
  ['no longer configured', '1/2/9', { config: { clusters: [] } }, 'over unconfigured'],
])('the check just before the write: %s', ([, seen, rest, wanted]) => {
  const request = clicked(requestFor('1/2/9', { max: 5 })).state;
  const { kind, revise, why = revise } = replan(request, request.changes[0], inputWith([observed(seen)], rest));
  expect([kind, why?.code].join(' ').trim()).toBe(wanted);
});
