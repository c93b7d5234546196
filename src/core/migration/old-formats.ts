// How releases 0.1 (format 1) and 0.2 (format 2) stored a request. Format 2 only added fields, so one schema reads both.
// Release 0.2 also wrote format 1, with those fields, for requests that 0.1 could carry out.

import { z } from 'zod';
import { choiceSchema } from '../drain/choice.ts';
import { drainSchema, NEW_TURN } from '../drain/drain.ts';
import { groupRefSchema } from '../node-group/group.ts';
import { previewContextSchema } from '../node-group/warnings.ts';
import { messageSchema } from '../phrase.ts';
import { planSchema } from '../plan.ts';
import { reasonCodeSchema } from '../reason-codes.ts';
import { cardSchema, noticeSchema } from '../request/request.ts';
import { capacityCountSchema, writeSchema } from '../resource/outcome.ts';
import { closedRestoreSchema, restoreSchema } from '../restore/restore.ts';
import { fieldSchema, fieldValuesSchema } from '../sizes.ts';
import { drainStepSchema } from '../steps/drain-step.ts';
import { directionsSchema } from '../timeline/add-change.ts';

/** Any message in an old record, also one inside a drain, may have a reason code that no longer exists. */
function withKnownCodes(stored: unknown): unknown {
  if (Array.isArray(stored)) return stored.map(withKnownCodes);
  if (typeof stored !== 'object' || stored === null) return stored;
  if ('code' in stored && 'text' in stored)
    return reasonCodeSchema.safeParse(stored.code).success ? stored : { ...stored, code: 'other' };
  return Object.fromEntries(Object.entries(stored).map(([key, value]) => [key, withKnownCodes(value)]));
}

const oldSizes = fieldValuesSchema;

export const oldGroupRef = groupRefSchema
  .omit({ id: true })
  .extend({ arn: z.string() })
  .transform(({ arn, ...rest }) => ({ ...rest, id: arn }));

const oldOwed = z.object({
  field: fieldSchema,
  original: z.number(),
  held: z.array(z.number()),
  at: z.number(),
  lapsesAt: z.number().optional(),
});
export type OldOwed = z.infer<typeof oldOwed>;

const oldClosed = closedRestoreSchema.extend({ at: z.number().optional() });
export type OldClosed = z.infer<typeof oldClosed>;

const oldRun = z.object({
  state: z.enum([
    'waiting',
    'ready',
    'sending',
    'accepted',
    'draining',
    'applied',
    'settled',
    'partial',
    'failed',
    'unknown',
    'skipped',
  ]),
  since: z.number(),
  dueAt: z.number().default(0),
  note: messageSchema.optional(),
  write: writeSchema.optional(),
  unanswered: z.boolean().optional(),
  readAt: z.number().optional(),
  result: oldSizes.optional(),
  progress: capacityCountSchema.optional(),
});
export type OldRun = z.infer<typeof oldRun>;

/**
 * A drain of release 0.2 keeps its nodes, and goes on under today's rules. Its card named no workload, so none may lose its
 * last Ready pod. Its baselines counted pods that were bound. Here those counts stand for Ready pods, so that the pods which
 * it has evicted already are awaited too.
 */
const oldBaseline = z
  .object({
    controller: z.string(),
    isStatefulSet: z.boolean(),
    namespace: z.string(),
    workload: z.string(),
    placed: z.number(),
  })
  .transform(({ controller: uid, isStatefulSet, namespace, workload, placed }) => ({
    id: uid,
    // Only a StatefulSet's name is known. Any other controller is awaited while it has a pod that is starting.
    controller: { uid, kind: isStatefulSet ? 'StatefulSet' : 'Unknown', name: workload },
    ...{ namespace, workload, ready: placed, starting: 0, unschedulable: 0 },
  }));

const oldDrain = z
  .looseObject({ baselines: z.array(oldBaseline).optional() })
  .transform((old): unknown => ({
    ...old,
    purpose: 'remove',
    evictedPods: 0,
    turn: { ...NEW_TURN, hadClaims: true },
    cautions: {},
    lowered: [],
  }))
  .pipe(drainSchema);

const oldChoice = z
  .looseObject({})
  .transform((old): unknown => ({ ...old, purpose: 'remove', cautions: {}, newNodesFrom: [] }))
  .pipe(choiceSchema);

const oldRemoval = drainStepSchema.pick({ access: true }).extend({
  choice: oldChoice,
  drain: oldDrain.optional(),
  stage: z.enum(['named', 'queued', 'opening', 'draining', 'closing', 'over']),
  aim: planSchema.optional(),
  outcome: planSchema.optional(),
  turnAt: z.number().optional(),
  halt: messageSchema.optional(),
});

const oldChange = z.object({
  group: oldGroupRef,
  place: z.string().optional(),
  asked: oldSizes,
  preview: planSchema,
  notStarted: z.number(),
  surroundings: previewContextSchema,
  warnings: z.array(messageSchema),
  touches: z.array(oldOwed),
  revives: z.array(oldOwed).optional(),
  directions: directionsSchema.optional(),
  removal: oldRemoval.optional(),
  charged: oldSizes.optional(),
  isUndoBarred: z.boolean().optional(),
  isOverCeiling: z.boolean().optional(),
  keepsake: messageSchema.optional(),
  timeUpAt: z.number().optional(),
  autoscalerCheckAt: z.number().optional(),
  changedSince: z
    .object({ at: z.number(), sizes: oldSizes, bounds: z.array(fieldSchema), endsAt: z.number().optional() })
    .optional(),
  told: z.array(z.string()),
  run: oldRun,
  restore: restoreSchema
    .pick({ reported: true, retryAt: true, writing: true, stuck: true, frozenAt: true, unanswered: true })
    .extend({
      owed: z.array(oldOwed),
      closed: z.array(oldClosed),
      note: messageSchema.optional(),
      seen: oldSizes.optional(),
      run: oldRun.optional(),
    })
    .optional(),
});
export type OldChange = z.infer<typeof oldChange>;

const oldTerms = z.object({
  needs: z.number(),
  approvers: z.array(z.string()),
  responders: z.array(z.string()),
  maxIncrease: z.number().optional(),
});
const oldCluster = { cluster: z.string(), place: z.string(), requesterVia: z.string().optional() };

export const oldLease = z.object({ token: z.string(), until: z.number() });

const oldRequest = z.object({
  ...oldCluster,
  id: z.string(),
  revision: z.number(),
  state: z.enum(['pending', 'scheduled', 'applying', 'done', 'rejected', 'cancelled', 'expired']),
  ending: messageSchema.optional(),
  remindAt: z.number().optional(),
  verb: z.enum(['scale', 'undo', 'extend']),
  requester: z.string(),
  reason: z.string().optional(),
  forMs: z.number().optional(),
  startsAt: z.number().optional(),
  endsAt: z.number().optional(),
  zone: z.string().optional(),
  isUndrained: z.boolean().optional(),
  fingerprint: z.string(),
  createdAt: z.number(),
  expiresAt: z.number(),
  changes: z.array(oldChange),
  unchanged: z.array(z.object({ label: z.string(), sizes: oldSizes, cluster: z.string().optional() })),
  unmatched: z.array(z.string()).optional(),
  terms: oldTerms,
  otherTerms: z.array(oldTerms.extend(oldCluster)).default([]),
  approvals: z.array(
    z.object({ user: z.string(), at: z.number(), via: z.string().optional(), place: z.string().optional() }),
  ),
  emergency: z.boolean(),
  emergencySpent: z.boolean(),
  isEmergencyAnnounced: z.boolean().optional(),
  reminded: z.boolean().optional(),
  asides: z.array(messageSchema).optional(),
  card: cardSchema.extend({ drawn: z.string().optional() }),
  outbox: z.array(noticeSchema),
  noticeCount: z.number(),
  leases: z.record(z.string(), oldLease.optional()),
});
export type OldRequest = z.infer<typeof oldRequest>;

export const oldRequestSchema = z.preprocess(withKnownCodes, oldRequest);
