import { expect, test } from 'vitest';
import { roleFor, staleClick } from '../../src/core/approval/clicks.ts';
import { emergencyRefusal, spentOn } from '../../src/core/approval/emergency.ts';
import { cancelUnseen, revoke } from '../../src/core/approval/endings.ts';
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { replan } from '../../src/core/execution/second-plan.ts';
import { refuse } from '../../src/core/phrase.ts';
import { clusterWith } from '../support/groups.ts';
import {
  circumstances,
  clicked,
  freezeOn,
  gist,
  liveAt,
  NOW,
  observed,
  owed,
  PROD,
  requestFor,
  UNREADABLE,
} from '../support/requests.ts';

const pending = requestFor('1/2/4', { max: 5 });
const approved = clicked(pending).state;
const line = (next) => next.refusal?.code ?? gist(next, next.state.state);

test.for([
  [pending, 'approve', 1, 0, undefined],
  [pending, 'approve', 1, 30, 'expired'],
  [{ ...pending, revision: 2 }, 'approve', 1, 0, 'old-revision'],
  [{ ...approved, revision: 2 }, 'approve', 1, 0, 'old-revision'],
  [requestFor('1/2/4', { max: 1 }), 'approve', 1, 0, 'old-revision'],
  [approved, 'cancel', 1, 0, 'closed'],
  [{ ...pending, state: 'scheduled' }, 'cancel', 1, 0, undefined],
  [{ ...pending, state: 'rejected' }, 'approve', 1, 0, 'closed'],
])('staleClick %#', ([request, action, revision, minutes, code]) => {
  expect(staleClick(request, { action, revision }, NOW + minutes * MINUTE)?.code).toBe(code);
});

test.for([
  [1, 'U0OTHER', 'approve', 'approver'],
  [1, 'U0ONCALL', 'approve', 'own-request'],
  [1, 'U0ONCALL', 'emergency', 'responder'],
  [0, 'U0ONCALL', 'approve', 'member'],
  [0, 'U0OTHER', 'approve', 'not-own'],
])('with %i approvals, %s who clicks %s: %s', ([approvals, user, action, wanted]) => {
  const role = roleFor(pending, clusterWith({ approvals }), pending.terms[0].place, { action, user });
  expect(role.refusal?.code ?? role).toBe(wanted);
});

const two = { cluster: clusterWith({ approvals: 2 }) };
const half = clicked(pending, two).state;
const second = (standing) => ({ ...two, user: 'U0SECOND', standing: { earlier: new Map([['U0APPROVER', standing]]) } });
const alone = { user: 'U0RESPONDER', action: 'emergency' };

test.for([
  ['the one approval', pending, {}, 'applying approved'],
  ['the first of two', pending, two, 'pending approved'],
  ['the same person again', half, two, 'already-approved'],
  ['the second of two', half, second({ kind: 'admitted' }), 'applying approved'],
  ['the first has left', half, second(refuse('not-approver', [])), 'pending approved'],
  ['the first cannot be checked', half, second(refuse('lookup-failed', [])), 'lookup-failed'],
  ['no approver', pending, { standing: { clicker: refuse('not-approver', []) } }, 'not-approver'],
  ['the requester has left', pending, { standing: { requester: refuse('not-member', []) } }, 'not-member'],
  ['a freeze', pending, { freezes: [freezeOn('web')] }, 'frozen'],
  ["another group's freeze", pending, { freezes: [freezeOn('api')] }, 'applying approved'],
  ['a start time', { ...pending, startsAt: NOW + HOUR }, {}, 'scheduled approved scheduled'],
  ['an emergency', { ...pending, reason: 'outage' }, alone, 'applying emergency'],
  ['an emergency with no reason', pending, alone, 'needs-reason'],
  ['an emergency under a freeze', pending, { ...alone, freezes: [freezeOn()] }, 'frozen'],
])('approve: %s', ([, request, click, wanted]) => {
  expect(line(clicked(request, click))).toBe(wanted);
});

const step = (max, ago = 0) =>
  clicked(requestFor('1/2/4', { max }, { reason: 'outage' }), { ...alone, now: NOW - ago }).state;
const byRelease = { ...step(5), changes: step(5).changes.map((change) => ({ ...change, charged: undefined })) };
const boosted = { waiting: [owed('max', 3, 4)] };

test.for([
  ['the whole budget', { max: 9 }, {}, [], undefined],
  ['more than the budget', { max: 10 }, {}, [], 'no-emergency'],
  ['a lowering', { min: 0 }, {}, [], 'no-emergency'],
  ['the rest of it', { max: 6 }, {}, [step(7)], undefined],
  ['more than the rest', { max: 7 }, {}, [step(7)], 'emergency-spent'],
  ['another size', { desired: 4 }, {}, [step(9)], undefined],
  ['an hour later', { max: 9 }, {}, [step(9, HOUR)], undefined],
  ['after a refund', { max: 9 }, {}, [{ ...step(9), state: 'done' }], undefined],
  ["after the released version's step", { max: 5 }, {}, [byRelease], 'emergency-spent'],
  ['a cancelled restore counts', { max: 9 }, boosted, [], 'no-emergency'],
  ['a delayed restore does not', { max: 9 }, { ...boosted, forMs: HOUR }, [], undefined],
  ['a start time', { max: 5 }, { startsAt: NOW + HOUR }, [], 'no-emergency'],
])('the emergency path: %s', ([, asked, facts, recent, code]) => {
  const spent = new Map([['arn:web', spentOn('arn:web', recent, NOW)]]);
  expect(emergencyRefusal(PROD, requestFor('1/2/4', asked, facts), spent)?.code).toBe(code);
});

test.for([
  [revoke(pending, 'cancelled', { user: 'U0ONCALL' }, NOW), 'cancelled cancelled'],
  [revoke(pending, 'rejected', { user: 'U0APPROVER' }, NOW), 'rejected rejected says:rejected'],
  [
    revoke({ ...approved, state: 'scheduled' }, 'cancelled', { user: 'U0ONCALL' }, NOW),
    'cancelled cancelled says:cancelled',
  ],
  [cancelUnseen(pending, { code: 'card-deleted', text: [] }), 'cancelled cancelled'],
])('an ending %#', ([next, wanted]) => {
  expect(line(next)).toBe(wanted);
});

test.for([
  ['as previewed', '1/2/9', {}, 'go'],
  ['the autoscaler moved within it', '1/5/9', {}, 'go'],
  ['it would now remove nodes', '1/6/9', {}, 'moved moved'],
  ['a bound moved', '2/2/9', {}, 'moved moved'],
  ['it is there already', '1/2/5', {}, 'there already-there'],
  ['a freeze', '1/2/9', { freezes: [freezeOn()] }, 'blocked frozen'],
  ['an update', liveAt('1/2/9', { status: 'UPDATING' }), {}, 'blocked updating'],
  ['a throttled read', UNREADABLE, {}, 'unread unreadable'],
  ['a new group of that name', liveAt('1/2/9', { name: 'new' }), { arns: ['arn:web'] }, 'over replaced'],
  ['ten minutes on', '1/2/9', { now: NOW + 10 * MINUTE }, 'over too-late'],
  ['now protected', '1/2/9', { cluster: clusterWith({ protect: ['web'] }) }, 'over protected'],
  ['now read-only', '1/2/9', { cluster: clusterWith({ readOnly: true }) }, 'over read-only'],
  ['no longer configured', '1/2/9', { config: { clusters: [] } }, 'over unconfigured'],
])('replan: %s', ([, seen, rest, wanted]) => {
  const request = clicked(requestFor('1/2/9', { max: 5 })).state;
  const { kind, why } = replan(request, request.changes[0], circumstances([observed(seen)], rest));
  expect([kind, why?.code].join(' ').trim()).toBe(wanted);
});
