// Setting and lifting freezes.
import { type Cluster, placeOf } from '../cluster.ts';
import { answersTo, isGlob, matching } from '../names.ts';
import { join, type Phrase, type Refused, refuse, say, someOf } from '../phrase.ts';
import { describeFreeze, type Freeze, inForce, isOn, scopeOf, unfreezeCommand } from './freeze.ts';

/** `subjects` are the freezes that were set or lifted, and `text` announces it. */
export type Edit = { kind: 'edit'; freezes: Freeze[]; subjects: Freeze[]; text: Phrase };

export type Scope = { cluster: Cluster; group?: Freeze['group'] };
type Terms = Pick<Freeze, 'user' | 'channel' | 'reason' | 'since' | 'until'>;

const MOST_NAMED = 20;
const scopesOf = (freezes: Freeze[]) => someOf(freezes.map(scopeOf), MOST_NAMED);

/** A freeze never replaces a longer one. `lift` is the command that lifts what is being set. */
export function setFreezes(standing: Freeze[], scopes: Scope[], terms: Terms, lift: string): Edit | Refused {
  const twinOf = ({ cluster, group }: Scope) =>
    standing.find((other) => isOn(other, cluster) && other.group?.name === group?.name);
  const longerThan = (scope: Scope) =>
    [twinOf(scope) ?? []].flat().filter((twin) => terms.until && inForce(twin, terms.until));
  const longer = scopes.flatMap(longerThan);
  const free = scopes.filter((scope) => !longerThan(scope).length);
  const subjects = free.map(({ cluster, group }) => ({
    cluster: cluster.alias,
    place: placeOf(cluster),
    group,
    ...terms,
  }));
  const [first] = subjects;
  if (!first) {
    const [one] = longer.map(
      (freeze) =>
        say`${describeFreeze(freeze)}. That lasts longer, so it stands. To shorten it, lift it first: ${{ command: lift }}`,
    );
    return refuse('already-frozen', one ?? say`There is nothing to freeze.`);
  }
  const end = terms.until ? say` until ${{ time: terms.until }}` : '';
  const head =
    subjects.length > 1
      ? say`${scopesOf(subjects)} are frozen${end}, by ${{ person: terms.user }}: “${terms.reason}”`
      : describeFreeze(first);
  const kept = longer.length ? `\nA longer freeze stands on ${scopesOf(longer)}.` : '';
  const replaced = free.map(twinOf);
  return {
    kind: 'edit',
    subjects,
    freezes: [...standing.filter((other) => !replaced.includes(other)), ...subjects],
    text: say`${head}${kept}\nOpen cards and waiting restores are held too.${terms.until ? '' : ' It does not end by itself.'} To lift it: ${subjects.length > 1 ? { command: lift } : unfreezeCommand(first)}`,
  };
}

/** Works from the stored freezes alone, so that one can be lifted while AWS is unreachable or its group is gone. */
export function liftFreezes(
  standing: Freeze[],
  clusters: Cluster[],
  names: string[],
  { user, reason, areNamesReal }: { user: string; reason?: string; areNamesReal?: boolean },
): Edit | Refused {
  const here = standing.filter((freeze) => clusters.some((cluster) => isOn(freeze, cluster)));
  const named = (name: string) =>
    clusters.map((cluster) =>
      matching(
        here.flatMap((freeze) => (freeze.group && isOn(freeze, cluster) ? [{ ...freeze.group, freeze }] : [])),
        name,
      ),
    );
  const wanted = names.filter((name) => !name.startsWith('!'));
  const excluded = names.filter((name) => name.startsWith('!')).map((name) => name.slice(1));
  const matched = wanted
    .flatMap((name) => named(name).flat())
    .filter((group) => !excluded.some((glob) => answersTo(group, glob)));
  const subjects = [
    ...new Set(names.length ? matched.map(({ freeze }) => freeze) : here.filter(({ group }) => !group)),
  ];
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
  const idle = excluded.find((glob) => !here.some(({ group }) => group && answersTo(group, glob)));
  if (idle && !areNamesReal) return refuse('idle-exclusion', say`!${idle} matches no frozen group.${stillFrozen([])}`);
  if (!subjects.length) {
    const what = [
      someOf(
        clusters.map(({ alias }) => alias),
        MOST_NAMED,
      ),
      ...(names.length ? [someOf(names, 5)] : []),
    ].join('/');
    return refuse('not-frozen', say`Nothing to lift: ${what} has no freeze of its own.${stillFrozen([])}`);
  }
  const text = say`${{ person: user }} lifted the freeze on ${scopesOf(subjects)}${reason ? `: “${reason}”` : '.'}${stillFrozen(subjects)}`;
  return { kind: 'edit', subjects, freezes: standing.filter((freeze) => !subjects.includes(freeze)), text };
}
