import { expect, test } from 'vitest';
import { countAfterWrite } from '../../src/core/drivers/drivers.ts';
import { MINUTE, SECOND } from '../../src/core/duration.ts';
import { planChange } from '../../src/core/node-group/plan.ts';
import { reportOutcome } from '../../src/core/resource/outcome.ts';
import { untouchedTrack } from '../../src/core/timeline/timeline.ts';
import { giveUpAttempt, readyAt } from '../../src/core/write/attempt.ts';
import { confirmWrite } from '../../src/core/write/confirm.ts';
import { beginSending, takeWriteAnswer } from '../../src/core/write/send.ts';
import { linkFor, liveAt, NOW, observed, outcomeName, summarize, UNREADABLE } from '../support/requests.ts';

const inputAt = (now = NOW) => ({ resource: liveAt('1/2/4').ref, now });
const planOf = (asked) => planChange(liveAt('1/2/4'), asked).plan;
const intent = (asked, rest) => ({ plan: planOf(asked), readAt: NOW, token: 'new', ...rest });
const sending = (asked, rest) => beginSending(readyAt(NOW), inputAt(), intent(asked, rest)).state;
const unanswered = { ...readyAt(NOW), unanswered: sending({ max: 5 }, { token: 'old' }).write };

const outcomeLine = (outcome) => summarize(reportOutcome(outcome, inputAt()), outcomeName(outcome));
const line = (next) => (next.state.outcome ? outcomeLine(next.state.outcome) : summarize(next, next.state.state));

const SENDS = 'sending write_intended does:write';

test.for([
  ['a write is sent on a fresh read', readyAt(NOW), { max: 5 }, 0, SENDS, 'new'],
  ['nothing is sent on a read that is 9.5 s old', readyAt(NOW), { max: 5 }, 9500, 'ready', undefined],
  ['an unanswered write is repeated with its own token', unanswered, { max: 5 }, 0, SENDS, 'old'],
  ['a different write gets a new token', unanswered, { max: 6 }, 0, SENDS, 'new'],
])('%s', ([, attempt, asked, ms, wanted, token]) => {
  const next = beginSending(attempt, inputAt(NOW + ms), intent(asked));
  expect([line(next), next.state.write?.token]).toEqual([wanted, token]);
  expect(next.state.dueAt).toBeGreaterThan(NOW + ms);
});

test.for([
  ['accepted', 'accepted write_accepted'],
  ['refused', 'failed failed says:failed'],
  ['deferred', 'ready write_deferred'],
  ['unanswered', 'sending write_unanswered'],
])('a write that is %s is audited as such', ([kind, wanted]) => {
  const answer = { kind, code: 'Code', problem: 'No.' };
  expect(line(takeWriteAnswer(sending({ max: 5 }), inputAt(), answer))).toBe(wanted);
});

test.for([
  ['no write', 'failed', 'failed', readyAt(NOW)],
  ['no write', 'skipped', 'skipped', readyAt(NOW)],
  ['an unanswered write', 'failed', 'unknown', unanswered],
  ['an unanswered write', 'skipped', 'unknown', unanswered],
])('after %s, a change that is given up as %s is reported as %s', ([, kind, shown, attempt]) => {
  const outcome = giveUpAttempt(attempt, kind, { code: 'refused', text: [] }, NOW);
  expect(outcomeLine(outcome)).toBe(`${shown} ${shown} says:${shown}`);
});

const [APPLIED, UNKNOWN] = ['applied applied', 'unknown unknown says:unknown'];
const silent = sending({ max: 5 });
const byEks = { ...silent, state: 'accepted' };
const byAsg = takeWriteAnswer(silent, inputAt(), { kind: 'accepted' }).state;

test.for([
  ['a 200 that shows is applied', byAsg, '1/2/5', 0, undefined, APPLIED],
  ['a 200 waits for a read that lags', byAsg, '1/2/4', SECOND, undefined, 'accepted'],
  ['a 200 that never shows is applied after 5 s', byAsg, '1/2/4', 5 * SECOND, undefined, APPLIED],
  ['an update that runs is awaited', byEks, '1/2/5', 59 * MINUTE, 'running', 'accepted'],
  ['an update that runs for an hour is unknown', byEks, '1/2/4', 60 * MINUTE, 'running', UNKNOWN],
  ['an update that worked is applied', byEks, '1/2/5', SECOND, 'successful', APPLIED],
  ['an update that failed is reported', byEks, '1/2/4', SECOND, 'failed', 'failed failed says:failed'],
  ['an unanswered write that shows is applied', silent, '1/3/5', SECOND, undefined, APPLIED],
  ['an unanswered write is awaited while it may still land', silent, '1/2/4', 2 * MINUTE, undefined, 'sending'],
  ['an unanswered write of a bound is tried again', silent, '1/2/4', 3 * MINUTE, undefined, 'ready'],
  ['an unanswered write of desired is unknown', sending({ desired: 3 }), '1/2/4', 3 * MINUTE, undefined, UNKNOWN],
  ['an unanswered write is unknown if other bounds show', silent, '1/2/9', 10 * SECOND, undefined, UNKNOWN],
  ['a write is still awaited after 14 minutes without a read', silent, UNREADABLE, 14 * MINUTE, undefined, 'sending'],
  ['a write is unknown after 15 minutes without a read', silent, UNREADABLE, 15 * MINUTE, undefined, UNKNOWN],
  ['a write to a group that is gone is unknown', silent, { kind: 'gone' }, SECOND, undefined, UNKNOWN],
])('%s', ([, attempt, seen, ms, kind, wanted]) => {
  const update = kind && { kind, problem: 'No.' };
  expect(line({ state: confirmWrite(attempt, inputAt(NOW + ms), observed(seen, NOW + ms, { update })) })).toBe(wanted);
});

const short = liveAt('3/3/4', { inService: 2 });
const failed = (at) => ({ shortage: { failure: { at, message: 'No.' } } });
const lastWrite = { value: 9, at: NOW + 1, by: linkFor('later'), isRestore: false };
const setByBot = { tracks: { max: { ...untouchedTrack(9), lastWrite } } };

test.for([
  ['ends when they are all there', { min: 3 }, '3/3/4', 0, {}, 'settled settled'],
  ['goes on while the group is short', { min: 3 }, short, 0, {}, 'applied'],
  ['goes on if the group was short before', { max: 5 }, liveAt('1/2/5', { inService: 1 }), 0, {}, 'applied'],
  ['goes on while a removed node is left', { desired: 1 }, liveAt('1/1/4', { inService: 2 }), 0, {}, 'applied'],
  ['reports a shortfall after 15 minutes', { min: 3 }, short, 15, {}, 'settled settled says:shortfall'],
  ['reports a failed launch', { min: 3 }, short, 1, failed(NOW + 1), 'applied launch_failed says:launch-failed'],
  ['ignores a launch that failed before the change', { min: 3 }, short, 1, failed(NOW - 1), 'applied'],
  ["reports someone's edit", { min: 3 }, '3/3/9', 1, {}, 'settled sizes_differ settled says:sizes-differ'],
  ["ends quietly after the bot's own edit", { min: 3 }, '3/3/9', 1, setByBot, 'settled settled'],
  ['goes on while the group is unreadable', { min: 3 }, UNREADABLE, 1, {}, 'applied'],
  ['ends if the group stays unreadable', { min: 3 }, UNREADABLE, 15, {}, 'settled settled'],
])('the count of nodes %s', ([, asked, seen, minutes, { tracks = {}, ...rest }, wanted]) => {
  const now = NOW + minutes * MINUTE;
  const outcome = { kind: 'applied', at: NOW, plan: planOf(asked), write: sending(asked).write, countAt: NOW };
  const observation = observed(seen, now, rest);
  const next = countAfterWrite(outcome, { ...inputAt(now), observation, tracks, sentNotices: [] });
  expect(summarize(next, outcomeName(next.state))).toBe(wanted);
});
