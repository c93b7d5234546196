import { GetServiceQuotaCommand, NoSuchResourceException } from '@aws-sdk/client-service-quotas';
import { z } from 'zod';
import type { CallContext } from './clients.ts';
import type { Metric } from './cloudwatch.ts';

const quotaSchema = z.object({
  Value: z.number().nonnegative(),
  UsageMetric: z.object({
    MetricNamespace: z.string(),
    MetricName: z.string(),
    MetricDimensions: z.record(z.string(), z.string()),
  }),
});

/** Undefined where the account has only AWS's default, which may be far below what the account can really run. */
export async function getQuota(
  { quotas, options }: CallContext,
  QuotaCode: string,
): Promise<{ limit: number; usageMetric: Metric } | undefined> {
  try {
    const { Quota } = await quotas.send(new GetServiceQuotaCommand({ ServiceCode: 'ec2', QuotaCode }), options);
    const { Value, UsageMetric } = quotaSchema.parse(Quota);
    const { MetricNamespace: namespace, MetricName: name, MetricDimensions: dimensions } = UsageMetric;
    return { limit: Value, usageMetric: { namespace, name, dimensions } };
  } catch (error) {
    if (error instanceof NoSuchResourceException) return undefined;
    throw error;
  }
}
