// Sorts a command's words into key=value pairs and bare words. eksctl's flags become the same pairs.
import { nearest } from '../names.ts';
import { clip, type Refused, refuse, say } from '../phrase.ts';
import { FIELDS } from '../sizes.ts';

const FLAGS = new Map(
  Object.entries({
    cluster: ['--cluster', '-c'],
    name: ['--name', '-n'],
    region: ['--region', '-r'],
    desired: ['--nodes', '-N'],
    min: ['--nodes-min', '-m'],
    max: ['--nodes-max', '-M'],
    wait: ['--wait', '-w'],
  }).flatMap(([key, flags]) => flags.map((flag) => [flag, key] as const)),
);

export type Arguments = { kind: 'arguments'; bare: string[]; pairs: Partial<Record<string, string>> };

type Pair = { kind: 'pair'; key: string; value: string };

const takes = (keys: string[]) =>
  `This command takes ${keys.length ? `${keys.map((key) => `${key}=`).join(' ')} after the name` : 'a name alone'}.`;

function readFlag(word: string, rest: string[], keys: string[]): Pair | Refused {
  const [, typed = word, inline] = /^(--[^=]*|-.)=?(.+)?$/.exec(word) ?? [];
  const key = FLAGS.get(typed.startsWith('--') ? typed.toLowerCase() : typed);
  if (!key) {
    const known = [...FLAGS.keys()].filter((flag) => flag.startsWith('--'));
    return refuse(
      'unknown-flag',
      say`I don't know the flag ${clip(word, 40)}. ${takes(keys)} eksctl's flags work too: ${known.join(', ')}.`,
    );
  }
  if (key === 'wait') return { kind: 'pair', key, value: '' };
  const value = inline ?? rest.shift();
  if (value === undefined) return refuse('missing-value', say`${typed} needs a value.`);
  if (FIELDS.some((field) => field === key) && /^[+-]\d/.test(value)) {
    const shown = clip(value, 40);
    return refuse(
      'relative-flag',
      say`${typed} takes an absolute size, not ${shown}. For a relative one write ${key}=${shown}.`,
    );
  }
  return { kind: 'pair', key, value };
}

function readPair(word: string, keys: string[], retype: (word: string, instead: string) => string): Pair | Refused {
  const at = word.indexOf('=');
  const [typed, value] = [word.slice(0, at), word.slice(at + 1)];
  if (keys.includes(typed.toLowerCase())) return { kind: 'pair', key: typed.toLowerCase(), value };

  const guess = /^(nodes|size|count)$/i.test(typed) ? keys.find((key) => key === 'desired') : nearest(typed, keys);
  const hint = guess ? say`Did you mean ${{ command: retype(word, `${guess}=${value}`) }}` : takes(keys);
  return refuse('unknown-key', say`I don't know "${clip(typed, 40)}=". ${hint}`);
}

export function readArguments(
  words: string[],
  keys: string[],
  retype: (word: string, instead: string) => string,
): Arguments | Refused {
  const found: Arguments = { kind: 'arguments', bare: [], pairs: {} };
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (!word.startsWith('-') && !word.includes('=')) {
      found.bare.push(word);
      continue;
    }
    const pair = word.startsWith('-') ? readFlag(word, rest, keys) : readPair(word, keys, retype);
    if (pair.kind === 'refused') return pair;
    if (pair.key in found.pairs) return refuse('repeated-key', say`${pair.key} is given twice. Keep the one you mean.`);
    found.pairs[pair.key] = pair.value;
  }
  return found;
}
