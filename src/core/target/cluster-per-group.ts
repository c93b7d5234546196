// Rewrites a target such as `prod/web,dev/api`, in which groups bring their own clusters.
import type { Target } from '../command/command.ts';
import { clusterTerms, isExclusion } from './target.ts';

/**
 * Moves every cluster before the slash. Unless all clusters have the same names, each name keeps its cluster as a
 * prefix, because `prod,dev/web,api` would also mean prod/api and dev/web.
 */
export function withClustersFirst(target: Target): Target | undefined {
  let current = clusterTerms(target);
  if ([...current, ...target.names].some(isExclusion)) return undefined;
  const [clusters, names, pairs] = [new Set(current), new Set<string>(), new Set<string>()];
  for (const term of target.names) {
    const slash = term.indexOf('/');
    if (slash > 0) current = [term.slice(0, slash)];
    const name = term.slice(slash + 1);
    names.add(name);
    for (const cluster of current) {
      clusters.add(cluster);
      pairs.add(`${cluster}/${name}`);
    }
  }
  const hasOwnGroup = (cluster: string) => [...pairs].some((pair) => pair.startsWith(`${cluster}/`));
  if (clusters.size === clusterTerms(target).length || ![...clusters].every(hasOwnGroup)) return undefined;
  const isEveryPair = pairs.size === clusters.size * names.size;
  return { ...target, cluster: [...clusters].join(','), names: [...(isEveryPair ? names : pairs)] };
}
