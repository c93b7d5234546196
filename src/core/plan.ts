// A plan gives a resource's fields before and after a change. The resource's driver makes the plan.
import { z } from 'zod';
import type { Refused } from './phrase.ts';
import { entriesOf, fieldSchema, fieldValuesSchema, isBound, spellingSchema, UNLIMITED } from './sizes.ts';

const jsonPatchSchema = z.array(
  z.object({
    op: z.enum(['test', 'add', 'remove']),
    path: z.string(),
    value: z.union([spellingSchema, z.object({})]).optional(),
  }),
);
export type JsonPatch = z.infer<typeof jsonPatchSchema>;

export const planSchema = z.object({
  before: fieldValuesSchema,
  after: fieldValuesSchema,
  /** Exactly the fields that are sent. It is empty when the resource already has the asked values. */
  write: fieldValuesSchema,
  /** How much running capacity the change takes away, in the resource's unit. */
  removed: z.number(),
  /** How the values of `before` are written, where that matters. The timeline keeps them, to put them back exactly. */
  spellings: z.partialRecord(fieldSchema, spellingSchema).optional(),
  /** For a resource that takes a conditional write: the patch, which lands only on the generation that was read. */
  conditional: z.object({ generation: z.number(), patch: jsonPatchSchema }).optional(),
});
export type Plan = z.infer<typeof planSchema>;
export type Planned<P extends Plan = Plan> = { kind: 'change' | 'unchanged'; plan: P } | Refused;

/** Every field of the plan with its two values, also where they are equal. */
export const fieldMovesOf = ({ before, after }: Pick<Plan, 'before' | 'after'>) =>
  entriesOf(before).map(([field, from]) => ({ field, from, to: after[field] ?? from }));

const fieldsWhere = (hasMoved: (from: number, to: number) => boolean) => (plan: Pick<Plan, 'before' | 'after'>) =>
  fieldMovesOf(plan).flatMap(({ field, from, to }) => (hasMoved(from, to) ? [field] : []));

export const changedFields = fieldsWhere((from, to) => to !== from);
export const loweredFields = fieldsWhere((from, to) => to < from);
export const raisedFields = fieldsWhere((from, to) => to > from);
export const changedBounds = (plan: Plan) => changedFields(plan).filter(isBound);

/** The fields worth a row: all but the limits that are set neither before nor after. */
export const shownFields = fieldsWhere((from, to) => from !== UNLIMITED || to !== UNLIMITED);
