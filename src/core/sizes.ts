// The numbers that a change can set. Each kind of resource has some of these fields.
import { z } from 'zod';
import { formatMemory } from './quantity.ts';

export const GROUP_FIELDS = ['min', 'desired', 'max'] as const;
/** A NodePool's limits. CPU is in cores, and memory in bytes. People type `nodes` as `max=`. */
export const LIMIT_FIELDS = ['cpu', 'memory', 'gpu', 'nodes'] as const;
export type LimitField = (typeof LIMIT_FIELDS)[number];
export const isLimitField = (field: Field): field is LimitField => LIMIT_FIELDS.some((limit) => limit === field);
/** The value of a limit that is not set. It is above any other, and unlike Infinity it can be stored as JSON. */
export const UNLIMITED = Number.MAX_SAFE_INTEGER;

export const FIELDS = [...GROUP_FIELDS, ...LIMIT_FIELDS] as const;
export type Field = (typeof FIELDS)[number];
export const fieldSchema = z.enum(FIELDS);

/** Only people change a bound. An autoscaler moves the other fields, so the bot does not watch them, and a timer never lowers them. */
export const BOUNDS: readonly Field[] = FIELDS.filter((field) => field !== 'desired');
export const GROUP_BOUNDS = ['min', 'max'] as const;
export const isBound = (field: Field) => BOUNDS.includes(field);

export const fieldValuesSchema = z.partialRecord(fieldSchema, z.number());
/** The values of some fields, of any kind of resource. */
export type FieldValues = z.infer<typeof fieldValuesSchema>;

/** The fields that have a value, in the order of `FIELDS`. */
export function entriesOf<Value>(values: Partial<Record<Field, Value>>): [Field, Value][] {
  return FIELDS.flatMap((field): [Field, Value][] => (values[field] === undefined ? [] : [[field, values[field]]]));
}

export const fieldsOf = (values: Partial<Record<Field, unknown>>) => entriesOf(values).map(([field]) => field);

/** A field's value, for a field that the resource is known to have. */
export const sizeOf = (values: FieldValues, field: Field) => values[field] ?? 0;

export const pickFields = (values: FieldValues, fields: readonly Field[]): FieldValues =>
  Object.fromEntries(entriesOf(values).filter(([field]) => fields.includes(field)));

export const sameBounds = (a: FieldValues, b: FieldValues) => BOUNDS.every((field) => a[field] === b[field]);
export const sameSizes = (a: FieldValues, b: FieldValues) => FIELDS.every((field) => a[field] === b[field]);

/** A value as its resource has it written. To Kubernetes, `100` and `"100"` are equal amounts but different values. */
export const spellingSchema = z.union([z.string(), z.number()]);
export type Spelling = z.infer<typeof spellingSchema>;

/** A resource's ref, for the unit in which its memory is shown. */
export type Notation = { label: string; memoryUnit?: string };

export function formatValue(field: Field, value: number, notation?: Notation): string {
  if (value === UNLIMITED) return 'unlimited';
  return field === 'memory' ? formatMemory(value, notation?.memoryUnit) : String(value);
}

/** The values as people type them: `min=2 max=5`. */
export const assignments = (values: Partial<Record<Field, number | string>>, notation?: Notation) =>
  entriesOf(values)
    .map(([field, value]) => `${field}=${typeof value === 'number' ? formatValue(field, value, notation) : value}`)
    .join(' ');

const areLimits = (values: FieldValues) => fieldsOf(values).some(isLimitField);

/** The values as a card shows them: `2/3/5` for a group, and the limits that are set, as in `cpu=100`, for a pool. */
export function formatSizes(values: FieldValues, notation?: Notation): string {
  const set = entriesOf(values).filter(([, value]) => value !== UNLIMITED);
  if (!areLimits(values)) return set.map(([, value]) => value).join('/');
  return assignments(Object.fromEntries(set), notation) || 'no limits';
}

/** What follows formatted sizes to say which is which. Limits name themselves. */
export const legendOf = (...all: FieldValues[]) => (all.every(areLimits) ? '' : ' (min/desired/max)');

export const sizesSchema = z.object({ min: z.number(), desired: z.number(), max: z.number() });
/** The three fields of a node group. */
export type Sizes = z.infer<typeof sizesSchema>;

export const unitSchema = z.enum(['nodes', 'weighted', 'vcpu', 'memory']);
export type Unit = z.infer<typeof unitSchema>;
const UNIT_NAMES = { nodes: 'node', weighted: 'capacity unit', vcpu: 'vCPU unit', memory: 'MiB unit' };

export const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);
export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;
export const amount = (count: number, unit: Unit) => plural(count, UNIT_NAMES[unit]);

/** What to call one machine. Where sizes are not node counts, "node" would suggest that they are. */
export const machine = (unit: Unit) => (unit === 'nodes' ? 'node' : 'instance');

/** The asked values that are above the live ones. */
export const onlyRaises = (asked: FieldValues, live: FieldValues): FieldValues =>
  pickFields(
    asked,
    fieldsOf(asked).filter((field) => (asked[field] ?? 0) > (live[field] ?? 0)),
  );
