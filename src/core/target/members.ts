import type { Cluster } from '../cluster/cluster.ts';
import type { Target } from '../command/command.ts';
import { groupBy } from '../lists.ts';
import type { Named } from '../names.ts';
import { isGlob, locate, matchesGlob, matching, NO_GROUPS, nearest } from '../names.ts';
import type { GroupEntry } from '../node-group/group.ts';
import type { PoolEntry } from '../node-pool/pool.ts';
import { isPool } from '../node-pool/pool.ts';
import { clip, listSome, type Refused, refuse, say, withOffer } from '../phrase.ts';
import { withClustersFirst } from './cluster-per-group.ts';
import { type CommandForTarget, clusterTerms, isExclusion, nameIn, onlyExclusions, withName } from './target.ts';

/** A group or a pool, as a cluster's listing shows it. */
export type Entry = GroupEntry | PoolEntry;
export type Listing<E = GroupEntry> = { cluster: Cluster; entries: E[] };
export type Member<E = GroupEntry> = { cluster: Cluster; locator: E & { label: string } };
/** What to call the entries in a refusal. */
export type Noun = 'group' | 'NodePool';

export const groupMembers = (members: Member<Entry>[]) => members.filter((one): one is Member => !isPool(one.locator));
export const poolMembers = (members: Member<Entry>[]) =>
  members.filter((one): one is Member<PoolEntry> => isPool(one.locator));

/** A pool and a group may have the same name, and neither hides the other. */
const matchingEachKind = <E extends Named & { kind: string }>(entries: E[], name: string) =>
  [...groupBy(entries, isPool).values()].flatMap((ofKind) => matching(ofKind, name));

/** In a list, a name may repeat its cluster: prod/web,prod/api. */
export function entriesNamed<E extends Named & { kind: string }>({ cluster, entries }: Listing<E>, term: string): E[] {
  const name = nameIn(term);
  const found = matchingEachKind(entries, name);
  const [prefix = '', ...path] = name.split('/');
  const repeatsCluster =
    path.length > 0 && (prefix === cluster.name || matchesGlob(prefix.toLowerCase(), cluster.alias.toLowerCase()));
  return found.length || !repeatsCluster ? found : matchingEachKind(entries, path.join('/'));
}

const isKnown = (listings: Listing<Entry>[], term: string) =>
  listings.some((listing) => entriesNamed(listing, term).length);
const aliasesOf = (listings: Listing<Entry>[]) =>
  listSome(
    listings.map(({ cluster }) => cluster.alias),
    5,
  );

function unknownGroups(
  listings: Listing<Entry>[],
  target: Target,
  unknown: string[],
  retype: CommandForTarget,
  noun: Noun,
): Refused {
  const labels = [...new Set(listings.flatMap(({ entries }) => entries.map((entry) => locate(entries, entry).label)))];
  const names = unknown.map((term) => nameIn(term).replace(`${target.cluster}/`, ''));
  const fact = say`No ${noun} in ${aliasesOf(listings)} matches ${listSome(
    names.map((name) => `"${clip(name, 100)}"`),
    5,
  )}.`;
  const regrouped = names.some((name) => name.includes('/')) && withClustersFirst(target);
  if (regrouped)
    return withOffer(
      refuse('unknown-group', say`Every cluster goes before the first slash.`),
      'For just these groups:',
      retype(regrouped),
    );
  // The text before a slash may name another cluster, which a suggestion from these groups would drop.
  const guesses = names.flatMap((name) => (/[*/]/.test(name) ? [] : (nearest(name, labels) ?? [])));
  if (guesses.length < unknown.length) {
    const rule = names.some((name) => name.includes('/'))
      ? ' Several clusters go before the slash, as in eu,us/web.'
      : '';
    return refuse(
      'unknown-group',
      say`${fact}${rule} ${listings.length > 1 ? 'Their' : 'Its'} ${noun}s: ${listSome(labels, 10)}.`,
    );
  }
  const corrected = target.names.map((term) => withName(term, guesses[unknown.indexOf(term)] ?? nameIn(term)));
  return withOffer(
    refuse('unknown-group', fact),
    `Did you mean ${guesses.join(', ')}?`,
    retype({ ...target, names: corrected }),
  );
}

function membersOf<E extends Entry>(listing: Listing<E>, terms: string[]): Member<E>[] | Refused {
  const { cluster, entries } = listing;
  const chosen = new Set<E>();
  for (const term of terms.filter((term) => !isExclusion(term))) {
    const found = entriesNamed(listing, term);
    if (found.filter((entry) => !isPool(entry)).length > 1 && !isGlob(term)) {
      const fullNames = listSome(
        found.map(({ name }) => name),
        10,
      );
      const text = say`"${clip(term, 100)}" fits several groups in ${cluster.alias}. Use one full name: ${fullNames}.`;
      return refuse('ambiguous-group', text);
    }
    for (const entry of found) chosen.add(entry);
  }
  for (const entry of terms.filter(isExclusion).flatMap((term) => entriesNamed(listing, term))) chosen.delete(entry);
  return [...chosen].map((entry) => ({ cluster, locator: locate(entries, entry) }));
}

/** Returns the groups that a target selects. A target with no names selects every group. */
export function resolveMembers<E extends Entry>(
  listings: Listing<E>[],
  target: Target,
  retype: CommandForTarget,
  noun: Noun = 'group',
): { kind: 'members'; members: Member<E>[]; unmatched: Cluster[] } | Refused {
  if (listings.every(({ entries }) => !entries.length)) {
    const none = noun === 'group' ? 'no node groups.' : 'no NodePools. A node group takes min=, desired= and max=.';
    const text = listings.length > 1 ? `have ${none}` : `has ${none}${noun === 'group' ? ` ${NO_GROUPS}` : ''}`;
    return refuse('no-groups', say`${aliasesOf(listings)} ${text}`);
  }
  const terms = target.names.length ? target.names : ['*'];
  const unknown = terms.filter((term) => !isKnown(listings, term));
  if (unknown.length) return unknownGroups(listings, target, unknown, retype, noun);
  if (terms.every(isExclusion)) return onlyExclusions(terms, retype({ ...target, names: ['*', ...terms] }));

  const members: Member<E>[] = [];
  const unmatched: Cluster[] = [];
  for (const listing of listings) {
    const found = membersOf(listing, terms);
    if ('refusal' in found) return found;
    members.push(...found);
    if (!found.length) unmatched.push(listing.cluster);
  }
  if (!members.length)
    return refuse('all-excluded', say`"${clip(terms.join(','), 100)}" leaves no ${noun}. Drop an exclusion.`);
  return { kind: 'members', members, unmatched };
}

/**
 * Returns the same target without one cluster. Given the listings that could be read, it also drops the group names
 * that only that cluster had, because those names would get the remaining command refused.
 */
export function withoutCluster(target: Target, cluster: Cluster, listings?: Listing<Entry>[]): Target {
  const terms = clusterTerms(target);
  const others = terms.filter((term) => term.toLowerCase() !== cluster.alias.toLowerCase());
  const included = others.filter((term) => !isExclusion(term));
  const isStillIn = included.some(
    (term) => term === cluster.name || matchesGlob(term.toLowerCase(), cluster.alias.toLowerCase()),
  );
  const kept = included.length && !isStillIn ? others : [...terms, `!${cluster.alias}`];

  const rest = listings?.filter((listing) => listing.cluster.alias !== cluster.alias);
  const names = target.names.filter((term) => !rest || isKnown(rest, term));
  // With no name left, the target would mean every group.
  return { ...target, cluster: kept.join(','), names: names.every(isExclusion) ? target.names : names };
}
