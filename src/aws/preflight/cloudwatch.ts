import { GetMetricStatisticsCommand } from '@aws-sdk/client-cloudwatch';
import { z } from 'zod';
import { DAY, HOUR, MINUTE, SECOND } from '../../core/duration.ts';
import type { DesiredHistory } from '../../core/preflight/facts.ts';
import type { CallContext } from './clients.ts';

export type Metric = { namespace: string; name: string; dimensions: Record<string, string> };

/** A usage that is older than this says too little about now. */
const OLDEST_USAGE = 15 * MINUTE;

const datapointsSchema = z.array(z.object({ Timestamp: z.date(), Maximum: z.number().nonnegative() }));

/** The highest value in each period, oldest first. CloudWatch sends them in any order. */
async function getMaxima(
  { cloudWatch, options }: CallContext,
  { namespace, name, dimensions }: Metric,
  { from, to, periodMs }: { from: number; to: number; periodMs: number },
) {
  const command = new GetMetricStatisticsCommand({
    Namespace: namespace,
    MetricName: name,
    Dimensions: Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value })),
    StartTime: new Date(from),
    EndTime: new Date(to),
    Period: periodMs / SECOND,
    Statistics: ['Maximum'],
  });
  const { Datapoints } = await cloudWatch.send(command, options);
  return datapointsSchema
    .parse(Datapoints)
    .map(({ Timestamp, Maximum }) => ({ at: Timestamp.getTime(), value: Maximum }))
    .sort((a, b) => a.at - b.at);
}

export const getLatestValue = async (call: CallContext, metric: Metric, now: number) =>
  (await getMaxima(call, metric, { from: now - OLDEST_USAGE, to: now, periodMs: MINUTE })).at(-1)?.value;

export async function getDesiredHistory(
  call: CallContext,
  AutoScalingGroupName: string,
  now: number,
): Promise<DesiredHistory | undefined> {
  // CloudWatch rounds the start down to a minute, and counts its periods from there.
  const to = now - (now % MINUTE);
  const from = to - DAY;
  const metric = { namespace: 'AWS/AutoScaling', name: 'GroupDesiredCapacity', dimensions: { AutoScalingGroupName } };
  const points = await getMaxima(call, metric, { from, to, periodMs: HOUR });
  const byHour = new Map(points.map(({ at, value }) => [Math.floor((at - from) / HOUR), value]));
  const history = Array.from({ length: DAY / HOUR }, (_, hour) => byHour.get(hour) ?? null);
  return history.some((value) => value !== null) ? history : undefined;
}
