import type { Change, Request } from '../../core/request/request.ts';
import { amount, machine, type Unit } from '../../core/sizes.ts';

/** Adds up one figure over the groups, unit by unit: "3 nodes and 8 vCPU units". Empty when it is all zero. */
export function total({ changes }: Request, figure: (change: Change) => number): string {
  const sums = new Map<Unit, number>();
  for (const change of changes) sums.set(change.group.unit, (sums.get(change.group.unit) ?? 0) + figure(change));
  return [...sums].flatMap(([unit, sum]) => (sum > 0 ? amount(sum, unit) : [])).join(' and ');
}

export const machinesOf = ({ changes }: Request) =>
  `${machine(changes.find(({ group }) => group.unit !== 'nodes')?.group.unit ?? 'nodes')}s`;
