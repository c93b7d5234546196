// Reads Auto Scaling groups (ASGs), which hold the true sizes of both managed and self-managed node groups.
import {
  type AutoScalingGroup,
  type AutoScalingGroupNamesType,
  DescribeAutoScalingGroupsCommand,
  type Instance,
} from '@aws-sdk/client-auto-scaling';
import { countsTowardsDesired, type Group } from '../core/node-group/group.ts';
import type { Sizes, Unit } from '../core/sizes.ts';
import { allPages, type Reader } from './access.ts';
import { batched } from './batch.ts';

export const describeAsgs = (read: Reader, query: AutoScalingGroupNamesType) =>
  allPages(async (NextToken) => {
    const command = new DescribeAutoScalingGroupsCommand({ ...query, MaxRecords: 100, NextToken });
    const page = await read(({ autoScaling }, options) => autoScaling.send(command, options));
    return [page.AutoScalingGroups, page.NextToken];
  });

/** Resolves to undefined if there is no ASG of that name. */
export const describeAsg = batched(async (read, names) => {
  const asgs = await describeAsgs(read, { AutoScalingGroupNames: [...new Set(names)] });
  return names.map((name) => asgs.find(({ AutoScalingGroupName }) => AutoScalingGroupName === name));
});

export const tagsOf = (asg: AutoScalingGroup) => new Map(asg.Tags?.map(({ Key = '', Value = '' }) => [Key, Value]));

/** Returns undefined unless all three sizes are present, because a missing size must never be taken for 0. */
export function sizesFrom(min?: number, desired?: number, max?: number): Sizes | undefined {
  return min === undefined || desired === undefined || max === undefined ? undefined : { min, desired, max };
}

export const sizesOf = (asg: AutoScalingGroup) => sizesFrom(asg.MinSize, asg.DesiredCapacity, asg.MaxSize);

export const overridesOf = (asg: AutoScalingGroup) => asg.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];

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
    countsTowardsDesired({ state: stateOf(LifecycleState) }),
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

export function smallestWeightOf(asg: AutoScalingGroup): number {
  const weights = [...overridesOf(asg), ...(asg.Instances ?? [])].flatMap(
    ({ WeightedCapacity }) => Number(WeightedCapacity) || [],
  );
  return weights.length ? Math.min(...weights) : 1;
}

function stateOf(lifecycle: string): Group['instances'][number]['state'] {
  if (lifecycle === 'InService') return 'in-service';
  if (lifecycle.startsWith('Pending')) return 'launching';
  if (lifecycle === 'Standby' || lifecycle === 'EnteringStandby') return 'standby';
  return /^(Terminat|Detach|Warmed:)/.test(lifecycle) ? 'leaving' : 'unknown';
}

export const instancesOf = ({ Instances = [] }: AutoScalingGroup): Group['instances'] =>
  Instances.map(({ InstanceId = '', AvailabilityZone = '', LifecycleState = '', ProtectedFromScaleIn = false }) => ({
    id: InstanceId,
    zone: AvailabilityZone,
    state: stateOf(LifecycleState),
    isProtected: ProtectedFromScaleIn,
    isTerminating: LifecycleState.startsWith('Terminat') || undefined,
  }));
