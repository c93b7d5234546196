// What a refusal carries so that a suggestion can be checked, or the form opened in its place.

import type { Field, FieldValues } from './sizes.ts';
import { FIELDS } from './sizes.ts';

/** What could be read of a `scale` or `undo` that was refused. `settings` are by key, as typed, and may be invalid. */
export type Understood = {
  typed: string;
  verb: 'scale' | 'undo';
  target?: { cluster: string; names: string[]; region?: string };
  settings: Partial<Record<string, string>>;
};

/** What the form opens with. `texts`, `times` and `ticked` are by field, and `typed` is the command that they come from. */
export type FormValues = {
  typed?: string;
  cluster?: string;
  groups?: string[];
  texts?: Partial<Record<string, string>>;
  times?: { at?: number; until?: number };
  ticked?: string[];
};

/** What a suggestion must keep to when the text named no size, or gave a direction. Only live sizes can tell if it does. */
export type Constraint = 'removes-none' | 'raises-only' | 'lowers-only';

export function breaksConstraint(
  { before, after }: Record<'before' | 'after', FieldValues>,
  constraint?: Constraint,
): boolean {
  const growth = (field: Field) => (after[field] ?? 0) - (before[field] ?? 0);
  if (constraint === 'raises-only') return FIELDS.some((field) => growth(field) < 0);
  if (constraint === 'lowers-only') return FIELDS.some((field) => growth(field) > 0);
  return constraint === 'removes-none' && growth('desired') < 0;
}
