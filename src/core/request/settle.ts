// From applied to in service. Whatever is found here is reported once, and never fought.
import { MINUTE } from '../duration.ts';
import { type Group, sameGroup, title } from '../group.ts';
import { type Message, say } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import { formatSizes, sameBounds } from '../sizes.ts';
import { explained, type Job, recordRun } from './draft.ts';
import { enter, tellOnce, wait } from './run.ts';
import type { Sight } from './sight.ts';

const LONGEST_WATCH = 15 * MINUTE;

// AWS gives these causes only as prose.
const LAUNCH_FAILURES = [
  [
    /VcpuLimitExceeded|vCPU (limit|capacity)/i,
    "The account's vCPU quota is used up. Waiting will not help: raise the quota, or use a group of another instance family.",
  ],
  [
    /MaxSpotInstanceCountExceeded|Max spot instance count/i,
    "The account's Spot quota is used up. Waiting will not help: raise the quota, or use an On-Demand group.",
  ],
  [
    /Spot|UnfulfillableCapacity/i,
    'There is no Spot capacity on these terms just now. Try an On-Demand group, or more instance types.',
  ],
  [
    /InsufficientFreeAddresses|free addresses/i,
    'The subnet is full: it has no free IP addresses. Free some, or use a group in another subnet.',
  ],
  [
    /InsufficientInstanceCapacity|sufficient \S+ capacity/i,
    'AWS has no capacity of this instance type in that zone. It keeps trying; another type or zone may be quicker.',
  ],
] as const;

function launchAdvice(message: string): string {
  const known = LAUNCH_FAILURES.find(([pattern]) => pattern.test(message));
  return known?.[1] ?? "The Auto Scaling group's activity history has the details.";
}

export function settle(job: Job, note?: Message) {
  enter(job, 'settled', note);
  recordRun(job, 'settled', { inService: job.run.progress?.inService, ...(note && explained(note)) });
}

function differs({ before, after, write }: Plan, { sizes, ref }: Group): boolean {
  if (!sameBounds(sizes, after)) return true;
  if (sizes.desired === after.desired) return false;
  // Where our write cannot have touched desired, its movement is the autoscaler's ordinary work.
  const mayBeOldCopy = ref.kind === 'managed' && sizes.desired < after.desired;
  return write.desired !== undefined || after.desired !== before.desired || after.max < before.max || mayBeOldCopy;
}

function reportDifference(job: Job, plan: Plan, { sizes, ref }: Group) {
  const cause = sameBounds(sizes, plan.after)
    ? 'An autoscaler may have moved desired'
    : 'Someone or something else changed or reverted its bounds';
  const text = say`${title(ref)} is at ${formatSizes(sizes)}, which differs from the ${formatSizes(plan.after)} that I wrote for. ${cause}. I leave it as it is.`;
  const message = { code: 'sizes-differ', text };
  if (tellOnce(job, message)) recordRun(job, 'sizes_differ', { result: sizes, ...explained(message) });
  return message;
}

export function watch(job: Job, sight: Sight) {
  const { change, run } = job;
  if (!run.write) return;
  const { plan, sentAt } = run.write;
  const name = title(change.group);
  const found = sameGroup(change.group, sight.reading);
  const group = 'group' in found ? found.group : undefined;
  const difference = group && differs(plan, group) ? reportDifference(job, plan, group) : undefined;
  if (plan.after.desired === plan.before.desired) return settle(job, difference);

  const isLate = sight.at - run.since >= LONGEST_WATCH;
  if ('why' in found) return found.lasting || isLate ? settle(job, found.why) : wait(job);
  const { capacity, sizes } = found.group;
  if (!capacity)
    return settle(job, { code: 'uncounted', text: say`AWS does not say how much of ${name} is in service.` });

  run.progress = { inService: capacity.inService, desired: sizes.desired };
  if (sight.launchFailure && sight.launchFailure.at >= sentAt) {
    const { message } = sight.launchFailure;
    run.note = { code: 'launch-failed', text: say`${name} could not launch an instance. ${launchAdvice(message)}` };
    const isNews = tellOnce(job, { code: 'launch-failed', text: say`${run.note.text}\nAWS says: ${message}` });
    if (isNews) recordRun(job, 'launch_failed', { detail: message });
  }

  // A weighted group may stay above desired by less than one instance.
  const surplus = capacity.inService - sizes.desired;
  const isThere = plan.removed ? surplus < capacity.largestInstance : surplus >= 0;
  if (isThere || !sameBounds(sizes, plan.after)) return settle(job, difference);
  if (!isLate) return wait(job);

  const gap = surplus < 0 ? `${-surplus} short` : `${surplus} too many`;
  const text = say`After 15 minutes ${name} has ${capacity.inService} of ${sizes.desired} in service: ${gap}. I have stopped watching.`;
  tellOnce(job, { code: 'shortfall', text });
  settle(job, { code: 'shortfall', text: say`That is ${gap} after 15 minutes, and I have stopped watching.` });
}
