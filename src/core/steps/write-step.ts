// The step that writes sizes. A plain resize has no other.
import { z } from 'zod';
import { driverOf } from '../drivers/drivers.ts';
import { MINUTE, NEVER } from '../duration.ts';
import { title } from '../names.ts';
import { type Message, say } from '../phrase.ts';
import { fieldMovesOf } from '../plan.ts';
import type { Outcome, Write } from '../resource/outcome.ts';
import type { Observation } from '../resource/resource.ts';
import { type FieldValues, fieldValuesSchema, formatSizes, sameBounds } from '../sizes.ts';
import type { Transition } from '../transition.ts';
import {
  type AttemptResult,
  attemptSchema,
  giveUpAttempt,
  postpone,
  type ReadyAttempt,
  readyAt,
} from '../write/attempt.ts';
import { confirmWrite, updateToFollow } from '../write/confirm.ts';
import { awaitsAnswerTo, beginSending, takeWriteAnswer, type WriteAnswer, type WriteEffect } from '../write/send.ts';
import type { StepInput, StepKind, StepTransition } from './step.ts';

/** How long a write that follows another step may wait for its obstacle to pass. */
export const LATER_WRITE_WINDOW = 10 * MINUTE;

export const writeStepSchema = z.object({
  kind: z.literal('write'),
  asked: fieldValuesSchema,
  attempt: attemptSchema.optional(),
  /** For a write that follows another step: nothing is sent after this time. */
  sendBy: z.number().optional(),
});
export type WriteStep = z.infer<typeof writeStepSchema>;

export const writeStep = (asked: FieldValues): WriteStep => ({ kind: 'write', asked });

export type AnsweredWrite = { kind: 'write'; write: Write; answer: WriteAnswer };

type Next = StepTransition<WriteStep, WriteEffect>;

/** After earlier steps have changed something, the reason also has to say which part was left out. */
function explained({ asked }: WriteStep, why: Message, { achieved }: StepInput): Message {
  const leftOut = fieldMovesOf({ before: achieved?.after ?? {}, after: asked })
    .filter(({ from, to }) => from !== to)
    .map(
      ({ field, from, to }) =>
        `${field.charAt(0).toUpperCase()}${field.slice(1)} was not ${to < from ? 'lowered' : 'raised'} to ${to}. `,
    );
  return { code: why.code, text: say`${leftOut.join('')}${why.text}` };
}

function endWith(step: WriteStep, { kind, plan, write, result, note }: Outcome, input: StepInput): Next {
  const state = { ...step, attempt: undefined };
  if (kind === 'unknown') return { state, end: { kind, plan, write, result, note } };
  if (kind !== 'applied')
    return { state, end: { kind: 'failed', write, result, note: note && explained(step, note, input) } };
  const isShown = result && plan && sameBounds(result, plan.after);
  const unseen: Message = {
    code: 'unseen',
    text: say`AWS took the first write, but the Auto Scaling group does not show it.`,
  };
  return { state, end: { kind: 'done', plan, write, result, note: isShown ? undefined : unseen } };
}

function withResult(
  step: WriteStep,
  { state: result, ...rest }: Transition<AttemptResult, WriteEffect>,
  input: StepInput,
): Next {
  if (result.state === 'ended') return { ...rest, ...endWith(step, result.outcome, input) };
  if (result.state === 'ready' && !input.achieved)
    return { ...rest, state: { ...step, attempt: undefined }, end: { kind: 'retry', attempt: result } };
  return { ...rest, state: { ...step, attempt: result } };
}

function send(step: WriteStep, attempt: ReadyAttempt, input: StepInput): Next {
  const { achieved, endsAt, now } = input;
  const { sendBy = NEVER } = step;
  const fail = (why: Message, live?: FieldValues) =>
    endWith(step, giveUpAttempt(attempt, 'failed', why, now, live), input);
  const ended = endPassed(endsAt, now);
  if (ended) return fail(ended);
  const writable = input.checkWritable();
  if (writable.kind !== 'writable') {
    const mayPass = now < sendBy && (writable.kind === 'unread' || writable.why.code === 'updating');
    return mayPass
      ? withResult(step, { state: postpone(attempt, now, writable.why, sendBy) }, input)
      : fail(writable.why);
  }

  const { resource, readAt } = writable;
  const planned = driverOf(resource.ref).plan(resource, step.asked, input.tracks);
  if (planned.kind === 'unchanged')
    return {
      state: { ...step, attempt: undefined },
      end: { kind: 'done', plan: planned.plan, result: resource.sizes },
    };
  // A write that follows another step removes nothing, and goes only from the bounds that the earlier steps left.
  if (planned.kind === 'refused' || (achieved && (planned.plan.removed || !sameBounds(resource.sizes, achieved.after))))
    return fail(
      { code: 'moved', text: say`${title(resource.ref)} is now at ${formatSizes(resource.sizes, resource.ref)}.` },
      resource.sizes,
    );
  if (now >= sendBy)
    return fail(
      attempt.note ?? { code: 'too-late', text: say`I could not write the remaining sizes within 10 minutes.` },
    );
  return withResult(
    step,
    beginSending(attempt, input, { plan: planned.plan, readAt, token: input.newToken(), notAfter: endsAt }),
    input,
  );
}

export const endPassed = (endsAt: number | undefined, now: number): Message | undefined =>
  now >= (endsAt ?? NEVER) ? { code: 'too-late', text: say`Its end time has passed.` } : undefined;

export const WRITE_STEP: StepKind<
  WriteStep,
  { resource: true; updateId?: string },
  Observation,
  WriteEffect,
  { kind: string } | AnsweredWrite
> = {
  dueAt: ({ attempt }) => attempt?.dueAt ?? NEVER,
  reads: ({ attempt }) => ({ resource: true, updateId: updateToFollow(attempt) }),

  // The first step sends on the read that the change was just planned from. A later step needs a read of its own.
  begin(step, input) {
    const { achieved, now } = input;
    if (achieved) return { state: { ...step, attempt: readyAt(now), sendBy: now + LATER_WRITE_WINDOW } };
    return send(step, input.earlierTry ?? readyAt(now), input);
  },

  decide(step, observation, input) {
    const { attempt } = step;
    if (!attempt) return { state: step };
    return attempt.state === 'ready'
      ? send(step, attempt, input)
      : withResult(step, { state: confirmWrite(attempt, input, observation) }, input);
  },

  takeAnswer: (step, answered, input) =>
    'write' in answered && awaitsAnswerTo(step.attempt, answered.write)
      ? withResult(step, takeWriteAnswer(step.attempt, input, answered.answer), input)
      : undefined,
};
