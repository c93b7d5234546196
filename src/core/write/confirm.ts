// From a write that was sent to knowing what came of it.

import { driverOf } from '../drivers/drivers.ts';
import { MINUTE, SECOND } from '../duration.ts';
import { title } from '../names.ts';
import { say } from '../phrase.ts';
import { changedBounds, changedFields, type Plan } from '../plan.ts';
import type { Outcome, WriteInput } from '../resource/outcome.ts';
import type { Resource } from '../resource/resource.ts';
import { type Observation, sameResource } from '../resource/resource.ts';
import { BOUNDS, type FieldValues, formatSizes } from '../sizes.ts';
import { type Attempt, type AttemptResult, giveUpAttempt, postpone, readyAt, type SentAttempt } from './attempt.ts';

/** How long a read may take to show a write that AWS has confirmed. */
const READ_LAG = 5 * SECOND;
/** How long after its deadline a write might still land. */
const IN_TRANSIT = 2 * MINUTE;
const LONGEST_UNREADABLE = 15 * MINUTE;
const LONGEST_UPDATE = 60 * MINUTE;

const ended = (outcome: Outcome): AttemptResult => ({ state: 'ended', outcome });

/** The autoscaler moves desired too, so desired is evidence of a write only where no bound changed. */
const evidenceOf = (plan: Plan) => (changedBounds(plan).length ? changedBounds(plan) : changedFields(plan));

const showsWrite = (plan: Plan, live: FieldValues) =>
  evidenceOf(plan).every((field) => live[field] === plan.after[field]);

const applied = ({ write }: SentAttempt, now: number, result?: FieldValues) =>
  ended({ kind: 'applied', at: now, plan: write.plan, write, result, countAt: now });

function awaitUpdate(attempt: SentAttempt, now: number, live?: FieldValues): AttemptResult {
  const limit = attempt.write.sentAt + LONGEST_UPDATE;
  if (now < limit) return postpone(attempt, now, undefined, limit);
  const text = say`EKS has not finished after 60 minutes.`;
  return ended(giveUpAttempt(attempt, 'unknown', { code: 'update-overdue', text }, now, live));
}

/** AWS never answered, and the resource does not show the write. Only a write of bounds that are still unchanged is sent again. */
function afterSilence(attempt: SentAttempt, now: number, readAt: number, live: FieldValues): AttemptResult {
  const { write } = attempt;
  const movesBounds = changedBounds(write.plan).length > 0;
  const isAsBefore = (movesBounds ? BOUNDS : evidenceOf(write.plan)).every(
    (field) => live[field] === write.plan.before[field],
  );
  const waitUntil = write.deadline + (isAsBefore ? IN_TRANSIT : 0);
  if (readAt < waitUntil)
    return postpone(
      attempt,
      now,
      attempt.note ?? { code: 'unanswered', text: say`No answer from AWS is on record.` },
      waitUntil,
    );
  if (isAsBefore && movesBounds) return { ...readyAt(now), unanswered: write };
  const text = say`AWS gave no answer, and the group is now at ${formatSizes(live)}. I cannot tell whether my write took effect, and will not repeat it.`;
  return ended(giveUpAttempt(attempt, 'unknown', { code: 'unanswered', text }, now, live));
}

/**
 * A conditional write got no answer, and the resource does not show it. It lands only on the generation that it was
 * planned from, so the live generation says what became of it.
 */
function afterSilenceOfConditional(
  attempt: SentAttempt,
  now: number,
  readAt: number,
  live: Resource,
  changesSince: number,
): AttemptResult {
  const { write } = attempt;
  // The one change since is someone else's, so the write did not land and never can.
  if (changesSince === 1) return readyAt(now);
  // The write may be on its way still. Of it and a second one for the same generation, only one can land.
  if (changesSince === 0)
    return readAt < write.deadline
      ? postpone(attempt, now, undefined, write.deadline)
      : { ...readyAt(now), unanswered: write };
  const text = say`My write got no answer, and ${title(live.ref)} has changed more than once since, to ${formatSizes(live.sizes, live.ref)}. The write may have landed and been reverted, so I will not repeat it.`;
  return ended(giveUpAttempt(attempt, 'unknown', { code: 'unanswered', text }, now, live.sizes));
}

export function confirmWrite(
  sent: SentAttempt,
  { resource: ref, now }: WriteInput,
  { at, reading, update }: Observation,
): AttemptResult {
  if (update?.kind === 'failed') {
    const text = say`EKS accepted it, but its update did not succeed. ${update.problem}`;
    return ended(giveUpAttempt(sent, 'failed', { code: 'update-failed', text }, now));
  }
  const found = sameResource(ref, reading);
  const live = 'resource' in found ? found.resource.sizes : undefined;
  const confirmedAt = sent.write.confirmedAt ?? (update?.kind === 'successful' ? at : undefined);
  const readAt = live || update?.kind === 'running' ? at : sent.readAt;
  const attempt = { ...sent, readAt, write: { ...sent.write, confirmedAt } };
  const { plan, sentAt } = attempt.write;

  if (confirmedAt !== undefined) {
    const isThrough = (live && showsWrite(plan, live)) || at >= confirmedAt + READ_LAG;
    return isThrough ? applied(attempt, now, live) : postpone(attempt, now, undefined, confirmedAt + READ_LAG);
  }
  if (update?.kind === 'running') return awaitUpdate(attempt, now);
  if ('why' in found) {
    const limit = Math.min((readAt ?? sentAt) + LONGEST_UNREADABLE, sentAt + LONGEST_UPDATE);
    const isHopeless = found.why.code !== 'unreadable' || now >= limit;
    return isHopeless
      ? ended(giveUpAttempt(attempt, 'unknown', found.why, now))
      : postpone(attempt, now, found.why, limit);
  }
  const { resource } = found;
  if (driverOf(ref).unavailableReason(resource)?.code === 'updating') return awaitUpdate(attempt, now, live);
  if (showsWrite(plan, resource.sizes)) return applied(attempt, now, live);
  const generation = driverOf(ref).generationOf?.(resource);
  if (plan.conditional && generation !== undefined)
    return afterSilenceOfConditional(attempt, now, at, resource, generation - plan.conditional.generation);
  return attempt.state === 'accepted'
    ? awaitUpdate(attempt, now, live)
    : afterSilence(attempt, now, at, resource.sizes);
}

/** The EKS update that has to be asked about before the resource is read. */
export const updateToFollow = (attempt?: Attempt) =>
  attempt?.state === 'accepted' && attempt.write.confirmedAt === undefined ? attempt.write.updateId : undefined;
