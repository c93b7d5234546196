// Plans a change of a pool's limits, down to the JSON Patch that makes it.

import { title } from '../names.ts';
import type { Refused } from '../phrase.ts';
import { refuse, say } from '../phrase.ts';
import type { JsonPatch, Plan, Planned } from '../plan.ts';
import { changedFields, fieldMovesOf } from '../plan.ts';
import type { FieldValues, LimitField, Spelling } from '../sizes.ts';
import { formatValue, LIMIT_FIELDS, pickFields, UNLIMITED } from '../sizes.ts';
import type { Tracks } from '../timeline/timeline.ts';
import type { Pool } from './pool.ts';
import { LIMIT_KEYS, limitedFields, poolUnavailableReason } from './pool.ts';

/** A value that the pool has had is written as it stood. Any other keeps the type, and if it can the unit, of the live one. */
function spellingFor({ ref, nodePool }: Pool, field: LimitField, value: number, tracks: Tracks): Spelling {
  const earlier = tracks[field]?.spellings?.find((one) => one.value === value);
  if (earlier) return earlier.spelling;
  const isNumber = typeof nodePool.limitSpellings[LIMIT_KEYS[field]] === 'number';
  return isNumber && Number.isInteger(value) ? value : formatValue(field, value, ref);
}

function patchFor(pool: Pool, write: FieldValues, tracks: Tracks): JsonPatch {
  const { uid, generation, limitSpellings } = pool.nodePool;
  const edits = LIMIT_FIELDS.flatMap((field): JsonPatch => {
    const [value, path] = [write[field], `/spec/limits/${LIMIT_KEYS[field].replace('/', '~1')}`];
    if (value === undefined) return [];
    return [
      value === UNLIMITED
        ? { op: 'remove', path }
        : { op: 'add', path, value: spellingFor(pool, field, value, tracks) },
    ];
  });
  // A key cannot be added to an object that is missing.
  const parent: JsonPatch = Object.keys(limitSpellings).length ? [] : [{ op: 'add', path: '/spec/limits', value: {} }];
  return [
    { op: 'test', path: '/metadata/uid', value: uid },
    { op: 'test', path: '/metadata/generation', value: generation },
    ...parent,
    ...edits,
  ];
}

/** No limit depends on another, and lowering one removes no node. */
export function projectLimits(before: FieldValues, asked: FieldValues): Plan {
  const after = { ...before, ...asked };
  return { before, after, write: pickFields(after, changedFields({ before, after })), removed: 0 };
}

function outOfRange({ ref }: Pool, plan: Plan): Refused | undefined {
  for (const { field, from, to } of fieldMovesOf(plan)) {
    if (to < 0)
      return refuse(
        'negative-size',
        say`That would take ${title(ref)}'s ${field} limit from ${formatValue(field, from, ref)} to below 0.`,
        field,
      );
    if (to > UNLIMITED) return refuse('size-limit', say`That ${field} limit is too large.`, field);
  }
  return undefined;
}

export function planLimits(pool: Pool, asked: FieldValues, tracks: Tracks): Planned {
  const refusal = poolUnavailableReason(pool);
  if (refusal) return { kind: 'refused', refusal };
  const plan = projectLimits(pool.sizes, asked);
  if (!changedFields(plan).length) return { kind: 'unchanged', plan };
  const { generation, limitSpellings } = pool.nodePool;
  const spellings = Object.fromEntries(limitedFields(pool).map((field) => [field, limitSpellings[LIMIT_KEYS[field]]]));
  return (
    outOfRange(pool, plan) ?? {
      kind: 'change',
      plan: { ...plan, spellings, conditional: { generation, patch: patchFor(pool, plan.write, tracks) } },
    }
  );
}

/** A patch for a dry run. It changes nothing, so it can be sent before the pool is read. */
export const NO_CHANGE: JsonPatch = [{ op: 'test', path: '/kind', value: 'NodePool' }];
