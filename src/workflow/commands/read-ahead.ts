// Saves a card a wave of calls: the groups that its target meant at the last listing are read at once.
import type { Cluster } from '../../core/cluster.ts';
import { LIMITS, type Target } from '../../core/command/command.ts';
import { type Member, resolveMembers } from '../../core/target/members.ts';
import type { Context } from '../ports.ts';
import type { Found } from './lookup.ts';
import { readClosely } from './read-closely.ts';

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

export function readAhead(context: Context, clusters: Cluster[], target: Target) {
  const listings = clusters.map((cluster) => ({ cluster, entries: context.fleet.remembered(cluster) ?? [] }));
  const guess = resolveMembers(listings, target, () => '');
  const guessed = guess.kind === 'members' && guess.members.length <= LIMITS.groups ? guess.members : [];
  const early = readClosely(context, guessed);
  // A full name wins over any other, so no group made since can change what it means.
  const areFullNames =
    guessed.length > 0 &&
    guessed.length === clusters.length * target.names.length &&
    guessed.every(({ locator }) => locator.kind === 'managed' && target.names.includes(locator.name));

  return {
    /** The members, where EKS's answers about them settle it without a listing. These listings have names and no sizes. */
    async withoutListing(): Promise<Found | undefined> {
      if (!areFullNames || (await early).some(({ reading }) => reading.kind === 'gone')) return undefined;
      return { kind: 'members', members: guessed, unmatched: [], listings };
    },
    /** The early reads if the members are still the same, and otherwise fresh ones. */
    read: (members: Member[]) => (identityOf(members) === identityOf(guessed) ? early : readClosely(context, members)),
  };
}
