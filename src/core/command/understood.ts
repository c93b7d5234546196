// Keeps what could be read of a command that was refused, so that the form can open with it.

import type { Understood } from '../suggestion.ts';
import { type Draft, isBare, isSize, isVerb } from './arguments.ts';
import { joinTimes, readTarget } from './bare-words.ts';
import { formatCommand, type Target } from './command.ts';
import { readValues } from './values.ts';

/** Returns undefined unless the text is, or looks like, a `scale` or an `undo`. */
export function understand(draft: Draft): Understood | undefined {
  const args = joinTimes(draft.args);
  const withSlash = args.find((arg) => isBare(arg) && /[a-z*].*\//i.test(arg.value));
  const isChange = isVerb(draft.verb)
    ? /^(scale|undo)$/.test(draft.verb)
    : withSlash || args.some(({ key }) => isSize(key));
  if (!isChange) return undefined;
  // A key that is given twice was not understood.
  const once = args.filter(({ key }) => args.filter((other) => other.key === key).length === 1);
  const settings = Object.fromEntries(once.flatMap(({ key, value }) => (key ? [[key, value]] : [])));
  return {
    typed: draft.typed,
    verb: draft.verb === 'undo' ? 'undo' : 'scale',
    target: readTarget(withSlash ? [withSlash] : args).target,
    settings: { reason: draft.reason?.text, ...settings },
  };
}

/** Writes what was understood as a command for `target`, unless one of its values is not valid. */
export function formatUnderstood({ verb, settings }: Understood, target: Target): string | undefined {
  const values = readValues(settings);
  return values.kind === 'refused' ? undefined : formatCommand(verb, target, values.sizes, values.extras);
}
