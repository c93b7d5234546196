// What the workflow needs from EC2, Service Quotas, Pricing and CloudWatch. aws/preflight/ supplies it.
import type { Cluster } from '../core/cluster/cluster.ts';
import type { InstanceSize, LaunchSpec } from '../core/cost/launch.ts';
import type { DesiredHistory, QuotaUsage } from '../core/preflight/facts.ts';

/**
 * No method throws, and each answers within 8 s. Undefined means "not known": the call was denied, failed or answered
 * nonsense, or the cluster has `preflight: false`. Answers are cached, so callers need no cache of their own.
 */
export type Preflight = {
  instanceSize(cluster: Cluster, type: string): Promise<InstanceSize | undefined>;
  /** In US dollars an hour. */
  onDemandPrice(cluster: Cluster, type: string, os: LaunchSpec['os']): Promise<number | undefined>;
  /** In US dollars an hour, by zone. */
  spotPrices(cluster: Cluster, type: string, os: LaunchSpec['os']): Promise<Record<string, number> | undefined>;
  zonesOffering(cluster: Cluster, type: string): Promise<string[] | undefined>;
  freeAddresses(cluster: Cluster, subnetId: string): Promise<number | undefined>;
  /** Undefined also where the account has only AWS's default, or CloudWatch has no usage. */
  quotaUsage(cluster: Cluster, quotaCode: string): Promise<QuotaUsage | undefined>;
  desiredHistory(cluster: Cluster, asgName: string): Promise<DesiredHistory | undefined>;
};
