import { formatDuration } from '../duration.ts';
import type { GroupRef } from '../group.ts';
import { assignments, FIELDS, type Field, type Sizes } from '../sizes.ts';

export const LIMITS = { command: 3000, reason: 500, size: 10_000_000, nodes: 10_000, groups: 30 };

export type Target = { cluster: string; names: string[]; region?: string };

/** Digits, after a sign when the size is relative to the live one. */
export type TypedSizes = Partial<Record<Field, string>>;
export type Extras = { forMs?: number; reason?: string };

export type Command =
  | { verb: 'help' | 'form' }
  | { verb: 'status' | 'history'; target?: Target }
  | ({ verb: 'freeze' | 'unfreeze'; target: Target } & Extras)
  | ({ verb: 'undo'; target: Target } & Extras)
  | ({ verb: 'scale'; target: Target; sizes: TypedSizes } & Extras);

export function absolute(typed: TypedSizes, live: Sizes): Partial<Sizes> {
  const asked: Partial<Sizes> = {};
  for (const field of FIELDS) {
    const size = typed[field];
    if (size !== undefined) asked[field] = Number(size) + (/^[+-]/.test(size) ? live[field] : 0);
  }
  return asked;
}

/** A command as someone would type it, without the slash command's own name. */
export function formatCommand(
  verb: string,
  { cluster, names }: Target,
  sizes: Partial<Record<Field, number | string>> = {},
  { forMs, reason }: Extras = {},
): string {
  const target = names.length ? `${cluster}/${names.join(',')}` : cluster;
  return [
    verb,
    /\s/.test(target) ? `"${target}"` : target,
    assignments(sizes),
    forMs && `for=${formatDuration(forMs)}`,
    reason && `reason=${reason.includes('=') ? `"${reason}"` : reason}`,
  ]
    .filter(Boolean)
    .join(' ');
}

export const scaleCommand = (group: GroupRef, sizes: Partial<Sizes>, extras?: Extras) => ({
  command: formatCommand('scale', { cluster: group.cluster, names: [group.label] }, sizes, extras),
});
