// Says what a word without a key may mean. A word that no rule explains is never dropped, and never becomes a reason.
import { parseDuration } from '../duration.ts';
import { clip, say } from '../phrase.ts';
import { GROUP_FIELDS } from '../sizes.ts';
import { type Argument, type Draft, isBare, isSize } from './arguments.ts';
import { NOUN, type TargetReading } from './bare-words.ts';
import type { Target } from './command.ts';
import { type Mistake, mistake } from './mistakes.ts';
import { isMoment } from './moment.ts';

const DIRECTION = /^(up|out|add|down)$/i;
const NUMBER = /^(\d+|[+-]\d+%?)$/;

type Input = { draft: Draft; keys: string[]; target: Target; used: Argument[]; strays: Argument[]; stray: Argument };
/** Returns one draft for each thing that the first stray word may mean. */
type Rule = (input: Input) => Draft[];

const replaced = (draft: Draft, gone: Argument[], ...added: Argument[]): Draft => ({
  ...draft,
  args: [...added, ...draft.args.filter((arg) => !gone.includes(arg))],
});
const bareWords = ({ args }: Draft, pattern: RegExp) => args.filter((arg) => isBare(arg) && pattern.test(arg.value));
const hasSize = ({ args }: Draft) => args.some(({ key }) => isSize(key) || key === 'remove');

/** The number with the words that belong to it, as in "by 2 nodes". */
function numberPhrase({ args }: Draft, number: Argument, lead: RegExp): Argument[] {
  const at = args.indexOf(number);
  const fitting = (arg: Argument | undefined, pattern: RegExp) =>
    arg && isBare(arg) && pattern.test(arg.value) ? [arg] : [];
  return [...fitting(args[at - 1], lead), number, ...fitting(args[at + 1], /^nodes?$/i)];
}

/** "up 2" is `desired=+2`. With "up to 8" or "up max=8", the direction is kept to check the suggestion against. */
const direction: Rule = ({ draft }) => {
  const [word, ...others] = bareWords(draft, DIRECTION);
  if (!word || others.length || draft.verb !== 'scale') return [];
  const isDown = /down/i.test(word.value);
  const directed: Draft = { ...draft, constraint: isDown ? 'lowers-only' : 'raises-only' };
  const [number] = bareWords(draft, isDown ? /^\d+%?$/ : /^\+?\d+%?$/);
  const isAdd = /add/i.test(word.value);
  const followsWord = number && draft.args.indexOf(number) === draft.args.indexOf(word) + 1;
  if (!number || (hasSize(draft) && !followsWord)) return isAdd ? [] : [replaced(directed, [word])];

  const absolute = numberPhrase(draft, number, /^to$/i);
  if (absolute[0] !== number)
    return isAdd ? [] : [replaced(directed, [word, ...absolute], { key: 'desired', value: number.value })];
  const phrase = [word, ...numberPhrase(draft, number, /^by$/i), ...(isAdd ? bareWords(draft, /^to$/i) : [])];
  return [
    replaced(directed, phrase, { key: 'desired', value: `${isDown ? '-' : '+'}${number.value.replace('+', '')}` }),
  ];
};

/** Beside another size or number, a bare number may be a piece of it, as in `max=1 0`. */
const bareNumber: Rule = ({ draft, strays }) => {
  const [number, ...others] = strays.filter(({ value }) => NUMBER.test(value));
  if (!number || others.length || hasSize(draft) || draft.verb !== 'scale') return [];
  const guessed: Draft = { constraint: 'removes-none', ...draft };
  const phrase = numberPhrase(draft, number, /^to$/i);
  return ['desired', 'max', 'min'].map((key) => replaced(guessed, phrase, { key, value: number.value }));
};

const threeSizes: Rule = ({ draft, keys, stray }) => {
  const sizes = /^(\d+)\/(\d+)\/(\d+)$/.exec(stray.value)?.slice(1);
  if (!sizes || !keys.includes('max')) return [];
  return [replaced(draft, [stray], ...GROUP_FIELDS.map((key, at) => ({ key, value: sizes[at] ?? '' })))];
};

const missingEquals: Rule = ({ draft, keys, stray, strays }) => {
  const [, glued, value = ''] = /^(min|max|desired|cpu|memory|gpu|for)([+-]?\d.*)$/i.exec(stray.value) ?? [];
  if (glued)
    return keys.includes(glued.toLowerCase()) ? [replaced(draft, [stray], { key: glued.toLowerCase(), value })] : [];
  const key = stray.value.toLowerCase();
  const time = strays
    .slice(1)
    .map((arg) => arg.value)
    .join(' ');
  return /^(at|until)$/.test(key) && keys.includes(key) && isMoment(time)
    ? [replaced(draft, strays, { key, value: time })]
    : [];
};

const duration: Rule = ({ draft, keys, stray }) =>
  keys.includes('for') && 'ms' in parseDuration(stray.value)
    ? [replaced(draft, [stray], { key: 'for', value: stray.value })]
    : [];

/** In "freeze prod release", the last word may as well be the reason. */
const restOfTarget: Rule = ({ draft, target, used, stray }) => {
  const { args, verb, reason } = draft;
  const follows = args[args.indexOf(stray) - 1] === used.at(-1);
  const isGroup = follows && !stray.value.includes('/') && (verb !== 'freeze' || reason);
  const isRest = target.names.length ? /^!|^\D.*\//.test(stray.value) : isGroup;
  if (!isRest) return [];
  const value = `${target.cluster}/${[...target.names, stray.value].join(',')}`;
  return [replaced(draft, [...used, stray, ...bareWords(draft, NOUN)], { value })];
};

/** The first rule that explains the word is used. */
const RULES: { fact: string; read: Rule }[] = [
  { fact: 'A size needs its name, as in desired=+2.', read: direction },
  { fact: 'A size needs its name: min=, desired= or max=.', read: bareNumber },
  { fact: 'Each size needs its name.', read: threeSizes },
  { fact: 'An equals sign is missing.', read: missingEquals },
  { fact: 'A duration needs for= in front.', read: duration },
  { fact: 'A target is written cluster/group, with commas between groups.', read: restOfTarget },
];

export function strayWord(draft: Draft, keys: string[], { target, used, strays }: TargetReading): Mistake | undefined {
  const [stray] = strays;
  if (!target || !stray) return undefined;
  for (const { fact, read } of RULES) {
    const meant = read({ draft, keys, target, used, strays, stray });
    if (meant.length) return mistake(read === restOfTarget ? 'bad-target' : 'stray-word', [fact], ...meant);
  }
  // In "status the prod/web", the word that was read as the target is the stray one.
  const isMisread = !target.names.length && stray.value.includes('/');
  const words = clip((isMisread ? used : strays).map(({ value }) => value).join(' '), 60);
  const hints = [
    keys.includes('max') && 'Sizes are written max=8.',
    keys.includes('for') && 'A duration is written for=2h.',
    'Groups are written cluster/web,api.',
    keys.includes('reason') && 'Free text goes after reason=.',
  ];
  return mistake('stray-word', say`I don't understand "${words}". ${hints.filter(Boolean).join(' ')}`);
}
