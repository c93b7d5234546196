// What clusters and groups share: a list of terms, each a name, a glob or an exclusion.
import type { Target } from '../command/command.ts';
import { isGlob } from '../names.ts';
import { clip, type Refused, refuse, say, withOffer } from '../phrase.ts';

/** Writes the command again for another target. */
export type Retype = (target: Target) => string;

export const isExclusion = (term: string) => term.startsWith('!');
export const nameIn = (term: string) => term.replace(/^!/, '');
export const withName = (term: string, name: string) => (isExclusion(term) ? `!${name}` : name);

export const clusterTerms = ({ cluster }: Target) => cluster.split(',').flatMap((term) => term.trim() || []);

const isOneName = ([term, ...more]: string[]) =>
  term !== undefined && !more.length && !isGlob(term) && !isExclusion(term);

/** One cluster and one group, both by name. */
export const isSingle = (target: Target) => isOneName(clusterTerms(target)) && isOneName(target.names);

export function onlyExclusions(terms: string[], command: string): Refused {
  const text = say`"${clip(terms.join(','), 100)}" says what to leave out, but not from what.`;
  return withOffer(refuse('only-exclusions', text), 'For all the others:', command);
}
