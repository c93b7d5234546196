// From a plan to a write, and from the answer to what it proves.

import { driverOf } from '../drivers/drivers.ts';
import { NEVER, SECOND } from '../duration.ts';
import { say } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import { auditReason } from '../reasons.ts';
import { type Write, type WriteInput, writeEvent } from '../resource/outcome.ts';
import type { ResourceRef } from '../resource/resource.ts';
import { sameSizes } from '../sizes.ts';
import type { Transition } from '../transition.ts';
import {
  type Attempt,
  type AttemptResult,
  giveUpAttempt,
  postpone,
  type ReadyAttempt,
  readyAt,
  type SentAttempt,
} from './attempt.ts';

/** How long after its read a write may still be sent. */
const DEADLINE = 10 * SECOND;
/** A write with less time than this would most likely be cut off, and end up without an answer. */
const LEAST_TIME_TO_SEND = SECOND;

/** Only `refused` and `deferred` (throttled, or never sent) prove that nothing was written. */
export type WriteAnswer =
  | { kind: 'accepted'; updateId?: string; awsRequestId?: string }
  | { kind: 'refused' | 'deferred' | 'unanswered'; code: string; problem: string; awsRequestId?: string };

export type WriteEffect = { kind: 'write'; resource: ResourceRef; write: Write };

/** `readAt` is when the read behind `plan` began. `token` is used unless the same write is being sent again. */
type Intent = { plan: Plan; readAt: number; token: string; notAfter?: number };

/** The write is committed with this transition, and only then sent. */
export function beginSending(
  attempt: ReadyAttempt,
  input: WriteInput,
  { plan, readAt, token, notAfter = NEVER }: Intent,
): Transition<Attempt, WriteEffect> {
  const { resource, now } = input;
  if (notAfter - now < LEAST_TIME_TO_SEND) return { state: { ...attempt, dueAt: notAfter } };
  const deadline = Math.min(readAt + DEADLINE, notAfter);
  if (deadline - now < LEAST_TIME_TO_SEND) {
    const { service, noun } = driverOf(resource).words;
    const text = say`${service} took too long to answer, so I am reading the ${noun} again.`;
    return { state: postpone(attempt, now, { code: 'slow', text }) };
  }
  // `since` is kept, so that the pauses between throttled tries grow.
  const { since, unanswered } = attempt;
  // A conditional write may be sent again only for its own generation. On any other, a read must first say what became of it.
  if (unanswered && unanswered.plan.conditional?.generation !== plan.conditional?.generation)
    return { state: { state: 'sending', since, dueAt: now, write: unanswered } };
  const isResent = unanswered && sameSizes(unanswered.plan.write, plan.write);
  const write = { plan, token: isResent ? unanswered.token : token, sentAt: now, deadline };
  return {
    state: { state: 'sending', since, unanswered, dueAt: deadline, readAt, write },
    events: [writeEvent('write_intended', input, { write })],
    effects: [{ kind: 'write', resource, write }],
  };
}

/** An answer counts only for the very write that it answers. */
export const awaitsAnswerTo = (attempt: Attempt | undefined, { deadline, sentAt }: Write): attempt is SentAttempt =>
  attempt?.state === 'sending' && attempt.write.deadline === deadline && attempt.write.sentAt === sentAt;

export function takeWriteAnswer(sent: SentAttempt, input: WriteInput, answer: WriteAnswer): Transition<AttemptResult> {
  const { resource, now } = input;
  const write = { ...sent.write, awsRequestId: answer.awsRequestId };
  if (answer.kind === 'accepted') {
    const confirmedAt = driverOf(resource).isConfirmedByAnswer(resource) ? now : undefined;
    const accepted = { ...write, updateId: answer.updateId, confirmedAt };
    return {
      state: {
        ...sent,
        state: 'accepted',
        since: now,
        dueAt: confirmedAt ?? now + SECOND,
        write: accepted,
        note: undefined,
      },
      events: [writeEvent('write_accepted', input, { write: accepted })],
    };
  }
  const why = { code: answer.kind, text: say`${answer.problem}` };
  if (answer.kind === 'refused')
    return { state: { state: 'ended', outcome: giveUpAttempt({ ...sent, write }, 'failed', why, now) } };
  const events = [writeEvent(`write_${answer.kind}`, input, { write }, auditReason(why))];
  if (answer.kind === 'unanswered') return { state: postpone({ ...sent, write, since: now }, now, why), events };
  // A write that AWS never took is forgotten, so that the request can still go back to its card.
  return { state: postpone({ ...readyAt(sent.since), unanswered: sent.unanswered }, now, why), events };
}
