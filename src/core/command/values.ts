// The values of a command, read the same way from typed text and from the form.
import { parseDuration } from '../duration.ts';
import { clip, type Refused, refuse, say } from '../phrase.ts';
import { isLimitField } from '../sizes.ts';
import { SIZE_KEYS } from './arguments.ts';
import { type CommandOptions, hasLimitKey, LIMITS, type TypedSizes } from './command.ts';
import { readLimit } from './limit-values.ts';
import { isMoment, unreadableTime } from './moment.ts';
import { oneLine, unescaped } from './text.ts';

export type TypedValues = { kind: 'values'; sizes: TypedSizes; extras: CommandOptions };

type Typed = Partial<Record<string, string>>;

export const splitNames = (list: string) => list.split(',').flatMap((name) => unescaped(name.trim()) || []);

/** The bot's examples end in reason=…, so a reason made only of dots does not count. */
export const isReason = (text: string | undefined): text is string => /[^ .…]/.test(oneLine(text ?? ''));

function readTimes(typed: Typed): CommandOptions | Refused {
  const times: CommandOptions = {};
  for (const key of ['for', 'since'] as const) {
    const text = typed[key];
    if (text === undefined) continue;
    const duration = parseDuration(text);
    if ('problem' in duration) return refuse('bad-duration', say`${key}=${clip(text, 40)} ${duration.problem}.`, key);
    times[`${key}Ms`] = duration.ms;
  }
  for (const key of ['at', 'until'] as const) {
    const text = typed[key]?.replace(/[.,;]$/, '').replace(/, ?(?=\d\d?\b[: ]|\d\d?[ap])/i, ' ');
    if (text === undefined) continue;
    if (!isMoment(text)) return unreadableTime(key, text);
    times[key] = text;
  }
  if (times.forMs && times.until)
    return refuse('conflicting-keys', say`for= and until= both set the end. Keep the one you mean.`, 'until');
  return times;
}

function readRemoval(typed: Typed): CommandOptions | Refused {
  const removal: CommandOptions = {};
  if (typed.drain !== undefined) {
    if (/^(no|false|off)$/i.test(typed.drain)) removal.drain = false;
    else if (!/^(yes|true|on)$/i.test(typed.drain))
      return refuse('bad-drain', say`drain=${clip(typed.drain, 40)} must be drain=yes or drain=no.`, 'drain');
  }
  if (typed.remove === undefined) return removal;

  const remove = [...new Set(splitNames(typed.remove))];
  if (!remove.length) return refuse('missing-value', say`remove= needs the names or instance IDs of nodes.`, 'remove');
  const conflict =
    (typed.desired !== undefined && 'desired=: it lowers desired by as many nodes as it names') ||
    (removal.drain === false && 'drain=no: without a drain, AWS picks the nodes') ||
    (typed.at !== undefined && 'at=: the nodes may be others by then');
  if (conflict)
    return refuse('conflicting-keys', say`remove= does not go with ${conflict}. Keep the one you mean.`, 'remove');
  return { remove };
}

function mixedKeys(typed: Typed): Refused | undefined {
  const key = hasLimitKey(typed) ? ['min', 'desired', 'remove'].find((one) => typed[one] !== undefined) : undefined;
  const text = say`${key ?? ''}= is for node groups, and cpu=, memory= and gpu= are for NodePools. Send a command for each kind.`;
  return key ? refuse('conflicting-keys', text, key) : undefined;
}

export function readValues(typed: Typed): TypedValues | Refused {
  const mixed = mixedKeys(typed);
  if (mixed) return mixed;
  const sizes: TypedSizes = {};
  for (const field of SIZE_KEYS) {
    const size = typed[field];
    if (size === undefined) continue;
    const shown = `${field}=${clip(size, 40)}`;
    if (/^\d+%$/.test(size))
      return refuse(
        'bad-size',
        say`${shown} needs a sign. Write ${field}=+${clip(size, 10)} for more, or ${field}=-${clip(size, 10)} for fewer.`,
        field,
      );
    if (isLimitField(field) && !/^[+-]\d+%$/.test(size)) {
      const limit = readLimit(field, size);
      if (typeof limit !== 'string') return limit;
      sizes[field] = limit;
      continue;
    }
    if (!/^(\d+|[+-]\d+%?)$/.test(size)) {
      return refuse(
        'bad-size',
        say`${shown} is not a whole number. Write ${field}=8, or ${field}=+2 for two more.`,
        field,
      );
    }
    if (Math.abs(Number.parseInt(size, 10)) > LIMITS.size) {
      return refuse('size-limit', say`${shown} is too large: the limit is ${LIMITS.size.toLocaleString('en')}.`, field);
    }
    sizes[field] = size;
  }

  const times = readTimes(typed);
  if ('refusal' in times) return times;
  const removal = readRemoval(typed);
  if ('refusal' in removal) return removal;

  const extras = { ...times, ...removal };
  if (typed.except !== undefined) {
    if (!/^scheduled[.,;]?$/i.test(typed.except))
      return refuse(
        'bad-except',
        say`I don't know except=${clip(typed.except, 40)}. Write except=scheduled to let approved starts and restores go on. To leave a group out, put !name in the list of groups.`,
      );
    extras.except = 'scheduled';
  }
  if (isReason(typed.reason)) {
    if (typed.reason.length > LIMITS.reason) {
      const text = say`The reason is too long: ${typed.reason.length} characters, and the limit is ${LIMITS.reason}.`;
      return refuse('reason-limit', text, 'reason');
    }
    extras.reason = typed.reason;
  }
  return { kind: 'values', sizes, extras };
}
