// A change's restore: what its timer still has to write, and how each field was closed. The timeline decides the values.
// `pending` is a copy of the timeline's restores for this request, kept for the card and for the due time.
import { z } from 'zod';
import { NEVER } from '../duration.ts';
import { messageSchema } from '../phrase.ts';
import { outcomeSchema } from '../resource/outcome.ts';
import type { Notation } from '../sizes.ts';
import { assignments, type FieldValues, fieldSchema, fieldValuesSchema, formatValue } from '../sizes.ts';
import { isSameRestore, type PendingRestore, pendingRestoreSchema } from '../timeline/timeline.ts';
import type { Transition } from '../transition.ts';
import { attemptSchema } from '../write/attempt.ts';

export const closedRestoreSchema = z.object({
  field: fieldSchema,
  value: z.number(),
  outcome: z.enum(['restored', 'skipped', 'lapsed', 'superseded', 'abandoned']),
  /** Why it was skipped: the value was back already, perhaps by a write that got no answer, or another request had set the field. */
  why: z.enum(['back', 'unanswered', 'later-request']).optional(),
});
export type ClosedRestore = z.infer<typeof closedRestoreSchema>;

export const restoreSchema = z.object({
  /** When the timer began. */
  since: z.number(),
  pending: z.array(pendingRestoreSchema),
  closed: z.array(closedRestoreSchema),
  /** How many entries of `closed` the thread has heard of. */
  reported: z.number(),
  retryAt: z.number(),
  /** Set during a try, which holds the resource's lock. */
  attempt: attemptSchema.optional(),
  /** The fields that the current try restores in full. */
  writing: z.array(fieldSchema),
  /** The last write that was applied. Its capacity is counted like a change's. */
  applied: outcomeSchema.optional(),
  /** What the restore is waiting for. */
  note: messageSchema.optional(),
  /** Since when the tries have restored nothing, and AWS's answer to the last write. */
  stuck: z.object({ since: z.number(), cause: z.string().optional() }).optional(),
  /** When a freeze last held the restore. */
  frozenAt: z.number().optional(),
  /** A write of these fields got no answer. */
  unanswered: z.array(fieldSchema).optional(),
  /** The values at the last read. */
  lastRead: fieldValuesSchema.optional(),
});
export type Restore = z.infer<typeof restoreSchema>;

export const newRestore = (pending: PendingRestore[], now: number): Restore => ({
  since: now,
  pending,
  closed: [],
  reported: 0,
  retryAt: now,
  writing: [],
});

function describeClosed({ field, outcome, why, ...closed }: ClosedRestore, notation?: Notation): string {
  const value = formatValue(field, closed.value, notation);
  const leftAlone = `I did not put ${field} back to ${value}`;
  const sentences = {
    restored: `${field}=${value} restored.`,
    skipped: `${leftAlone}, because someone else has changed the sizes.`,
    lapsed: `${leftAlone}, because that did not fit for 24 hours. I have stopped trying.`,
    superseded: `This timer no longer puts ${field} back to ${value}, because a later request replaced it.`,
    abandoned: `I gave up putting ${field} back to ${value}.`,
    back: `Someone or something else had already put ${field} back to ${value}.`,
    unanswered: `It has ${field}=${value} again. My write got no answer, so I cannot tell whether that did it.`,
    'later-request': `${leftAlone}, because another request has set ${field} since.`,
  };
  return sentences[why ?? outcome];
}

/** The values that were restored share one sentence. */
export function describeAllClosed(closed: ClosedRestore[], notation: Notation): string {
  const restored = closed.filter(({ outcome }) => outcome === 'restored');
  const values = assignments(Object.fromEntries(restored.map(({ field, value }) => [field, value])), notation);
  const others = closed.filter((one) => !restored.includes(one)).map((one) => describeClosed(one, notation));
  return [...(values ? [`${values} restored.`] : []), ...others].join(' ');
}

/** The values that these restores end at. Desired comes back only as far as the max that comes back with it. */
export function restoredValues(restores: PendingRestore[]): FieldValues {
  const values: FieldValues = Object.fromEntries(
    restores.toSorted((a, b) => a.at - b.at).map(({ field, value }) => [field, value]),
  );
  const { desired, max } = values;
  return desired !== undefined && max !== undefined ? { ...values, desired: Math.min(desired, max) } : values;
}

export const describeRestores = (restores: PendingRestore[], notation?: Notation) =>
  assignments(restoredValues(restores), notation);

export const dueRestores = ({ pending }: Restore, now: number) => pending.filter(({ at }) => at <= now);

export function restoreDueAt(restore?: Restore): number {
  if (!restore?.pending.length || restore.attempt) return NEVER;
  return Math.max(Math.min(...restore.pending.map(({ at }) => at)), restore.retryAt);
}

export type Closing = { restore: PendingRestore; value?: number } & Pick<ClosedRestore, 'outcome' | 'why'>;

/** Moves restores from `pending` to `closed`, with an audit event for each. */
export function closeRestores(restore: Restore, closings: Closing[]): Transition<Restore> {
  const closed = closings.map(({ restore: { field, value }, ...how }) => ({
    ...how,
    field,
    value: how.value ?? value,
  }));
  const pending = restore.pending.filter((one) => !closings.some((closing) => isSameRestore(closing.restore, one)));
  return {
    state: { ...restore, pending, closed: [...restore.closed, ...closed] },
    events: closed.map((one) => ({
      event: 'restore_closed',
      restore: true,
      code: one.outcome,
      detail: describeClosed(one).replace(/\.$/, ''),
    })),
  };
}

export const markReported = (restore: Restore): Restore => ({ ...restore, reported: restore.closed.length });
