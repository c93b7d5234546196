// What a group launches, as far as its ASG and EKS tell. The launch template is not read.
import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { Nodegroup } from '@aws-sdk/client-eks';
import { ALL_ON_DEMAND, ALL_SPOT, type LaunchSpec } from '../core/cost/launch.ts';
import { overridesOf, unitOf } from './asg.ts';

const CAPACITY_TYPE_LABELS = ['eks.amazonaws.com/capacityType', 'node.kubernetes.io/lifecycle', 'lifecycle'];

/** The overrides say what the ASG launches next. Its instances may be of an earlier type, and EKS names none under a launch template. */
function typesOf(asg: AutoScalingGroup, nodegroup?: Nodegroup): LaunchSpec['types'] {
  const fromAsg = [overridesOf(asg), asg.Instances ?? []].map((source) =>
    source.flatMap(({ InstanceType: name, WeightedCapacity }) =>
      name ? [{ name, weight: Number(WeightedCapacity) || undefined }] : [],
    ),
  );
  const types = fromAsg.find((some) => some.length) ?? nodegroup?.instanceTypes?.map((name) => ({ name })) ?? [];
  return [...new Map(types.map((type) => [type.name, type])).values()];
}

function onDemandShareOf(asg: AutoScalingGroup, labels: Record<string, string>): LaunchSpec['onDemand'] {
  const distribution = asg.MixedInstancesPolicy?.InstancesDistribution;
  if (!distribution)
    return CAPACITY_TYPE_LABELS.some((key) => /spot/i.test(labels[key] ?? '')) ? ALL_SPOT : ALL_ON_DEMAND;
  const { OnDemandBaseCapacity: base = 0, OnDemandPercentageAboveBaseCapacity: percent = 100 } = distribution;
  return { base, percent };
}

/** `labels` are those that the group declares for its nodes. */
export function launchSpecOf(asg: AutoScalingGroup, labels: Record<string, string>, nodegroup?: Nodegroup): LaunchSpec {
  return {
    types: typesOf(asg, nodegroup),
    unit: unitOf(asg),
    onDemand: nodegroup?.capacityType === 'SPOT' ? ALL_SPOT : onDemandShareOf(asg, labels),
    isCapacityBlock: labels['eks.amazonaws.com/capacityType'] === 'CAPACITY_BLOCK' || undefined,
    os: labels['kubernetes.io/os'] === 'windows' ? 'windows' : 'linux',
    zones: asg.AvailabilityZones ?? [],
    subnets: asg.VPCZoneIdentifier?.match(/[^\s,]+/g) ?? [],
  };
}
