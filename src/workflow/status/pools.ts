// The NodePools of a status.

import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Target } from '../../core/command/command.ts';
import type { Unreadable } from '../../core/kubernetes/objects.ts';
import { isGlob } from '../../core/names.ts';
import { rankOf } from '../../core/node-group/trouble.ts';
import type { Entry, Listing } from '../../core/target/members.ts';
import { entriesNamed, resolveMembers } from '../../core/target/members.ts';
import type { CommandForTarget } from '../../core/target/target.ts';
import { isExclusion } from '../../core/target/target.ts';
import type { NodesAndDemand } from '../../core/workloads/demand.ts';
import type { PoolCondition } from '../../core/workloads/pool-conditions.ts';
import { poolConditions, poolTroubleOf } from '../../core/workloads/pool-conditions.ts';
import { listPoolEntries } from '../groups/find-resources.ts';
import type { Context } from '../ports.ts';

export type PoolRow = PoolCondition & { cluster: Cluster };

/** The pools that these names select, of those that Kubernetes gave. No names select them all. */
export function poolRowsOf(
  cluster: Cluster,
  read: Pick<NodesAndDemand, 'pools' | 'nodes' | 'demand'> | Unreadable | undefined,
  names: string[] = [],
): PoolRow[] {
  if (!read || !('nodes' in read)) return [];
  const rows = poolConditions(read).map((condition) => ({ ...condition, cluster }));
  const isNamedBy = ({ pool }: PoolRow, terms: string[]) =>
    terms.some((term) => entriesNamed({ cluster, entries: [pool.ref] }, term).length);
  const included = names.filter((term) => !isExclusion(term));
  return rows.filter(
    (row) => !names.length || (isNamedBy(row, included) && !isNamedBy(row, names.filter(isExclusion))),
  );
}

export const sortPoolRows = (rows: PoolRow[]) =>
  rows.toSorted((a, b) => rankOf(poolTroubleOf(a)) - rankOf(poolTroubleOf(b)));

/**
 * Resolves a target among the groups and, where that leaves a name unknown or a cluster without a match, among the
 * pools too. Otherwise the pools are not listed here, since they come with the nodes and pods.
 */
export async function resolveWithPools(
  context: Context,
  listings: Listing[],
  target: Target,
  retype: CommandForTarget,
) {
  const amongGroups = resolveMembers<Entry>(listings, target, retype);
  if (amongGroups.kind === 'refused' && amongGroups.refusal.code === 'ambiguous-group') return amongGroups;
  const needsPools = (cluster: Cluster) =>
    amongGroups.kind === 'refused' || (!target.names.some(isGlob) && amongGroups.unmatched.includes(cluster));
  const withPools = listings.map(async ({ cluster, entries }): Promise<Listing<Entry>> => {
    if (!needsPools(cluster)) return { cluster, entries };
    const pools = await listPoolEntries(context, cluster);
    return { cluster, entries: [...entries, ...('entries' in pools ? pools.entries : [])] };
  });
  return resolveMembers(await Promise.all(withPools), target, retype);
}
