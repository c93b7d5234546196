// Checks a command's verb and keys. Each check says what is wrong, and returns the drafts that may have been meant.

import { distance } from 'fastest-levenshtein';
import { parseDuration } from '../duration.ts';
import { closestTypo } from '../names.ts';
import { clip, type Phrase, type Refused, refuse, say } from '../phrase.ts';
import type { ReasonCode } from '../reason-codes.ts';
import { type Argument, type Draft, FLAGS, isBare, isSize, readArguments, VERBS } from './arguments.ts';
import { momentLength } from './moment.ts';
import { SETTING, SETTING_OR_LIMIT } from './text.ts';
import { wordsOf } from './tidy.ts';
import { tokenise } from './tokens.ts';

export type Mistake = Refused & { meant: Draft[] };

export const mistake = (code: ReasonCode, text: Phrase, ...meant: Draft[]): Mistake => ({
  ...refuse(code, text),
  meant,
});

const takes = (keys: string[]) =>
  `This command takes ${keys.length ? `${keys.map((key) => `${key}=`).join(' ')} after the name` : 'a name alone'}.`;

export function unknownVerb(draft: Draft): Mistake {
  const { verb, args } = draft;
  const fact = verb ? say`I don't know "${clip(verb, 40)}".` : say`The command has no verb.`;
  if (verb ? verb.includes('/') : args.some(({ key }) => isSize(key))) {
    return mistake('unknown-verb', fact, { ...draft, verb: 'scale', args: verb ? [{ value: verb }, ...args] : args });
  }
  const direction = /^(?:scale-?)?(up|down|add)(?:-?scale)?$/i.exec(verb)?.[1];
  if (direction)
    return mistake('unknown-verb', fact, { ...draft, verb: 'scale', args: [{ value: direction }, ...args] });
  const verbs = Object.keys(VERBS);
  const guess =
    closestTypo(verb, verbs) ?? verbs.find((known) => verb.length > 2 && known.startsWith(verb.toLowerCase()));
  if (!guess) return mistake('unknown-verb', say`${fact} See ${{ command: 'help' }}`);
  return mistake('unknown-verb', fact, { ...draft, verb: guess });
}

/** How many of the words after a setting belong to its value. */
function continuation(setting: string, after: string[]): number {
  const [, key = '', value = ''] = /^(\w*)[ =:]*(.*)$/.exec(setting) ?? [];
  const words = [value, ...after];
  if (/^(at|until)$/i.test(key)) return momentLength(words) - 1;
  if (/^remove$/i.test(key))
    return Math.max(
      words.findIndex((word) => !word.endsWith(',')),
      0,
    );
  if (!/^for$/i.test(key)) return 0;
  const isDuration = (count: number) =>
    'ms' in
    parseDuration(
      words
        .slice(0, count + 1)
        .join(' ')
        .replace(/\W+$/, ''),
    );
  return [5, 4, 3, 2, 1].find(isDuration) ?? 0;
}

export function misplacedSetting(draft: Draft, keys: string[]): Mistake | undefined {
  if (!draft.reason || draft.reason.quoted) return undefined;
  const settings: string[] = [];
  const args = [...draft.args];
  let [kept, rest] = ['', draft.reason.text];
  const isForGroups = !keys.includes('cpu') || args.some(({ key = '' }) => /^(min|desired|max|remove)$/.test(key));
  const pattern = isForGroups ? SETTING : SETTING_OR_LIMIT;
  for (let found = pattern.exec(rest); found; found = pattern.exec(rest)) {
    const [marked, start = ''] = found;
    const after = tokenise(rest.slice(found.index + marked.length));
    const more = after.splice(0, continuation(start, after));
    const setting = [start, ...more].join(' ').replace(/[)\]*_`]*[.,;]?$/, '');
    const [first, ...others] = readArguments(wordsOf(setting));
    // In "max=8 reason=max=5 was too low", max=5 is part of a sentence. At the end of the reason it would not be.
    const continues = after.length > 0 && !after[0]?.includes('=');
    const isProse =
      (continues && args.some(({ key }) => key === first?.key)) || (isSize(first?.key) && !keys.includes('max'));
    kept += rest.slice(0, found.index) + (isProse ? `${[marked, ...more].join(' ')} ` : '');
    if (first && !isProse) args.push(first, ...others);
    settings.push(setting);
    rest = after.join(' ');
  }
  if (!settings.length) return undefined;
  const text = say`${clip(settings.join(' '), 100)} is misplaced: a reason runs to the end, so it goes last, or in quotes.`;
  return mistake('misplaced', text, { ...draft, args, reason: { text: (kept + rest).trim(), quoted: true } });
}

const OTHER_NAMES: [RegExp, string][] = [
  [/^(nodes|size|count|des)$/, 'desired'],
  [/^(v?cpus?|cores|limits\.cpu)$/, 'cpu'],
  [/^(mem|ram|limits\.memory)$/, 'memory'],
  [/^(gpus|nvidia\.com\/gpu)$/, 'gpu'],
];

/** Returns the keys that a mistyped key may mean. `mix` is as close to min as to max, so both are returned. */
export function keysLike(typed: string, keys: string[]): string[] {
  if (VERBS.scale.includes(typed)) return keys.filter((key) => key === typed);
  const spelledOut = /^(min|max|desired)[-_]?(?:imum|size|nodes|capacity|count)$/.exec(typed)?.[1];
  const guess = spelledOut ?? OTHER_NAMES.find(([names]) => names.test(typed))?.[1] ?? closestTypo(typed, keys);
  const isAsNear = (key: string) => isSize(key) && isSize(guess) && distance(typed, key) === 1;
  return keys.filter((key) => key === guess || isAsNear(key));
}

function unknownFlag({ flag = '', value }: Argument, next: Argument | undefined, keys: string[]): Argument[] {
  const given = value || (next && isBare(next) ? next.value : '');
  if (!given || !flag.startsWith('--')) return [];
  const [known, key] = [...FLAGS].find(([known]) => known.startsWith('--') && distance(known, flag) <= 1) ?? [];
  if (key) return [{ key, flag: known, value: given }];
  return keys.filter((key) => distance(key, flag.slice(2)) === 0).map((key) => ({ key, value: given }));
}

function wrongKey(draft: Draft, arg: Argument, at: number, keys: string[]): Mistake | undefined {
  const { key, flag, value } = arg;
  if (key === undefined) return undefined;
  const instead = (others: Argument[], count = 1) =>
    others.map((other) => ({ ...draft, args: draft.args.toSpliced(at, count, other) }));

  if (flag && !FLAGS.has(flag)) {
    const meant = instead(unknownFlag(arg, draft.args[at + 1], keys), value ? 1 : 2);
    const hint = meant.length ? '' : ` ${takes(keys)}`;
    return mistake('unknown-flag', say`I don't know the flag ${clip(flag, 40)}.${hint}`, ...meant);
  }
  if (flag && !value) return mistake('missing-value', say`${flag} needs a value.`);
  if (isSize(key) && !keys.includes(key))
    return mistake('unknown-key', say`${draft.verb} takes no sizes. See ${{ command: 'help' }}`);
  if (flag && isSize(key) && /^[+-]\d/.test(value)) {
    const text = say`${flag} takes an absolute size, not ${clip(value, 40)}.`;
    return mistake('relative-flag', text, ...instead([{ key, value }]));
  }
  if (!flag && !keys.includes(key)) {
    const asFlag = FLAGS.get(`--${key}`);
    const guesses =
      asFlag && !isSize(asFlag) ? [{ key: asFlag, flag: `--${key}` }] : keysLike(key, keys).map((key) => ({ key }));
    const text = say`I don't know "${clip(key, 40)}=".${guesses.length ? '' : ` ${takes(keys)}`}`;
    const meant = instead(guesses.map((guess) => ({ ...guess, value })));
    // Text that could mean either of two sizes did not plainly ask for fewer nodes.
    return mistake(
      'unknown-key',
      text,
      ...meant.map((one): Draft => (meant.length > 1 ? { constraint: 'removes-none', ...one } : one)),
    );
  }
  if (draft.args.findIndex((other) => other.key === key) < at)
    return mistake('repeated-key', say`${key} is given twice. Keep the one you mean.`);
  return undefined;
}

export function firstWrongKey(draft: Draft, keys: string[]): Mistake | undefined {
  for (const [at, arg] of draft.args.entries()) {
    const found = wrongKey(draft, arg, at, keys);
    if (found) return found;
  }
  if (!draft.reason) return undefined;
  if (!keys.includes('reason')) return mistake('unknown-key', say`I don't know "reason=". ${takes(keys)}`);
  const isRepeated = draft.args.some(({ key }) => key === 'reason');
  return isRepeated ? mistake('repeated-key', say`reason is given twice. Keep the one you mean.`) : undefined;
}
