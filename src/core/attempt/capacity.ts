// From applied to in service. Whatever is found here is reported once, and never fought.
import { MINUTE } from '../duration.ts';
import { readiness } from '../kubernetes/readiness.ts';
import { type Group, sameGroup, title } from '../node-group/group.ts';
import { currentFailure, describeFailure, launchAdvice } from '../node-group/shortage.ts';
import { listSome, type Message, say } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import { asMessage, auditReason } from '../reasons.ts';
import { FIELDS, formatSizes, sameBounds } from '../sizes.ts';
import { sequence, type Transition } from '../transition.ts';
import { type Attempt, type AttemptIn, entering, occurrence, onceKey, type Progress, type Subject } from './attempt.ts';
import type { Observation } from './observation.ts';
import { later } from './send.ts';

const LONGEST_FOLLOW = 15 * MINUTE;
const TIME_TO_JOIN = 5 * MINUTE;

type Applied = AttemptIn<'applied'>;

/** What a tick stands for: at least desired is there, and after a removal no more. */
export function hasCapacity({ inService, ready = inService, desired, largestInstance = 1 }: Progress, plan: Plan) {
  return ready >= desired && (!plan.removed || inService - desired < largestInstance);
}

export function settle(attempt: Applied, now: number, note?: Message): Transition<Attempt> {
  const { write, result, progress } = attempt;
  const state: Attempt = {
    state: 'settled',
    ...entering(attempt, now),
    write,
    result,
    progress,
    note: note && asMessage(note),
  };
  return {
    state,
    events: [occurrence(state, 'settled', { inService: progress?.inService, ...(note && auditReason(note)) })],
  };
}

function count({ progress }: Applied, group: Group, { nodes, at }: Observation): Progress | undefined {
  if (!group.capacity) return undefined;
  const { inService, largestInstance } = group.capacity;
  const byAws = { inService, desired: group.sizes.desired, largestInstance };
  // Ready nodes cannot be held against sizes in other units.
  if (!nodes || group.ref.unit !== 'nodes') return byAws;
  if (nodes.kind !== 'read') return { ...byAws, isKubernetesUnread: true, unjoined: progress?.unjoined };
  const { ready, unjoined } = readiness(group, nodes.value);
  return { ...byAws, ready, unjoined: Object.fromEntries(unjoined.map((id) => [id, progress?.unjoined?.[id] ?? at])) };
}

function differs(attempt: Applied, { before, after, write }: Plan, { sizes, ref }: Group): boolean {
  if (!sameBounds(sizes, after)) return true;
  if (sizes.desired === after.desired) return false;
  if (after.desired !== before.desired) return true;
  // The write can have touched desired only as it landed. Any other move is the autoscaler's ordinary work.
  const mayBeOldCopy = ref.kind === 'managed' && sizes.desired < after.desired;
  return !attempt.progress && (write.desired !== undefined || after.max < before.max || mayBeOldCopy);
}

/** Another request of the bot's that has since set a size to what it is now. */
const overtaker = (attempt: Applied, plan: Plan, { sizes }: Group, { settings }: Observation) =>
  FIELDS.map((field) => {
    const setting = settings?.[field];
    const isLater = setting && setting.at >= (attempt.write?.sentAt ?? attempt.since);
    return isLater && setting.value === sizes[field] && sizes[field] !== plan.after[field] ? setting : undefined;
  }).find(Boolean);

function difference(plan: Plan, { sizes, ref }: Group): Message {
  const cause = sameBounds(sizes, plan.after)
    ? 'An autoscaler may have moved desired'
    : 'Someone or something else changed or reverted its bounds';
  const text = say`${title(ref)} is at ${formatSizes(sizes)}, which differs from the ${formatSizes(plan.after)} that I wrote for. ${cause}. I leave it as it is.`;
  return { code: 'sizes-differ', text };
}

/** A notice with its audit event, unless the thread has heard it. */
function once(
  attempt: Attempt,
  { told }: Subject,
  message: Message,
  event?: Parameters<typeof occurrence>[1],
  details = {},
  topic = message.code,
) {
  const key = onceKey(attempt, topic);
  const events = event ? [occurrence(attempt, event, details)] : [];
  return !told.includes(key) && { state: attempt, events, notices: [{ ...message, once: key }] };
}

function shortfall(name: string, { inService, ready, desired }: Progress) {
  const there = ready ?? inService;
  const gap = there < desired ? `${desired - there} short` : `${inService - desired} too many`;
  const counted = `${there} of ${desired} ${ready === undefined ? 'in service' : 'Ready'}`;
  return {
    notice: { code: 'shortfall', text: say`After 15 minutes ${name} has ${counted}: ${gap}. I have stopped counting.` },
    note: { code: 'shortfall', text: say`That is ${gap} after 15 minutes, and I have stopped counting.` },
  };
}

/** `plan` is what the change did as a whole. */
export function followCapacity(
  applied: Applied,
  subject: Subject,
  plan: Plan,
  observation: Observation,
): Transition<Attempt> {
  const { now } = subject;
  const name = title(subject.group);
  const limit = applied.since + LONGEST_FOLLOW;
  const found = sameGroup(subject.group, observation.reading);
  if ('why' in found)
    return found.lasting || now >= limit
      ? settle(applied, now, found.why)
      : { state: later(applied, now, undefined, limit) };

  const { group } = found;
  const setting = overtaker(applied, plan, group, observation);
  if (setting) return settle(applied, now, { code: 'later-request', text: say`Since changed by ${setting.by}` });
  const progress = count(applied, group, observation);
  const differing = differs(applied, plan, group) ? difference(plan, group) : undefined;

  // A thread that has heard of a moved desired must still hear of a lost bound.
  const topic = sameBounds(group.sizes, plan.after) ? 'sizes-differ' : 'bounds-differ';

  const current = currentFailure(group, observation.shortage);
  // A change that asks for more is not blamed for a failure from before it.
  const isOld = plan.after.desired > plan.before.desired && (current?.at ?? 0) < (applied.write?.sentAt ?? 0);
  const failure = isOld ? undefined : current;
  const unjoined = Object.entries(progress?.ready === undefined ? {} : (progress.unjoined ?? {})).flatMap(
    ([id, since]) => (now - since >= TIME_TO_JOIN ? id : []),
  );
  const notJoined = unjoined.length > 0 && {
    code: 'not-joined',
    text: say`In service for 5 minutes, but not joined to ${name} as a Ready node: ${listSome(unjoined, 5)}. Check the instance's boot log, and the node role's access to the cluster.`,
  };
  const failing = failure && {
    code: 'launch-failed',
    text: say`${name} could not launch an instance. ${launchAdvice(failure) ?? `AWS says: ${failure.message}`}`,
  };
  const attempt: Applied = { ...applied, progress, note: failing || notJoined || undefined };

  const ending = (): Transition<Attempt> => {
    if (!progress)
      return settle(
        attempt,
        now,
        differing ?? { code: 'uncounted', text: say`AWS does not say how much of ${name} is in service.` },
      );
    if (hasCapacity(progress, plan) || !sameBounds(group.sizes, plan.after)) return settle(attempt, now, differing);
    if (now < limit) return { state: later(attempt, now, undefined, limit) };
    const { notice, note } = shortfall(name, progress);
    const withCause = attempt.note ? { ...note, text: say`${note.text} ${attempt.note.text}` } : note;
    return { ...settle(attempt, now, withCause), notices: [{ ...notice, once: onceKey(attempt, notice.code) }] };
  };
  return sequence<Attempt>(
    attempt,
    () =>
      differing &&
      once(attempt, subject, differing, 'sizes_differ', { result: group.sizes, ...auditReason(differing) }, topic),
    () =>
      failure &&
      once(
        attempt,
        subject,
        { code: 'launch-failed', text: say`${name} could not launch an instance. ${describeFailure(failure)}` },
        'launch_failed',
        { detail: failure.message },
      ),
    () => notJoined && once(attempt, subject, notJoined),
    ending,
  );
}
