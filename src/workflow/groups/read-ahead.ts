// Saves a card one round of AWS calls, by reading the groups that its target matched in the last listing without
// waiting for a new one.
import type { Cluster } from '../../core/cluster/cluster.ts';
import { LIMITS, type Target } from '../../core/command/command.ts';
import type { Refused } from '../../core/phrase.ts';
import { type Member, resolveMembers } from '../../core/target/members.ts';
import type { CommandForTarget } from '../../core/target/target.ts';
import type { Context } from '../ports.ts';
import { type Found, findGroups } from './find.ts';
import { readInDetail } from './read-in-detail.ts';

const identityOf = (members: Member[]) =>
  JSON.stringify(
    members.map(({ cluster, locator }) => [
      cluster.alias,
      locator.kind,
      locator.name,
      locator.label,
      locator.shortNames,
      locator.asgName,
    ]),
  );

/** `needsSizes` says that the card needs the sizes of the clusters' other groups, which only a new listing gives. */
export function readAhead(
  context: Context,
  clusters: Cluster[],
  target: Target,
  retype: CommandForTarget,
  needsSizes: boolean,
) {
  const listings = clusters.map((cluster) => ({ cluster, entries: context.fleet.remembered(cluster) ?? [] }));
  const guess = resolveMembers(listings, target, retype);
  const guessed = guess.kind === 'members' && guess.members.length <= LIMITS.groups ? guess.members : [];
  // A full name wins over any other, so no group made since can change what it means.
  const areFullNames =
    guessed.length > 0 &&
    guessed.length === clusters.length * target.names.length &&
    guessed.every(({ locator }) => locator.kind === 'managed' && target.names.includes(locator.name));
  const list = () => findGroups(context, clusters, target, retype);
  // Request the listings first, since their answers take the longest to parse.
  const listed = areFullNames && !needsSizes ? undefined : list();
  const early = readInDetail(context, guessed);

  return {
    /** If the early reads confirm the groups, this returns the remembered listings, which have no sizes. */
    async find(): Promise<Found | Refused> {
      if (listed) return listed;
      const isAnyGone = (await early).some(({ reading }) => reading.kind === 'gone');
      return isAnyGone ? list() : { kind: 'members', members: guessed, unmatched: [], listings };
    },
    /** The early reads if the members are still the same, and otherwise fresh ones. */
    read: (members: Member[]) => (identityOf(members) === identityOf(guessed) ? early : readInDetail(context, members)),
  };
}
