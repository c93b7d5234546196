import type { Change, Request } from '../../core/request/request.ts';
import { amount, machine, plural, type Unit } from '../../core/sizes.ts';

type Changes = Pick<Request, 'changes'>;

/** Adds up one figure over the groups, unit by unit: "3 nodes and 8 vCPU units". Empty when it is all zero. */
export function totalOver({ changes }: Changes, figure: (change: Change) => number): string {
  const sums = new Map<Unit, number>();
  for (const change of changes) sums.set(change.group.unit, (sums.get(change.group.unit) ?? 0) + figure(change));
  return [...sums].flatMap(([unit, sum]) => (sum > 0 ? amount(sum, unit) : [])).join(' and ');
}

/** What a removal takes: "2 nodes and 3 empty slots". A slot that never started is no node. */
export function removedBy(request: Changes): string {
  const running = totalOver(request, ({ preview, notStarted }) => preview.removed - notStarted);
  const slots = request.changes.reduce((sum, { notStarted }) => sum + notStarted, 0);
  return [running, slots && plural(slots, 'empty slot')].filter(Boolean).join(' and ');
}

export const machinesOf = ({ changes }: Changes) =>
  `${machine(changes.find(({ group }) => group.unit !== 'nodes')?.group.unit ?? 'nodes')}s`;
