// From the sizes that someone typed to a pool's limits, and the right command for a key of the other kind.

import type { CommandOptions, TypedSizes } from '../command/command.ts';
import { scaleCommand } from '../command/command.ts';
import type { Titled } from '../names.ts';
import { title } from '../names.ts';
import type { Phrase, Refused } from '../phrase.ts';
import { refuse, say } from '../phrase.ts';
import { amountOf, bytesIn, GIB } from '../quantity.ts';
import type { Field, FieldValues, LimitField, Notation } from '../sizes.ts';
import { fieldsOf, formatValue, LIMIT_FIELDS, UNLIMITED } from '../sizes.ts';
import type { Constraint } from '../suggestion.ts';
import type { Limits, Pool } from './pool.ts';
import { limitedFields } from './pool.ts';

/** The amount to which a computed limit is rounded: a whole CPU, GPU or node, or a Gi of memory or a smaller unit of the pool's. */
function stepOf(field: Field, { memoryUnit = 'Gi' }: Notation): number {
  if (field !== 'memory') return 1;
  return Math.min(bytesIn(memoryUnit), memoryUnit.endsWith('i') ? GIB : bytesIn('G'));
}

export const roundUp = (field: Field, amount: number, notation: Notation) =>
  Math.ceil(amount / stepOf(field, notation) - 1e-9) * stepOf(field, notation);

export const roundDown = (field: Field, amount: number, notation: Notation) =>
  amount - (amount % stepOf(field, notation));

const signOf = (size: string) => /^[+-]?/.exec(size)?.[0] ?? '';
const unsigned = (size: string) => size.replace(/^[+-]/, '');

function amountTyped(field: LimitField, size: string): number {
  const amount = amountOf(field, unsigned(size));
  return field === 'cpu' ? amount / 1000 : amount;
}

/** A percentage is rounded away from zero. */
function absoluteLimit({ ref, sizes }: Pool, field: LimitField, size: string): number {
  if (size === 'unlimited') return UNLIMITED;
  if (!signOf(size)) return amountTyped(field, size);
  const live = sizes[field];
  const by = size.endsWith('%')
    ? roundUp(field, (Number.parseInt(unsigned(size), 10) * live) / 100, ref)
    : amountTyped(field, size);
  const sum = size.startsWith('-') ? live - by : live + by;
  if (field === 'cpu') return Math.round(sum * 1000) / 1000;
  // 400Gi and 100G add up to a number that nobody could read. A sum below zero must stay so, to be refused.
  return field === 'memory' && sum > 0 && sum % bytesIn('Mi') && sum % bytesIn('M') ? roundUp(field, sum, ref) : sum;
}

/** `isAlone`: the command names nothing else. */
export type TypedInput = { sizes: TypedSizes; extras: CommandOptions; isAlone: boolean };

function withRightCommand(
  fact: Phrase,
  ref: Titled,
  sizes: TypedSizes,
  { extras, isAlone }: TypedInput,
  constraint?: Constraint,
): Refused {
  const { refusal } = refuse('wrong-key', fact);
  if (!fieldsOf(sizes).length || extras.remove) return { kind: 'refused', refusal };
  const lead = isAlone ? 'For about as much:' : `For about as much, in ${ref.label} alone:`;
  const commands = [scaleCommand(ref, sizes, { ...extras, drain: undefined }).command];
  return { kind: 'refused', refusal: { ...refusal, offer: { lead, commands, constraint } } };
}

/** Answers min=, desired= or max= for a pool with the limits that as many of its nodes would take. */
function refuseGroupKeys(pool: Pool, input: TypedInput): Refused {
  const { ref, usage } = pool;
  const { min, desired, max, ...limits } = input.sizes;
  const size = max ?? desired ?? min;
  const limited = limitedFields(pool).filter((field) => field !== 'gpu' || usage.gpu > 0 || usage.nodes === 0);
  const alike = (field: LimitField, nodes: string) =>
    nodes.endsWith('%')
      ? nodes
      : signOf(nodes) + formatValue(field, roundUp(field, Number(unsigned(nodes)) * ref.nodeSize[field], ref), ref);
  const fields: LimitField[] = limited.length ? limited : ['cpu'];
  const sizes = { ...Object.fromEntries(size ? fields.map((field) => [field, alike(field, size)]) : []), ...limits };
  const keys = `cpu=, memory=${limited.includes('nodes') ? ', gpu= or max=' : ' or gpu='}`;
  const removal = input.extras.remove ? say` ${KARPENTER_REMOVES}` : '';
  const fact = say`${title(ref)} is a NodePool. Karpenter decides how many nodes it runs, within limits that you set with ${keys}.${removal}`;
  // A number of nodes to keep running is no reason to lower a limit.
  return withRightCommand(fact, ref, sizes, input, max === undefined ? 'raises-only' : undefined);
}

const KARPENTER_REMOVES = say`Karpenter drains a node after ${{ literal: 'kubectl delete node' }}, and starts another if its pods need one.`;

/** `max=` means `limits.nodes`, in a pool that has that limit. */
export function askedOfPool(pool: Pool, input: TypedInput): { asked: FieldValues } | Refused {
  const { min, desired, max, ...limits } = input.sizes;
  const hasGroupKey = min ?? desired ?? input.extras.remove ?? (pool.sizes.nodes === UNLIMITED ? max : undefined);
  if (hasGroupKey !== undefined) return refuseGroupKeys(pool, input);
  const typed = { ...limits, nodes: max };
  const asked: FieldValues = {};
  for (const field of LIMIT_FIELDS) {
    const size = typed[field];
    if (size === undefined) continue;
    if (signOf(size) && pool.sizes[field] === UNLIMITED)
      return refuse(
        'no-limit',
        say`${title(pool.ref)} has no ${field} limit, so ${field}=${size} has nothing to start from. To set one, give a size without a sign.`,
        field,
      );
    asked[field] = absoluteLimit(pool, field, size);
  }
  return { asked };
}

/** Answers cpu=, memory= or gpu= for a group with the max that gives as much. `perUnit` is what one of its units has. */
export function refusePoolKeys(ref: Titled, perUnit: Limits, input: TypedInput): Refused {
  const fact = say`${title(ref)} is a node group, which you size with min=, desired= and max=. Only a NodePool has limits on CPU, memory and GPUs.`;
  const typed = LIMIT_FIELDS.flatMap((field) => {
    const size = input.sizes[field];
    return size === undefined || size === 'unlimited' ? [] : [{ field, size }];
  });
  const alike = typed
    .map(({ field, size }) =>
      size.endsWith('%') ? size : signOf(size) + Math.ceil(amountTyped(field, size) / perUnit[field]),
    )
    .sort((a, b) => Number.parseInt(b, 10) - Number.parseInt(a, 10));
  const isOneForm = new Set(alike.map((size) => size.replace(/\d+/, ''))).size === 1;
  const max = input.sizes.max ?? (isOneForm ? alike[0] : undefined);
  // Lowering a pool's limit removes no node, so the command that stands in for it must not either.
  return withRightCommand(fact, ref, { max }, input, 'removes-none');
}
