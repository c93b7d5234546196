import type { Cluster, Config } from '../cluster/cluster.ts';
import type { Target } from '../command/command.ts';
import { isGlob, matchesGlob, nearest } from '../names.ts';
import { clip, listSome, type Refused, refuse, say, withOffer } from '../phrase.ts';
import { type CommandForTarget, clusterTerms, isExclusion, nameIn, onlyExclusions, withName } from './target.ts';

/** Matches by alias, ignoring case. If no alias matches, tries the exact EKS name, for which globs do not work. */
export function clustersNamed(clusters: Cluster[], typed: string): Cluster[] {
  const byAlias = clusters.filter(({ alias }) => matchesGlob(typed.toLowerCase(), alias.toLowerCase()));
  return byAlias.length ? byAlias : clusters.filter(({ name }) => name === typed);
}

function unknownClusters(clusters: Cluster[], target: Target, unknown: string[], retype: CommandForTarget): Refused {
  const aliases = clusters.map(({ alias }) => alias);
  const shown = unknown.map((term) => `"${clip(nameIn(term), 100)}"`);
  const refused = refuse(
    'unknown-cluster',
    say`I know no cluster ${listSome(shown, 5)}. Clusters: ${listSome(aliases, 20)}.`,
  );
  const guesses = unknown.flatMap((term) => (isGlob(term) ? [] : (nearest(nameIn(term), aliases) ?? [])));
  if (guesses.length < unknown.length) return refused;

  const corrected = clusterTerms(target).map((term) => withName(term, guesses[unknown.indexOf(term)] ?? nameIn(term)));
  return withOffer(refused, `Did you mean ${guesses.join(', ')}?`, retype({ ...target, cluster: corrected.join(',') }));
}

export function resolveClusters(
  { clusters }: Config,
  target: Target,
  retype: CommandForTarget,
): { kind: 'clusters'; clusters: Cluster[] } | Refused {
  const terms = clusterTerms(target);
  const unknown = terms.length ? terms.filter((term) => !clustersNamed(clusters, nameIn(term)).length) : [''];
  if (unknown.length) return unknownClusters(clusters, target, unknown, retype);
  if (terms.every(isExclusion)) return onlyExclusions(terms, retype({ ...target, cluster: ['*', ...terms].join(',') }));

  const chosen = new Set<Cluster>();
  for (const term of terms.filter((term) => !isExclusion(term))) {
    const named = clustersNamed(clusters, term);
    const found = named.filter(({ region }) => region === (target.region ?? region));
    const shown = clip(term, 100);
    const aliasesWithRegions = listSome(
      named.map(({ alias, region }) => `${alias} in ${region}`),
      10,
    );
    if (!found.length)
      return refuse(
        'wrong-region',
        say`There is no ${shown} in ${clip(target.region ?? '', 40)}, only ${aliasesWithRegions}.`,
      );
    if (found.length > 1 && !isGlob(term))
      return refuse('ambiguous-cluster', say`Several clusters are called ${shown}. Name one: ${aliasesWithRegions}.`);
    for (const cluster of found) chosen.add(cluster);
  }
  for (const term of terms.filter(isExclusion)) {
    for (const cluster of clustersNamed(clusters, nameIn(term))) chosen.delete(cluster);
  }
  if (!chosen.size)
    return refuse('all-excluded', say`"${clip(target.cluster, 100)}" leaves no cluster. Drop an exclusion.`);
  return { kind: 'clusters', clusters: [...chosen] };
}
