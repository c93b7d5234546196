import type { Change } from '../../core/request/change.ts';
import type { Request } from '../../core/request/request.ts';
import { amount, machine, plural, type Unit } from '../../core/sizes.ts';

type Changes = Pick<Request, 'changes'>;

/** Adds up one figure over the groups, unit by unit: "3 nodes and 8 vCPU units". Empty when it is all zero. */
export function totalOver({ changes }: Changes, figure: (change: Change) => number): string {
  const sums = new Map<Unit, number>();
  for (const change of changes) sums.set(change.resource.unit, (sums.get(change.resource.unit) ?? 0) + figure(change));
  return [...sums].flatMap(([unit, sum]) => (sum > 0 ? amount(sum, unit) : [])).join(' and ');
}

/** What a removal takes: "2 nodes and 3 empty slots". A slot that never started is no node. */
export function removedBy(request: Changes): string {
  const running = totalOver(request, ({ preview, emptySlots }) => preview.removed - emptySlots);
  const slots = request.changes.reduce((sum, { emptySlots }) => sum + emptySlots, 0);
  return [running, slots && plural(slots, 'empty slot')].filter(Boolean).join(' and ');
}

export const machinesOf = ({ changes }: Changes) =>
  `${machine(changes.find(({ resource }) => resource.unit !== 'nodes')?.resource.unit ?? 'nodes')}s`;
