// Finds and reads what a proposal is about. A proposal for groups asks Kubernetes nothing, and one for pools lists no group.

import type { Cluster } from '../../core/cluster/cluster.ts';
import { readsKubernetes } from '../../core/cluster/cluster.ts';
import type { Target, TypedSizes } from '../../core/command/command.ts';
import { hasLimitKey, LIMITS } from '../../core/command/command.ts';
import { isGlob } from '../../core/names.ts';
import type { PoolEntry } from '../../core/node-pool/pool.ts';
import { isPool, poolUnavailableReason } from '../../core/node-pool/pool.ts';
import type { Refusal, Refused } from '../../core/phrase.ts';
import { refuse, say } from '../../core/phrase.ts';
import { remembered } from '../../core/remembered.ts';
import type { ResourceReading, ResourceRef } from '../../core/resource/resource.ts';
import type { Entry, Member } from '../../core/target/members.ts';
import { entriesNamed, groupMembers, poolMembers } from '../../core/target/members.ts';
import type { CommandForTarget } from '../../core/target/target.ts';
import type { Found } from '../groups/find.ts';
import { findGroups } from '../groups/find.ts';
import { findResources } from '../groups/find-resources.ts';
import { readAhead } from '../groups/read-ahead.ts';
import type { DetailedReading } from '../groups/read-in-detail.ts';
import { readInDetail } from '../groups/read-in-detail.ts';
import { patchRefusal } from '../pools/dry-run.ts';
import type { Context } from '../ports.ts';
import { poolTimelines } from '../records/timelines.ts';

/** What a card reads of one resource. `refusal` is an obstacle that the read itself met. */
export type ResourceInDetail = Member<Entry> &
  Pick<DetailedReading, 'scheduled' | 'isRefreshing' | 'shortage'> & { reading: ResourceReading; refusal?: Refusal };

export type Sought = {
  target: Target;
  /** Missing for an undo and for a button. */
  sizes?: TypedSizes;
  /** For a button: the very resources that it is about. */
  picked?: NamedResource[];
  /** The card needs the sizes of the clusters' other groups. */
  needsSizes: boolean;
};

export type NamedResource = { cluster: Cluster; name: string; kind?: ResourceRef['kind'] };

type LookedUp = Found<Entry> & { read(): Promise<ResourceInDetail[]> };

const isPoolName = ({ kind }: NamedResource) => kind === 'node-pool';

const isAmong = (some: NamedResource[], { cluster, locator }: Member<Entry>) =>
  some.some((one) => one.cluster === cluster && one.name === locator.name && isPoolName(one) === isPool(locator));

/** Only a pool that the bot has changed has anything to undo, and the store knows which those are. */
async function changedPools(context: Context, clusters: Cluster[], { names }: Target): Promise<NamedResource[]> {
  const byCluster = clusters.filter(readsKubernetes).map(async (cluster) => {
    const entries = (await poolTimelines(context, cluster)).map(({ resource }) => resource);
    return names
      .flatMap((term) => entriesNamed({ cluster, entries }, term))
      .map(({ name, kind }) => ({ cluster, name, kind }));
  });
  return (await Promise.all(byCluster)).flat();
}

export async function lookUp(
  context: Context,
  clusters: Cluster[],
  { target, sizes, picked, needsSizes }: Sought,
  retype: CommandForTarget,
): Promise<LookedUp | Refused> {
  const isForPools = picked?.every(isPoolName) ?? hasLimitKey(sizes);
  if (isForPools && !picked && !clusters.some(readsKubernetes)) {
    const groups = await findGroups(context, clusters, target, retype);
    if (groups.kind === 'refused' || target.names.some(isGlob))
      return refuse(
        'pools-off',
        say`cpu=, memory= and gpu= are a NodePool's limits, and I see no NodePool where I do not read Kubernetes (kubernetes, nodePools). A node group takes min=, desired= and max=.`,
      );
  }
  const dryRuns = new Map<string, Promise<Refusal | undefined>>();
  const dryRun = (cluster: Cluster, name: string) =>
    remembered(dryRuns, `${cluster.alias}/${name}`, () => patchRefusal(context, cluster, name));
  // A dry run needs only the pool's name, so where that was typed in full it goes out beside the listing.
  const fullNames = isForPools ? target.names.filter((name) => /^[a-z\d][a-z\d.-]*$/.test(name)) : [];
  if (clusters.length * fullNames.length <= LIMITS.groups)
    for (const cluster of clusters) for (const name of fullNames) void dryRun(cluster, name);

  const ahead = isForPools ? undefined : readAhead(context, clusters, target, retype, needsSizes);
  const pools = picked?.filter(isPoolName) ?? (sizes ? [] : await changedPools(context, clusters, target));
  const poolsIn = isForPools ? clusters : clusters.filter((cluster) => pools.some((one) => one.cluster === cluster));
  const scope = { groups: !isForPools, poolsIn };
  const found = await findResources(context, clusters, target, retype, scope, poolsIn.length ? undefined : ahead?.find);
  if (found.kind === 'refused') return found;

  const isWanted = (member: Member<Entry>) => {
    if (picked) return isAmong(picked, member);
    return sizes || !isPool(member.locator) || !poolsIn.includes(member.cluster) || isAmong(pools, member);
  };
  const members = found.members.filter(isWanted);

  async function readPool({ cluster, locator }: Member<PoolEntry>): Promise<ResourceInDetail> {
    const { pool } = locator;
    const refusal = poolUnavailableReason(pool) ?? (await dryRun(cluster, pool.ref.name));
    return { cluster, locator, reading: { kind: 'found', pool }, refusal };
  }

  async function read(): Promise<ResourceInDetail[]> {
    const groups = groupMembers(members);
    const reads = await Promise.all([
      ahead?.read(groups) ?? readInDetail(context, groups),
      Promise.all(poolMembers(members).map(readPool)),
    ]);
    return reads.flat();
  }

  return { ...found, members, unmatched: picked ? [] : found.unmatched, read };
}
