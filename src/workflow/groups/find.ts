// From a typed target to the groups that it means.
import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Target } from '../../core/command/command.ts';
import type { GroupEntry } from '../../core/node-group/group.ts';
import { type Refusal, type Refused, refuse, say } from '../../core/phrase.ts';
import type { Entry, Noun } from '../../core/target/members.ts';
import { type Listing, type Member, resolveMembers, withoutCluster } from '../../core/target/members.ts';
import type { CommandForTarget } from '../../core/target/target.ts';
import type { Context, Listed } from '../ports.ts';

function listingOf(cluster: Cluster, listing: Listed): ({ kind: 'listing' } & Listing) | Refused {
  if ('entries' in listing) return { kind: 'listing', cluster, entries: listing.entries };
  return refuse('unreadable', say`I could not list the groups of ${cluster.alias}. ${listing.problem}`);
}

export const listGroups = async ({ fleet }: Context, cluster: Cluster) => listingOf(cluster, await fleet.list(cluster));

export const listGroupNames = async ({ fleet }: Context, cluster: Cluster) =>
  listingOf(cluster, await fleet.listNames(cluster));

export type Found<E = GroupEntry> = {
  kind: 'members';
  members: Member<E>[];
  unmatched: Cluster[];
  listings: Listing<E>[];
};

/** One cluster that is refused refuses the request. If there are others, it offers the command for those alone. */
export function withoutClusters(
  refusal: Refusal,
  refused: Cluster[],
  all: Cluster[],
  retype: CommandForTarget,
  target: Target,
  listings?: Listing<Entry>[],
): Refused {
  if (refused.length === all.length || refusal.offer) return { kind: 'refused', refusal };
  const rest = listings?.filter(({ cluster }) => !refused.includes(cluster));
  const narrowed = refused.reduce((left, cluster) => withoutCluster(left, cluster, rest), target);
  const lead = `I did nothing in the other clusters either. Without ${refused.map(({ alias }) => alias).join(', ')}:`;
  return { kind: 'refused', refusal: { ...refusal, offer: { lead, commands: [retype(narrowed)] } } };
}

/** Resolves a target among the entries that `list` gives for each cluster. */
export async function findAmong<E extends Entry>(
  clusters: Cluster[],
  target: Target,
  retype: CommandForTarget,
  list: (cluster: Cluster) => Promise<Listing<E> | Refused>,
  noun?: Noun,
): Promise<Found<E> | Refused> {
  const listed = await Promise.all(clusters.map((cluster) => list(cluster)));
  const listings = listed.filter((one) => 'entries' in one);
  const failure = listed.find((one) => 'refusal' in one);
  if (failure) {
    const unread = clusters.filter((cluster) => !listings.some((listing) => listing.cluster === cluster));
    return withoutClusters(failure.refusal, unread, clusters, retype, target, listings);
  }
  const resolved = resolveMembers(listings, target, retype, noun);
  return resolved.kind === 'refused' ? resolved : { ...resolved, listings };
}

export const findGroups = (context: Context, clusters: Cluster[], target: Target, retype: CommandForTarget) =>
  findAmong(clusters, target, retype, (cluster) => listGroupNames(context, cluster));

export const clustersOf = (members: { cluster: Cluster }[]) => [...new Set(members.map(({ cluster }) => cluster))];
export const locatorsIn = (members: Member[], cluster: Cluster) =>
  members.filter((member) => member.cluster === cluster).map(({ locator }) => locator);
