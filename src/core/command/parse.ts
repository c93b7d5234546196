// Turns typed text into a command: decodes it, tokenises and tidies it, sorts the words into arguments, and checks
// them.

import { clip, type Refused, refuse, say } from '../phrase.ts';
import { type Draft, isBare, isVerb, readArguments, VERBS, type Verb } from './arguments.ts';
import { joinTimes, readTarget } from './bare-words.ts';
import { type Command, formatCommand, LIMITS, replaceCommand, type Target } from './command.ts';
import { bareDuration, formatHandover, readHandover } from './handover.ts';
import { firstWrongKey, keysLike, type Mistake, misplacedSetting, mistake, unknownVerb } from './mistakes.ts';
import { readDrain, readReplace, settingOfScale } from './nodes.ts';
import { strayWord } from './stray-words.ts';
import { decode, splitReason } from './text.ts';
import { wordsOf } from './tidy.ts';
import { formatUnderstood, understand } from './understood.ts';
import { readValues, type TypedValues } from './values.ts';
import { readWake } from './wake.ts';

export type Parsed = { kind: 'command'; command: Command } | Refused;

/** With more mistakes than this, a suggested command would be a wild guess. */
const MAX_FIXES = 8;

const parsed = (command: Command | Refused): Parsed => ('refusal' in command ? command : { kind: 'command', command });
const isMistake = (result: Parsed | Mistake): result is Mistake => 'meant' in result;

/** `clusterNames` is needed to tell Slack's bold text, `*prod/web*`, from a glob, `*-eu/web*`. */
export function parseCommand(typed: string, clusterNames: string[] = []): Parsed {
  if (typed.length > LIMITS.command) {
    return refuse(
      'command-limit',
      say`The command is too long: ${typed.length} characters, and the limit is ${LIMITS.command}.`,
    );
  }
  const { words, draft } = toDraft(typed, clusterNames);
  if (!words.length && !draft.reason) return parsed({ verb: 'form' });
  if (/^(help|--help|-h|\?)$/i.test(words[0] ?? '') || words.includes('--help')) return parsed({ verb: 'help' });

  const drain = readDrain(words, clusterNames);
  if (drain) return parsed(drain);

  const result = mistypedReason(draft) ?? check(draft);
  if (result.kind === 'command') return result;
  const { refusal } = isMistake(result) ? refuseMistake(result) : result;
  return {
    kind: 'refused',
    refusal: { ...refusal, understood: understand(withCertainFixes(draft, result, MAX_FIXES)) },
  };
}

function toDraft(typed: string, clusterNames: string[]): { words: string[]; draft: Draft } {
  const { rest, reason } = splitReason(decode(typed));
  const words = wordsOf(rest, clusterNames);
  const args = readArguments(words);
  const verb = args.find(isBare);
  const name = verb?.value ?? '';
  const draft = { typed, clusterNames, verb: isVerb(name.toLowerCase()) ? name.toLowerCase() : name, reason };
  return { words, draft: { ...draft, args: args.filter((arg) => arg !== verb) } };
}

/** Catches a misspelled `reason` key. Free text follows that key, so the command is parsed again with the key fixed. */
function mistypedReason({ typed, clusterNames, args, reason }: Draft): Mistake | undefined {
  const isLike = (key = '') =>
    !['reason', 'region'].includes(key) && /^(--)?[a-z]+$/.test(key) && keysLike(key, VERBS.scale).includes('reason');
  const key = reason ? undefined : args.find((arg) => isLike(arg.key))?.key;
  if (!key) return undefined;
  const { draft } = toDraft(typed.replace(new RegExp(`(?<=\\s)${key}(?: ?=| )`, 'i'), 'reason='), clusterNames);
  return (
    draft.reason &&
    mistake('unknown-key', say`I don't know "${clip(key, 40)}${key.startsWith('-') ? '' : '='}".`, draft)
  );
}

function check(draft: Draft): Parsed | Mistake {
  const { verb, reason } = draft;
  if (!isVerb(verb)) return unknownVerb(draft);
  const keys: string[] = VERBS[verb];
  const wrong =
    (verb === 'replace' ? settingOfScale(draft) : undefined) ??
    (verb === 'handover' ? bareDuration(draft) : undefined) ??
    misplacedSetting(draft, keys) ??
    firstWrongKey(draft, keys);
  if (wrong) return wrong;

  const args = joinTimes(draft.args);
  const settings = Object.fromEntries(args.flatMap(({ key, value }) => (key ? [[key, value]] : [])));
  const values = readValues({ reason: reason?.text, ...settings });
  if (values.kind === 'refused') return values;
  if (verb === 'replace') return parsed(readReplace(draft, values.extras.reason, draft.clusterNames));
  const read = readTarget(args);
  return strayWord({ ...draft, args }, keys, read) ?? assemble(verb, read.target, values);
}

function assemble(verb: Exclude<Verb, 'replace'>, target: Target | undefined, { sizes, extras }: TypedValues): Parsed {
  if (verb === 'status' || verb === 'history') return parsed({ verb, target });
  if (verb === 'handover') return parsed(readHandover(target, extras.sinceMs));

  if (verb === 'wake' || verb === 'sleep') return parsed(readWake(verb, target, extras));

  const needsGroup = verb === 'scale' || verb === 'undo';
  if (!target || (needsGroup && !target.names.length)) {
    const lack = target
      ? `"${clip(target.cluster, 100)}" is not enough: name a cluster and a group, with a slash between them`
      : `Say what to ${verb}`;
    return refuse('missing-target', say`${lack}. To see the names: ${{ command: 'status' }}`);
  }
  if (verb === 'freeze' && !extras.reason) {
    const command = formatCommand(verb, target, {}, { ...extras, reason: '…' });
    return refuse(
      'missing-reason',
      say`A freeze needs a reason, for those who run into it. Put it in place of the dots: ${{ command }}`,
    );
  }
  if (verb !== 'scale') return parsed({ verb, target, ...extras });
  if (!Object.keys(sizes).length && !extras.remove)
    return refuse(
      'missing-size',
      say`Say what to change, with min=, desired= or max=. A NodePool takes cpu=, memory= or gpu=.`,
    );
  return parsed({ verb, target, sizes, ...extras });
}

/** Applies the suggested fixes repeatedly. Each result is a valid command, or a mistake that could not be fixed. */
function applyFixes(draft: Draft, left: number): { draft: Draft; result: Parsed }[] {
  const result = check(draft);
  if (!isMistake(result) || !result.meant.length || !left) return [{ draft, result }];
  return result.meant.flatMap((meant) => applyFixes(meant, left - 1));
}

/** Applies fixes for as long as each mistake has only one. */
function withCertainFixes(draft: Draft, result: Parsed | Mistake, left: number): Draft {
  const [only, ...others] = isMistake(result) ? result.meant : [];
  return only && !others.length && left ? withCertainFixes(only, check(only), left - 1) : draft;
}

/** A command that lacks only its cluster may work, since the group is then looked for in every cluster. */
function offerable({ draft, result }: { draft: Draft; result: Parsed }): string | undefined {
  if (result.kind === 'command') return commandText(result.command);
  const understood = result.refusal.code === 'missing-target' ? understand(draft) : undefined;
  return understood?.target && formatUnderstood(understood, understood.target);
}

function commandText(command: Command): string {
  if (command.verb === 'replace') return replaceCommand(command.cluster, command.nodes, command.reason).command;
  if (command.verb === 'handover') return formatHandover(command);
  if (!('target' in command) || !command.target) return command.verb;
  const sizes = command.verb === 'scale' ? command.sizes : {};
  return formatCommand(command.verb, command.target, sizes, { reason: undefined, ...command });
}

function refuseMistake({ refusal, meant }: Mistake): Refused {
  const results = meant.flatMap((draft) => applyFixes(draft, MAX_FIXES));
  const commands = [...new Set(results.flatMap((end) => offerable(end) ?? []))];
  const constraint = results.find(({ draft }) => draft.constraint)?.draft.constraint;
  if (commands.length)
    return { kind: 'refused', refusal: { ...refusal, offer: { lead: 'Did you mean', commands, constraint } } };

  const obstacle = results.map(({ result }) => result).find((end) => end.kind === 'refused')?.refusal;
  // The last mistake says all there is to say about stray words.
  if (obstacle?.code === 'stray-word' && ['stray-word', 'bad-target'].includes(refusal.code))
    return { kind: 'refused', refusal: obstacle };
  if (!obstacle) return { kind: 'refused', refusal };
  return { kind: 'refused', refusal: { ...obstacle, code: refusal.code, text: say`${refusal.text} ${obstacle.text}` } };
}
