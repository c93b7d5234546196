import { closest, distance } from 'fastest-levenshtein';

export type Named = { name: string; shortNames: string[]; asgName?: string };

/** `cluster` is the cluster's alias, and `label` is the most convenient name that matches only this resource. */
export type Titled = { cluster: string; label: string };

export const title = ({ cluster, label }: Titled) => `${cluster}/${label}`;
export const targetOf = ({ cluster, label }: Titled) => ({ cluster, names: [label] });

// Terraform's name_prefix: an 18-digit timestamp and an 8-digit hexadecimal counter.
const GENERATED_SUFFIX = /-?\d{18}[0-9a-f]{8}$/;

export const isGlob = (name: string) => name.includes('*');
const namesOf = ({ name, shortNames }: Named) => [name, ...shortNames];

export function shortNamesOf(name: string, nameTag?: string): string[] {
  const forms = [nameTag, name].flatMap((form) => (form ? [form.replace(GENERATED_SUFFIX, ''), form] : []));
  return [...new Set(forms)].filter((form) => form && form !== name);
}

/** `*` stands for any run of characters. Matched piece by piece, since a typed pattern could stall a regex. */
export function matchesGlob(glob: string, name: string): boolean {
  const [first = '', ...pieces] = glob.split('*');
  const last = pieces.pop();
  if (last === undefined) return name === glob;
  if (!name.startsWith(first)) return false;
  let from = first.length;
  for (const piece of pieces) {
    const at = name.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return name.slice(from).endsWith(last);
}

export const answersTo = (group: Named, glob: string) =>
  namesOf(group).some((name) => matchesGlob(glob.toLowerCase(), name.toLowerCase()));

const lettersOf = (word: string) => [...word].sort().join('');

/** Two edits turn any three letters into nearly any others, so a short word gets one, or a swap. */
function isTypo(typed: string, word: string): boolean {
  const edits = typed.length > 3 || lettersOf(typed) === lettersOf(word) ? 2 : 1;
  return distance(typed, word) <= Math.max(edits, typed.length / 3);
}

export function closestTypo(typed: string, known: string[]): string | undefined {
  const wanted = typed.toLowerCase();
  const lowered = known.map((name) => name.toLowerCase());
  const typos = lowered.filter((name) => isTypo(wanted, name));
  return typos.length ? known[lowered.indexOf(closest(wanted, typos))] : undefined;
}

/** Also finds a name that was cut short or spelled out. `web-spot` never gives `web`, which would drop a word. */
export function nearest(typed: string, known: string[]): string | undefined {
  const wanted = typed.toLowerCase();
  const isSpelledOut = (name: string) => wanted.startsWith(name) && /^[a-z]+$/.test(wanted.slice(name.length));
  return (
    closestTypo(typed, known) ??
    known.find((name) => wanted && (name.toLowerCase().includes(wanted) || isSpelledOut(name.toLowerCase())))
  );
}

/** The groups that a name or glob means: exactly, else by short form, else by its ASG's name, else regardless of case. */
export function matching<T extends Named>(groups: T[], typed: string): T[] {
  const rules = [
    (group: T) => group.name === typed,
    (group: T) => namesOf(group).some((name) => matchesGlob(typed, name)),
    (group: T) => group.asgName === typed,
    (group: T) => answersTo(group, typed),
  ];
  for (const rule of rules) {
    const found = groups.filter(rule);
    if (found.length) return found;
  }
  return [];
}

/** Adds the shortest name that means this entry alone. */
export function locate<T extends Named>(entries: T[], entry: T): T & { label: string } {
  const isOwn = (short: string) =>
    !/[*,"]/.test(short) && entries.every((other) => other === entry || !namesOf(other).includes(short));
  return { ...entry, label: entry.shortNames.find(isOwn) ?? entry.name };
}

export const NO_GROUPS = 'It may run on Karpenter, Auto Mode or Fargate, which have none.';
