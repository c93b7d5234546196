import { expect, test } from 'vitest';
import { followCapacity } from '../../src/core/attempt/capacity.ts';
import { confirm } from '../../src/core/attempt/confirm.ts';
import { conclude, takeAnswer } from '../../src/core/attempt/send.ts';
import { MINUTE, SECOND } from '../../src/core/duration.ts';
import { planChange } from '../../src/core/node-group/plan.ts';
import { readyAt } from '../../src/core/write/attempt.ts';
import { beginSending } from '../../src/core/write/send.ts';
import { gist, liveAt, NOW, observed, UNREADABLE } from '../support/requests.ts';

const subject = (now = NOW, told = []) => ({ group: liveAt('1/2/4').ref, told, now });
const planOf = (asked) => planChange(liveAt('1/2/4'), asked).plan;
const intent = (asked, rest) => ({ plan: planOf(asked), readAt: NOW, token: 'new', ...rest });
const sending = (asked, rest) => beginSending(readyAt(NOW), subject(), intent(asked, rest)).state;
const line = (next) => gist(next, next.state.state);
const earlier = { ...readyAt(NOW), unanswered: true, write: sending({ max: 5 }, { token: 'old' }).write };

test.for([
  ['a fresh read', readyAt(NOW), { max: 5 }, 0, 'sending write_intended does:write', 'new'],
  ['a read that is 9.5 s old', readyAt(NOW), { max: 5 }, 9500, 'ready', undefined],
  ['the same write again', earlier, { max: 5 }, 0, 'sending write_intended does:write', 'old'],
  ['another write', earlier, { max: 6 }, 0, 'sending write_intended does:write', 'new'],
])('beginSending after %s', ([, attempt, asked, ms, wanted, token]) => {
  const next = beginSending(attempt, subject(NOW + ms), intent(asked));
  expect([line(next), next.state.write?.token]).toEqual([wanted, token]);
  expect(next.state.dueAt).toBeGreaterThan(NOW + ms);
});

test.for([
  ['accepted', undefined, 'accepted write_accepted'],
  ['refused', undefined, 'failed failed says:failed'],
  ['deferred', undefined, 'ready write_deferred'],
  ['unanswered', undefined, 'sending write_unanswered'],
  ['refused', 'refused Code', 'failed says:failed'],
  ['accepted', 'refused Code', 'accepted write_intended write_accepted'],
])('takeAnswer: %s, when the last try ended as %s', ([kind, repeats, wanted]) => {
  const answer = { kind, code: 'Code', problem: 'No.' };
  expect(line(takeAnswer(sending({ max: 5 }, { repeats }), subject(), answer))).toBe(wanted);
});

test.for([
  [readyAt(NOW), 'failed', 'failed'],
  [readyAt(NOW), 'skipped', 'skipped'],
  [earlier, 'failed', 'unknown'],
  [earlier, 'skipped', 'unknown'],
])('conclude never says that nothing was written after a silence: %#', ([attempt, wanted, state]) => {
  expect(line(conclude(attempt, subject(), wanted, { code: 'why', text: [] }))).toBe(`${state} ${state} says:${state}`);
});

const UNKNOWN = 'unknown unknown says:unknown';
const byEks = { ...sending({ max: 5 }), state: 'accepted' };
const byAsg = takeAnswer(sending({ max: 5 }), subject(), { kind: 'accepted' }).state;

test.for([
  ['a 200 that shows', byAsg, '1/2/5', 0, undefined, 'applied applied'],
  ['a 200 and a read that lags', byAsg, '1/2/4', SECOND, undefined, 'accepted'],
  ['a 200 that never shows', byAsg, '1/2/4', 5 * SECOND, undefined, 'applied applied'],
  ['an update that runs', byEks, '1/2/5', 59 * MINUTE, 'running', 'accepted'],
  ['an update that runs for an hour', byEks, '1/2/4', 60 * MINUTE, 'running', UNKNOWN],
  ['an update that worked', byEks, '1/2/5', SECOND, 'successful', 'applied applied'],
  ['an update that failed', byEks, '1/2/4', SECOND, 'failed', 'failed failed says:failed'],
  ['silence, and it shows', sending({ max: 5 }), '1/3/5', SECOND, undefined, 'applied applied'],
  ['silence, and it may be in transit', sending({ max: 5 }), '1/2/4', 2 * MINUTE, undefined, 'sending'],
  ['silence about a bound', sending({ max: 5 }), '1/2/4', 3 * MINUTE, undefined, 'ready'],
  ['silence about desired', sending({ desired: 3 }), '1/2/4', 3 * MINUTE, undefined, UNKNOWN],
  ['silence, and other bounds', sending({ max: 5 }), '1/2/9', 10 * SECOND, undefined, UNKNOWN],
  ['no read for 14 minutes', sending({ max: 5 }), UNREADABLE, 14 * MINUTE, undefined, 'sending'],
  ['no read for 15 minutes', sending({ max: 5 }), UNREADABLE, 15 * MINUTE, undefined, UNKNOWN],
  ['a group that is gone', sending({ max: 5 }), { kind: 'gone' }, SECOND, undefined, UNKNOWN],
])('confirm: %s', ([, attempt, seen, ms, kind, wanted]) => {
  const update = kind && { kind, problem: 'No.' };
  expect(line(confirm(attempt, subject(NOW + ms), observed(seen, NOW + ms, { update })))).toBe(wanted);
});

const short = liveAt('3/3/4', { inService: 2 });
const failed = (at) => ({ shortage: { failure: { at, message: 'No.' } } });
const ownLater = { settings: { max: { value: 9, at: NOW + 1, by: ['a request'] } } };

test.for([
  ['it is there', { min: 3 }, '3/3/4', 0, {}, 'settled settled'],
  ['it is short', { min: 3 }, short, 0, {}, 'applied'],
  ['it was short before', { max: 5 }, liveAt('1/2/5', { inService: 1 }), 0, {}, 'applied'],
  ['a surplus is left', { desired: 1 }, liveAt('1/1/4', { inService: 2 }), 0, {}, 'applied'],
  ['it is short for 15 minutes', { min: 3 }, short, 15, {}, 'settled settled says:shortfall'],
  ['a launch fails', { min: 3 }, short, 1, failed(NOW + 1), 'applied launch_failed says:launch-failed'],
  ['a launch failed before', { min: 3 }, short, 1, failed(NOW - 1), 'applied'],
  ['someone edits it', { min: 3 }, '3/3/9', 1, {}, 'settled sizes_differ settled says:sizes-differ'],
  ['the bot edits it', { min: 3 }, '3/3/9', 1, ownLater, 'settled settled'],
  ['it is unreadable', { min: 3 }, UNREADABLE, 1, {}, 'applied'],
  ['it stays unreadable', { min: 3 }, UNREADABLE, 15, {}, 'settled settled'],
])('followCapacity: %s', ([, asked, seen, minutes, rest, wanted]) => {
  const [attempt, now] = [{ ...sending(asked), state: 'applied' }, NOW + minutes * MINUTE];
  expect(line(followCapacity(attempt, subject(now), planOf(asked), observed(seen, now, rest)))).toBe(wanted);
});
