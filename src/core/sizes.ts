// The numbers that a change can set. A kind of resource uses some of these fields: a node group has min, desired and max.
import { z } from 'zod';

export const FIELDS = ['min', 'desired', 'max'] as const;
export type Field = (typeof FIELDS)[number];
export const fieldSchema = z.enum(FIELDS);

/** Only people change a bound. An autoscaler moves the other fields, so the bot does not watch them, and a timer never lowers them. */
export const BOUNDS: readonly Field[] = ['min', 'max'];
export const isBound = (field: Field) => BOUNDS.includes(field);

export const fieldValuesSchema = z.partialRecord(fieldSchema, z.number());
/** The values of some fields, of any kind of resource. */
export type FieldValues = z.infer<typeof fieldValuesSchema>;

/** The fields that have a value, in the order of `FIELDS`. */
export function entriesOf<Value>(values: Partial<Record<Field, Value>>): [Field, Value][] {
  return FIELDS.flatMap((field): [Field, Value][] => (values[field] === undefined ? [] : [[field, values[field]]]));
}

export const fieldsOf = (values: Partial<Record<Field, unknown>>) => entriesOf(values).map(([field]) => field);

export const pickFields = (values: FieldValues, fields: readonly Field[]): FieldValues =>
  Object.fromEntries(entriesOf(values).filter(([field]) => fields.includes(field)));

export const sameBounds = (a: FieldValues, b: FieldValues) => BOUNDS.every((field) => a[field] === b[field]);
export const sameSizes = (a: FieldValues, b: FieldValues) => FIELDS.every((field) => a[field] === b[field]);

/** The values as a card shows them: `2/3/5`. */
export const formatSizes = (values: FieldValues) =>
  entriesOf(values)
    .map(([, value]) => value)
    .join('/');

/** The values as people type them: `min=2 max=5`. */
export const assignments = (values: Partial<Record<Field, number | string>>) =>
  entriesOf(values)
    .map(([field, value]) => `${field}=${value}`)
    .join(' ');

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
