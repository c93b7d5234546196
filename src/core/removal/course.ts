// Leads a change that drains from its opening write, through the drain, to its closing write and its outcome.
import { type Circumstances, endPassed, reach, tooLate } from '../approval/replan.ts';
import { type Attempt, type AttemptIn, occurrence, readyAt, resultOf, writeOf } from '../attempt/attempt.ts';
import { beginSending, conclude as concludeAttempt, later, type WriteEffect } from '../attempt/send.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { beginDrain, drainOutcomeOf, holdsGroupLock } from '../drain/drain.ts';
import type { DrainEffect, DrainTransition } from '../drain/input.ts';
import { MINUTE } from '../duration.ts';
import { type Group, type GroupRef, title } from '../node-group/group.ts';
import { type Message, say } from '../phrase.ts';
import { changedFields, type Plan, planChange } from '../plan.ts';
import { asMessage, auditReason } from '../reasons.ts';
import { inAttempt, subjectOf } from '../request/change.ts';
import type { Change, Request } from '../request/request.ts';
import { formatSizes, plural, type Sizes, sameBounds } from '../sizes.ts';
import { sequence, type Transition } from '../transition.ts';
import type { RemovalAt } from './removal.ts';

const TIME_TO_CLOSE = 10 * MINUTE;

export type DrainEffects = { kind: 'drain'; group: GroupRef; effects: DrainEffect[] };
type Next = Transition<Change, WriteEffect | DrainEffects>;

const upTo = ({ before }: Plan, after: Sizes): Plan => ({
  before,
  after,
  write: {},
  removed: Math.max(before.desired - after.desired, 0),
});

/** Without `why` it did all that was approved. `read` is the group as it was last seen, if that is known. */
function conclude(
  change: Change,
  removal: Omit<RemovalAt<'over'>, 'stage'>,
  now: number,
  { why, read, isUnsure }: { why?: Message; read?: Sizes; isUnsure?: boolean } = {},
): Transition<Change> {
  const { before, after } = removal.outcome;
  const write = writeOf(change.attempt);
  const hasChanged = changedFields(removal.outcome).length > 0;
  const short = hasChanged ? 'partial' : isUnsure ? 'unknown' : 'failed';
  const attempt: Attempt = why
    ? { state: short, since: now, write, result: read, note: asMessage(why) }
    : { state: 'applied', since: now, dueAt: now, write, result: after };
  const removed = removal.drain?.removed.length ?? 0;
  // The autoscaler moves desired meanwhile, so the group is not always where the bot's own deeds would leave it.
  const state = [
    hasChanged ? `I removed ${plural(removed, 'node')}.` : !isUnsure && 'I changed no size.',
    read && `I last saw it at ${formatSizes(read)}.`,
  ]
    .filter(Boolean)
    .join(' ');
  return {
    state: { ...change, attempt, removal: { ...removal, stage: 'over' } },
    events: [
      occurrence(attempt, why ? short : 'applied', { atApply: { before, after }, ...(why && auditReason(why)) }),
    ],
    notices: why
      ? [{ code: attempt.state, text: say`The drain of ${title(change.group)} did not finish. ${why.text} ${state}` }]
      : [],
  };
}

/** Once the drain has let go of the lock: a lowered max is written last, and only after a drain that went the whole way. */
function afterDrain(change: Change, now: number): Transition<Change> | undefined {
  const { removal } = change;
  if (removal?.stage !== 'draining' || holdsGroupLock(removal.drain)) return undefined;
  const { aim, choice } = removal;
  const { removed, isReached, why, unsure } = drainOutcomeOf(removal.drain);
  const left = removal.outcome.after.desired - removed.length;
  const outcome = upTo(aim, {
    ...removal.outcome.after,
    desired: isReached && !choice.byName ? Math.min(left, aim.after.desired) : left,
  });
  const lowersMax = aim.after.max < outcome.after.max;
  if (isReached && lowersMax && !why)
    return { state: { ...change, attempt: readyAt(now), removal: { ...removal, stage: 'closing', outcome } } };
  return conclude(change, { ...removal, outcome }, now, {
    why: isReached && !lowersMax ? undefined : why,
    read: removal.drain.lastRead,
    isUnsure: unsure !== undefined,
  });
}

/** Makes a step of the drain one of its change. */
export function inDrain(change: Change, { state: drain, effects = [], ...rest }: DrainTransition, now: number): Next {
  const { removal, group } = change;
  if (!removal || !('drain' in removal)) return { state: change };
  return sequence<Change, WriteEffect | DrainEffects>(
    change,
    () => ({
      ...rest,
      state: { ...change, removal: { ...removal, drain } },
      effects: effects.length ? [{ kind: 'drain', group, effects }] : [],
    }),
    (next) => afterDrain(next, now),
  );
}

function beginDraining(change: Change, removal: Omit<RemovalAt<'opening'>, 'stage'>, sizes: Sizes, now: number): Next {
  const { choice, aim, access } = removal;
  const drain = { ...beginDrain(choice, { desired: aim.after.desired, seen: sizes.desired }, now), lastRead: sizes };
  const draining: Change = {
    ...change,
    attempt: { state: 'draining', since: now },
    removal: { stage: 'draining', choice, aim, access, drain, outcome: upTo(aim, sizes) },
  };
  return afterDrain(draining, now) ?? { state: draining };
}

type Opening = { fresh: Change; cluster: Cluster; group: Group; readAt: number };

/** One ordinary write, where needed: the new min, any raised max, and desired lowered by the empty slots alone. */
export function open(
  { endsAt }: Request,
  change: Change,
  attempt: AttemptIn<'ready'>,
  { fresh, cluster, group, readAt }: Opening,
  { now, newToken }: Circumstances,
): Next {
  const aim = fresh.preview;
  const { before, after } = aim;
  const choice = fresh.removal?.choice;
  if (!choice) return { state: change };
  const { name, region, roleArn, externalId } = cluster;
  const turnAt = change.removal && 'turnAt' in change.removal ? change.removal.turnAt : undefined;
  const removal = { choice, aim, access: { name, region, roleArn, externalId }, turnAt };
  const desired = choice.emptySlots ? before.desired - choice.emptySlots : undefined;
  const planned = planChange(group, { min: after.min, desired, max: Math.max(before.max, after.max) });
  if (planned.kind !== 'change') return beginDraining(change, removal, before, now);
  const intent = { plan: planned.plan, readAt, token: newToken(), notAfter: endsAt };
  const sent = beginSending(attempt, subjectOf(change, now), intent);
  return inAttempt({ ...change, removal: { ...removal, stage: 'opening' } }, sent);
}

/** One ordinary write for a lowered max, which removes nothing. */
export function close(
  request: Request,
  change: Change,
  attempt: AttemptIn<'ready'>,
  removal: RemovalAt<'closing'>,
  circumstances: Circumstances,
): Next {
  const { now } = circumstances;
  const { max } = removal.aim.after;
  const leaveOut = ({ code, text }: Message, read = removal.drain.lastRead) =>
    conclude(change, removal, now, { why: { code, text: say`Max was not lowered to ${max}. ${text}` }, read });
  const ended = endPassed(request, now);
  if (ended) return leaveOut(ended);
  const reached = reach(request, change, circumstances);
  const limit = removal.drain.progressAt + TIME_TO_CLOSE;
  if (reached.kind !== 'reached') {
    const waits = now < limit && (reached.kind === 'unread' || reached.why.code === 'updating');
    return waits ? inAttempt(change, { state: later(attempt, now, reached.why, limit) }) : leaveOut(reached.why);
  }
  const { sizes } = reached.group;
  const moved = { code: 'moved', text: say`${title(change.group)} is now at ${formatSizes(sizes)}.` };
  const planned = planChange(reached.group, { max });
  if (planned.kind === 'unchanged') return conclude(change, removal, now);
  if (planned.kind === 'refused' || planned.plan.removed || !sameBounds(sizes, removal.outcome.after))
    return leaveOut(moved, sizes);
  if (now >= limit)
    return leaveOut(attempt.note ?? { code: 'too-late', text: say`The drain ended more than 10 minutes ago.` });
  return inAttempt(
    change,
    beginSending(attempt, subjectOf(change, now), {
      plan: planned.plan,
      readAt: reached.readAt,
      token: circumstances.newToken(),
      notAfter: request.endsAt,
    }),
  );
}

/** The opening or the closing write has moved on. Its own end is not that of the change, which this decides. */
export function afterRemovalWrite(request: Request, change: Change, next: Transition<Attempt>, now: number): Next {
  const { removal } = change;
  const { state: attempt } = next;
  const moved = inAttempt(change, next);
  // A stop that came while the write was on its way holds for its next try too.
  const halt = removal?.stage === 'opening' && attempt.state === 'ready' && removal.halt;
  if (halt)
    return sequence(
      change,
      () => moved,
      (one) => inAttempt(one, concludeAttempt(attempt, subjectOf(one, now), 'skipped', halt)),
    );
  const plan = writeOf(attempt)?.plan;
  const result = resultOf(attempt);
  if (!plan || !(attempt.state === 'applied' || attempt.state === 'failed' || attempt.state === 'unknown'))
    return moved;

  if (removal?.stage === 'closing') {
    const outcome = attempt.state === 'failed' ? removal.outcome : upTo(removal.aim, plan.after);
    if (attempt.state === 'unknown')
      return { ...moved, state: { ...moved.state, removal: { ...removal, stage: 'over', outcome } } };
    const why = attempt.note && {
      code: attempt.note.code,
      text: say`Max was not lowered to ${plan.after.max}. ${attempt.note.text}`,
    };
    return conclude(moved.state, { ...removal, outcome }, now, { why, read: result ?? removal.drain.lastRead });
  }
  if (removal?.stage !== 'opening' || attempt.state !== 'applied') return moved;
  const isSeen = result && sameBounds(result, plan.after);
  const unseen = { code: 'unseen', text: say`AWS took the first write, but the Auto Scaling group does not show it.` };
  const why = removal.halt ?? (isSeen ? tooLate(request, moved.state, now) : unseen);
  if (why)
    return conclude(moved.state, { ...removal, outcome: upTo(removal.aim, plan.after) }, now, { why, read: result });
  // A desired that has gone up meanwhile is for the drain to find, and to stop at.
  return beginDraining(
    change,
    removal,
    { ...plan.after, desired: Math.min(plan.after.desired, result?.desired ?? 0) },
    now,
  );
}
