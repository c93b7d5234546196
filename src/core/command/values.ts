// The values of a command, read the same way from typed text and from the form.
import { parseDuration } from '../duration.ts';
import { clip, type Refused, refuse, say } from '../phrase.ts';
import { FIELDS } from '../sizes.ts';
import { type Extras, LIMITS, type TypedSizes } from './command.ts';

export type Values = { kind: 'values'; sizes: TypedSizes; extras: Extras };

export const splitNames = (list: string) => list.split(',').flatMap((name) => name.trim() || []);

export function readValues(typed: Partial<Record<string, string>>): Values | Refused {
  const sizes: TypedSizes = {};
  for (const field of FIELDS) {
    const size = typed[field];
    if (size === undefined) continue;
    const shown = `${field}=${clip(size, 40)}`;
    if (!/^[+-]?\d+$/.test(size)) {
      return refuse(
        'bad-size',
        say`${shown} is not a whole number. Write ${field}=8, or ${field}=+2 for two more.`,
        field,
      );
    }
    if (Math.abs(Number(size)) > LIMITS.size) {
      return refuse('size-limit', say`${shown} is too large: the limit is ${LIMITS.size.toLocaleString('en')}.`, field);
    }
    sizes[field] = size;
  }

  const extras: Extras = {};
  if (typed.for !== undefined) {
    const duration = parseDuration(typed.for);
    if ('problem' in duration)
      return refuse('bad-duration', say`for=${clip(typed.for, 40)} ${duration.problem}.`, 'for');
    extras.forMs = duration.ms;
  }
  // The bot's own examples end in reason=…, and pasting one gives no reason.
  if (typed.reason && /[^ .…]/.test(typed.reason)) {
    if (typed.reason.length > LIMITS.reason) {
      const text = say`The reason is too long: ${typed.reason.length} characters, and the limit is ${LIMITS.reason}.`;
      return refuse('reason-limit', text, 'reason');
    }
    extras.reason = typed.reason;
  }
  return { kind: 'values', sizes, extras };
}
