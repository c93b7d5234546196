import { z } from 'zod';

export const FIELDS = ['min', 'desired', 'max'] as const;
export const BOUNDS = ['min', 'max'] as const;
export type Field = (typeof FIELDS)[number];

export const sizesSchema = z.object({ min: z.number(), desired: z.number(), max: z.number() });
export type Sizes = z.infer<typeof sizesSchema>;

export const unitSchema = z.enum(['nodes', 'weighted', 'vcpu', 'memory']);
export type Unit = z.infer<typeof unitSchema>;

const UNIT_NAMES = { nodes: 'node', weighted: 'capacity unit', vcpu: 'vCPU unit', memory: 'MiB unit' };

export const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);
export const sameBounds = (a: Sizes, b: Sizes) => a.min === b.min && a.max === b.max;
export const sameSizes = (a: Partial<Sizes>, b: Partial<Sizes>) => FIELDS.every((field) => a[field] === b[field]);

export const formatSizes = ({ min, desired, max }: Sizes) => `${min}/${desired}/${max}`;
export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;
export const amount = (count: number, unit: Unit) => plural(count, UNIT_NAMES[unit]);

/** What to call one machine. Where sizes are not node counts, "node" would suggest that they are. */
export const machine = (unit: Unit) => (unit === 'nodes' ? 'node' : 'instance');

/** Sizes as they are typed: `min=2 max=5`. */
export function assignments(sizes: Partial<Record<Field, number | string>>): string {
  return FIELDS.flatMap((field) => (sizes[field] === undefined ? [] : `${field}=${sizes[field]}`)).join(' ');
}
