// Carries out a restore. Each try takes the group's lock before it reads, and lets go unless it has something to send.
import { type Attempt, type AttemptIn, holdsLock, isApplied, readyAt, resultOf, writeOf } from '../attempt/attempt.ts';
import type { Observation, Settings } from '../attempt/observation.ts';
import { beginSending, type WriteEffect } from '../attempt/send.ts';
import { accountRefusal, maxGroupSizeRefusal, readOnlyRefusal } from '../cluster/policy.ts';
import { scaleCommand } from '../command/command.ts';
import { backOff, DAY, MINUTE, NEVER } from '../duration.ts';
import { type Freeze, freezeRefusal } from '../freeze/freeze.ts';
import { type Group, sameGroup, title, unavailableReason } from '../node-group/group.ts';
import { type Message, say } from '../phrase.ts';
import { planChange } from '../plan.ts';
import { asMessage, UNCONFIGURED } from '../reasons.ts';
import { sequence, type Transition } from '../transition.ts';
import { type Closing, close, describeOwed, dueOf, owedSizes, type Restore } from './ledger.ts';
import { type Owed, planRestore, type RestorePlan } from './plan.ts';
import { report, type Timer } from './report.ts';

/** How long a bound that does not fit is waited for. */
const LAPSE = DAY;
const GIVE_UP_AFTER = 7 * DAY;
const LONGEST_PAUSE = 15 * MINUTE;

export function restoreDueAt(restore?: Restore): number {
  if (!restore?.owed.length || holdsLock(restore.attempt)) return NEVER;
  return Math.max(Math.min(...restore.owed.map(({ at }) => at)), restore.retryAt);
}

/** A freeze is someone's wish that it wait, so the 7 days begin when that ends. */
const givesUpAt = ({ frozenAt = 0 }: Restore, { at, lapsesAt = 0 }: Owed) =>
  Math.max(Math.max(at, frozenAt) + GIVE_UP_AFTER, lapsesAt + DAY);

/** Lets go of the lock, and says when to try again. A bound that only has to fit is looked at more often. */
export function postpone(restore: Restore, now: number, longest = LONGEST_PAUSE): Restore {
  const due = dueOf(restore, now);
  const attempt = holdsLock(restore.attempt) ? undefined : restore.attempt;
  if (!due.length) return { ...restore, attempt, retryAt: now, stuck: undefined };
  const stuck = restore.stuck ?? { since: now };
  const others = restore.owed.map((owed) => (owed.at > now ? owed.at : givesUpAt(restore, owed)));
  return { ...restore, attempt, stuck, retryAt: Math.min(backOff(stuck.since, now, longest), ...others) };
}

export const beginTry = (restore: Restore, now: number): Restore => ({
  ...restore,
  attempt: { ...readyAt(now), isRestore: true },
});

/** Undefined while there is still time. */
export function giveUp(restore: Restore, { group, plan, reason }: Timer, now: number): Transition<Restore> | undefined {
  const overdue = restore.owed.filter((owed) => now >= givesUpAt(restore, owed));
  if (!overdue.length) return undefined;
  const sizes = owedSizes(overdue);
  const { desired } = restore.seen ?? plan.after;
  const harmless = { ...sizes, max: sizes.max === undefined ? undefined : Math.max(sizes.max, desired) };
  const obstacle = restore.note ? say` ${restore.note.text}` : '';
  const text = say`After 7 days I have given up bringing ${title(group)} back to ${describeOwed(overdue)}.${obstacle}\nOnce that is mended: ${scaleCommand(group, harmless, { reason })}`;
  const closed = close(
    restore,
    overdue.map(({ field }) => ({ field, outcome: 'abandoned' })),
    now,
  );
  const state = postpone({ ...closed.state, reported: closed.state.closed.length }, now);
  return { ...closed, state, notices: [{ code: 'restore-abandoned', text }] };
}

function standDown(restore: Restore, { group }: Timer, why: Message, now: number): Transition<Restore> {
  const text = say`The restore of ${title(group)} has to wait, and I will keep trying. ${why.text}`;
  const frozenAt = why.code === 'frozen' ? now : restore.frozenAt;
  return {
    state: postpone({ ...restore, note: asMessage(why), frozenAt }, now),
    notices: [{ code: 'restore-delayed', text, once: `restore-${why.code}` }],
  };
}

function abandon(restore: Restore, why: Message, now: number): Transition<Restore> {
  const closed = close(
    restore,
    restore.owed.map(({ field }) => ({ field, outcome: 'abandoned' })),
    now,
  );
  const notices = [{ code: 'restore-abandoned', text: say`There is nothing left to restore. ${why.text}` }];
  return { ...closed, state: postpone({ ...closed.state, note: undefined }, now), notices };
}

/** `others` is what other requests owe on the group. */
export type Circumstances = { observation: Observation; freezes: Freeze[]; others: Owed[]; token: string; now: number };

/** The fields that need no write are closed, and those that do not fit begin their day. */
function review(
  restore: Restore,
  { fields }: RestorePlan,
  { sizes }: Group,
  settings: Settings,
  { others, now }: Circumstances,
) {
  // While another timer holds the opposite bound in the way, the day has not begun.
  const lapseFrom = ({ field }: Owed) =>
    Math.max(
      ...[...others, ...restore.owed]
        .filter((owed) => owed.field === (field === 'max' ? 'min' : 'max') && owed.at > now)
        .map(({ at }) => at),
    );
  const owed = restore.owed.map((one) =>
    fields.get(one.field) === 'waiting'
      ? { ...one, lapsesAt: Math.max(one.lapsesAt ?? now + LAPSE, lapseFrom(one) + LAPSE) }
      : one,
  );
  const closings = owed.flatMap(({ field, lapsesAt = NEVER }): Closing[] => {
    const standing = fields.get(field);
    if (standing === 'waiting' && now >= lapsesAt) return [{ field, outcome: 'lapsed' }];
    if (standing !== 'back' && standing !== 'edited') return [];
    const back = restore.unanswered?.includes(field) ? 'unanswered' : 'back';
    const why = settings[field]?.value === sizes[field] ? 'later-request' : standing === 'back' ? back : undefined;
    return [{ field, outcome: 'skipped', why }];
  });
  return close({ ...restore, owed, seen: sizes }, closings, now);
}

export function tryRestore(
  restore: Restore,
  attempt: AttemptIn<'ready'>,
  timer: Timer,
  circumstances: Circumstances,
): Transition<Restore, WriteEffect> {
  const { observation, freezes, token, now } = circumstances;
  const { cluster } = timer;
  if (!cluster) return standDown(restore, timer, UNCONFIGURED, now);
  const frozen = freezeRefusal(freezes, cluster, timer.group.name);
  const found = sameGroup(timer.group, observation.reading);
  if ('why' in found)
    return found.why.code === 'unreadable'
      ? standDown(restore, timer, frozen ?? found.why, now)
      : abandon(restore, found.why, now);
  const { group } = found;
  const obstacle = frozen ?? readOnlyRefusal(cluster) ?? accountRefusal(cluster, group.ref) ?? unavailableReason(group);
  if (obstacle) return standDown({ ...restore, seen: group.sizes }, timer, obstacle, now);

  const { settings = {} } = observation;
  const restorePlan = planRestore(group.sizes, dueOf(restore, now));
  const planned = planChange(group, restorePlan.asked);
  const proceed = (reviewed: Restore): Transition<Restore, WriteEffect> => {
    if (planned.kind === 'unchanged') {
      const setters = reviewed.closed
        .slice(reviewed.reported)
        .flatMap(({ field, why }) => (why === 'later-request' && settings[field]) || []);
      const asides = setters.slice(0, 1).map(({ by }) => say`That was ${by}`);
      return report(
        postpone({ ...reviewed, note: undefined }, now, 2 * MINUTE),
        timer,
        group.sizes,
        dueOf(reviewed, now),
        asides,
      );
    }
    if (planned.kind === 'refused') return standDown(reviewed, timer, planned.refusal, now);
    const tooLarge = maxGroupSizeRefusal(cluster, group, planned.plan);
    if (tooLarge) return standDown(reviewed, timer, tooLarge, now);

    const intent = { plan: planned.plan, readAt: observation.at, token, repeats: reviewed.stuck?.cause };
    const sent = beginSending(attempt, { ...timer, now }, intent);
    if (sent.state.state !== 'sending') return { state: postpone(reviewed, now) };
    const writing = [...restorePlan.fields].flatMap(([field, standing]) => (standing === 'writing' ? field : []));
    // A repeat keeps its note, lest the card flicker with every try.
    return {
      ...sent,
      state: { ...reviewed, attempt: sent.state, writing, note: intent.repeats ? reviewed.note : undefined },
    };
  };
  return sequence(restore, (state) => review(state, restorePlan, group, settings, circumstances), proceed);
}

/** A try's write has come to an end, or came to nothing. What it did not bring back stays owed, and is planned afresh. */
export function finishTry(
  restore: Restore,
  attempt: Attempt,
  timer: Timer,
  now: number,
  cause?: string,
): Transition<Restore> {
  const write = writeOf(attempt);
  const result = resultOf(attempt);
  if (isApplied(attempt)) {
    const closings = restore.writing.map(
      (field): Closing => ({ field, outcome: 'restored', value: write?.plan.after[field] }),
    );
    return sequence<Restore>(
      { ...restore, attempt, note: undefined, stuck: undefined },
      (state) => close(state, closings, now),
      (state) => report(state, timer, result, dueOf(state, write?.sentAt ?? now)),
      (state) => ({ state: postpone(state, now) }),
    );
  }
  const isUnanswered = attempt.state === 'unknown' || (attempt.state === 'ready' && attempt.unanswered);
  // Desired has moved since an unanswered write: raising it again could undo what the autoscaler did.
  const hasMoved = attempt.state === 'unknown' && result && result.desired !== write?.plan.before.desired;
  const closed = close(
    restore,
    hasMoved && restore.writing.includes('desired') ? [{ field: 'desired', outcome: 'abandoned' }] : [],
    now,
  );
  const state = {
    ...closed.state,
    attempt,
    note: attempt.note,
    stuck: { since: restore.stuck?.since ?? now, cause: isUnanswered ? undefined : cause },
    unanswered: isUnanswered ? restore.writing : restore.unanswered,
  };
  return { ...closed, state: postpone(state, now) };
}
