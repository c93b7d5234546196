// An attempt is one write on its way to a resource. A change's write step has one, and so has each try at a restore.
import { z } from 'zod';
import { NEVER, retryTime } from '../duration.ts';
import { type Message, messageSchema } from '../phrase.ts';
import { asMessage } from '../reasons.ts';
import { type Outcome, type Write, writeSchema } from '../resource/outcome.ts';
import type { FieldValues } from '../sizes.ts';

const waiting = {
  since: z.number(),
  dueAt: z.number(),
  /** Why the attempt is waiting. */
  note: messageSchema.optional(),
  /** An earlier write that got no answer. After one, nobody can say any more that nothing was written. */
  unanswered: writeSchema.optional(),
};

export const readyAttemptSchema = z.object({ state: z.literal('ready'), ...waiting });
export type ReadyAttempt = z.infer<typeof readyAttemptSchema>;

const sentAttemptSchema = z.object({
  state: z.enum(['sending', 'accepted']),
  ...waiting,
  write: writeSchema,
  /** When the resource or its update was last read. */
  readAt: z.number().optional(),
});
export type SentAttempt = z.infer<typeof sentAttemptSchema>;

export const attemptSchema = z.discriminatedUnion('state', [readyAttemptSchema, sentAttemptSchema]);
export type Attempt = z.infer<typeof attemptSchema>;

/** What a decision makes of an attempt: it goes on, or it has an outcome. */
export type AttemptResult = Attempt | { state: 'ended'; outcome: Outcome };

export const readyAt = (now: number): ReadyAttempt => ({ state: 'ready', since: now, dueAt: now });

/** Tries again after a pause that grows, but no later than `limit`. */
export function postpone<T extends Pick<Attempt, 'since' | 'dueAt' | 'note'>>(
  waiter: T,
  now: number,
  note?: Message,
  limit = NEVER,
): T {
  return { ...waiter, dueAt: retryTime(waiter.since, now, limit), note: note ? asMessage(note) : waiter.note };
}

/** The outcome of an attempt that is given up. If any of its writes got no answer, the outcome is unknown. */
export function giveUpAttempt(
  { unanswered, write = unanswered }: { unanswered?: Write; write?: Write },
  kind: 'failed' | 'skipped' | 'unknown',
  why: Message,
  now: number,
  result?: FieldValues,
): Outcome {
  const outcome = { at: now, write, result, note: asMessage(why) };
  return unanswered || kind === 'unknown' ? { ...outcome, kind: 'unknown', plan: write?.plan } : { ...outcome, kind };
}
