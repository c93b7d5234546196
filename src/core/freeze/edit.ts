// Setting and lifting freezes.
import { type Cluster, clusterIdOf } from '../cluster/cluster.ts';
import { NEVER } from '../duration.ts';
import { answersTo, isGlob, matching } from '../names.ts';
import { join, listSome, type Phrase, type Refused, refuse, say } from '../phrase.ts';
import { describeFreezes, type Freeze, isFreezeOnCluster, scopeOf, scopesOf, unfreezeCommand } from './freeze.ts';

/** `edited` are the freezes that were set or lifted, and `text` announces it. */
export type FreezeEdit = { kind: 'edit'; freezes: Freeze[]; edited: Freeze[]; text: Phrase };

export type FreezeScope = { cluster: Cluster; group?: Freeze['group'] };
type FreezeDetails = Pick<Freeze, 'user' | 'channel' | 'reason' | 'since' | 'until' | 'except'>;

const MOST_NAMED = 20;

/** Whether freeze `a` holds everything that `b` does, for at least as long. */
const includes = (a: FreezeDetails, b: FreezeDetails) =>
  (a.until ?? NEVER) >= (b.until ?? NEVER) && (!a.except || b.except !== undefined);

function alreadyFrozen(standing: Freeze, wanted: FreezeDetails, lift: string): Phrase {
  const why =
    wanted.except && !standing.except
      ? 'That freeze also holds approved starts and restores, so it stays. To loosen it'
      : 'That lasts longer, so it stays. To shorten it';
  return say`${describeFreezes([standing]).flat()}. ${why}, lift it first: ${{ command: lift }}`;
}

/**
 * A freeze never replaces a longer or a stricter one. If each has something that the other lacks, both stand. `lift` is
 * the command that lifts what is being set.
 */
export function setFreezes(
  current: Freeze[],
  scopes: FreezeScope[],
  details: FreezeDetails,
  lift: string,
): FreezeEdit | Refused {
  const existingOn = ({ cluster, group }: FreezeScope) =>
    current.filter((other) => isFreezeOnCluster(other, cluster) && other.group?.name === group?.name);
  const strongerOn = (scope: FreezeScope) =>
    existingOn(scope).filter((existing) => includes(existing, details) && !includes(details, existing));
  const free = scopes.filter((scope) => !strongerOn(scope).length);
  const edited = free.map(({ cluster, group }) => ({
    cluster: cluster.alias,
    clusterId: clusterIdOf(cluster),
    group,
    ...details,
  }));
  const [first] = edited;
  if (!first) {
    const [one] = scopes.flatMap(strongerOn).map((freeze) => alreadyFrozen(freeze, details, lift));
    return refuse('already-frozen', one ?? say`There is nothing to freeze.`);
  }
  const replaced = free.flatMap(existingOn).filter((existing) => includes(details, existing));
  const kept = scopes.flatMap(existingOn).filter((existing) => !replaced.includes(existing));
  const holds = details.except
    ? 'It holds new commands and open cards, and stops drains.'
    : 'It also holds open cards and the restores of timers, and stops drains.';
  const lines = [
    ...describeFreezes(edited),
    ...describeFreezes(kept)
      .slice(0, 3)
      .map((earlier) => say`An earlier freeze stays too: ${earlier}`),
    say`${holds}${details.until ? '' : ' It does not end by itself.'} To lift it: ${edited.length > 1 ? { command: lift } : unfreezeCommand(first)}`,
  ];
  return {
    kind: 'edit',
    edited,
    freezes: [...current.filter((other) => !replaced.includes(other)), ...edited],
    text: join(lines, '\n'),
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
          .filter((freeze, index, all) => all.findIndex((other) => scopeOf(other) === scopeOf(freeze)) === index)
          .slice(0, 5)
          .map((freeze) => say`Still frozen: ${scopeOf(freeze)}. To lift it: ${unfreezeCommand(freeze, reason)}`),
      ],
      '\n',
    );

  if (
    wanted.some(
      (name) => !isGlob(name) && named(name).some((found) => new Set(found.map((group) => group.name)).size > 1),
    )
  )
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
