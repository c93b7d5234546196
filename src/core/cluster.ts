import { nearest } from './names.ts';
import { clip, type Refused, refuse, say, someOf } from './phrase.ts';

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
  /** For one node. */
  drainTimeoutMs: number;
  watch: boolean;
  alerts?: { channel: string; afterMs: number; ignore: string[] };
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
  policy: Policy;
};

export type Config = { command: string; clusters: Cluster[] };

/** A policy's lists hold the Slack IDs of people and of user groups alike. */
export const isUserGroup = (id: string) => id.startsWith('S');

export const accountOf = (arn: string) => arn.split(':')[4] ?? '';

/** Where a cluster is: unlike its alias, this survives a rename and differs between accounts. */
export const placeOf = ({ roleArn, region, name }: Cluster) =>
  `${roleArn ? accountOf(roleArn) : 'own'}/${region}/${name}`;

/** The cluster that a stored record belongs to, under today's config. */
export const clusterOf = ({ clusters }: Config, record: { place: string; cluster: string }) =>
  clusters.find((cluster) => placeOf(cluster) === record.place) ??
  clusters.find((cluster) => cluster.alias === record.cluster);

export function resolveCluster(
  { clusters }: Config,
  typed: { cluster: string; region?: string },
): { kind: 'cluster'; cluster: Cluster } | Refused {
  const byAlias = clusters.filter(({ alias }) => alias.toLowerCase() === typed.cluster.toLowerCase());
  const named = byAlias.length ? byAlias : clusters.filter(({ name }) => name === typed.cluster);
  const [cluster, ...others] = named.filter(({ region }) => region === (typed.region ?? region));
  if (cluster && !others.length) return { kind: 'cluster', cluster };

  const shown = clip(typed.cluster, 100);
  if (named.length) {
    const places = named.map(({ alias, region }) => `${alias} in ${region}`);
    return cluster
      ? refuse('ambiguous-cluster', say`Several clusters are called ${shown}. Name one: ${someOf(places, 10)}.`)
      : refuse('wrong-region', say`There is no ${shown} in ${typed.region ?? ''}, only ${someOf(places, 10)}.`);
  }
  const aliases = clusters.map(({ alias }) => alias);
  const guess = nearest(typed.cluster, aliases);
  const hint = guess ? ` Did you mean ${guess}?` : '';
  return refuse('unknown-cluster', say`I know no cluster "${shown}".${hint} Clusters: ${someOf(aliases, 20)}.`);
}
