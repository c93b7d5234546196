import { z } from 'zod';
import { LIMITS } from './command/command.ts';
import { type Group, title, unavailableReason } from './node-group/group.ts';
import { type Refused, refuse, say } from './phrase.ts';
import { BOUNDS, clamp, FIELDS, type Sizes, sameSizes, sizesSchema } from './sizes.ts';

export const planSchema = z.object({
  before: sizesSchema,
  after: sizesSchema,
  /** Exactly the fields that go to AWS. Empty when the group is there already. */
  write: sizesSchema.partial(),
  removed: z.number(),
});
export type Plan = z.infer<typeof planSchema>;

export type Planned = { kind: 'change' | 'unchanged'; plan: Plan } | Refused;

export const changedFields = ({ before, after }: Plan) => FIELDS.filter((field) => before[field] !== after[field]);
export const changedBounds = ({ before, after }: Plan) => BOUNDS.filter((bound) => before[bound] !== after[bound]);
export const loweredFields = ({ before, after }: Plan) => FIELDS.filter((field) => after[field] < before[field]);
export const raisedFields = ({ before, after }: Plan) => FIELDS.filter((field) => after[field] > before[field]);

export function planChange(group: Group, asked: Partial<Sizes>): Planned {
  const refusal = unavailableReason(group);
  if (refusal) return { kind: 'refused', refusal };

  const before = group.sizes;
  const { min = before.min, max = before.max } = asked;
  const after = { min, desired: asked.desired ?? clamp(before.desired, min, max), max };
  if (sameSizes(before, after)) return { kind: 'unchanged', plan: { before, after, write: {}, removed: 0 } };

  return (
    outOfRange(group, asked) ??
    contradiction(group, asked, after) ?? {
      kind: 'change',
      plan: {
        before,
        after,
        write: writeFor(group, asked, after),
        removed: Math.max(before.desired - after.desired, 0),
      },
    }
  );
}

function writeFor({ sizes: before, eksCopy }: Group, asked: Partial<Sizes>, after: Sizes): Partial<Sizes> {
  const write: Partial<Sizes> = {};
  for (const bound of BOUNDS) if (after[bound] !== before[bound]) write[bound] = after[bound];
  if (asked.desired !== undefined) write.desired = after.desired;
  // A plain ASG moves desired into the new bounds itself, atomically.
  if (!eksCopy) return write;

  // EKS rejects bounds that exclude desired. And it may push its own old copy of any size that we leave out.
  for (const field of FIELDS) {
    if (after[field] !== before[field] || eksCopy[field] !== before[field]) write[field] = after[field];
  }
  return write;
}

function outOfRange({ ref, sizes }: Group, asked: Partial<Sizes>): Refused | undefined {
  const limit = ref.unit === 'nodes' ? LIMITS.nodes : LIMITS.size;
  for (const field of FIELDS) {
    const size = asked[field] ?? sizes[field];
    if (size < 0) {
      return refuse(
        'negative-size',
        say`That would take ${title(ref)}'s ${field} from ${sizes[field]} to ${size}, below 0.`,
        field,
      );
    }
    if (size > Math.max(limit, sizes[field])) {
      return refuse(
        'size-limit',
        say`${field}=${size} is too large: the limit is ${limit.toLocaleString('en')}.`,
        field,
      );
    }
  }
  return undefined;
}

export const leastMaxOf = ({ ref }: Group) => (ref.kind === 'managed' ? 1 : 0);

function contradiction(group: Group, asked: Partial<Sizes>, { min, desired, max }: Sizes): Refused | undefined {
  const name = title(group.ref);
  if (max < leastMaxOf(group))
    return refuse('max-zero', say`EKS needs a max of at least 1 on ${name}; desired can still be 0.`, 'max');
  if (min > max)
    return refuse(
      'min-above-max',
      say`Min ${min} would be above max ${max} on ${name}.`,
      asked.min === undefined ? 'max' : 'min',
    );
  if (desired > max)
    return refuse('desired-above-max', say`Desired ${desired} is above ${name}'s max of ${max}.`, 'desired');
  if (desired < min)
    return refuse('desired-below-min', say`Desired ${desired} is below ${name}'s min of ${min}.`, 'desired');
  return undefined;
}
