// What a group launches, and how its sizes convert to instances.
import { z } from 'zod';
import { unitSchema } from '../sizes.ts';

export const launchSpecSchema = z.object({
  /** The instance types that a new node may have. `weight` is what one counts for where sizes are weighted. */
  types: z.array(z.object({ name: z.string(), weight: z.number().optional() })),
  unit: unitSchema,
  /** The first `base` units are On-Demand, and so is `percent` of the rest. The others are Spot. */
  onDemand: z.object({ base: z.number(), percent: z.number() }),
  /** A Capacity Block is paid for in advance, and counts towards no vCPU quota. */
  isCapacityBlock: z.boolean().optional(),
  os: z.enum(['linux', 'windows']),
  /** Empty if the nodes may start in any zone of the region. */
  zones: z.array(z.string()),
  subnets: z.array(z.string()),
});
export type LaunchSpec = z.infer<typeof launchSpecSchema>;

export const ALL_ON_DEMAND = { base: 0, percent: 100 };
export const ALL_SPOT = { base: 0, percent: 0 };

export const instanceSizeSchema = z.object({ vcpus: z.number(), memoryMib: z.number() });
export type InstanceSize = z.infer<typeof instanceSizeSchema>;

export type PurchaseOption = 'on-demand' | 'spot';

/** The capacity between two sizes of a group, in the group's unit. `from` is the lower one. */
export type Span = { from: number; to: number };

/** Splits a span into its On-Demand part and its Spot part, and leaves out an empty part. AWS rounds towards On-Demand. */
export function byPurchaseOption({ onDemand: { base, percent } }: LaunchSpec, { from, to }: Span) {
  const onDemandAt = (size: number) => Math.min(size, base) + Math.ceil((Math.max(size - base, 0) * percent) / 100);
  const parts: (Span & { option: PurchaseOption })[] = [
    { option: 'on-demand', from: onDemandAt(from), to: onDemandAt(to) },
    { option: 'spot', from: from - onDemandAt(from), to: to - onDemandAt(to) },
  ];
  return parts.filter((part) => part.to > part.from);
}

export function purchaseOptionsOf({ onDemand: { base, percent } }: LaunchSpec): PurchaseOption[] {
  if (percent === 100) return ['on-demand'];
  return base || percent ? ['on-demand', 'spot'] : ['spot'];
}

/** How many instances of one type fill a span. Undefined if it is not known what one instance counts for. */
export function instancesIn(
  { from, to }: Span,
  { unit }: LaunchSpec,
  type: LaunchSpec['types'][number],
  size?: InstanceSize,
): number | undefined {
  const weight = { nodes: 1, weighted: type.weight, vcpu: size?.vcpus, memory: size?.memoryMib }[unit];
  return weight ? Math.ceil(to / weight) - Math.ceil(from / weight) : undefined;
}
