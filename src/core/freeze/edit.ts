// Setting and lifting freezes.
import { type Cluster, clusterIdOf } from '../cluster/cluster.ts';
import { answersTo, isGlob, matching } from '../names.ts';
import { join, listSome, type Phrase, type Refused, refuse, say } from '../phrase.ts';
import { describeFreeze, type Freeze, isFreezeInForce, isFreezeOnCluster, scopeOf, unfreezeCommand } from './freeze.ts';

/** `edited` are the freezes that were set or lifted, and `text` announces it. */
export type FreezeEdit = { kind: 'edit'; freezes: Freeze[]; edited: Freeze[]; text: Phrase };

export type FreezeScope = { cluster: Cluster; group?: Freeze['group'] };
type FreezeDetails = Pick<Freeze, 'user' | 'channel' | 'reason' | 'since' | 'until'>;

const MOST_NAMED = 20;
const scopesOf = (freezes: Freeze[]) => listSome(freezes.map(scopeOf), MOST_NAMED);

/** A freeze never replaces a longer one. `lift` is the command that lifts what is being set. */
export function setFreezes(
  current: Freeze[],
  scopes: FreezeScope[],
  details: FreezeDetails,
  lift: string,
): FreezeEdit | Refused {
  const existingOn = ({ cluster, group }: FreezeScope) =>
    current.find((other) => isFreezeOnCluster(other, cluster) && other.group?.name === group?.name);
  const longerThan = (scope: FreezeScope) =>
    [existingOn(scope) ?? []].flat().filter((existing) => details.until && isFreezeInForce(existing, details.until));
  const longer = scopes.flatMap(longerThan);
  const free = scopes.filter((scope) => !longerThan(scope).length);
  const edited = free.map(({ cluster, group }) => ({
    cluster: cluster.alias,
    clusterId: clusterIdOf(cluster),
    group,
    ...details,
  }));
  const [first] = edited;
  if (!first) {
    const [one] = longer.map(
      (freeze) =>
        say`${describeFreeze(freeze)}. That lasts longer, so it stands. To shorten it, lift it first: ${{ command: lift }}`,
    );
    return refuse('already-frozen', one ?? say`There is nothing to freeze.`);
  }
  const end = details.until ? say` until ${{ time: details.until }}` : '';
  const head =
    edited.length > 1
      ? say`${scopesOf(edited)} are frozen${end}, by ${{ person: details.user }}: “${details.reason}”`
      : describeFreeze(first);
  const kept = longer.length ? `\nA longer freeze stands on ${scopesOf(longer)}.` : '';
  const replaced = free.map(existingOn);
  return {
    kind: 'edit',
    edited,
    freezes: [...current.filter((other) => !replaced.includes(other)), ...edited],
    text: say`${head}${kept}\nOpen cards and waiting restores are held too.${details.until ? '' : ' It does not end by itself.'} To lift it: ${edited.length > 1 ? { command: lift } : unfreezeCommand(first)}`,
  };
}

/**
 * Uses only the stored freezes, so that a freeze can be lifted while AWS is unreachable or after its group is deleted.
 */
export function liftFreezes(
  current: Freeze[],
  clusters: Cluster[],
  names: string[],
  { user, reason, areNamesReal }: { user: string; reason?: string; areNamesReal?: boolean },
): FreezeEdit | Refused {
  const here = current.filter((freeze) => clusters.some((cluster) => isFreezeOnCluster(freeze, cluster)));
  const named = (name: string) =>
    clusters.map((cluster) =>
      matching(
        here.flatMap((freeze) =>
          freeze.group && isFreezeOnCluster(freeze, cluster) ? [{ ...freeze.group, freeze }] : [],
        ),
        name,
      ),
    );
  const wanted = names.filter((name) => !name.startsWith('!'));
  const excluded = names.filter((name) => name.startsWith('!')).map((name) => name.slice(1));
  const matched = wanted
    .flatMap((name) => named(name).flat())
    .filter((group) => !excluded.some((glob) => answersTo(group, glob)));
  const edited = [...new Set(names.length ? matched.map(({ freeze }) => freeze) : here.filter(({ group }) => !group))];
  const stillFrozen = (lifted: Freeze[]) =>
    join(
      [
        [],
        ...here
          .filter((freeze) => !lifted.includes(freeze))
          .slice(0, 5)
          .map((freeze) => say`Still frozen: ${scopeOf(freeze)}. To lift it: ${unfreezeCommand(freeze, reason)}`),
      ],
      '\n',
    );

  if (wanted.some((name) => !isGlob(name) && named(name).some((found) => found.length > 1)))
    return refuse('ambiguous-group', say`That name fits several frozen groups.${stillFrozen([])}`);
  // A mistyped exclusion would lift the very freeze that it was meant to spare.
  const unmatched = excluded.find((glob) => !here.some(({ group }) => group && answersTo(group, glob)));
  if (unmatched && !areNamesReal)
    return refuse('idle-exclusion', say`!${unmatched} matches no frozen group.${stillFrozen([])}`);
  if (!edited.length) {
    const what = [
      listSome(
        clusters.map(({ alias }) => alias),
        MOST_NAMED,
      ),
      ...(names.length ? [listSome(names, 5)] : []),
    ].join('/');
    return refuse('not-frozen', say`Nothing to lift: ${what} has no freeze of its own.${stillFrozen([])}`);
  }
  const text = say`${{ person: user }} lifted the freeze on ${scopesOf(edited)}${reason ? `: “${reason}”` : '.'}${stillFrozen(edited)}`;
  return { kind: 'edit', edited, freezes: current.filter((freeze) => !edited.includes(freeze)), text };
}
