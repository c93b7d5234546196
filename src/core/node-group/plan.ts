import { LIMITS } from '../command/command.ts';
import { title } from '../names.ts';
import { type Refused, refuse, say } from '../phrase.ts';
import type { Plan, Planned } from '../plan.ts';
import { clamp, type FieldValues, GROUP_BOUNDS, GROUP_FIELDS, type Sizes, sameSizes } from '../sizes.ts';
import { type Group, unavailableReason } from './group.ts';

export type GroupPlan = Plan & { before: Sizes; after: Sizes };

/** Reads stored values as a node group's, which always has all three. */
export const asSizes = ({ min = 0, desired = 0, max = 0 }: FieldValues): Sizes => ({ min, desired, max });

export const asGroupPlan = (plan: Plan): GroupPlan => ({
  ...plan,
  before: asSizes(plan.before),
  after: asSizes(plan.after),
});

/** Desired moves only if it is asked for, or if a new bound forces it. */
function planBetween(before: Sizes, asked: FieldValues): GroupPlan {
  const { min = before.min, max = before.max } = asked;
  const after = { min, desired: asked.desired ?? clamp(before.desired, min, max), max };
  return { before, after, write: {}, removed: Math.max(before.desired - after.desired, 0) };
}

/** Returns undefined if the sizes would contradict each other. */
export function projectChange(before: Sizes, asked: FieldValues): GroupPlan | undefined {
  const plan = planBetween(before, asked);
  const { min, desired, max } = plan.after;
  return min <= desired && desired <= max ? plan : undefined;
}

export function planChange(group: Group, asked: Partial<Sizes>): Planned<GroupPlan> {
  const refusal = unavailableReason(group);
  if (refusal) return { kind: 'refused', refusal };

  const plan = planBetween(group.sizes, asked);
  if (sameSizes(plan.before, plan.after)) return { kind: 'unchanged', plan };
  const refused = outOfRange(group, asked) ?? contradiction(group, asked, plan.after);
  return refused ?? { kind: 'change', plan: { ...plan, write: writeFor(group, asked, plan.after) } };
}

function writeFor({ sizes: before, eksCopy }: Group, asked: Partial<Sizes>, after: Sizes): Partial<Sizes> {
  const write: Partial<Sizes> = {};
  for (const bound of GROUP_BOUNDS) if (after[bound] !== before[bound]) write[bound] = after[bound];
  if (asked.desired !== undefined) write.desired = after.desired;
  // A plain ASG moves desired into the new bounds itself, atomically.
  if (!eksCopy) return write;

  // EKS rejects bounds that exclude desired. And it may push its own old copy of any size that we leave out.
  for (const field of GROUP_FIELDS) {
    if (after[field] !== before[field] || eksCopy[field] !== before[field]) write[field] = after[field];
  }
  return write;
}

function outOfRange({ ref, sizes }: Group, asked: Partial<Sizes>): Refused | undefined {
  const limit = ref.unit === 'nodes' ? LIMITS.nodes : LIMITS.size;
  for (const field of GROUP_FIELDS) {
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
