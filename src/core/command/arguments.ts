import { GROUP_FIELDS } from '../sizes.ts';
import type { Constraint } from '../suggestion.ts';
import { LIMIT_KEYS_TYPED } from './command.ts';
import type { Reason } from './text.ts';

export const SIZE_KEYS = [...GROUP_FIELDS, ...LIMIT_KEYS_TYPED];

/** Each verb, with the keys that it takes. */
export const VERBS = {
  scale: [...SIZE_KEYS, 'for', 'at', 'until', 'remove', 'drain', 'reason'],
  replace: ['reason'],
  status: [],
  history: [],
  handover: ['since'],
  undo: ['drain', 'reason'],
  freeze: ['for', 'until', 'except', 'reason'],
  unfreeze: ['reason'],
  wake: ['for', 'reason'],
  sleep: ['reason'],
} satisfies Record<string, string[]>;
export type Verb = keyof typeof VERBS;

export const isVerb = (word: string): word is Verb => Object.hasOwn(VERBS, word);
export const isSize = (key?: string) => SIZE_KEYS.some((field) => field === key);

export const FLAGS = new Map(
  Object.entries({
    cluster: ['--cluster', '-c', '--cluster-name'],
    name: ['--name', '-n', '--nodegroup-name'],
    asg: ['--auto-scaling-group-name'],
    region: ['--region', '-r'],
    desired: ['--nodes', '-N', '--desired-capacity'],
    min: ['--nodes-min', '-m', '--min-size'],
    max: ['--nodes-max', '-M', '--max-size'],
  }).flatMap(([key, flags]) => flags.map((flag) => [flag, key] as const)),
);

// These flags control how eksctl or the AWS CLI runs, and say nothing about the change.
const IGNORED_SWITCHES = ['--wait', '-w', '--debug', '--no-cli-pager', '--no-honor-cooldown'];
const IGNORED_WITH_VALUE = [
  '--verbose',
  '-v',
  '--profile',
  '-p',
  '--timeout',
  '--color',
  '-C',
  '--output',
  '-o',
  '--query',
];

/** A bare word has no `key`. If the key was written as a flag, `flag` holds that spelling. */
export type Argument = { key?: string; flag?: string; value: string };

/** A command that is split into parts but not yet checked. `typed` is the original text. */
export type Draft = {
  typed: string;
  clusterNames: string[];
  verb: string;
  args: Argument[];
  reason?: Reason;
  constraint?: Constraint;
};

export const isBare = ({ key }: Argument) => key === undefined;

function readFlag(word: string, rest: string[]): Argument[] {
  const [, typed = word, inline] = /^(--[^=]*|-.)=?(.+)?$/.exec(word) ?? [];
  const flag = typed.startsWith('--') ? typed.toLowerCase() : typed;
  if (IGNORED_SWITCHES.includes(flag)) return [];
  if (IGNORED_WITH_VALUE.includes(flag)) {
    if (inline === undefined && !/^-|=/.test(rest[0] ?? '')) rest.shift();
    return [];
  }
  const key = FLAGS.get(flag);
  return [key ? { key, flag, value: inline ?? rest.shift() ?? '' } : { key: flag, flag, value: inline ?? '' }];
}

export function readArguments(words: string[]): Argument[] {
  const args: Argument[] = [];
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const at = word.indexOf('=');
    if (word.startsWith('-')) args.push(...readFlag(word, rest));
    else if (at < 0) args.push({ value: word });
    else args.push({ key: word.slice(0, at).toLowerCase(), value: word.slice(at + 1) });
  }
  return args;
}
