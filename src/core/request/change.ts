// A change is what a request does to one resource.

import { z } from 'zod';
import { type Config, findCluster, type Policy } from '../cluster/cluster.ts';
import { previewContextSchema } from '../node-group/warnings.ts';
import { type Message, messageSchema } from '../phrase.ts';
import { type Plan, planSchema } from '../plan.ts';
import { reviewSchema } from '../resource/driver.ts';
import { type Outcome, outcomeSchema, reportOutcome, writeSchema } from '../resource/outcome.ts';
import { resourceRefSchema } from '../resource/resource.ts';
import { type Restore, restoreSchema } from '../restore/restore.ts';
import { fieldValuesSchema } from '../sizes.ts';
import { kindOf, stepSchema } from '../steps/steps.ts';
import { directionsSchema } from '../timeline/add-change.ts';
import { pendingRestoreSchema, tracksSchema } from '../timeline/timeline.ts';
import type { Transition } from '../transition.ts';
import { giveUpAttempt, readyAttemptSchema } from '../write/attempt.ts';

const progressSchema = z.discriminatedUnion('state', [
  z.object({ state: z.literal('proposed') }),
  readyAttemptSchema.extend({
    state: z.literal('queued'),
    /**
     * `lock`: the change has a start time, and takes the resource's lock for one try at a time.
     * `check`: the change holds the lock, and is planned again from a new read before its first step.
     * `earlier-change`: the change holds the lock, and waits for an exclusive step of another change on its card.
     */
    waitsFor: z.enum(['lock', 'check', 'earlier-change']),
    /** When the change before it ended. The 10 minutes in which a change must begin count from here. */
    releasedAt: z.number().optional(),
  }),
  z.object({
    state: z.literal('running'),
    /** The index of the running step. */
    step: z.number(),
    /** The whole change, as it was planned when its first step began. */
    aim: planSchema,
    /** What the earlier steps have changed, and the last write that they sent. */
    achieved: planSchema.optional(),
    write: writeSchema.optional(),
    /** A Stop that came while a write was on its way. No further step begins. */
    stopped: messageSchema.optional(),
    releasedAt: z.number().optional(),
  }),
  z.object({ state: z.literal('ended'), outcome: outcomeSchema }),
]);
export type Progress = z.infer<typeof progressSchema>;
export type Queued = Extract<Progress, { state: 'queued' }>;
export type Running = Extract<Progress, { state: 'running' }>;

export const changeSchema = reviewSchema.extend({
  resource: resourceRefSchema,
  clusterId: z.string(),
  asked: fieldValuesSchema,
  /** What the card shows, and so what an approval covers. */
  preview: planSchema,
  previewedAt: z.number(),
  previewContext: previewContextSchema,
  /** Other requests' restores that the change would take over or cancel. */
  supersededRestores: z.array(pendingRestoreSchema),
  /** The restores that the card promises. */
  promisedRestores: z.array(pendingRestoreSchema),
  /** For an undo: the tracks whose timers it brings back. */
  putsBack: tracksSchema.optional(),
  /** For a change with a start time. */
  start: z
    .object({
      directions: directionsSchema,
      /** The live values at the preview, and the approved requests whose earlier starts it was planned on top of. */
      live: fieldValuesSchema,
      after: z.array(z.string()),
    })
    .optional(),
  /** What the change takes from the resource's emergency allowance. */
  emergencyCharge: fieldValuesSchema.optional(),

  steps: z.array(stepSchema),
  progress: progressSchema,

  /** The tracks as they were before the change. An undo puts them back. */
  replaced: tracksSchema.optional(),
  restore: restoreSchema.optional(),
  /** The end of a timer that has nothing to restore, because the change only raised desired. */
  timeUpAt: z.number().optional(),
  /** When to check whether the autoscaler has noticed the new bounds. */
  autoscalerCheckAt: z.number().optional(),
  /** The values that the change set and someone else has since overwritten, what was found instead, and the end that they had. */
  changedSince: z
    .object({ at: z.number(), lost: fieldValuesSchema, found: fieldValuesSchema, endsAt: z.number().optional() })
    .optional(),
  /** The keys of the notices that are posted only once. */
  sentNotices: z.array(z.string()),
});
export type Change = z.infer<typeof changeSchema>;

export const queuedAt = (now: number, waitsFor: Queued['waitsFor']): Queued => ({
  state: 'queued',
  waitsFor,
  since: now,
  dueAt: now,
});

/** The change's cluster, under today's config. */
export const clusterOf = (config: Config, { clusterId, resource }: Pick<Change, 'clusterId' | 'resource'>) =>
  findCluster(config, { clusterId, cluster: resource.cluster });

export const outcomeOf = ({ progress }: Change) => (progress.state === 'ended' ? progress.outcome : undefined);
export const isUnderWay = ({ progress }: Change) => progress.state === 'queued' || progress.state === 'running';
export const waitsFor = ({ progress }: Change) => (progress.state === 'queued' ? progress.waitsFor : undefined);

/** Whether the change is under way, or its capacity is still being counted. */
export const isUnsettled = (change: Change) => isUnderWay(change) || outcomeOf(change)?.countAt !== undefined;

export const holdsLock = (change: Change) =>
  (isUnderWay(change) && waitsFor(change) !== 'lock') || change.restore?.attempt !== undefined;

export const hasExclusiveStep = ({ steps }: Change) => steps.some((step) => kindOf(step).isExclusive);

export function wasSent({ progress }: Change): boolean {
  if (progress.state === 'queued') return progress.unanswered !== undefined;
  if (progress.state === 'ended') return (progress.outcome.write ?? progress.outcome.plan) !== undefined;
  return progress.state === 'running';
}

/** Whether a write of the change, or of its restore, may have reached AWS and has no result yet. */
export function hasUnconfirmedWrite({ progress, steps, restore }: Change): boolean {
  if (progress.state === 'queued') return progress.unanswered !== undefined;
  if (progress.state === 'running') return steps[progress.step]?.kind === 'write';
  return restore?.attempt !== undefined && restore.attempt.state !== 'ready';
}

/** What the change did or, until it has ended, what it is going to do. */
export function planOf({ progress, preview }: Change): Plan {
  if (progress.state === 'running') return progress.aim;
  if (progress.state === 'ended') return progress.outcome.plan ?? progress.outcome.write?.plan ?? preview;
  return preview;
}

export const pendingRestoresOf = ({ restore }: Change) => restore?.pending ?? [];

export const withProgress = (change: Change, progress: Progress): Change => ({ ...change, progress });

export const withRestore = <Effect>(change: Change, next: Transition<Restore, Effect>): Transition<Change, Effect> => ({
  ...next,
  state: { ...change, restore: next.state },
});

export const withOutcome = (change: Change, next: Transition<Outcome>): Transition<Change> => ({
  ...next,
  state: withProgress(change, { state: 'ended', outcome: next.state }),
});

export const wasStopped = (outcome?: Outcome) => outcome?.note?.code === 'stopped' && outcome.kind !== 'unknown';

/** Whether the change takes running capacity away, for good or until it is replaced. */
export const isRemoval = (change: Change) => change.preview.removed > 0 || hasExclusiveStep(change);

export const approvalsNeeded = (policy: Policy, changes: Change[]) =>
  changes.some((change) => isRemoval(change) || change.needsRemovalApprovals)
    ? policy.removalApprovals
    : policy.approvals;

/** Every change ends here, with its audit event and, unless it is applied, a notice that says why. */
export function endChange(change: Change, outcome: Outcome): Transition<Change> {
  const { resource, steps } = change;
  const { events, notices } = reportOutcome(outcome, { resource, now: outcome.at });
  const ownText = steps.map((step) => kindOf(step).explainEarlyEnd?.(step, outcome, resource)).find(Boolean);
  return withOutcome(change, {
    state: outcome,
    events,
    // A change that someone stopped is no failure, so its notice does not look like one.
    notices: notices.map((notice) => ({
      ...notice,
      code: wasStopped(outcome) ? 'stopped' : notice.code,
      text: ownText ?? notice.text,
    })),
  });
}

/** Ends a change that has not begun. */
export function endQueued(change: Change, kind: 'failed' | 'skipped', why: Message, now: number): Transition<Change> {
  const unanswered = change.progress.state === 'queued' ? change.progress.unanswered : undefined;
  return endChange(change, giveUpAttempt({ unanswered }, kind, why, now));
}

/** Whether the Stop button works for this change. */
export function canStop({ progress, steps }: Change): boolean {
  const first =
    progress.state === 'queued' ? 0 : progress.state === 'running' && !progress.stopped ? progress.step : steps.length;
  return steps.slice(first).some((step) => kindOf(step).canStop?.(step));
}
