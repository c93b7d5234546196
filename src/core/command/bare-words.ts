// Handles words that have no key: the rest of a time, the target, and stray words, for which a fix may be suggested.
import { parseDuration } from '../duration.ts';
import { clip, say } from '../phrase.ts';
import { FIELDS } from '../sizes.ts';
import { type Argument, type Draft, isBare } from './arguments.ts';
import { formatCommand, type Target } from './command.ts';
import { type Mistake, mistake } from './mistakes.ts';
import { isMoment, momentLength } from './moment.ts';
import { decode, splitReason } from './text.ts';
import { wordsOf } from './tidy.ts';
import { tokenise } from './tokens.ts';
import { splitNames } from './values.ts';

const NOUN = /^(nodegroups?|ng)$/i;
const FILLER = /^(up|down|out|in|the|cluster|group|please)$/i;
/** A reason is not expected to have more words than this, so no fix is suggested for more stray words. */
const MAX_STRAY_WORDS = 100;
const NUMBER = /^[+-]?\d+$/;

/** Words such as "by 2" or "at noon" describe the change, and must not be suggested as a reason or a group name. */
const describesChange = (word: string) =>
  /^[+-]?\d|^!|^(at|until|for|by|up|down|remove|drain|min|max|desired)$/i.test(word) || isMoment(`${word} 06:00`);

const valueFor = (args: Argument[], key: string) => args.find((arg) => arg.key === key)?.value;

/**
 * Joins the bare words after at= or until= into the time. If the target has not appeared yet, only the words that read
 * as a time are joined.
 */
export function joinTimes(typed: Argument[]): Argument[] {
  const args: Argument[] = [];
  const rest = [...typed];
  for (let arg = rest.shift(); arg; arg = rest.shift()) {
    if (arg.key !== 'at' && arg.key !== 'until') {
      args.push(arg);
      continue;
    }
    const end = rest.findIndex((next) => !isBare(next));
    const words = [arg, ...rest.slice(0, end < 0 ? undefined : end)].map(({ value }) => value);
    const hasTarget = args.some(({ key, value }) => (key ? key === 'name' : !NOUN.test(value)));
    const length = hasTarget ? words.length : momentLength(words);
    rest.splice(0, length - 1);
    args.push({ ...arg, value: words.slice(0, length).join(' ').trim() });
  }
  return args;
}

/** The arguments that may name a target, in the order in which they are read. */
function targetArguments(args: Argument[]): Argument[] {
  const withKey = (key: string) => args.filter((arg) => arg.key === key);
  const bare = args.filter(isBare);
  // eksctl puts "nodegroup" after the verb. If no other name is given, that word is taken as the name.
  const hasNoun = NOUN.test(bare[0]?.value ?? '') && (bare.length > 1 || withKey('name').length > 0);
  const asg = withKey('asg');
  // The AWS CLI's Auto Scaling commands name no cluster.
  const anyCluster = asg.length ? [{ key: 'cluster', value: '*' }] : [];
  const [cluster] = [...withKey('cluster'), ...anyCluster];
  return [cluster ?? [], asg, bare.slice(hasNoun ? 1 : 0), withKey('name')].flat();
}

type TargetReading = { target?: Target; used: Argument[]; strays: Argument[] };

export function readTarget(args: Argument[]): TargetReading {
  const parts = targetArguments(args);
  const [head, next] = parts;
  if (!head) return { used: [], strays: [] };
  const [cluster = '', ...path] = head.value.split('/');
  const isClusterSeparate = head.key === 'cluster' && !path.length;
  const names =
    isClusterSeparate && next?.key === 'asg'
      ? [next.value]
      : splitNames((isClusterSeparate ? next?.value : path.join('/')) ?? '');
  const count = isClusterSeparate ? 2 : 1;
  return {
    target: { cluster, names, region: valueFor(args, 'region') },
    used: parts.slice(0, count),
    strays: parts.slice(count),
  };
}

/** Recovers the words as they were typed. Tidying drops apostrophes and similar marks, which a reason should keep. */
function asTyped({ typed }: Draft, words: string[]): string {
  const tokens = tokenise(splitReason(decode(typed)).rest);
  const tidied = words.join(' ');
  const tails = [0, 1, 2, 3, -1].map((more) => tokens.slice(-words.length - more).join(' '));
  return tails.find((tail) => wordsOf(tail).join(' ') === tidied)?.replace(/^["“](.*)["”]$/, '$1') ?? tidied;
}

/** Returns the settings that a word may stand for, as one list for each possible meaning. */
function asSettings(word: string, unsetKeys: string[]): Argument[][] {
  if (NUMBER.test(word))
    return ['desired', 'max'].filter((key) => unsetKeys.includes(key)).map((key) => [{ key, value: word }]);
  const sizes = /^(\d+)\/(\d+)\/(\d+)$/.exec(word)?.slice(1);
  if (sizes && unsetKeys.includes('max')) return [FIELDS.map((key, at) => ({ key, value: sizes[at] ?? '' }))];
  return 'ms' in parseDuration(word) && unsetKeys.includes('for') ? [[{ key: 'for', value: word }]] : [];
}

function asTimes(words: string[], unsetKeys: string[]): Argument[] {
  const [, typed, value = ''] = /^(?:(at|until) )?(.*)$/i.exec(words.join(' ')) ?? [];
  const keys = typed ? [typed.toLowerCase()] : ['at', 'until'];
  return isMoment(value) ? keys.filter((key) => unsetKeys.includes(key)).map((key) => ({ key, value })) : [];
}

export function strayWord(draft: Draft, keys: string[], { target, used, strays }: TargetReading): Mistake | undefined {
  const [[head], [stray]] = [used, strays];
  if (!target || !head || !stray) return undefined;
  const { args, reason, verb } = draft;
  const without = (gone: Argument[], ...added: Argument[]) => ({
    ...draft,
    args: [
      ...added.filter(isBare),
      ...args.filter((arg) => !gone.includes(arg)),
      ...added.filter((arg) => !isBare(arg)),
    ],
  });
  const retarget = (cluster: string, names: string[]) =>
    without([...used, stray, ...args.filter((arg) => isBare(arg) && NOUN.test(arg.value) && !strays.includes(arg))], {
      value: `${cluster}/${names.join(',')}`,
    });
  const unclear = (
    word: string,
    meant: Draft[],
    hint = 'Sizes are written max=8, several groups web,api, and free text goes after reason=.',
  ) => mistake('stray-word', say`I don't understand "${clip(word, 40)}".${meant.length ? '' : ` ${hint}`}`, ...meant);

  const word = stray.value;
  const shown = clip(word, 40);
  if (strays.length > MAX_STRAY_WORDS) return unclear(word, []);
  if (FILLER.test(head.value) && isBare(head)) return unclear(head.value, [without([head])]);
  if (/^(to|nodes?)$/i.test(word) && verb === 'scale' && target.names.length) return unclear(word, [without([stray])]);

  const unsetKeys = keys.filter((key) => valueFor(args, key) === undefined);
  const words = strays.map(({ value }) => value);
  const times = asTimes(words, unsetKeys).map((time) => without(strays, time));
  if (times.length) return unclear(words.join(' '), times);
  const isNumber = NUMBER.test(word) && verb === 'scale';
  // With several bare numbers, there is no telling which size each one means.
  const isOneOfSeveral = isNumber && strays.filter(({ value }) => NUMBER.test(value)).length > 1;
  const settings = isOneOfSeveral ? [] : asSettings(word, unsetKeys).map((added) => without([stray], ...added));
  if (settings.length || isNumber)
    return unclear(word, settings, `Say which size it is: min=${shown}, desired=${shown} or max=${shown}.`);

  if (word.includes('/')) {
    const other = readTarget([{ value: word }]).target ?? target;
    if (other.cluster === target.cluster)
      return unclear(word, [retarget(target.cluster, [...target.names, ...other.names])]);
    const isSameGroup = other.names.join() === target.names.join();
    return unclear(word, isSameGroup ? [retarget(`${target.cluster},${other.cluster}`, target.names)] : []);
  }

  const asReason =
    unsetKeys.includes('reason') && !reason && !words.some(describesChange) && strays.every(isBare)
      ? [{ ...without(strays), reason: { text: asTyped(draft, words), quoted: true } }]
      : [];
  const asGroup = retarget(target.cluster, [...target.names, word]);
  const isFreeze = verb.endsWith('freeze');
  if (!target.names.length) {
    const fact = say`Put a slash between the cluster and "${shown}".`;
    if (!isFreeze || !asReason.length) return mistake('bad-target', fact, asGroup);
    const template = formatCommand(verb, { ...target, names: splitNames(word) }, {}, { reason: '…' });
    const text = say`"${shown}" could be a group or the reason.`;
    if (verb === 'freeze' && words.length === 1)
      return mistake('bad-target', say`${text} For the group: ${{ command: template }}`, ...asReason);
    return mistake('bad-target', text, ...asReason, asGroup);
  }
  const followsTarget = args[args.indexOf(stray) - 1] === used.at(-1);
  if (word.startsWith('!') || (followsTarget && !isFreeze && !describesChange(word))) return unclear(word, [asGroup]);
  return unclear(word, words.length === 1 && !describesChange(word) ? [...asReason, asGroup] : asReason);
}
