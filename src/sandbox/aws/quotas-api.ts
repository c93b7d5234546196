import { z } from 'zod';
import { AwsError } from './behaviour.ts';
import type { Cloud } from './cloud.ts';
import type { AwsCall } from './wire.ts';

/** GetServiceQuota. The usage metric's class is the quota's code, where AWS has a name such as `Standard/OnDemand`. */
export function answerQuotas(cloud: Cloud, { json }: AwsCall): object {
  const { QuotaCode } = z.object({ QuotaCode: z.string() }).parse(json);
  const Value = cloud.vcpuQuotas.get(QuotaCode);
  if (Value === undefined) throw new AwsError('NoSuchResourceException', `${QuotaCode} has only its default`);
  const MetricDimensions = { Service: 'EC2', Type: 'Resource', Resource: 'vCPU', Class: QuotaCode };
  const UsageMetric = { MetricNamespace: 'AWS/Usage', MetricName: 'ResourceCount', MetricDimensions };
  return { Quota: { ServiceCode: 'ec2', QuotaCode, Value, UsageMetric } };
}
