// The stored record. Its shape is a released format: add optional fields only, or raise `format` and migrate.
import { z } from 'zod';
import { groupRefSchema } from '../group.ts';
import { cardRefSchema, messageSchema } from '../phrase.ts';
import { planSchema } from '../plan.ts';
import { owedSchema } from '../restore-plan.ts';
import { FIELDS, sizesSchema } from '../sizes.ts';
import { surroundingsSchema } from '../warnings.ts';

const writeSchema = z.object({
  plan: planSchema,
  token: z.string(),
  sentAt: z.number(),
  deadline: z.number(),
  updateId: z.string().optional(),
  awsRequestId: z.string().optional(),
  /** When AWS said that the write is done, which a read may not show yet. */
  confirmedAt: z.number().optional(),
});
export type Write = z.infer<typeof writeSchema>;

/** One write's way to AWS and into service. A change has one, and so has each try at its restore. */
const runSchema = z.object({
  state: z.enum(['ready', 'sending', 'accepted', 'applied', 'settled', 'failed', 'unknown', 'skipped']),
  since: z.number(),
  dueAt: z.number(),
  write: writeSchema.optional(),
  /** An earlier write got no answer, so nobody can say any more that nothing was written. */
  unanswered: z.boolean().optional(),
  readAt: z.number().optional(),
  /** Why it waits, or why it ended. */
  note: messageSchema.optional(),
  /** What the read at the moment of applied or unknown showed. */
  result: sizesSchema.optional(),
  progress: z.object({ inService: z.number(), desired: z.number() }).optional(),
});
export type Run = z.infer<typeof runSchema>;

const closedSchema = z.object({
  field: z.enum(FIELDS),
  value: z.number(),
  outcome: z.enum(['restored', 'skipped', 'lapsed', 'superseded', 'abandoned']),
});
export type Closed = z.infer<typeof closedSchema>;

const restoreSchema = z.object({
  owed: z.array(owedSchema),
  closed: z.array(closedSchema),
  /** How many of `closed` the thread has heard of. */
  reported: z.number(),
  retryAt: z.number(),
  run: runSchema.optional(),
  writing: z.array(z.enum(FIELDS)),
  note: messageSchema.optional(),
});
export type Restore = z.infer<typeof restoreSchema>;

const changeSchema = z.object({
  group: groupRefSchema,
  asked: sizesSchema.partial(),
  /** What the card shows, and so what an approval covers. */
  preview: planSchema,
  eksCopy: sizesSchema.optional(),
  notStarted: z.number(),
  surroundings: surroundingsSchema,
  warnings: z.array(messageSchema),
  /** Other requests' restores that this change would take over or cancel. */
  touches: z.array(owedSchema),
  run: runSchema,
  restore: restoreSchema.optional(),
  /** The end of a timer that has nothing to restore, only a raised desired to speak of. */
  timeUpAt: z.number().optional(),
  /** Codes of the notices that are posted only once. */
  told: z.array(z.string()),
});
export type Change = z.infer<typeof changeSchema>;

const noticeSchema = messageSchema.extend({
  number: z.number(),
  mention: z.array(z.string()),
  /** For this person's eyes alone, not for the thread. */
  only: z.string().optional(),
});
export type Notice = z.infer<typeof noticeSchema>;

/** `via` is the entry of the policy's list that the person matched: themselves, or a user group. */
const approvalSchema = z.object({ user: z.string(), at: z.number(), via: z.string().optional() });
export type Approval = z.infer<typeof approvalSchema>;

const leaseSchema = z.object({ token: z.string(), until: z.number() });

export const requestSchema = z.object({
  format: z.literal(1),
  id: z.string(),
  revision: z.number(),
  state: z.enum(['pending', 'applying', 'done', 'rejected', 'cancelled', 'expired']),
  verb: z.enum(['scale', 'undo', 'extend']),
  cluster: z.string(),
  place: z.string(),
  requester: z.string(),
  requesterVia: z.string().optional(),
  reason: z.string().optional(),
  forMs: z.number().optional(),
  /** Equal for two requests when one is the other, retyped. */
  fingerprint: z.string(),
  createdAt: z.number(),
  expiresAt: z.number(),
  changes: z.array(changeSchema),
  unchanged: z.array(z.object({ label: z.string(), sizes: sizesSchema })),
  /** The policy as the card states it. Decisions use the live config. */
  terms: z.object({
    needs: z.number(),
    approvers: z.array(z.string()),
    responders: z.array(z.string()),
    maxIncrease: z.number().optional(),
  }),
  emergencySpent: z.boolean(),
  approvals: z.array(approvalSchema),
  /** The last approval came by the emergency path. */
  emergency: z.boolean(),
  ending: messageSchema.optional(),
  reminded: z.boolean().optional(),
  card: cardRefSchema.extend({
    /** A digest of what Slack shows. */
    drawn: z.string().optional(),
    redrawAt: z.number().optional(),
    retryAt: z.number().optional(),
    failingSince: z.number().optional(),
  }),
  outbox: z.array(noticeSchema),
  noticeCount: z.number(),
  leases: z.object({ work: leaseSchema.optional(), slack: leaseSchema.optional() }),
});
export type Request = z.infer<typeof requestSchema>;
export type Lane = keyof Request['leases'];

export const holdsLock = (run?: Run) => run?.state === 'ready' || run?.state === 'sending' || run?.state === 'accepted';
export const isLive = (run?: Run) => holdsLock(run) || run?.state === 'applied';
export const isApplied = (run: Run) => run.state === 'applied' || run.state === 'settled';
export const mayHaveLanded = (run: Run) => isApplied(run) || run.state === 'unknown';
export const isUndoable = ({ run }: Change) => run.write !== undefined && mayHaveLanded(run);

export const isApproved = ({ state }: Request) => state === 'applying' || state === 'done';
export const approvedAt = (request: Request) => request.approvals.at(-1)?.at ?? request.createdAt;
export const anySent = (request: Request) => request.changes.some(({ run }) => run.write || isApplied(run));
export const removes = (request: Request) => request.changes.some((change) => change.preview.removed > 0);
export const cardOf = ({ card }: Request) => ({ card: { channel: card.channel, ts: card.ts } });

export const owedOn = (requests: Request[], arn: string) =>
  requests.flatMap(({ changes }) => changes.find(({ group }) => group.arn === arn)?.restore?.owed ?? []);
