// One write's way to AWS and into service. A change has an attempt, and so has each try at its restore.
import { z } from 'zod';
import type { GroupRef } from '../node-group/group.ts';
import { messageSchema } from '../phrase.ts';
import { planSchema } from '../plan.ts';
import { sizesSchema } from '../sizes.ts';
import type { AuditDraft } from '../transition.ts';

const writeSchema = z.object({
  plan: planSchema,
  token: z.string(),
  sentAt: z.number(),
  deadline: z.number(),
  updateId: z.string().optional(),
  awsRequestId: z.string().optional(),
  /** When AWS said that the write is done, which a read may not show yet. */
  confirmedAt: z.number().optional(),
  /** The cause that the last try ended on. This one is audited only if it ends otherwise. */
  repeats: z.string().optional(),
});
export type Write = z.infer<typeof writeSchema>;

const progressSchema = z.object({
  inService: z.number(),
  desired: z.number(),
  /** A weighted group may stay above desired by less than this. */
  largestInstance: z.number().optional(),
  /** Kubernetes' count, where it was read. */
  ready: z.number().optional(),
  isKubernetesUnread: z.boolean().optional(),
  /** By instance: when it was first seen in service without a Ready Node. */
  unjoined: z.record(z.string(), z.number()).optional(),
});
export type Progress = z.infer<typeof progressSchema>;

const any = {
  since: z.number(),
  isRestore: z.literal(true).optional(),
  /** Why it waits, or why it ended. */
  note: messageSchema.optional(),
};
const due = { ...any, dueAt: z.number() };
/** An earlier write got no answer, so nobody can say any more that nothing was written. */
const unanswered = z.boolean().optional();
const inFlight = { ...due, write: writeSchema, unanswered, readAt: z.number().optional() };
/** `result` is what the read at that moment showed. There is no write where only a timer changed, or a drain did it all. */
const outcome = { write: writeSchema.optional(), result: sizesSchema.optional() };
const followed = { ...outcome, progress: progressSchema.optional() };

export const attemptSchema = z.discriminatedUnion('state', [
  // Approved for a start time, and holding no lock.
  z.object({ state: z.literal('waiting'), ...due }),
  z.object({ state: z.literal('ready'), ...due, unanswered, write: writeSchema.optional() }),
  z.object({ state: z.literal('sending'), ...inFlight }),
  z.object({ state: z.literal('accepted'), ...inFlight }),
  z.object({ state: z.literal('draining'), ...any }),
  z.object({ state: z.literal('applied'), ...due, ...followed }),
  z.object({ state: z.literal('settled'), ...any, ...followed }),
  z.object({ state: z.literal('partial'), ...any, ...outcome }),
  z.object({ state: z.literal('failed'), ...any, ...outcome }),
  z.object({ state: z.literal('unknown'), ...any, ...outcome }),
  z.object({ state: z.literal('skipped'), ...any, ...outcome }),
]);
export type Attempt = z.infer<typeof attemptSchema>;
export type AttemptIn<State extends Attempt['state']> = Extract<Attempt, { state: State }>;

/** What an attempt's transitions know of their change. `told` are the keys of the notices already posted. */
export type Subject = { group: GroupRef; told: string[]; now: number };

const isIn =
  <State extends Attempt['state']>(...states: State[]) =>
  (attempt?: Attempt): attempt is AttemptIn<State> =>
    states.some((state) => state === attempt?.state);

export const holdsLock = isIn('ready', 'sending', 'accepted', 'draining');
export const isUnderWay = isIn('waiting', 'ready', 'sending', 'accepted', 'draining');
export const isLive = isIn('waiting', 'ready', 'sending', 'accepted', 'draining', 'applied');
export const isApplied = isIn('applied', 'settled');
export const mayHaveLanded = isIn('applied', 'settled', 'partial', 'unknown');

export const writeOf = (attempt?: Attempt) => (attempt && 'write' in attempt ? attempt.write : undefined);
export const resultOf = (attempt: Attempt) => ('result' in attempt ? attempt.result : undefined);
export const readyAt = (now: number): AttemptIn<'ready'> => ({ state: 'ready', since: now, dueAt: now });

/** What every state carries, for an attempt that enters another. */
export const entering = ({ isRestore }: Attempt, now: number) => ({ since: now, isRestore });

/** A restore's notices are told once apart from its change's. */
export const onceKey = ({ isRestore }: Attempt, code: string) => `${isRestore ? 'restore-' : ''}${code}`;

export function occurrence(
  attempt: Attempt,
  event: AuditDraft['event'],
  details: Partial<AuditDraft> = {},
): AuditDraft {
  const write = writeOf(attempt);
  return {
    event,
    restore: attempt.isRestore,
    atApply: write && { before: write.plan.before, after: write.plan.after },
    sent: write?.plan.write,
    updateId: write?.updateId,
    awsRequestId: write?.awsRequestId,
    result: resultOf(attempt),
    ...details,
  };
}
