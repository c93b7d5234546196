/** Monday is day 1. `start` and `end` are minutes after midnight, and an `end` before `start` is on the next day. */
export type AwakeWindow = { days: number[]; start: number; end: number };

export type SleepSchedule = {
  awake: AwakeWindow[];
  zone: string;
  channel: string;
  ignore: string[];
  /** Dates such as 2027-01-01. */
  holidays: string[];
  noticeMs: number;
};

export type Policy = {
  approvers: string[];
  requesters?: string[];
  channels?: string[];
  approvals: number;
  removalApprovals: number;
  maxGroupSize?: number;
  protect: string[];
  expiresAfterMs: number;
  emergency?: { responders: string[]; maxIncrease: number };
  readOnly: boolean;
  requireReason: boolean;
  remindAfterMs: number;
  kubernetes: 'off' | 'read' | 'drain';
  /** Whether the bot may change the limits of NodePools. */
  nodePools?: boolean;
  /** How long the drain of one node may take. */
  drainTimeoutMs: number;
  watch: boolean;
  alerts?: { channel: string; afterMs: number; ignore: string[]; mention?: string[] };
  sleep?: SleepSchedule;
  owner?: string;
  /** In the config's order. For each key, the first pattern that matches a group and sets the key wins. */
  groups: { pattern: string; maxGroupSize?: number; owner?: string }[];
};

export type Cluster = {
  /** What people type. */
  alias: string;
  /** What EKS calls it. */
  name: string;
  region: string;
  roleArn?: string;
  accountId?: string;
  externalId?: string;
  /** Whether prices, quotas, subnets and metrics are read. They are only advice, so this is no part of the policy. */
  preflight: boolean;
  policy: Policy;
};

export type Config = { command: string; clusters: Cluster[] };

/** A policy's lists hold the Slack IDs of people and of user groups alike. */
export const isUserGroup = (id: string) => id.startsWith('S');

export const readsKubernetes = (cluster?: Cluster) => cluster !== undefined && cluster.policy.kubernetes !== 'off';

export const accountOf = (arn: string) => arn.split(':')[4] ?? '';

/**
 * The stored id of a cluster: account, region and name. Unlike the alias, it survives a rename and differs between
 * accounts.
 */
export const clusterIdOf = ({ roleArn, region, name }: Cluster) =>
  `${roleArn ? accountOf(roleArn) : 'own'}/${region}/${name}`;

const clustersById = new WeakMap<Config, Map<string, Cluster>>();

/** The cluster that a stored record belongs to, under today's config. */
export function findCluster(config: Config, record: { clusterId: string; cluster: string }): Cluster | undefined {
  const { clusters } = config;
  const byId = clustersById.get(config) ?? new Map(clusters.map((cluster) => [clusterIdOf(cluster), cluster]));
  clustersById.set(config, byId);
  return byId.get(record.clusterId) ?? clusters.find(({ alias }) => alias === record.cluster);
}
