// From the file's shape to core's, and the rules that span several keys.
import { accountOf, type Cluster, isUserGroup, placeOf } from '../core/cluster.ts';
import { MINUTE } from '../core/duration.ts';
import type { ConfigFile } from './schema.ts';

export type Mistake = { path: PropertyKey[]; message: string };

export function toClusters({ defaults, clusters }: ConfigFile): Cluster[] {
  return Object.entries(clusters).map(([alias, { name = alias, region, roleArn, accountId, ...own }]) => {
    const {
      approvers = [],
      approvals = 1,
      removalApprovals = approvals,
      protect = [],
      expiresAfter = 30 * MINUTE,
      readOnly = false,
      ...rest
    } = { ...defaults, ...own };
    const policy = {
      ...rest,
      approvers: [...new Set(approvers)],
      approvals,
      removalApprovals,
      protect,
      expiresAfterMs: expiresAfter,
      readOnly,
      requireReason: false,
      remindAfterMs: 5 * MINUTE,
      kubernetes: 'off' as const,
      drainTimeoutMs: 10 * MINUTE,
      watch: true,
      groups: [],
    };
    return { alias, name, region, roleArn, accountId, policy };
  });
}

function isSame(a: Cluster, b: Cluster): boolean {
  const [accountA, accountB] = [a, b].map(({ roleArn, accountId }) => (roleArn ? accountOf(roleArn) : accountId));
  return placeOf(a) === placeOf(b) || (a.name === b.name && a.region === b.region && accountA === accountB);
}

export function contradictions(clusters: Cluster[]): Mistake[] {
  return clusters.flatMap((cluster, index) => {
    const { approvers, approvals, removalApprovals, emergency, readOnly } = cluster.policy;
    const mistakes: Mistake[] = [];
    const add = (message: string, ...keys: string[]) =>
      mistakes.push({ path: ['clusters', cluster.alias, ...keys], message });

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
      if (isSame(earlier, cluster))
        add(`is the same cluster as ${earlier.alias} (${cluster.name} in ${cluster.region}): remove one`);
      else if (earlier.alias.toLowerCase() === cluster.alias.toLowerCase())
        add(`differs from ${earlier.alias} only in case: rename one`);
    }
    return mistakes;
  });
}
