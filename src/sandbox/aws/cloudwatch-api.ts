// GetMetricStatistics, for the usage of vCPU quotas and for the desired of Auto Scaling groups.
import { z } from 'zod';
import type { Cloud } from './cloud.ts';
import { vcpusInUse } from './vcpus.ts';
import type { AwsCall } from './wire.ts';

const inputSchema = z.object({
  MetricName: z.string(),
  Dimensions: z.array(z.object({ Name: z.string(), Value: z.string() })),
  EndTime: z.number(),
  Period: z.number(),
});

/** A quota that no instance counts towards has no datapoint, which is the harder of two cases that AWS's docs leave open. */
export function answerCloudWatch(cloud: Cloud, call: AwsCall): object {
  const { MetricName, Dimensions, EndTime, Period } = inputSchema.parse(call.json);
  const dimension = (name: string) => Dimensions.find(({ Name }) => Name === name)?.Value;
  const groups = cloud.groupsAt(call);
  const values =
    MetricName === 'ResourceCount'
      ? [vcpusInUse(groups, dimension('Class'))].filter(Boolean)
      : (groups.find(({ asgName }) => asgName === dimension('AutoScalingGroupName'))?.traits.desiredHistory ?? []);
  // CloudWatch keeps no order, so the newest datapoint comes first here.
  return {
    Datapoints: values.toReversed().map((Maximum, age) => ({ Timestamp: EndTime - (age + 1) * Period, Maximum })),
  };
}
