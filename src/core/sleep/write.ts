// One group's sleep or wake, through the ordinary write. Each try takes the group's lock before it reads, and frees it
// unless it has something to send.

import type { Cluster } from '../cluster/cluster.ts';
import { accountRefusal } from '../cluster/policy.ts';
import { hourlyCost } from '../cost/cost.ts';
import { backOff, MINUTE, SECOND } from '../duration.ts';
import type { Freeze } from '../freeze/freeze.ts';
import { title } from '../names.ts';
import { type Group, unavailableReason } from '../node-group/group.ts';
import { asSizes, leastMaxOf, planChange } from '../node-group/plan.ts';
import { type Message, say } from '../phrase.ts';
import { changedFields, raisedFields } from '../plan.ts';
import { asMessage, auditReason } from '../reasons.ts';
import { isApplied, type Outcome, reportOutcome, writeEvent } from '../resource/outcome.ts';
import { type Observation, sameGroup } from '../resource/resource.ts';
import { type FieldValues, fieldsOf, formatSizes, isBound, onlyRaises, type Sizes } from '../sizes.ts';
import type { Tracks } from '../timeline/timeline.ts';
import type { Transition } from '../transition.ts';
import type { AttemptResult, ReadyAttempt, SentAttempt } from '../write/attempt.ts';
import { confirmWrite } from '../write/confirm.ts';
import { beginSending, takeWriteAnswer, type WriteAnswer, type WriteEffect } from '../write/send.ts';
import { highestOf, type Night, type Sleep, type SleepGroup, tryNow } from './sleep.ts';
import { freezesHolding, heldByPolicy, runningJobs, runningTimer, sparedForStart } from './stays-awake.ts';
import { type Survey, surveyObstacle } from './survey.ts';

/** A sleep that AWS refuses costs only money, so it is tried less often than anything else. */
const LONGEST_PAUSE_AFTER_REFUSAL = 15 * MINUTE;
const BETWEEN_READS = 10 * SECOND;

/** A write has ended, and the group's timeline must show that in the same commit. */
export type WrittenEffect = { kind: 'written'; resource: SleepGroup['ref']; slept: FieldValues };
export type GroupTransition = Transition<SleepGroup, WriteEffect | WrittenEffect>;

export type TryInput = {
  sleep: Sleep;
  cluster: Cluster;
  observation: Observation;
  freezes: Freeze[];
  tracks: Tracks;
  token: string;
  now: number;
};

const unlocked = (group: SleepGroup): SleepGroup => ({ ...group, attempt: undefined, sending: undefined });

/** Frees the lock, and sets the time of the next try. */
export const waitFor = (
  group: SleepGroup,
  why: Message | undefined,
  now: number,
  longestPause?: number,
): SleepGroup => ({
  ...unlocked(group),
  note: why ? asMessage(why) : group.note,
  retryAt: backOff(group.since, now, longestPause),
});

const asleep = (group: SleepGroup, before: Sizes, now: number): SleepGroup => ({
  ...tryNow(unlocked(group), now),
  state: 'asleep',
  saved: highestOf(before, group.saved),
});

const woken = (group: SleepGroup, now: number): SleepGroup => ({
  ...tryNow(unlocked(group), now),
  state: 'starting',
  saved: undefined,
});

/** A read can lag behind a sleep that has only just landed, so it takes two to show that a wake has nothing to write. */
function wokenWithoutWrite(group: SleepGroup, now: number): SleepGroup {
  if (group.note?.code === 'checking') return woken(group, now);
  const text = say`${title(group.ref)} seems to have its sizes already, and I am checking that.`;
  return { ...unlocked(group), note: { code: 'checking', text }, retryAt: now + BETWEEN_READS };
}

/** A group that took the name of a sleeping one has the sizes that its creator gave it, and is left alone. */
function forget(group: SleepGroup, why: Message, now: number): GroupTransition {
  const { ref, saved } = group;
  const text = saved ? say`${why.text} I did not wake it. Before its sleep it had ${formatSizes(saved)}.` : why.text;
  const spared = { code: why.code, text };
  return {
    state: { ...unlocked(group), state: saved ? 'lost' : 'awake', saved: undefined, note: undefined, spared },
    events: saved ? [writeEvent('skipped', { resource: ref, now }, {}, { verb: 'wake', ...auditReason(spared) })] : [],
  };
}

/** Returns the live group if it can be written, and otherwise what becomes of this try. */
function writable(group: SleepGroup, task: 'sleep' | 'wake', input: TryInput): { live: Group } | GroupTransition {
  const { sleep, cluster, observation, now } = input;
  const held = heldByPolicy(cluster, group.ref, task, freezesHolding(sleep, cluster, task, input.freezes, now));
  if (held) return { state: waitFor(group, held, now) };
  const { reading } = observation;
  // A group of the same name in another account is no replacement, so it must not cost the saved sizes.
  const elsewhere = reading.kind === 'found' && 'group' in reading && accountRefusal(cluster, reading.group.ref);
  if (elsewhere) return { state: waitFor(group, elsewhere, now) };
  const found = sameGroup(group.ref, reading);
  if ('why' in found)
    return found.why.code === 'unreadable' ? { state: waitFor(group, found.why, now) } : forget(group, found.why, now);
  const live = found.resource;
  const obstacle = unavailableReason(live);
  if (!obstacle) return { live };
  const isUpdating = obstacle.code === 'updating';
  const why = isUpdating ? { ...obstacle, text: say`EKS is updating ${title(live.ref)}.` } : obstacle;
  return { state: waitFor(group, why, now) };
}

type Order = { task: 'sleep' | 'wake'; live: Group; asked: FieldValues; notAfter?: number };

function send(group: SleepGroup, attempt: ReadyAttempt, order: Order, input: TryInput): GroupTransition {
  const { task, live, asked, notAfter } = order;
  const { observation, token, now } = input;
  const planned = planChange(live, asked);
  if (planned.kind === 'refused') return { state: waitFor(group, planned.refusal, now) };
  if (planned.kind === 'unchanged')
    return { state: task === 'sleep' ? asleep(group, live.sizes, now) : wokenWithoutWrite(group, now) };
  const intent = { plan: planned.plan, readAt: observation.at, token, notAfter };
  const sent = beginSending(attempt, { resource: group.ref, now }, intent);
  if (sent.state.state === 'ready') return { state: waitFor(group, sent.state.note, now) };
  return { ...sent, state: { ...group, attempt: sent.state, sending: task } };
}

export function trySleep(
  group: SleepGroup,
  attempt: ReadyAttempt,
  input: TryInput & { night: Night; survey: Survey },
): GroupTransition {
  const { sleep, night, survey, tracks, now } = input;
  const spared = sparedForStart(group.ref, night, survey.requests);
  if (spared) return { state: { ...tryNow(unlocked(group), now), spared } };
  const checked = writable(group, 'sleep', input);
  if (!('live' in checked)) return checked;
  const { live } = checked;
  const workloads = survey.workloads?.kind === 'read' ? survey.workloads.value : undefined;
  const obstacle =
    surveyObstacle(sleep, survey) ??
    runningTimer(group.ref, tracks, survey.requests, now) ??
    (workloads && runningJobs(live, workloads.nodes, workloads.pods));
  if (obstacle) return { state: waitFor(group, obstacle, now) };
  const asked = { min: 0, desired: 0, max: leastMaxOf(live) };
  const cost = live.ref.launch && hourlyCost(live.ref.launch, { from: 0, to: live.sizes.desired }, group.prices ?? {});
  return send(
    { ...group, ref: live.ref, hourlyCost: live.sizes.desired && cost?.high },
    attempt,
    { task: 'sleep', live, asked, notAfter: night.to },
    input,
  );
}

export function tryWake(group: SleepGroup, attempt: ReadyAttempt, input: TryInput): GroupTransition {
  const checked = writable(group, 'wake', input);
  if (!('live' in checked)) return checked;
  const { live } = checked;
  return send(group, attempt, { task: 'wake', live, asked: onlyRaises(group.saved ?? {}, live.sizes) }, input);
}

const failure = ({ ref, sending }: SleepGroup, { code, text }: Message): Message => ({
  code,
  text: say`The ${sending ?? 'write'} of ${title(ref)} did not go through. ${text}`,
});

/** Only AWS's refusal proves that a sleep wrote nothing. After any other end the sizes are saved. */
function afterSleep(
  group: SleepGroup,
  { write }: SentAttempt,
  result: Outcome | ReadyAttempt,
  now: number,
): SleepGroup {
  const before = asSizes(write.plan.before);
  if ('kind' in result && isApplied(result)) return asleep(group, before, now);
  const why = result.note && failure(group, result.note);
  // Another write could undo what a person has done since.
  if ('kind' in result && result.kind === 'unknown') return { ...asleep(group, before, now), note: why };
  if ('kind' in result && why?.code === 'refused') return waitFor(group, why, now, LONGEST_PAUSE_AFTER_REFUSAL);
  const isDeferred = !('kind' in result) && !result.unanswered;
  return waitFor(isDeferred ? group : { ...group, saved: highestOf(before, group.saved) }, why, now);
}

/** The saved sizes are dropped only when a read shows them. A wake only raises, so trying again is always safe. */
function afterWake(group: SleepGroup, { write }: SentAttempt, result: Outcome | ReadyAttempt, now: number): SleepGroup {
  const live = 'kind' in result && isApplied(result) ? result.result : undefined;
  const { before } = write.plan;
  const hasRisen = live && raisedFields(write.plan).every((field) => (live[field] ?? 0) > (before[field] ?? 0));
  // The autoscaler may already have lowered desired again, but never a bound.
  if (hasRisen && !fieldsOf(onlyRaises(group.saved ?? {}, live)).some(isBound)) return woken(group, now);
  const unseen: Message = live
    ? { code: 'sizes-differ', text: say`AWS took the write, but the group is at ${formatSizes(live)}.` }
    : { code: 'unreadable', text: say`I have no proof that AWS took the write.` };
  return waitFor(group, failure(group, result.note ?? unseen), now);
}

function afterAttempt(group: SleepGroup, sent: SentAttempt, result: AttemptResult, now: number): GroupTransition {
  if (result.state !== 'ready' && result.state !== 'ended') return { state: { ...group, attempt: result } };
  const end = result.state === 'ended' ? result.outcome : result;
  const isSleep = group.sending === 'sleep';
  const { plan } = sent.write;
  const slept = isSleep ? Object.fromEntries(changedFields(plan).map((field) => [field, plan.before[field]])) : {};
  return {
    state: (isSleep ? afterSleep : afterWake)(group, sent, end, now),
    events: 'kind' in end ? reportOutcome(end, { resource: group.ref, now }).events : [],
    effects: 'kind' in end && end.plan ? [{ kind: 'written', resource: group.ref, slept }] : [],
  };
}

export const confirmGroup = (group: SleepGroup, sent: SentAttempt, observation: Observation, now: number) =>
  afterAttempt(group, sent, confirmWrite(sent, { resource: group.ref, now }, observation), now);

export function takeGroupAnswer(
  group: SleepGroup,
  sent: SentAttempt,
  answer: WriteAnswer,
  now: number,
): GroupTransition {
  const answered = takeWriteAnswer(sent, { resource: group.ref, now }, answer);
  const next = afterAttempt(group, sent, answered.state, now);
  return { ...next, events: [...(answered.events ?? []), ...(next.events ?? [])] };
}
