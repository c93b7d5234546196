// Helpers for both parts of a target. Clusters and groups are each a list of terms: names, globs or exclusions.
import type { Target } from '../command/command.ts';
import { isGlob } from '../names.ts';
import { clip, type Refused, refuse, say, withOffer } from '../phrase.ts';

/** Writes the command again for another target. */
export type CommandForTarget = (target: Target) => string;

export const isExclusion = (term: string) => term.startsWith('!');
export const nameIn = (term: string) => term.replace(/^!/, '');
export const withName = (term: string, name: string) => (isExclusion(term) ? `!${name}` : name);

export const clusterTerms = ({ cluster }: Target) => cluster.split(',').flatMap((term) => term.trim() || []);

const isOneName = ([term, ...more]: string[]) =>
  term !== undefined && !more.length && !isGlob(term) && !isExclusion(term);

/** Whether the target names exactly one cluster and one group, with no glob or exclusion. */
export const namesOneGroup = (target: Target) => isOneName(clusterTerms(target)) && isOneName(target.names);

export function onlyExclusions(terms: string[], command: string): Refused {
  const text = say`"${clip(terms.join(','), 100)}" says what to leave out, but not from what.`;
  return withOffer(refuse('only-exclusions', text), 'For all the others:', command);
}
