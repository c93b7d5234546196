// From a plan to a write, and from AWS's answer to what it proves.
import { formatCommand } from '../command/command.ts';
import { backOff, NEVER, SECOND } from '../duration.ts';
import { type GroupRef, targetOf, title } from '../node-group/group.ts';
import { type Message, say } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import { asMessage, auditReason } from '../reasons.ts';
import { type Sizes, sameSizes } from '../sizes.ts';
import type { Transition } from '../transition.ts';
import {
  type Attempt,
  type AttemptIn,
  entering,
  occurrence,
  onceKey,
  type Subject,
  type Write,
  writeOf,
} from './attempt.ts';

/** How long after its read a write may leave. */
const DEADLINE = 10 * SECOND;
/** A write with less time than this would most likely be cut off, and end up unanswered. */
const LEAST_TIME_TO_SEND = SECOND;

/** What came of sending. Only `refused` and `deferred` (throttled, or never sent) prove that nothing was written. */
export type Answer =
  | { kind: 'accepted'; updateId?: string; awsRequestId?: string }
  | { kind: 'refused' | 'deferred' | 'unanswered'; code: string; problem: string; awsRequestId?: string };

export type WriteEffect = { kind: 'write'; group: GroupRef; write: Write };

/** Looks again after a pause that grows, but no later than `limit`, at which it has to decide. */
export function later<A extends Extract<Attempt, { dueAt: number }>>(
  attempt: A,
  now: number,
  note?: Message,
  limit = NEVER,
): A {
  const dueAt = Math.min(backOff(attempt.since, now), Math.max(limit, now + SECOND));
  return { ...attempt, dueAt, note: note ? asMessage(note) : attempt.note };
}

export function conclude(
  attempt: Attempt,
  { group, now }: Subject,
  wanted: 'failed' | 'unknown' | 'skipped',
  why: Message,
  result?: Sizes,
): Transition<Attempt> {
  const state = 'unanswered' in attempt && attempt.unanswered ? 'unknown' : wanted;
  const ended: Attempt = { state, ...entering(attempt, now), write: writeOf(attempt), result, note: asMessage(why) };
  const what = `The ${attempt.isRestore ? 'restore of' : 'change to'} ${title(group)}`;
  const text = {
    failed: say`${what} failed. ${why.text}${attempt.isRestore ? ' I will keep trying.' : ''}`,
    skipped: say`${what} was not sent. ${why.text}`,
    unknown: say`${what} has an unknown outcome. ${why.text} Look before you try again: ${{ command: formatCommand('status', targetOf(group)) }}`,
  }[state];
  return {
    state: ended,
    events: [occurrence(ended, state, auditReason(why))],
    notices: [{ code: state, text, once: onceKey(attempt, state) }],
  };
}

/** `readAt` is when the read behind `plan` began. `token` is used unless the same write is being sent again. */
export type Intent = { plan: Plan; readAt: number; token: string; repeats?: string; notAfter?: number };

export function beginSending(
  attempt: AttemptIn<'ready'>,
  { group, now }: Subject,
  { plan, readAt, token, repeats, notAfter = NEVER }: Intent,
): Transition<Attempt, WriteEffect> {
  if (notAfter - now < LEAST_TIME_TO_SEND) return { state: { ...attempt, dueAt: notAfter } };
  const deadline = Math.min(readAt + DEADLINE, notAfter);
  if (deadline - now < LEAST_TIME_TO_SEND) {
    const note = { code: 'slow', text: say`AWS took too long to answer, so I am reading the group again.` };
    return { state: later(attempt, now, note) };
  }
  const resent = attempt.write && sameSizes(attempt.write.plan.write, plan.write) ? attempt.write : undefined;
  const write = { plan, token: resent?.token ?? token, sentAt: now, deadline, repeats };
  // `since` stays, so that the pauses between throttled tries grow.
  const { since, isRestore, unanswered } = attempt;
  const state: Attempt = { state: 'sending', since, isRestore, unanswered, dueAt: deadline, readAt, write };
  return {
    state,
    events: repeats ? [] : [occurrence(state, 'write_intended')],
    effects: [{ kind: 'write', group, write }],
  };
}

export const causeOf = (answer: Answer) => (answer.kind === 'accepted' ? answer.kind : `${answer.kind} ${answer.code}`);

function answered(attempt: AttemptIn<'sending'>, subject: Subject, answer: Answer): Transition<Attempt> {
  const { now, group } = subject;
  if (answer.kind === 'accepted') {
    // An ASG has no update to follow: its 200 is the confirmation.
    const confirmedAt = group.kind === 'managed' ? undefined : now;
    const write = { ...attempt.write, updateId: answer.updateId, confirmedAt };
    const state: Attempt = { ...attempt, state: 'accepted', since: now, dueAt: confirmedAt ?? now + SECOND, write };
    return { state: { ...state, note: undefined }, events: [occurrence(state, 'write_accepted')] };
  }
  const why = { code: answer.kind, text: say`${answer.problem}` };
  if (answer.kind === 'refused') return conclude(attempt, subject, 'failed', why);
  if (answer.kind === 'unanswered') {
    const state = later({ ...attempt, since: now }, now, why);
    return { state, events: [occurrence(state, 'write_unanswered', auditReason(why))] };
  }
  // A write that AWS never took is forgotten, so that the request can still go back to its card.
  const { since, isRestore, unanswered } = attempt;
  const ready = { ...({ state: 'ready', since, dueAt: now, isRestore } as const), unanswered };
  return {
    state: later({ ...ready, write: unanswered ? attempt.write : undefined }, now, why),
    events: [occurrence(attempt, 'write_deferred', auditReason(why))],
  };
}

export function takeAnswer(sent: AttemptIn<'sending'>, subject: Subject, answer: Answer): Transition<Attempt> {
  const { repeats, ...write } = sent.write;
  const next = answered({ ...sent, write: { ...write, awsRequestId: answer.awsRequestId } }, subject, answer);
  if (!repeats) return next;
  const isNews = causeOf(answer) !== repeats;
  return { ...next, events: isNews ? [occurrence(sent, 'write_intended'), ...(next.events ?? [])] : [] };
}
