// From a typed target to the groups that it means.
import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Target } from '../../core/command/command.ts';
import { type Refusal, type Refused, refuse, say } from '../../core/phrase.ts';
import { type Listing, type Member, resolveMembers, withoutCluster } from '../../core/target/members.ts';
import type { CommandForTarget } from '../../core/target/target.ts';
import type { Context, Listed } from '../ports.ts';

function listingOf(cluster: Cluster, listing: Listed): ({ kind: 'listing' } & Listing) | Refused {
  if ('entries' in listing) return { kind: 'listing', cluster, entries: listing.entries };
  return refuse('unreadable', say`I could not list the groups of ${cluster.alias}. ${listing.problem}`);
}

export const listGroups = async ({ fleet }: Context, cluster: Cluster) => listingOf(cluster, await fleet.list(cluster));

export type Found = { kind: 'members'; members: Member[]; unmatched: Cluster[]; listings: Listing[] };

/** One cluster that is refused refuses the request. If there are others, it offers the command for those alone. */
export function withoutClusters(
  refusal: Refusal,
  refused: Cluster[],
  all: Cluster[],
  retype: CommandForTarget,
  target: Target,
  listings?: Listing[],
): Refused {
  if (refused.length === all.length || refusal.offer) return { kind: 'refused', refusal };
  const rest = listings?.filter(({ cluster }) => !refused.includes(cluster));
  const narrowed = refused.reduce((left, cluster) => withoutCluster(left, cluster, rest), target);
  const lead = `I did nothing in the other clusters either. Without ${refused.map(({ alias }) => alias).join(', ')}:`;
  return { kind: 'refused', refusal: { ...refusal, offer: { lead, commands: [retype(narrowed)] } } };
}

export async function findGroups(
  { fleet }: Context,
  clusters: Cluster[],
  target: Target,
  retype: CommandForTarget,
): Promise<Found | Refused> {
  const listed = await Promise.all(clusters.map(async (cluster) => listingOf(cluster, await fleet.listNames(cluster))));
  const listings = listed.filter((one) => one.kind === 'listing');
  const failure = listed.find((one) => one.kind === 'refused');
  if (failure) {
    const unread = clusters.filter((_, index) => listed[index]?.kind === 'refused');
    return withoutClusters(failure.refusal, unread, clusters, retype, target, listings);
  }
  const resolved = resolveMembers(listings, target, retype);
  return resolved.kind === 'refused' ? resolved : { ...resolved, listings };
}

export const clustersOf = (members: Member[]) => [...new Set(members.map(({ cluster }) => cluster))];
export const locatorsIn = (members: Member[], cluster: Cluster) =>
  members.filter((member) => member.cluster === cluster).map(({ locator }) => locator);
