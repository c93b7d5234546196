// Carries out a restore. Each try takes the resource's lock before it reads, and frees it unless it has something to send.

import { accountRefusal, readOnlyRefusal } from '../cluster/policy.ts';
import { scaleCommand } from '../command/command.ts';
import { driverOf } from '../drivers/drivers.ts';
import { backOff, DAY, MINUTE, NEVER } from '../duration.ts';
import { type Freeze, freezeRefusal, freezesOn, withoutExceptions } from '../freeze/freeze.ts';
import { title } from '../names.ts';
import { type Message, type Phrase, say } from '../phrase.ts';
import { changedFields } from '../plan.ts';
import { asMessage, UNCONFIGURED } from '../reasons.ts';
import type { DueField, EndedTimer, RestorePlan } from '../resource/driver.ts';
import {
  isApplied,
  type Outcome,
  reportOutcome,
  type Write,
  type WriteInput,
  writeEvent,
} from '../resource/outcome.ts';
import { type Observation, type ResourceRef, sameResource } from '../resource/resource.ts';
import { entriesOf, type FieldValues, fieldsOf, isBound, pickFields } from '../sizes.ts';
import { withoutTimers, withoutWatching, withRestoredValues } from '../timeline/end-timer.ts';
import { type PendingRestore, type RequestLink, type Tracks, wantedAt, writeBehind } from '../timeline/timeline.ts';
import { sequence, type Transition } from '../transition.ts';
import type { AttemptResult, ReadyAttempt, SentAttempt } from '../write/attempt.ts';
import { confirmWrite } from '../write/confirm.ts';
import { beginSending, takeWriteAnswer, type WriteAnswer, type WriteEffect } from '../write/send.ts';
import { TIME_TO_FIT, withFrozenTime } from './expiry.ts';
import { reportRestore } from './report.ts';
import {
  type Closing,
  closeRestores,
  describeRestores,
  dueRestores,
  markReported,
  type Restore,
  restoredValues,
} from './restore.ts';

const GIVE_UP_AFTER = 7 * DAY;
const LONGEST_PAUSE = 15 * MINUTE;

/** The tracks of a resource's timeline as a decision leaves them. They are saved in the same commit as the decision. */
export type TimelineEffect = {
  kind: 'timeline';
  resource: ResourceRef;
  tracks: Tracks;
  cause: 'timed-change' | 'lasting-change' | 'restore';
};

export type RestoreInput = EndedTimer & WriteInput & { request: RequestLink; tracks: Tracks; sentNotices: string[] };

type RestoreTransition = Transition<Restore, WriteEffect | TimelineEffect>;

/** A freeze is someone's wish that the restore wait, so the 7 days begin when the freeze ends. */
const givesUpAt = ({ frozenAt = 0 }: Restore, { at, expiresAt = 0 }: PendingRestore) =>
  Math.max(Math.max(at, frozenAt) + GIVE_UP_AFTER, expiresAt + DAY);

/** Frees the lock, and sets the time of the next try. */
export function postponeRestore(restore: Restore, now: number, longestPause = LONGEST_PAUSE): Restore {
  const unlocked = { ...restore, attempt: undefined };
  if (!dueRestores(restore, now).length) return { ...unlocked, retryAt: now, stuck: undefined };
  const stuck = restore.stuck ?? { since: now };
  const limits = restore.pending.map((one) => (one.at > now ? one.at : givesUpAt(restore, one)));
  return { ...unlocked, stuck, retryAt: Math.min(backOff(stuck.since, now, longestPause), ...limits) };
}

/** Closes restores, and takes their timers off the timeline. `tracks` may already hold what a write or a read showed. */
function closeTimers(
  restore: Restore,
  closings: Closing[],
  input: RestoreInput,
  tracks = input.tracks,
): RestoreTransition {
  const { resource, request, now } = input;
  const next = closings.reduce(
    (left, { restore: { field, at } }) => withoutTimers(left, request.id, [field], Math.max(at, now)),
    tracks,
  );
  const effects: TimelineEffect[] =
    next === input.tracks ? [] : [{ kind: 'timeline', resource, tracks: next, cause: 'restore' }];
  return { ...closeRestores(restore, closings), effects };
}

function abandon(restore: Restore, dropped: PendingRestore[], text: Phrase, input: RestoreInput): RestoreTransition {
  const closed = closeTimers(
    restore,
    dropped.map((one) => ({ restore: one, outcome: 'abandoned' })),
    input,
  );
  return {
    ...closed,
    state: postponeRestore(markReported(closed.state), input.now),
    notices: [{ code: 'restore-abandoned', text }],
  };
}

/** Returns undefined while there is still time. */
export function giveUpRestore(restore: Restore, input: RestoreInput): RestoreTransition | undefined {
  const { resource, plan, reason, now } = input;
  const overdue = restore.pending.filter((one) => now >= givesUpAt(restore, one));
  if (!overdue.length) return undefined;
  const harmless = driverOf(resource).withoutRemoval(restoredValues(overdue), restore.lastRead ?? plan.after);
  const obstacle = restore.note ? say` ${restore.note.text}` : '';
  const text = say`I could not put ${title(resource)} back to ${describeRestores(overdue, resource)} for 7 days, and have given up.${obstacle}\nTo do it yourself once that is fixed: ${scaleCommand(resource, harmless, { reason })}`;
  return abandon(restore, overdue, text, input);
}

function waitOut(restore: Restore, why: Message, { resource, now }: RestoreInput): RestoreTransition {
  const text = say`The time is up for ${title(resource)}, but putting its sizes back has to wait. I will keep trying. ${why.text}`;

  return {
    state: postponeRestore({ ...restore, note: asMessage(why) }, now),
    notices: [{ code: 'restore-delayed', text, once: `restore-${why.code}` }],
  };
}

/** Closes the fields that need no write. If a value does not fit yet, starts its 24-hour expiry. */
function closeWithoutWrite(
  restore: Restore,
  { fields }: RestorePlan,
  live: FieldValues,
  input: RestoreInput,
): RestoreTransition {
  const { resource, request, tracks, now } = input;
  function withExpiry(one: PendingRestore): PendingRestore {
    if (one.at > now || fields.get(one.field) !== 'waiting') return one;
    // While a timer holds the opposite bound in the way, the 24 hours have not begun.
    const otherField = driverOf(resource).opposingField(one.field);
    const otherTimers = (otherField && tracks[otherField]?.timed) ?? [];
    const blockedUntil = otherTimers.map(({ until }) => until).filter((until) => until > now);
    return {
      ...one,
      expiresAt: Math.max(one.expiresAt ?? now + TIME_TO_FIT, ...blockedUntil.map((until) => until + TIME_TO_FIT)),
    };
  }
  const reviewed = { ...restore, pending: restore.pending.map(withExpiry), lastRead: live };
  const closings = dueRestores(reviewed, now).flatMap((one): Closing[] => {
    const state = fields.get(one.field);
    if (state === 'waiting' && now >= (one.expiresAt ?? NEVER)) return [{ restore: one, outcome: 'lapsed' }];
    if (state !== 'back' && state !== 'edited') return [];
    const writer = writeBehind(tracks, one.field, live)?.by.id ?? request.id;
    const back = restore.unanswered?.includes(one.field) ? 'unanswered' : 'back';
    const why = writer !== request.id ? 'later-request' : state === 'back' ? back : undefined;
    return [{ restore: one, outcome: 'skipped', why }];
  });
  const back = fieldsOf(live).filter((field) => fields.get(field) === 'back');
  return closeTimers(
    reviewed,
    closings,
    input,
    back.length ? withRestoredValues(tracks, pickFields(live, back), now) : tracks,
  );
}

export function dueFieldsOf(restores: PendingRestore[], tracks: Tracks, now: number): DueField[] {
  return entriesOf(restoredValues(restores)).map(([field, value]) => {
    const track = tracks[field];
    return { field, value: track ? wantedAt(track, now) : value, leftAt: track?.leftAt ?? [] };
  });
}

export function tryRestore(
  stored: Restore,
  attempt: ReadyAttempt,
  input: RestoreInput & { observation: Observation; freezes: Freeze[]; token: string },
): RestoreTransition {
  const { cluster, resource: ref, tracks, observation, token, now } = input;
  if (!cluster) return waitOut(stored, UNCONFIGURED, input);
  const holding = freezesOn(withoutExceptions(input.freezes), cluster, ref.name);
  const frozen = freezeRefusal(holding, cluster, ref.name);
  const restore = withFrozenTime(stored, holding, now);
  const found = sameResource(ref, observation.reading);
  if ('why' in found)
    return found.why.code === 'unreadable'
      ? waitOut(restore, frozen ?? found.why, input)
      : abandon(
          { ...restore, note: undefined },
          restore.pending,
          say`There is nothing left to restore. ${found.why.text}`,
          input,
        );
  const { resource } = found;
  const [driver, live] = [driverOf(ref), resource.sizes];
  const obstacle =
    frozen ?? readOnlyRefusal(cluster) ?? accountRefusal(cluster, resource.ref) ?? driver.unavailableReason(resource);
  if (obstacle) return waitOut({ ...restore, lastRead: live }, obstacle, input);

  const restorePlan = driver.planRestore(cluster, resource, dueFieldsOf(dueRestores(restore, now), tracks, now));
  const planned = driver.plan(resource, restorePlan.asked, tracks);

  function send(reviewed: Restore): RestoreTransition {
    if (planned.kind === 'refused') return waitOut(reviewed, planned.refusal, input);
    if (planned.kind === 'unchanged' && restorePlan.refusal) return waitOut(reviewed, restorePlan.refusal, input);
    // A value that only has to fit is checked more often than an obstacle.
    if (planned.kind === 'unchanged')
      return reportRestore(postponeRestore({ ...reviewed, note: undefined }, now, 2 * MINUTE), live, input);
    const sent = beginSending(attempt, input, { plan: planned.plan, readAt: observation.at, token });
    if (sent.state.state !== 'sending') return { state: postponeRestore(reviewed, now) };
    const writing = [...restorePlan.fields].flatMap(([field, state]) => (state === 'writing' ? field : []));
    const state = { ...reviewed, attempt: sent.state, writing };
    // A try after a refusal keeps its note, so the card does not flicker. It is audited only if its answer is a new one.
    return reviewed.stuck?.cause ? { state, effects: sent.effects } : { ...sent, state: { ...state, note: undefined } };
  }
  return sequence(restore, (state) => closeWithoutWrite(state, restorePlan, live, input), send);
}

function afterApplied(
  restore: Restore,
  outcome: Outcome,
  { plan, sentAt }: Write,
  input: RestoreInput,
): RestoreTransition {
  const { request, now } = input;
  const closings = dueRestores(restore, sentAt)
    .filter(({ field }) => restore.writing.includes(field))
    .map((one): Closing => ({ restore: one, outcome: 'restored', value: plan.after[one.field] }));
  const tracks = withRestoredValues(input.tracks, pickFields(plan.after, changedFields(plan)), now, request);
  return sequence<Restore, WriteEffect | TimelineEffect>(
    { ...restore, applied: outcome, note: undefined, stuck: undefined },
    (state) => closeTimers(state, closings, input, tracks),
    (state) => reportRestore(state, outcome.result, input),
    (state) => ({ state: postponeRestore(state, now) }),
  );
}

/** The write restored nothing, as far as the bot knows. Its fields stay pending, and the next try plans them afresh. */
function afterFailure(
  restore: Restore,
  result: Outcome | ReadyAttempt,
  write: Write,
  input: RestoreInput,
  cause?: string,
): RestoreTransition {
  const { now } = input;
  const isUnanswered = 'kind' in result ? result.kind === 'unknown' : result.unanswered !== undefined;
  const live = 'kind' in result && isUnanswered ? result.result : undefined;
  // If desired has moved since an unanswered write, raising it again could undo what the autoscaler did.
  const hasMoved = ({ field }: PendingRestore) =>
    live && !isBound(field) && restore.writing.includes(field) && live[field] !== write.plan.before[field];
  const closings = dueRestores(restore, now)
    .filter(hasMoved)
    .map((one): Closing => ({ restore: one, outcome: 'abandoned' }));
  const closed = closeTimers(
    restore,
    closings,
    input,
    isUnanswered ? withoutWatching(input.tracks, changedFields(write.plan)) : input.tracks,
  );
  const state = {
    ...closed.state,
    note: result.note,
    stuck: { since: restore.stuck?.since ?? now, cause: isUnanswered ? undefined : cause },
    unanswered: isUnanswered ? restore.writing : restore.unanswered,
  };
  return { ...closed, state: postponeRestore(state, now) };
}

function afterAttempt(
  restore: Restore,
  { write }: SentAttempt,
  result: AttemptResult,
  input: RestoreInput,
  cause?: string,
): RestoreTransition {
  if (result.state === 'ready') return afterFailure(restore, result, write, input, cause);
  if (result.state !== 'ended') return { state: { ...restore, attempt: result } };
  const { outcome } = result;
  return sequence<Restore, WriteEffect | TimelineEffect>(
    restore,
    (state) => ({ state, ...reportOutcome(outcome, input) }),
    (state) =>
      isApplied(outcome)
        ? afterApplied(state, outcome, write, input)
        : afterFailure(state, outcome, write, input, cause),
  );
}

export const confirmRestore = (restore: Restore, sent: SentAttempt, observation: Observation, input: RestoreInput) =>
  afterAttempt(restore, sent, confirmWrite(sent, input, observation), input);

export function takeRestoreAnswer(
  restore: Restore,
  sent: SentAttempt,
  answer: WriteAnswer,
  input: RestoreInput,
): RestoreTransition {
  const cause = answer.kind === 'accepted' ? answer.kind : `${answer.kind} ${answer.code}`;
  const answered = takeWriteAnswer(sent, input, answer);
  const next = afterAttempt(restore, sent, answered.state, input, cause);
  const lastCause = restore.stuck?.cause;
  if (lastCause === cause) return { ...next, events: [] };
  const intended = lastCause ? [writeEvent('write_intended', input, sent)] : [];
  return { ...next, events: [...intended, ...(answered.events ?? []), ...(next.events ?? [])] };
}
