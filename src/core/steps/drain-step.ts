// The step that drains nodes and terminates their instances. The drain itself is in core/drain/.

import { z } from 'zod';
import { clusterIdOf } from '../cluster/cluster.ts';
import { isProtected, readOnlyRefusal } from '../cluster/policy.ts';
import { choiceSchema } from '../drain/choice.ts';
import { beginDrain, type Drain, drainOutcomeOf, drainSchema, holdsGroupLock, isStoppable } from '../drain/drain.ts';
import type { DrainAnswer, DrainEffect, DrainInput, DrainObservation, DrainTransition } from '../drain/input.ts';
import type { Purpose } from '../drain/instance.ts';
import { reconcileDrain, stopDrain, takeDrainAnswers } from '../drain/reconcile.ts';
import { NEVER } from '../duration.ts';
import { freezeRefusal } from '../freeze/freeze.ts';
import { title } from '../names.ts';
import { asSizes } from '../node-group/plan.ts';
import { type Message, say } from '../phrase.ts';
import { changedFields } from '../plan.ts';
import { UNCONFIGURED } from '../reasons.ts';
import type { ResourceRef } from '../resource/resource.ts';
import { formatSizes, plural } from '../sizes.ts';
import type { StepEnd, StepInput, StepKind, StepTransition } from './step.ts';
import { endPassed } from './write-step.ts';

export const drainStepSchema = z.object({
  kind: z.literal('drain'),
  choice: choiceSchema,
  /** The ASGs that the card's other changes lower. */
  lowered: z.array(z.string()).optional(),
  /** How the cluster was reached when the drain began, so that an uncordon does not depend on later edits of the config. */
  access: z
    .object({ name: z.string(), region: z.string(), roleArn: z.string().optional(), externalId: z.string().optional() })
    .optional(),
  /** Set once the step has begun. */
  drain: drainSchema.optional(),
});
export type DrainStep = z.infer<typeof drainStepSchema>;

export type DrainBatch = { kind: 'drain'; resource: ResourceRef; effects: DrainEffect[] };
export type AnsweredDrain = { kind: 'drain'; answers: DrainAnswer[] };

type Next = StepTransition<DrainStep, DrainBatch>;

/** A freeze, the request's end, or a config that no longer allows the drain. */
function haltReason(
  { cluster, clusterId, resource, freezes, endsAt, now }: StepInput,
  purpose: Purpose,
): Message | undefined {
  if (!cluster) return UNCONFIGURED;
  const changed = (text: string): Message => ({ code: 'policy-changed', text: [text] });
  if (clusterIdOf(cluster) !== clusterId)
    return changed(`The config for ${cluster.alias} now has another name, region or role than when the drain began.`);
  const isAllowed = cluster.policy.kubernetes === 'drain' && (purpose === 'replace' || !isProtected(cluster, resource));
  return (
    freezeRefusal(freezes, cluster, resource.name) ??
    readOnlyRefusal(cluster) ??
    (isAllowed ? endPassed(endsAt, now) : changed('The config no longer allows draining this group.'))
  );
}

const drainInputOf = ({ choice }: DrainStep, input: StepInput): DrainInput => ({
  now: input.now,
  request: input.requestId,
  name: title(input.resource),
  timeoutMs: input.cluster?.policy.drainTimeoutMs ?? 0,
  halt: haltReason(input, choice.purpose),
  notAfter: input.endsAt,
});

function endOf({ choice }: DrainStep, drain: Drain, { aim, achieved }: StepInput): StepEnd {
  const { removed, isReached, why, unsure } = drainOutcomeOf(drain);
  const before = asSizes(achieved?.after ?? aim.before);
  // Only the bot's own terminations count, even if something else has also lowered desired.
  const desired = before.desired - (choice.purpose === 'remove' ? removed.length : 0);
  const plan = { before, after: { ...before, desired }, write: {}, removed: before.desired - desired };
  const hasChanged = changedFields({ before: aim.before, after: plan.after }).length > 0;
  const kind = isReached ? 'done' : unsure && !hasChanged ? 'unknown' : 'failed';
  return { kind, plan, result: drain.lastRead, note: why };
}

/** The step ends when the drain no longer needs the group's lock. Uncordons that failed are tried again after that. */
function withDrain(step: DrainStep, { state: drain, effects = [], ...rest }: DrainTransition, input: StepInput): Next {
  return {
    ...rest,
    state: { ...step, drain },
    effects: effects.length ? [{ kind: 'drain', resource: input.resource, effects }] : [],
    end: holdsGroupLock(drain) ? undefined : endOf(step, drain, input),
  };
}

export const DRAIN_STEP: StepKind<
  DrainStep,
  { drain?: DrainStep },
  { drain?: DrainObservation },
  DrainBatch,
  { kind: string } | AnsweredDrain
> = {
  isExclusive: true,
  dueAt: ({ drain }) => drain?.dueAt ?? NEVER,
  reads: (step) => ({ drain: step }),

  begin(step, input) {
    const { cluster, aim, achieved, lastRead, tooLate, now } = input;
    if (!cluster || tooLate)
      return { state: step, end: { kind: 'failed', note: tooLate ?? UNCONFIGURED, result: lastRead } };
    const { name, region, roleArn, externalId } = cluster;
    // If desired has risen since the last write, the drain must find that at its first read, and stop.
    const written = asSizes(achieved?.after ?? aim.before);
    const sizes = { ...written, desired: Math.min(written.desired, lastRead?.desired ?? written.desired) };
    const drain = {
      ...beginDrain(
        step.choice,
        { desired: asSizes(aim.after).desired, seen: sizes.desired, lowered: step.lowered },
        now,
      ),
      lastRead: sizes,
    };
    return withDrain({ ...step, access: { name, region, roleArn, externalId } }, { state: drain }, input);
  },

  decide: (step, seen, input) =>
    step.drain && seen.drain
      ? withDrain(step, reconcileDrain(step.drain, seen.drain, drainInputOf(step, input)), input)
      : { state: step },

  takeAnswer: (step, answered, input) =>
    step.drain && 'answers' in answered
      ? withDrain(step, takeDrainAnswers(step.drain, answered.answers, drainInputOf(step, input)), input)
      : undefined,

  canStop: ({ drain }) => !drain || isStoppable(drain),
  stop: (step, why, user, input) =>
    step.drain ? withDrain(step, stopDrain(step.drain, why, input.now, user), input) : { state: step },

  hasActed: ({ drain }) => Boolean(drain?.removed.length),

  explainEarlyEnd({ choice, drain }, { kind, note, result = drain?.lastRead }, resource) {
    if (!note || (!drain && kind !== 'partial')) return undefined;
    if (choice.purpose === 'replace')
      return say`The replacement in ${title(resource)} did not finish. ${note.text} The card says which nodes have gone.`;
    const done =
      kind === 'partial'
        ? ` I removed ${plural(drain?.removed.length ?? 0, 'node')}.`
        : kind === 'failed'
          ? ' I changed no size.'
          : '';
    // The autoscaler moves desired meanwhile, so the group is not always where the bot's own steps would leave it.
    const seen = result ? ` I last saw it at ${formatSizes(result)}.` : '';
    return say`The drain of ${title(resource)} did not finish. ${note.text}${done}${seen}`;
  },

  unconfirmed: ({ drain }, { desired = 0 }) =>
    drain?.purpose === 'remove' && drainOutcomeOf(drain).unsure ? { desired: desired - 1 } : undefined,
};
