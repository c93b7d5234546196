// From a typed target to the groups and NodePools that it means.

import type { Cluster } from '../../core/cluster/cluster.ts';
import { readsKubernetes } from '../../core/cluster/cluster.ts';
import type { Target } from '../../core/command/command.ts';
import { SECOND } from '../../core/duration.ts';
import { isGlob } from '../../core/names.ts';
import type { PoolEntry } from '../../core/node-pool/pool.ts';
import { poolEntryOf } from '../../core/node-pool/pool.ts';
import type { Refused } from '../../core/phrase.ts';
import { refuse, say } from '../../core/phrase.ts';
import { onceForEach } from '../../core/remembered.ts';
import type { Entry, Listing } from '../../core/target/members.ts';
import { entriesNamed } from '../../core/target/members.ts';
import type { CommandForTarget } from '../../core/target/target.ts';
import { listPools } from '../pools/list.ts';
import type { Context } from '../ports.ts';
import type { Found } from './find.ts';
import { findAmong, listGroupNames, listGroups } from './find.ts';

/** Where a command looks first. A name that it does not find there is also looked for among the other kind. */
export type Scope = { groups: boolean; poolsIn: Cluster[] };

type Listed = Listing<Entry> | Refused;

const POOL_READ_OPTIONS = { timeoutMs: 5 * SECOND };

export async function listPoolEntries(context: Context, cluster: Cluster): Promise<Listing<PoolEntry> | Refused> {
  const listed = await listPools(context, cluster, POOL_READ_OPTIONS);
  if (listed.kind === 'read') return { cluster, entries: listed.value.map(poolEntryOf) };
  const grant =
    listed.cause === 'forbidden' ? say` ${{ literal: 'nodegroup-bot rbac' }} prints the role that I need.` : '';
  return refuse('unreadable', say`I could not list the NodePools of ${cluster.alias}. ${listed.problem}${grant}`);
}

async function listKinds(context: Context, cluster: Cluster, groups: boolean, pools?: boolean): Promise<Listed> {
  const listed = await Promise.all([
    ...(groups ? [listGroupNames(context, cluster)] : []),
    ...(pools ? [listPoolEntries(context, cluster)] : []),
  ]);
  const entries = listed.flatMap((one): Entry[] => ('entries' in one ? one.entries : []));
  return listed.find((one) => 'refusal' in one) ?? { cluster, entries };
}

/** Adds the entries of `others` that a name means, unless it means one of `own`. A glob never reaches them. */
function withNamed(own: Listing<Entry>, others: Listed, { names }: Target): Listing<Entry> {
  if ('refusal' in others) return own;
  const unknown = names.filter((term) => !isGlob(term) && !entriesNamed(own, term).length);
  return { ...own, entries: [...own.entries, ...new Set(unknown.flatMap((term) => entriesNamed(others, term)))] };
}

const isUnknownName = (found: Found<Entry> | Refused): found is Refused =>
  found.kind === 'refused' && ['unknown-group', 'no-groups'].includes(found.refusal.code);

/** `findFirst` replaces the first look, for a caller that has begun it already. */
export async function findResources(
  context: Context,
  clusters: Cluster[],
  target: Target,
  retype: CommandForTarget,
  { groups, poolsIn }: Scope,
  findFirst?: () => Promise<Found | Refused>,
): Promise<Found<Entry> | Refused> {
  const listOwn = onceForEach((cluster: Cluster) => listKinds(context, cluster, groups, poolsIn.includes(cluster)));
  const first = await (findFirst?.() ?? findAmong(clusters, target, retype, listOwn, groups ? 'group' : 'NodePool'));
  const hasOtherKind = !groups || clusters.some((cluster) => readsKubernetes(cluster) && !poolsIn.includes(cluster));
  if (!isUnknownName(first) || !hasOtherKind || target.names.every(isGlob)) return first;
  const wider = await findAmong(clusters, target, retype, async (cluster) => {
    const [own, others] = await Promise.all([
      listOwn(cluster),
      listKinds(context, cluster, !groups, !poolsIn.includes(cluster)),
    ]);
    return 'refusal' in own ? own : withNamed(own, others, target);
  });
  return wider.kind === 'members' ? wider : first;
}

/**
 * For a freeze or a history, which take both kinds wherever the bot may change pools. Both go by name, so pools are not
 * listed where each name is a group's full name. If the pools cannot be listed, a named group is still found.
 */
export async function findBothKinds(context: Context, clusters: Cluster[], target: Target, retype: CommandForTarget) {
  const find = (poolsIn: Cluster[]) => findResources(context, clusters, target, retype, { groups: true, poolsIn });
  const withPools = clusters.filter(({ policy }) => policy.nodePools);
  if (target.names.some(isGlob)) return find(withPools);
  const first = await find([]);
  if (first.kind === 'refused') return first;
  const isFoundIn = (cluster: Cluster, name: string) =>
    first.members.some((member) => member.cluster === cluster && member.locator.name === name);
  const poolsIn = withPools.filter((cluster) => !target.names.every((name) => isFoundIn(cluster, name)));
  const both = poolsIn.length ? await find(poolsIn) : first;
  return both.kind === 'refused' ? first : both;
}

/** The groups with their sizes, and the pools that the bot may change. If the pools cannot be listed, they are left out. */
export async function listChangeable(context: Context, cluster: Cluster): Promise<Listed> {
  const [groups, pools] = await Promise.all([
    listGroups(context, cluster),
    listKinds(context, cluster, false, cluster.policy.nodePools),
  ]);
  return 'refusal' in groups || 'refusal' in pools
    ? groups
    : { cluster, entries: [...groups.entries, ...pools.entries] };
}
