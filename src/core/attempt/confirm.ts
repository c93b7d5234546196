// From a write that was sent to knowing what came of it.
import { MINUTE, SECOND } from '../duration.ts';
import { type Group, isUpdating, sameGroup } from '../node-group/group.ts';
import { say } from '../phrase.ts';
import { changedBounds, type Plan } from '../plan.ts';
import { formatSizes, type Sizes, sameBounds } from '../sizes.ts';
import type { Transition } from '../transition.ts';
import { type Attempt, type AttemptIn, entering, occurrence, type Subject } from './attempt.ts';
import type { Observation } from './observation.ts';
import { conclude, later } from './send.ts';

const READ_LAG = 5 * SECOND;
/** How long after its deadline a write might still land. */
const IN_TRANSIT = 2 * MINUTE;
const LONGEST_UNREADABLE = 15 * MINUTE;
const LONGEST_UPDATE = 60 * MINUTE;

type InFlight = AttemptIn<'sending' | 'accepted'>;

/** Desired moves by itself, so it is evidence only where no bound changed. */
function shows(plan: Plan, sizes: Sizes): boolean {
  const bounds = changedBounds(plan);
  return (bounds.length ? bounds : (['desired'] as const)).every((field) => sizes[field] === plan.after[field]);
}

function applied(attempt: InFlight, now: number, group?: Group): Transition<Attempt> {
  const state: Attempt = {
    state: 'applied',
    ...entering(attempt, now),
    dueAt: now,
    write: attempt.write,
    result: group?.sizes,
  };
  return { state, events: [occurrence(state, 'applied')] };
}

function awaitUpdate(attempt: InFlight, subject: Subject, group?: Group): Transition<Attempt> {
  const limit = attempt.write.sentAt + LONGEST_UPDATE;
  if (subject.now < limit) return { state: later(attempt, subject.now, undefined, limit) };
  const why = { code: 'update-overdue', text: say`EKS has not finished after 60 minutes.` };
  return conclude(attempt, subject, 'unknown', why, group?.sizes);
}

/** AWS never answered, and the group does not show the write. */
function readBack(attempt: InFlight, subject: Subject, readAt: number, { sizes }: Group): Transition<Attempt> {
  const { now } = subject;
  const { plan, deadline } = attempt.write;
  const movesBounds = changedBounds(plan).length > 0;
  const isAsBefore = movesBounds ? sameBounds(sizes, plan.before) : sizes.desired === plan.before.desired;
  const patience = deadline + (isAsBefore ? IN_TRANSIT : 0);
  if (readAt < patience) {
    const note = attempt.note ?? { code: 'unanswered', text: say`No answer from AWS is on record.` };
    return { state: later(attempt, now, note, patience) };
  }
  if (isAsBefore && movesBounds)
    return { state: { state: 'ready', ...entering(attempt, now), dueAt: now, unanswered: true, write: attempt.write } };
  const text = say`AWS gave no answer, and the group is now at ${formatSizes(sizes)}. I cannot tell whether the write landed, and will not repeat it.`;
  return conclude(attempt, subject, 'unknown', { code: 'unanswered', text }, sizes);
}

export function confirm(sent: InFlight, subject: Subject, { at, reading, update }: Observation): Transition<Attempt> {
  const { now } = subject;
  if (update?.kind === 'failed') {
    const text = say`EKS accepted it, but its update did not succeed. ${update.problem}`;
    return conclude(sent, subject, 'failed', { code: 'update-failed', text });
  }
  const found = sameGroup(subject.group, reading);
  const group = 'group' in found ? found.group : undefined;
  const confirmedAt = sent.write.confirmedAt ?? (update?.kind === 'successful' ? at : undefined);
  const readAt = group || update?.kind === 'running' ? at : sent.readAt;
  const attempt = { ...sent, readAt, write: { ...sent.write, confirmedAt } };
  const { plan, sentAt } = attempt.write;

  if (confirmedAt !== undefined) {
    const isThrough = (group && shows(plan, group.sizes)) || at >= confirmedAt + READ_LAG;
    return isThrough ? applied(attempt, now, group) : { state: later(attempt, now, undefined, confirmedAt + READ_LAG) };
  }
  if (update?.kind === 'running') return awaitUpdate(attempt, subject);
  if ('why' in found) {
    const limit = Math.min((readAt ?? sentAt) + LONGEST_UNREADABLE, sentAt + LONGEST_UPDATE);
    const isHopeless = found.why.code !== 'unreadable' || now >= limit;
    return isHopeless
      ? conclude(attempt, subject, 'unknown', found.why)
      : { state: later(attempt, now, found.why, limit) };
  }
  if (isUpdating(found.group)) return awaitUpdate(attempt, subject, group);
  if (shows(plan, found.group.sizes)) return applied(attempt, now, group);
  return attempt.state === 'accepted'
    ? awaitUpdate(attempt, subject, group)
    : readBack(attempt, subject, at, found.group);
}
