// The books of a timer: what is owed, and how each debt was closed.
import { z } from 'zod';
import type { Attempt } from '../attempt/attempt.ts';
import { messageSchema } from '../phrase.ts';
import { FIELDS, type Field, sizesSchema } from '../sizes.ts';
import type { Transition } from '../transition.ts';
import { type Owed, owedSchema } from './plan.ts';

const closedSchema = z.object({
  field: z.enum(FIELDS),
  value: z.number(),
  outcome: z.enum(['restored', 'skipped', 'lapsed', 'superseded', 'abandoned']),
  /** Why it was skipped: it was back already, perhaps by a write that got no answer; or another request had set it. */
  why: z.enum(['back', 'unanswered', 'later-request']).optional(),
  at: z.number().optional(),
});
export type Closed = z.infer<typeof closedSchema>;

export const ledgerSchema = z.object({
  owed: z.array(owedSchema),
  closed: z.array(closedSchema),
  /** How many of `closed` the thread has heard of. */
  reported: z.number(),
  retryAt: z.number(),
  /** The fields in the current try's write. */
  writing: z.array(z.enum(FIELDS)),
  /** What it is waiting for. */
  note: messageSchema.optional(),
  /** Since when tries have come to nothing, and AWS's answer to the last write. */
  stuck: z.object({ since: z.number(), cause: z.string().optional() }).optional(),
  /** When it was last held by a freeze. */
  frozenAt: z.number().optional(),
  /** A write of these fields got no answer. */
  unanswered: z.array(z.enum(FIELDS)).optional(),
  /** The sizes at the last read. */
  seen: sizesSchema.optional(),
});
export type Restore = z.infer<typeof ledgerSchema> & { attempt?: Attempt };

const OUTCOMES = {
  restored: 'restored',
  skipped: 'skipped, since someone else has changed the bounds',
  lapsed: 'lapsed, since it did not fit for 24 hours',
  superseded: 'replaced by a later request',
  abandoned: 'dropped',
  back: 'was back already, and not by my hand',
  unanswered: 'is back, perhaps by a write of mine that got no answer',
  'later-request': 'skipped, since another request has set it',
};

export const describeClosed = ({ field, value, outcome, why }: Closed) =>
  `${field}=${value} ${OUTCOMES[why ?? outcome]}`;

/** Desired comes back only as far as the max that comes back with it. */
export function owedSizes(owed: Owed[]): Partial<Record<Field, number>> {
  const max = owed.find(({ field }) => field === 'max')?.original ?? Number.POSITIVE_INFINITY;
  return Object.fromEntries(
    owed.map(({ field, original }) => [field, field === 'desired' ? Math.min(original, max) : original]),
  );
}

export const describeOwed = (owed: Owed[]) =>
  Object.entries(owedSizes(owed))
    .map(([field, value]) => `${field}=${value}`)
    .join(' ');

export const dueOf = ({ owed }: Restore, now: number) => owed.filter(({ at }) => at <= now);

export type Closing = Pick<Closed, 'field' | 'outcome' | 'why'> & { value?: number };

export function close(restore: Restore, closings: Closing[], now: number): Transition<Restore> {
  const closed = closings.flatMap((closing) => {
    const owed = restore.owed.find(({ field }) => field === closing.field);
    return owed ? [{ ...closing, value: closing.value ?? owed.original, at: now }] : [];
  });
  return {
    state: {
      ...restore,
      owed: restore.owed.filter((owed) => !closed.some(({ field }) => field === owed.field)),
      closed: [...restore.closed, ...closed],
    },
    events: closed.map((one) => ({
      event: 'restore_closed',
      restore: true,
      code: one.outcome,
      detail: describeClosed(one),
    })),
  };
}
