// From typed names to groups, and from a lock to its holder.
import type { Cluster } from '../core/cluster.ts';
import type { Entry, Locator } from '../core/group.ts';
import { resolveGroups } from '../core/names.ts';
import { type Phrase, type Refused, refuse, say } from '../core/phrase.ts';
import { cardOf } from '../core/request/request.ts';
import type { Context, Lock } from './ports.ts';
import { loadRequest, skipUnreadable } from './records.ts';

export async function listGroups(
  { fleet }: Context,
  cluster: Cluster,
): Promise<{ kind: 'entries'; entries: Entry[] } | Refused> {
  const listing = await fleet.list(cluster);
  if ('entries' in listing) return { kind: 'entries', entries: listing.entries };
  return refuse('unreadable', say`I could not list the groups of ${cluster.alias}. ${listing.problem}`);
}

export type Found = { kind: 'groups'; groups: Locator[]; entries: Entry[] };

export async function findGroups(
  context: Context,
  cluster: Cluster,
  names: string[],
  retype: (names: string[]) => string,
): Promise<Found | Refused> {
  const listing = await listGroups(context, cluster);
  if (listing.kind === 'refused') return listing;
  const resolved = resolveGroups(cluster.alias, listing.entries, names, retype);
  return resolved.kind === 'refused' ? resolved : { ...resolved, entries: listing.entries };
}

export async function describeHolder(context: Context, { owner, since }: Lock): Promise<Phrase> {
  const holder = await loadRequest(context, owner).catch(skipUnreadable(context));
  if (!holder) return say`request ${owner}, since ${{ time: since }}`;
  return say`${{ person: holder.requester }}'s request, since ${{ time: since }}: ${cardOf(holder)}`;
}
