// GetMetricStatistics, for the usage of vCPU quotas and for the desired of Auto Scaling groups.
import { z } from 'zod';
import { quotaOf } from '../../core/preflight/quota-codes.ts';
import type { SandboxAsg } from './asg.ts';
import type { Cloud } from './cloud.ts';
import { INSTANCE_TYPES } from './instance-types.ts';
import type { AwsCall } from './wire.ts';

const inputSchema = z.object({
  MetricName: z.string(),
  Dimensions: z.array(z.object({ Name: z.string(), Value: z.string() })),
  EndTime: z.number(),
  Period: z.number(),
});

/** A quota that no instance counts towards has no datapoint, which is the harder case of two that AWS's docs leave open. */
function usageOf(groups: SandboxAsg[], code?: string): number[] {
  const used = groups
    .filter(
      ({ traits }) =>
        quotaOf(traits.instanceType, traits.eks?.capacityType === 'SPOT' ? 'spot' : 'on-demand')?.code === code,
    )
    .reduce(
      (sum, { instances, traits }) => sum + instances.length * (INSTANCE_TYPES[traits.instanceType]?.vcpus ?? 0),
      0,
    );
  return used ? [used] : [];
}

export function answerCloudWatch(cloud: Cloud, call: AwsCall): object {
  const { MetricName, Dimensions, EndTime, Period } = inputSchema.parse(call.json);
  const dimension = (name: string) => Dimensions.find(({ Name }) => Name === name)?.Value;
  const groups = cloud.clustersAt(call).flatMap((cluster) => cluster.groups);
  const values =
    MetricName === 'ResourceCount'
      ? usageOf(groups, dimension('Class'))
      : (groups.find(({ asgName }) => asgName === dimension('AutoScalingGroupName'))?.traits.desiredHistory ?? []);
  // CloudWatch keeps no order, so the newest datapoint comes first here.
  return {
    Datapoints: values.toReversed().map((Maximum, age) => ({ Timestamp: EndTime - (age + 1) * Period, Maximum })),
  };
}
