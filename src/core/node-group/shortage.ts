// Why a group has less capacity in service than desired, and whether a change can help.

import { z } from 'zod';
import { title } from '../names.ts';
import { type Phrase, say } from '../phrase.ts';
import type { Group } from './group.ts';
import type { GroupPlan } from './plan.ts';

const ADVICE = {
  'vcpu-quota':
    "The account's vCPU quota is used up. Waiting will not help: raise the quota, or use a group of another instance family.",
  'spot-quota':
    "The account's Spot quota is used up. Waiting will not help: raise the quota, or use an On-Demand group.",
  'spot-price': 'Its highest Spot price is too low. Raise that, or use an On-Demand group.',
  'subnet-full': 'The subnet is full: it has no free IP addresses. Free some, or use a group in another subnet.',
  'no-capacity':
    'AWS has no capacity of this instance type in that zone. It keeps trying; another type or zone may be quicker.',
};
export type LaunchCause = keyof typeof ADVICE;

export const shortageSchema = z.object({
  /** Missing where the activity history does not show it. */
  since: z.number().optional(),
  /** The last launch, if it failed. Only a known error code gives a cause. */
  failure: z.object({ at: z.number(), message: z.string(), cause: z.string().optional() }).optional(),
  isUnread: z.boolean().optional(),
  isThrottled: z.boolean().optional(),
});
export type Shortage = z.infer<typeof shortageSchema>;
export type LaunchFailure = NonNullable<Shortage['failure']>;

export const shortBy = ({ capacity, sizes }: Group) =>
  Math.max(sizes.desired - (capacity?.inService ?? sizes.desired), 0);

/** A launch failure no longer counts once the started capacity reaches desired. */
export const currentFailure = ({ capacity, sizes }: Group, shortage?: Shortage) =>
  capacity && capacity.started < sizes.desired ? shortage?.failure : undefined;

export const cannotLaunch = ({ group, shortage }: { group: Group; shortage?: Shortage }) =>
  currentFailure(group, shortage) !== undefined || group.suspended.includes('Launch');

export const launchAdvice = ({ cause }: LaunchFailure) =>
  Object.entries(ADVICE).find(([known]) => known === cause)?.[1];

export function describeFailure(failure: LaunchFailure): Phrase {
  const advice = launchAdvice(failure);
  return say`${advice ? `${advice}\n` : ''}AWS says: ${failure.message}`;
}

export function causeOfShortage(group: Group, shortage?: Shortage): Phrase {
  const failure = currentFailure(group, shortage);
  if (failure) return say`Launches are failing. ${describeFailure(failure)}`;
  if (group.suspended.includes('Launch')) return say`Launch is suspended.`;
  if ((group.capacity?.started ?? 0) >= group.sizes.desired) return say`The rest are starting.`;
  return shortage && !shortage.isUnread ? say`AWS shows no failed launch.` : say`I could not read its launches.`;
}

function effectOnShortage(group: Group, { before, after }: GroupPlan): string {
  if (after.desired <= (group.capacity?.started ?? 0)) return 'This change stops asking for the missing ones.';
  return after.desired < before.desired
    ? 'This change leaves it short.'
    : 'This change will not help until launches work again.';
}

/** Undefined for a group that is not short. */
export function describeShortage(group: Group, shortage?: Shortage, plan?: GroupPlan): Phrase | undefined {
  const { capacity, sizes, ref } = group;
  if (!capacity || !shortBy(group)) return undefined;
  const since = shortage?.since ? say` since ${{ time: shortage.since }}` : '';
  const help = plan && currentFailure(group, shortage) ? ` ${effectOnShortage(group, plan)}` : '';
  return say`${title(ref)} is short${since}: ${capacity.inService} of ${sizes.desired} in service.${help} ${causeOfShortage(group, shortage)}`;
}
