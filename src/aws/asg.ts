// Reading Auto Scaling groups, which hold the true sizes of both kinds of group.
import {
  type AutoScalingGroup,
  type AutoScalingGroupNamesType,
  DescribeAutoScalingGroupsCommand,
  DescribeScalingActivitiesCommand,
  DescribeScheduledActionsCommand,
  type Instance,
} from '@aws-sdk/client-auto-scaling';
import { SECOND } from '../core/duration.ts';
import type { Group, ScheduledAction } from '../core/group.ts';
import { clip } from '../core/phrase.ts';
import type { Sizes, Unit } from '../core/sizes.ts';
import { allPages, type Reader } from './access.ts';

export const NAMES_A_CALL = 50;

export const describeAsgs = (read: Reader, query: AutoScalingGroupNamesType) =>
  allPages(async (NextToken) => {
    const command = new DescribeAutoScalingGroupsCommand({ ...query, MaxRecords: 100, NextToken });
    const page = await read(({ autoScaling }, options) => autoScaling.send(command, options));
    return [page.AutoScalingGroups, page.NextToken];
  });

export const tagsOf = (asg: AutoScalingGroup) => new Map(asg.Tags?.map(({ Key = '', Value = '' }) => [Key, Value]));

/** Undefined unless all three are there: a missing size must never be taken for 0. */
export function sizesFrom(min?: number, desired?: number, max?: number): Sizes | undefined {
  return min === undefined || desired === undefined || max === undefined ? undefined : { min, desired, max };
}

export const sizesOf = (asg: AutoScalingGroup) => sizesFrom(asg.MinSize, asg.DesiredCapacity, asg.MaxSize);

const overridesOf = (asg: AutoScalingGroup) => asg.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];

export function unitOf(asg: AutoScalingGroup): Unit {
  if (asg.DesiredCapacityType === 'vcpu') return 'vcpu';
  if (asg.DesiredCapacityType === 'memory-mib') return 'memory';
  const isWeighted = [...overridesOf(asg), ...(asg.Instances ?? [])].some(
    ({ WeightedCapacity }) => Number(WeightedCapacity ?? 1) !== 1,
  );
  return isWeighted ? 'weighted' : 'nodes';
}

export const instanceTypesOf = (asg: AutoScalingGroup) => [
  ...new Set([...(asg.Instances ?? []), ...overridesOf(asg)].flatMap(({ InstanceType }) => InstanceType ?? [])),
];

export function capacityOf(asg: AutoScalingGroup): Group['capacity'] {
  const started = (asg.Instances ?? []).filter(({ LifecycleState = '' }) =>
    /^(Pending|InService)/.test(LifecycleState),
  );
  const unit = unitOf(asg);
  if ((unit === 'vcpu' || unit === 'memory') && started.some(({ WeightedCapacity }) => !WeightedCapacity))
    return undefined;

  const weights = (instances: Instance[]) => instances.map(({ WeightedCapacity }) => Number(WeightedCapacity ?? 1));
  const total = (instances: Instance[]) => weights(instances).reduce((sum, weight) => sum + weight, 0);
  return {
    inService: total(started.filter(({ LifecycleState }) => LifecycleState === 'InService')),
    started: total(started),
    largestInstance: Math.max(1, ...weights(started)),
  };
}

/** A warning is not worth a long wait. */
const FOR_A_WARNING = { timeout: 3 * SECOND, retries: 1 };

export async function scheduledActions(read: Reader, AutoScalingGroupName: string): Promise<ScheduledAction[]> {
  const actions = await allPages(async (NextToken) => {
    const command = new DescribeScheduledActionsCommand({ AutoScalingGroupName, MaxRecords: 100, NextToken });
    const page = await read(({ autoScaling }, options) => autoScaling.send(command, options), FOR_A_WARNING);
    return [page.ScheduledUpdateGroupActions, page.NextToken];
  });
  const now = new Date();
  return actions
    .filter(({ EndTime, StartTime, Recurrence }) => (Recurrence ? (EndTime ?? now) : (StartTime ?? now)) >= now)
    .map((action) => ({
      name: action.ScheduledActionName ?? '',
      sizes: { min: action.MinSize, desired: action.DesiredCapacity, max: action.MaxSize },
      startsAt: action.StartTime?.getTime(),
      recurrence: action.Recurrence,
      timeZone: action.TimeZone,
    }));
}

export async function launchFailure(read: Reader, AutoScalingGroupName: string, since: number) {
  const Filters = [{ Name: 'StartTimeLowerBound', Values: [new Date(since).toISOString()] }];
  const activities = await allPages(async (NextToken) => {
    const command = new DescribeScalingActivitiesCommand({ AutoScalingGroupName, Filters, MaxRecords: 100, NextToken });
    const page = await read(({ autoScaling }, options) => autoScaling.send(command, options), FOR_A_WARNING);
    return [page.Activities, page.NextToken];
  });
  const failure = activities.find(
    ({ StatusCode, Description }) =>
      (StatusCode === 'Failed' || StatusCode === 'Cancelled') && !Description?.startsWith('Terminating'),
  );
  return (
    failure && {
      at: failure.StartTime?.getTime() ?? since,
      message: clip(failure.StatusMessage ?? failure.Description ?? '', 700),
    }
  );
}
