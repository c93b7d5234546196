import { parseDuration } from '../duration.ts';
import { nearest } from '../names.ts';
import { clip, type Refused, refuse, say } from '../phrase.ts';
import { FIELDS } from '../sizes.ts';
import { type Arguments, readArguments } from './arguments.ts';
import { type Command, type Extras, formatCommand, LIMITS, type Target } from './command.ts';
import { type Tidied, tidy } from './tidy.ts';
import { readValues, splitNames, type Values } from './values.ts';

/** Each verb, with the keys that it takes. */
const VERBS = {
  scale: [...FIELDS, 'for', 'reason'],
  status: [],
  history: [],
  undo: ['reason'],
  freeze: ['for', 'reason'],
  unfreeze: ['reason'],
} satisfies Record<string, string[]>;
type Verb = keyof typeof VERBS;

const isVerb = (word: string): word is Verb => Object.hasOwn(VERBS, word);
const KEYED = String.raw`(?:min|max|desired|for)(?: ?= ?|: ?(?=[+-]?\d))`;
const FLAGGED = String.raw`(?:--|[–—])nodes(?:-min|-max)?[ =]|-[NmM][ =](?=\d)`;
/** A size or a duration, with any marks or brackets around it. */
const SETTING = new RegExp(`(?<=^|[ ,;])[\`*_([]*((?:${KEYED}|${FLAGGED})[^\\s\`*_)\\]]*)\\S*`, 'gi');

export type Parsed = { kind: 'command'; command: Command } | Refused;

const parsed = (command: Command): Parsed => ({ kind: 'command', command });

export function parseCommand(typed: string): Parsed {
  if (typed.length > LIMITS.command) {
    return refuse(
      'command-limit',
      say`The command is too long: ${typed.length} characters, and the limit is ${LIMITS.command}.`,
    );
  }
  const { words: all, reason } = tidy(typed);
  // A pasted command may bring its own first word along.
  const [first, ...words] = /^(\/|eksctl$)/i.test(all[0] ?? '') ? all.slice(1) : all;
  if (first === undefined && !reason) return parsed({ verb: 'form' });
  const verb = first?.toLowerCase() ?? '';
  if (['help', '--help', '-h', '?'].includes(verb) || words.includes('--help')) return parsed({ verb: 'help' });

  const retype = (word: string, instead: string) =>
    [first, ...words, ...(reason ? [`reason=${reason.text}`] : [])]
      .map((old) => (old === word ? instead : old))
      .join(' ');
  if (!isVerb(verb)) {
    const guess = verb.includes('/') ? `scale ${first}` : nearest(verb, [...Object.keys(VERBS), 'help']);
    const hint = guess ? say`Did you mean ${{ command: retype(first ?? '', guess) }}` : say`See ${{ command: 'help' }}`;
    return refuse('unknown-verb', say`I don't know "${clip(first ?? 'reason=', 40)}". ${hint}`);
  }

  const misplaced = misplacedSetting([verb, ...words], reason);
  if (misplaced) return misplaced;
  const found = readArguments(reason ? [...words, `reason=${reason.text}`] : words, VERBS[verb], retype);
  if (found.kind === 'refused') return found;
  const values = readValues(found.pairs);
  if (values.kind === 'refused') return values;
  const target = readTarget(verb, found, values);
  return target && 'refusal' in target ? target : assemble(verb, target, values);
}

function misplacedSetting(words: string[], reason: Tidied['reason']): Refused | undefined {
  const settings = [...(reason?.text.matchAll(SETTING) ?? [])].map(([, setting]) => setting);
  if (!reason || reason.quoted || !settings.length) return undefined;
  const rest = reason.text.replace(SETTING, '').replace(/ +/g, ' ').trim();
  const command = [...words, ...settings, `reason=${rest}`].join(' ');
  return refuse(
    'misplaced',
    say`${clip(settings.join(' '), 100)} is misplaced: a reason runs to the end, so it goes last, or in quotes. ${{ command }}`,
  );
}

function readTarget(verb: Verb, { bare, pairs }: Arguments, { sizes, extras }: Values): Target | Refused | undefined {
  // eksctl puts a noun after the verb. Alone, it could as well be a name.
  const hasNoun = /^(nodegroups?|ng)$/i.test(bare[0] ?? '') && (bare.length > 1 || pairs.name !== undefined);
  const parts = [pairs.cluster ?? [], bare.slice(hasNoun ? 1 : 0), pairs.name ?? []].flat();
  const [head, ...tail] = parts;
  if (head === undefined) return undefined;

  const [cluster = '', ...path] = head.split('/');
  const list = pairs.cluster !== undefined && !path.length ? tail.shift() : path.join('/');
  const target = { cluster, names: splitNames(list ?? ''), region: pairs.region };
  const [extra] = tail;
  if (extra === undefined) return target;

  const shown = clip(extra, 40);
  const unclear = (word: string, instead: Target, more?: Extras) => {
    const command = formatCommand(verb, instead, sizes, { ...extras, ...more });
    return say`I don't understand "${clip(word, 40)}". Did you mean ${{ command }}`;
  };
  const duration = parseDuration(extra);
  if ('ms' in duration && (verb === 'scale' || verb === 'freeze'))
    return refuse('stray-word', unclear(extra, target, { forMs: duration.ms }));
  if (!target.names.length) {
    const [meant = '', ...group] = extra.split('/');
    if (group.length) return refuse('stray-word', unclear(head, { cluster: meant, names: [group.join('/')] }));
    const command = formatCommand(verb, { cluster, names: splitNames(extra) }, sizes, extras);
    const orReason =
      verb.endsWith('freeze') && !extras.reason
        ? say` Or, if that is the reason: ${{ command: formatCommand(verb, target, {}, { ...extras, reason: tail.join(' ') }) }}`
        : '';
    return refuse('bad-target', say`Put a slash between the cluster and "${shown}": ${{ command }}${orReason}`);
  }
  const hint = /^[+-]?\d+$/.test(extra)
    ? `Say which size it is: min=${shown}, desired=${shown} or max=${shown}.`
    : 'Sizes are written max=8, several groups web,api, and free text goes after reason=.';
  return refuse('stray-word', say`I don't understand "${shown}". ${hint}`);
}

function assemble(verb: Verb, target: Target | undefined, { sizes, extras }: Values): Parsed {
  const hasSizes = Object.keys(sizes).length > 0;
  if (hasSizes && verb !== 'scale')
    return refuse('unknown-key', say`${verb} takes no sizes. See ${{ command: 'help' }}`);
  if (verb === 'status' || verb === 'history') return parsed({ verb, target });

  const needsGroup = verb === 'scale' || verb === 'undo';
  if (!target || (needsGroup && !target.names.length)) {
    const command = formatCommand(verb, { cluster: 'CLUSTER', names: needsGroup ? ['GROUP'] : [] }, sizes, extras);
    const lack = target
      ? `"${clip(target.cluster, 100)}" is not enough: name a cluster and a group`
      : `Say what to ${verb}`;
    return refuse('missing-target', say`${lack}, as in ${{ command }} To see the names: ${{ command: 'status' }}`);
  }
  if (verb === 'freeze' && !extras.reason) {
    const command = formatCommand(verb, target, {}, { ...extras, reason: '…' });
    return refuse('missing-reason', say`A freeze needs a reason, for those who run into it: ${{ command }}`);
  }
  if (verb !== 'scale') return parsed({ verb, target, ...extras });
  if (!hasSizes) {
    const command = formatCommand(verb, target, { max: '+2' }, extras);
    return refuse('missing-size', say`Say what to change, with min=, desired= or max=. For example: ${{ command }}`);
  }
  return parsed({ verb, target, sizes, ...extras });
}
