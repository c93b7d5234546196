// The preflight port: which call answers each question, and for how long its answer is kept.
import { LRUCache } from 'lru-cache';
import type { Cluster } from '../../core/cluster/cluster.ts';
import type { LaunchSpec } from '../../core/cost/launch.ts';
import { HOUR, MINUTE } from '../../core/duration.ts';
import { remembered } from '../../core/remembered.ts';
import type { Preflight } from '../../workflow/preflight-port.ts';
import type { AccountAndRegion, AwsAccess } from '../access.ts';
import { batched } from '../batch.ts';
import type { PreflightAction } from './actions.ts';
import { type PreflightCaller, preflightCaller } from './caller.ts';
import type { CallContext } from './clients.ts';
import { getDesiredHistory, getLatestValue, type Metric } from './cloudwatch.ts';
import { describeFreeAddresses, describeOfferings, describeSizes, describeSpotPrices } from './ec2.ts';
import { getOnDemandPrice } from './pricing.ts';
import { getQuota } from './quotas.ts';

const KEEP = { prices: 12 * HOUR, instanceTypes: 12 * HOUR, quotas: 10 * MINUTE, usage: MINUTE };
const MOST_ANSWERS = 2000;

export function awsPreflight({ at }: AwsAccess, now: () => number): Preflight {
  const callers = new Map<AccountAndRegion, PreflightCaller>();

  /**
   * Makes a cached question. Those who ask it at the same time share one call. A failure gives undefined, and is not kept.
   * The answer is kept for the cluster's role and region, unless `scopeOf` says otherwise.
   */
  function cached<Args extends unknown[], T>(
    action: PreflightAction,
    keepMs: number,
    read: (caller: PreflightCaller, cluster: Cluster, ...args: Args) => Promise<T>,
    scopeOf = ({ roleArn, region }: Cluster) => `${roleArn} ${region}`,
  ) {
    const answers = new LRUCache<string, { askedAt: number; answer: Promise<T> }>({ max: MOST_ANSWERS });
    return async (cluster: Cluster, ...args: Args): Promise<T | undefined> => {
      if (!cluster.preflight) return undefined;
      const caller = remembered(callers, at(cluster), () => preflightCaller(at(cluster), now));
      const key = JSON.stringify([scopeOf(cluster), args]);
      let entry = answers.get(key);
      if (!entry || now() >= entry.askedAt + keepMs) {
        if (!caller.mayCall(action)) return undefined;
        entry = { askedAt: now(), answer: read(caller, cluster, ...args) };
        answers.set(key, entry);
      }
      return entry.answer.catch(() => void answers.delete(key));
    };
  }

  /** A cached question about one name, to a call that takes many. */
  function cachedBatch<T>(
    action: PreflightAction,
    keepMs: number,
    readAll: (call: CallContext, names: string[]) => Promise<T[]>,
  ) {
    const load = batched<T, PreflightCaller>((caller, names) => caller.call(action, (call) => readAll(call, names)));
    return cached(action, keepMs, (caller, _, name: string) => load(caller, name));
  }

  /** A cached question with a call of its own. */
  const cachedCall = <Args extends unknown[], T>(
    action: PreflightAction,
    keepMs: number,
    read: (call: CallContext, cluster: Cluster, ...args: Args) => Promise<T>,
    scopeOf?: (cluster: Cluster) => string,
  ) =>
    cached(
      action,
      keepMs,
      (caller, cluster, ...args: Args) => caller.call(action, (call) => read(call, cluster, ...args)),
      scopeOf,
    );

  const spotPricesFor = (os: LaunchSpec['os']) =>
    cachedBatch('ec2:DescribeSpotPriceHistory', KEEP.prices, (call, types) =>
      describeSpotPrices(call, types, os, now()),
    );
  const spotPrices = { linux: spotPricesFor('linux'), windows: spotPricesFor('windows') };
  const quota = cachedCall('servicequotas:GetServiceQuota', KEEP.quotas, (call, _, code: string) =>
    getQuota(call, code),
  );
  const usage = cachedCall('cloudwatch:GetMetricStatistics', KEEP.usage, (call, _, metric: Metric) =>
    getLatestValue(call, metric, now()),
  );

  return {
    instanceSize: cachedBatch('ec2:DescribeInstanceTypes', KEEP.instanceTypes, describeSizes),
    zonesOffering: cachedBatch('ec2:DescribeInstanceTypeOfferings', KEEP.instanceTypes, describeOfferings),
    freeAddresses: cachedBatch('ec2:DescribeSubnets', KEEP.usage, describeFreeAddresses),
    spotPrices: (cluster, type, os) => spotPrices[os](cluster, type),

    // A list price is the same for every account. The names of zones are not, so the other answers are not shared.
    onDemandPrice: cachedCall(
      'pricing:GetProducts',
      KEEP.prices,
      (call, { region }, type: string, os: LaunchSpec['os']) => getOnDemandPrice(call, region, type, os),
      ({ region }) => region,
    ),

    async quotaUsage(cluster, code) {
      const applied = await quota(cluster, code);
      const used = applied && (await usage(cluster, applied.usageMetric));
      return applied && used !== undefined ? { limit: applied.limit, used } : undefined;
    },

    desiredHistory: cachedCall('cloudwatch:GetMetricStatistics', KEEP.usage, (call, _, asgName: string) =>
      getDesiredHistory(call, asgName, now()),
    ),
  };
}
