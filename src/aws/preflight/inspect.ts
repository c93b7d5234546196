// Tries each preflight call once, for `doctor`. What a call answers does not matter, only whether it is allowed.
import type { Cluster } from '../../core/cluster/cluster.ts';
import type { AwsAccess } from '../access.ts';
import { classify } from '../errors.ts';
import { type PreflightAction, preflightActionsIn } from './actions.ts';
import { isDenial, preflightCaller } from './caller.ts';
import type { CallContext } from './clients.ts';
import { getDesiredHistory } from './cloudwatch.ts';
import { describeFreeAddresses, describeOfferings, describeSizes, describeSpotPrices } from './ec2.ts';
import { getOnDemandPrice } from './pricing.ts';
import { getQuota } from './quotas.ts';

const SAMPLE = { type: 'm5.large', subnet: 'subnet-00000000000000000', quota: 'L-1216C47A', asg: 'nodegroup-bot' };

const PROBES: Record<PreflightAction, (call: CallContext, region: string) => Promise<unknown>> = {
  'ec2:DescribeInstanceTypes': (call) => describeSizes(call, [SAMPLE.type]),
  'ec2:DescribeInstanceTypeOfferings': (call) => describeOfferings(call, [SAMPLE.type]),
  'ec2:DescribeSubnets': (call) => describeFreeAddresses(call, [SAMPLE.subnet]),
  'ec2:DescribeSpotPriceHistory': (call) => describeSpotPrices(call, [SAMPLE.type], 'linux', Date.now()),
  'pricing:GetProducts': (call, region) => getOnDemandPrice(call, region, SAMPLE.type, 'linux'),
  'servicequotas:GetServiceQuota': (call) => getQuota(call, SAMPLE.quota),
  'cloudwatch:GetMetricStatistics': (call) => getDesiredHistory(call, SAMPLE.asg, Date.now()),
};

export type FailedProbe = { action: PreflightAction; isDenied: boolean; problem: string };

/** Undefined if the cluster has no working credentials, which another check reports. */
export async function probePreflight({ at }: AwsAccess, cluster: Cluster): Promise<FailedProbe[] | undefined> {
  const { call, hasCredentials } = preflightCaller(at(cluster), Date.now);
  if (!(await hasCredentials())) return undefined;
  const probes = preflightActionsIn(cluster.region).map((action) =>
    call(action, (context) => PROBES[action](context, cluster.region)).then(
      () => [],
      (error) => [{ action, isDenied: isDenial(error), problem: classify(error).problem }],
    ),
  );
  return (await Promise.all(probes)).flat();
}
