// Converts the config file to core's types, and checks the rules that involve several keys.
import {
  accountOf,
  type Cluster,
  clusterIdOf,
  isUserGroup,
  type Policy,
  readsKubernetes,
} from '../core/cluster/cluster.ts';
import { MINUTE } from '../core/duration.ts';
import type { ConfigFile } from './schema.ts';
import { toSchedule } from './sleep.ts';

export type Mistake = { path: PropertyKey[]; message: string };

type Block = Omit<NonNullable<ConfigFile['defaults']>, 'sleep'>;

/**
 * A cluster's `watch: false` overrides `alerts` under defaults, and its `alerts` overrides a default `watch: false`.
 */
function watchSettings(defaults: Block, own: Block): Pick<Policy, 'watch' | 'alerts'> {
  const watch = own.watch ?? (own.alerts ? true : (defaults.watch ?? true));
  const alerts = own.alerts ?? defaults.alerts;
  if (!watch || !alerts) return { watch };
  const { channel, after = 5 * MINUTE, ignore = [], mention } = alerts;
  return { watch, alerts: { channel, afterMs: after, ignore, mention } };
}

function toPolicy(defaults: Block, own: Block, patterns: string[]): Policy {
  const keys = { ...defaults, ...own };
  const { approvals = 1, requesters, channels, maxGroupSize, emergency, owner } = keys;
  return {
    approvers: [...new Set(keys.approvers)],
    requesters,
    channels,
    approvals,
    removalApprovals: keys.removalApprovals ?? approvals,
    maxGroupSize,
    protect: keys.protect ?? [],
    expiresAfterMs: keys.expiresAfter ?? 30 * MINUTE,
    emergency,
    readOnly: keys.readOnly ?? false,
    requireReason: keys.requireReason ?? false,
    remindAfterMs: keys.remindAfter ?? 5 * MINUTE,
    kubernetes: keys.kubernetes ?? 'off',
    // A cluster that turns Kubernetes off is not held to a `nodePools` under defaults.
    nodePools: (own.kubernetes === 'off' ? own.nodePools : keys.nodePools) || undefined,
    drainTimeoutMs: keys.drainTimeout ?? 10 * MINUTE,
    ...watchSettings(defaults, own),
    owner,
    groups: patterns.map((pattern) => ({ pattern, ...keys.groups?.[pattern] })),
  };
}

/** `keysAt` gives a mapping's keys in the file's order, which an object loses for keys such as 2024. */
export function toClusters(file: ConfigFile, keysAt: (path: string[]) => string[]): Cluster[] {
  const defaults = file.defaults ?? {};
  return Object.entries(file.clusters).map(([alias, block]) => {
    const own = block ?? {};
    const { name = alias, region = '', roleArn, accountId, externalId, preflight = true } = { ...defaults, ...own };
    const patterns = keysAt(own.groups ? ['clusters', alias, 'groups'] : ['defaults', 'groups']);
    // A cluster that never sleeps has no such key, so the hash of its policy does not depend on one.
    const policy = { ...toPolicy(defaults, own, patterns), ...(block?.sleep && { sleep: toSchedule(block.sleep) }) };
    return { alias, name, region, roleArn, accountId, externalId: roleArn && externalId, preflight, policy };
  });
}

function isSameCluster(a: Cluster, b: Cluster): boolean {
  const [accountA, accountB] = [a, b].map(({ roleArn, accountId }) => (roleArn ? accountOf(roleArn) : accountId));
  return clusterIdOf(a) === clusterIdOf(b) || (a.name === b.name && a.region === b.region && accountA === accountB);
}

const watchMistakes = (block: Block | null | undefined, ...path: string[]): Mistake[] =>
  block?.watch === false && block.alerts
    ? [{ path: [...path, 'watch'], message: 'is false, so the alerts beside it would never be sent: remove one' }]
    : [];

export function contradictions(file: ConfigFile, clusters: Cluster[]): Mistake[] {
  const ofClusters = clusters.flatMap((cluster, index) => {
    const own = file.clusters[cluster.alias];
    const { approvers, approvals, removalApprovals, emergency, readOnly } = cluster.policy;
    const mistakes = watchMistakes(own, 'clusters', cluster.alias);
    const add = (message: string, ...keys: string[]) =>
      mistakes.push({ path: ['clusters', cluster.alias, ...keys], message });

    if (!cluster.region) add('is missing: give an AWS region, such as eu-west-1, here or under defaults', 'region');
    if (own?.externalId && !cluster.roleArn)
      add('is used only to assume a role: add roleArn, or remove it', 'externalId');
    if (cluster.policy.nodePools && !readsKubernetes(cluster))
      add('is true, which needs kubernetes: read or kubernetes: drain: add one, or remove it', 'nodePools');
    if (removalApprovals < approvals)
      add(`is ${removalApprovals}, below approvals (${approvals}): raise it, or remove it`, 'removalApprovals');
    const needed = readOnly ? 0 : Math.max(approvals, removalApprovals, emergency ? 1 : 0);
    if (needed && !approvers.length) {
      add(
        'is missing: list Slack user or user-group IDs here or under defaults. Nobody approves by default',
        'approvers',
      );
    } else if (approvers.length < needed && !approvers.some(isUserGroup)) {
      add(
        `lists ${approvers.length}, but a change can need ${needed} approvals: add people, or lower the count`,
        'approvers',
      );
    }

    for (const earlier of clusters.slice(0, index)) {
      if (isSameCluster(earlier, cluster))
        add(`is the same cluster as ${earlier.alias} (${cluster.name} in ${cluster.region}): remove one`);
      else if (earlier.alias.toLowerCase() === cluster.alias.toLowerCase())
        add(`differs from ${earlier.alias} only in case: rename one`);
    }
    return mistakes;
  });
  return [...watchMistakes(file.defaults, 'defaults'), ...ofClusters];
}
