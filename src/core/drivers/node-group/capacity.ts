// After a write is applied, the bot counts the group's nodes until they are all there. It reports each problem once,
// and never writes again because of one.

import { formatCommand } from '../../command/command.ts';
import { MINUTE } from '../../duration.ts';
import { targetOf, title } from '../../names.ts';
import type { Group } from '../../node-group/group.ts';
import { asGroupPlan, type GroupPlan } from '../../node-group/plan.ts';
import { currentFailure, describeFailure, launchAdvice } from '../../node-group/shortage.ts';
import { listSome, type Message, type Phrase, say } from '../../phrase.ts';
import { changedFields, type Plan } from '../../plan.ts';
import { auditReason } from '../../reasons.ts';
import { countFollowedPods, countLater, LONGEST_COUNT, laterWriteOf, reportOnce } from '../../resource/counting.ts';
import type { CountInput } from '../../resource/driver.ts';
import { type CapacityCount, noticeKey, type Outcome, settle, writeEvent } from '../../resource/outcome.ts';
import { fieldsOf, formatSizes, GROUP_FIELDS, plural, sameBounds } from '../../sizes.ts';
import { describeWriter } from '../../timeline/timeline.ts';
import { sequence, type Transition } from '../../transition.ts';
import { describePods } from '../../workloads/demand.ts';
import { listNotReady, notReadyIn, readiness } from '../../workloads/readiness.ts';
import { describeIgnoredDesired } from './ignored-desired.ts';

/** EKS holds a terminating instance for up to 15 minutes while it tries to evict, so those are counted for longer. */
const LONGEST_TERMINATION = 20 * MINUTE;
const TIME_TO_JOIN = 5 * MINUTE;

/** At least desired is there, and so are the nodes of any pods that the change was made for. */
export function hasNodes(count: CapacityCount): boolean {
  const { inService, ready = inService, desired, unjoined = {}, isKubernetesUnread, pods } = count;
  // AWS's count cannot stand in for nodes that were not Ready when Kubernetes was last read.
  const isInDoubt = isKubernetesUnread && Object.keys(unjoined).length > 0;
  return ready >= desired && !isInDoubt && (!pods || pods.waiting === 0);
}

/** The nodes are there and, after a removal, no more than desired is in service. */
function isAtDesired(count: CapacityCount, plan: Plan) {
  const { inService, desired, largestInstance = 1 } = count;
  return hasNodes(count) && (!plan.removed || inService - desired < largestInstance);
}

/** What a tick on a card stands for. */
export const hasCapacity = (count: CapacityCount, plan: Plan) => isAtDesired(count, plan) && !count.terminating;

/** A drain's plan sums up several steps, and has no write of its own. Its instances had no pods left when they went. */
const isUndrainedRemoval = ({ removed, write }: Plan) => removed > 0 && fieldsOf(write).length > 0;

export function countNodes(
  earlier: CapacityCount | undefined,
  group: Group,
  plan: Plan,
  input: Pick<CountInput, 'observation' | 'workloads'>,
): CapacityCount | undefined {
  const { nodes, at } = input.observation;
  if (!group.capacity) return undefined;
  const { inService, largestInstance } = group.capacity;
  const terminating = isUndrainedRemoval(plan)
    ? group.instances.filter(({ isTerminating }) => isTerminating).length
    : 0;
  const byAws = {
    inService,
    desired: group.sizes.desired,
    largestInstance,
    terminating: terminating || undefined,
    pods: countFollowedPods(input),
  };
  // Ready nodes cannot be compared with sizes in other units.
  if (!nodes || group.ref.unit !== 'nodes') return byAws;
  if (nodes.kind !== 'read') return { ...byAws, isKubernetesUnread: true, unjoined: earlier?.unjoined };
  const { ready, unjoined } = readiness(group, nodes.value);
  const notReady = listNotReady(notReadyIn(group, nodes.value), 3) || undefined;
  return {
    ...byAws,
    ready,
    notReady,
    unjoined: Object.fromEntries(unjoined.map((id) => [id, earlier?.unjoined?.[id] ?? at])),
  };
}

function differsFromPlan({ before, after, write }: GroupPlan, { sizes, ref }: Group, isFirstCount: boolean): boolean {
  if (!sameBounds(sizes, after)) return true;
  if (sizes.desired === after.desired) return false;
  if (after.desired !== before.desired) return true;
  // The write can have moved desired only as it landed. Any later move is the autoscaler's ordinary work.
  const mayBeOldCopy = ref.kind === 'managed' && sizes.desired < after.desired;
  return isFirstCount && (write.desired !== undefined || after.max < before.max || mayBeOldCopy);
}

function describeDifference(plan: Plan, { sizes, ref }: Group): Message {
  const cause = sameBounds(sizes, plan.after)
    ? 'An autoscaler may have moved desired'
    : 'Someone or something else changed or reverted its bounds';
  const text = say`${title(ref)} is at ${formatSizes(sizes)}, which differs from the ${formatSizes(plan.after)} that I asked AWS for. ${cause}. I leave it as it is.`;
  return { code: 'sizes-differ', text };
}

function describeUnjoined(name: string, count: CapacityCount | undefined, now: number): Message | undefined {
  const unjoined = Object.entries(count?.ready === undefined ? {} : (count.unjoined ?? {}));
  const late = unjoined.flatMap(([id, since]) => (now - since >= TIME_TO_JOIN ? id : []));
  const text = say`In service for 5 minutes, but not joined to ${name} as a Ready node: ${listSome(late, 5)}. Check the instance's boot log, and the node role's access to the cluster.`;
  return late.length ? { code: 'not-joined', text } : undefined;
}

/** The group has the nodes that desired asks for, so what is missing shows only in Kubernetes. */
function describeUnproven({ pods }: CapacityCount): string {
  return pods?.waiting
    ? `${describePods(pods.waiting)} that this raise was for still ${pods.waiting === 1 ? 'has' : 'have'} no node`
    : 'I cannot tell from Kubernetes whether the nodes and pods are there';
}

function stopShort(outcome: Outcome, count: CapacityCount, plan: Plan, input: CountInput): Transition<Outcome> {
  const { inService, ready, desired, largestInstance } = count;
  if (hasCapacity({ inService, ready, desired, largestInstance }, plan)) {
    const status = { command: formatCommand('status', targetOf(input.resource)) };
    const text = say`After 15 minutes ${describeUnproven(count)}, and I have stopped counting. More: ${status}`;
    const message: Message = { code: 'shortfall', text };
    return { ...settle(outcome, input, message), notices: [{ ...message, once: noticeKey(input, 'shortfall') }] };
  }
  const there = ready ?? inService;
  const gap = there < desired ? `${desired - there} short` : `${inService - desired} too many`;
  const cause = outcome.note ? say` ${outcome.note.text}` : '';
  const note = say`That is ${gap} after 15 minutes, and I have stopped counting.${cause}`;
  const text = say`After 15 minutes ${title(input.resource)} has ${there} of ${desired} ${ready === undefined ? 'in service' : 'Ready'}: ${gap}.${count.notReady ? ` Not Ready: ${count.notReady}.` : ''} I have stopped counting.`;
  return {
    ...settle(outcome, input, { code: 'shortfall', text: note }),
    notices: [{ code: 'shortfall', text, once: noticeKey(input, 'shortfall') }],
  };
}

function stopWhileTerminating(outcome: Outcome, terminating: number, input: CountInput): Transition<Outcome> {
  const text = say`After 20 minutes ${title(input.resource)} still has ${plural(terminating, 'instance')} terminating, and I have stopped counting. Check the lifecycle hooks of its Auto Scaling group.`;
  return {
    ...settle(outcome, input, { code: 'shortfall', text }),
    notices: [{ code: 'shortfall', text, once: noticeKey(input, 'shortfall') }],
  };
}

export function countCapacity(applied: Outcome, group: Group, input: CountInput): Transition<Outcome> {
  const { resource, observation, tracks, now } = input;
  const name = title(resource);
  const limit = applied.at + LONGEST_COUNT;
  if (!applied.plan) return settle(applied, input);

  const plan = asGroupPlan(applied.plan);
  const moved = changedFields({ before: plan.after, after: group.sizes });
  if (moved.some((field) => (tracks[field]?.sleptAt ?? 0) >= applied.at))
    return settle(applied, input, { code: 'asleep', text: say`It has since gone to sleep, by its schedule.` });
  const laterWrite = laterWriteOf(applied, moved, tracks, group.sizes);
  const count = countNodes(applied.count, group, plan, input);
  // A later raise serves the same pods, so a card that follows pods goes on following them.
  const isRaisedFurther =
    laterWrite && input.workloads && GROUP_FIELDS.every((field) => group.sizes[field] >= plan.after[field]);
  if (laterWrite && !isRaisedFurther)
    return settle({ ...applied, count: applied.count ?? (count && { ...count, desired: plan.after.desired }) }, input, {
      code: 'later-request',
      text: say`Since changed by ${describeWriter(laterWrite)}`,
    });
  // The other request's write shows in the timeline only once it has ended.
  if (moved.length && observation.isLockedByOther && now < limit) return countLater(applied, now);

  // A desired that an earlier count found at the written value was not ignored.
  const ignored =
    applied.count?.desired === plan.after.desired ? undefined : describeIgnoredDesired(group.ref, plan, group.sizes);
  const differs = !isRaisedFurther && differsFromPlan(plan, group, !applied.count);
  const difference = ignored ?? (differs ? describeDifference(plan, group) : undefined);
  const keepsBounds = isRaisedFurther || sameBounds(group.sizes, plan.after);
  const latest = currentFailure(group, observation.shortage);
  // A change that asks for more nodes is not blamed for a failed launch from before it.
  const isOld = plan.after.desired > plan.before.desired && (latest?.at ?? 0) < (applied.write?.sentAt ?? 0);
  const failure = isOld ? undefined : latest;
  const unjoined = describeUnjoined(name, count, now);
  const launchFailed = (why: Phrase): Message => ({
    code: 'launch-failed',
    text: say`${name} could not launch an instance. ${why}`,
  });
  const note = failure ? launchFailed([launchAdvice(failure) ?? `AWS says: ${failure.message}`]) : unjoined;

  function finishOrContinue(outcome: Outcome): Transition<Outcome> {
    const uncounted: Message = { code: 'uncounted', text: say`AWS does not say how much of ${name} is in service.` };
    if (!count) return settle(outcome, input, difference ?? uncounted);
    if (hasCapacity(count, plan) || !keepsBounds) return settle(outcome, input, difference);
    if (count.terminating && isAtDesired(count, plan)) {
      const until = applied.at + LONGEST_TERMINATION;
      return now < until ? countLater(outcome, now, until) : stopWhileTerminating(outcome, count.terminating, input);
    }
    return now < limit ? countLater(outcome, now) : stopShort(outcome, count, plan, input);
  }

  return sequence<Outcome>(
    { ...applied, count, note: ignored ?? note, differed: difference && group.sizes },
    // A thread that has heard of a moved desired must still hear of a lost bound, so these are two topics.
    (outcome) =>
      difference &&
      reportOnce(
        outcome,
        input,
        keepsBounds ? 'sizes-differ' : 'bounds-differ',
        difference,
        writeEvent('sizes_differ', input, outcome, { result: group.sizes, ...auditReason(difference) }),
      ),
    (outcome) =>
      failure &&
      reportOnce(
        outcome,
        input,
        'launch-failed',
        launchFailed(describeFailure(failure)),
        writeEvent('launch_failed', input, outcome, { detail: failure.message }),
      ),
    (outcome) => unjoined && reportOnce(outcome, input, 'not-joined', unjoined),
    finishOrContinue,
  );
}
