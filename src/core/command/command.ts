import { formatDuration } from '../duration.ts';
import type { Titled } from '../names.ts';
import { assignments, type Field, GROUP_FIELDS, type Sizes } from '../sizes.ts';
import { decode, escapeCharacters, oneLine, SETTING, splitReason } from './text.ts';
import { wordsOf } from './tidy.ts';

export const LIMITS = { command: 3000, reason: 500, size: 10_000_000, nodes: 10_000, groups: 30, replacedNodes: 10 };

/** `cluster` is the text before the slash. Like `names`, it may list several, with globs and `!exclusions`. */
export type Target = { cluster: string; names: string[]; region?: string };

/** The keys that address NodePools. */
export const LIMIT_KEYS_TYPED = ['cpu', 'memory', 'gpu'] as const;
export const hasLimitKey = (typed: Partial<Record<string, string>> = {}) =>
  LIMIT_KEYS_TYPED.some((key) => typed[key] !== undefined);

/** Digits or a quantity, after a sign when the size is relative to the live one. A relative size may be a percentage, as in `+50%`. */
export type TypedSizes = Partial<Record<Field, string>>;
export type CommandOptions = {
  forMs?: number;
  /** `at` and `until` hold the times as they were typed. `resolveTimes` converts them to instants. */
  at?: string;
  until?: string;
  /** The nodes to remove, by name or instance ID. */
  remove?: string[];
  drain?: false;
  /** For a freeze: what is approved already goes on. */
  except?: 'scheduled';
  /** For a handover: how far back to list what has ended. */
  sinceMs?: number;
  reason?: string;
};

/** Nodes by short name, full name or instance ID. Without `cluster`, they may be in any cluster. */
export type NamedNodes = { cluster?: string; nodes: string[] };

export type Command =
  | ({ verb: 'replace'; reason?: string } & NamedNodes)
  | ({ verb: 'drain' } & NamedNodes)
  | { verb: 'help' | 'form' }
  | { verb: 'status' | 'history'; target?: Target }
  | { verb: 'handover'; target?: Target; sinceMs?: number }
  | ({ verb: 'freeze' | 'unfreeze'; target: Target } & CommandOptions)
  | { verb: 'wake' | 'sleep'; target: Target; forMs?: number; reason?: string }
  | ({ verb: 'undo'; target: Target } & CommandOptions)
  | ({ verb: 'scale'; target: Target; sizes: TypedSizes } & CommandOptions);

/** A percentage is rounded away from zero, so that +10% of 3 nodes adds one. */
function absoluteSize(size: string, live: number): number {
  const number = Number.parseInt(size, 10);
  if (size.endsWith('%')) return live + Math.sign(number) * Math.ceil((Math.abs(number) * live) / 100);
  return /^[+-]/.test(size) ? live + number : number;
}

export function absoluteSizes(typed: TypedSizes, live: Sizes): Partial<Sizes> {
  const asked: Partial<Sizes> = {};
  for (const field of GROUP_FIELDS) {
    const size = typed[field];
    if (size !== undefined) asked[field] = absoluteSize(size, live[field]);
  }
  return asked;
}

const quoted = (word: string) => (/\s|^\*.*\*$/.test(word) ? `"${word}"` : word);

/** Writes names unchanged if they parse back the same. Otherwise escapes each character that tidying could alter. */
function formatNames(lead: string, names: string[]): string {
  const write = (characters: RegExp) => lead + names.map((name) => escapeCharacters(name, characters)).join(',');
  const plain = write(/[,=`]|\\(?=u)/g);
  const [, read, ...more] = wordsOf(splitReason(decode(`scale ${quoted(plain)}`)).rest);
  const readsBack =
    read === plain && !more.length && names.every((name) => name === name.trim() && !/[;/]$/.test(name));
  return quoted(readsBack ? plain : write(/[^\w*!-]|^(?=(?:min|max|desired|for)$)./gi));
}

function formatReason(reason: string): string {
  const readBack = (written: string) => splitReason(decode(`reason=${written}`)).reason?.text === reason;
  if (!/[=`]/.test(reason) && !SETTING.test(reason) && readBack(reason)) return reason;
  // The command is shown in a Slack code span, which a backtick would end.
  const inQuotes = `"${escapeCharacters(reason, /`|\\(?=u)/g)}"`;
  return readBack(inQuotes) ? inQuotes : `"${escapeCharacters(reason, /[`"“”&<]|\\(?=u)/g)}"`;
}

/**
 * Formats a command as someone would type it, without the slash command's name. The text parses back to the same
 * command.
 */
export function formatCommand(
  verb: string,
  { cluster, names, region }: Target,
  { nodes, ...sizes }: Partial<Record<Field, number | string>> = {},
  { forMs, at, until, remove, drain, except, sinceMs, reason }: CommandOptions = {},
): string {
  return [
    verb,
    names.length ? formatNames(`${cluster}/`, names) : quoted(cluster),
    region && `--region ${quoted(region)}`,
    assignments({ ...sizes, max: sizes.max ?? nodes }),
    remove?.length && formatNames('remove=', remove),
    drain === false && 'drain=no',
    at && `at=${at}`,
    until && `until=${until}`,
    forMs && `for=${formatDuration(forMs)}`,
    except && `except=${except}`,
    sinceMs && `since=${formatDuration(sinceMs)}`,
    reason && `reason=${formatReason(oneLine(reason))}`,
  ]
    .filter(Boolean)
    .join(' ');
}

export const replaceCommand = (cluster: string | undefined, nodes: string[], reason?: string) => ({
  command: formatCommand(
    'replace',
    cluster ? { cluster, names: nodes } : { cluster: nodes.join(','), names: [] },
    {},
    { reason },
  ),
});

export const scaleCommand = (
  group: Titled,
  sizes: Partial<Record<Field, number | string>>,
  extras?: CommandOptions,
) => ({
  command: formatCommand('scale', { cluster: group.cluster, names: [group.label] }, sizes, extras),
});
