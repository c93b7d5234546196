// What the raises that still stand cost, at list price.
import { formatCost, formatDollars, HOURS_A_MONTH, hourlyCost, type PriceList } from '../cost/cost.ts';
import type { LaunchSpec, Span } from '../cost/launch.ts';
import { type Range, sumOf, times } from '../cost/range.ts';
import { projectLimits } from '../node-pool/plan.ts';
import type { PoolRef } from '../node-pool/pool.ts';
import { nodesAllowedBy } from '../preflight/pool-cost.ts';
import { planOf } from '../request/change.ts';
import type { StandingRaise } from './lasting-raises.ts';

/** By the hour. `added` is for the nodes that the raise started, and `possible` for those that it only allows or holds. */
export type RaiseCost = { added: Range; possible: Range };

/** `raises` are those of one change. */
function spansOf(raises: StandingRaise[]): { added?: Span; possible?: Span } {
  const [min, desired, max] = ['min', 'desired', 'max'].map((name) => raises.find(({ field }) => field === name));
  const floor = desired ?? min;
  const plan = floor && planOf(floor.change);
  const from = desired?.from ?? plan?.before.desired ?? 0;
  const to = Math.min(plan?.after.desired ?? 0, floor?.to ?? 0);
  const added = to > from ? { from, to } : undefined;
  if (max) return { added, possible: { from: Math.max(max.from, added?.to ?? 0), to: max.to } };
  // A min that started no node costs something only when the autoscaler would have gone below it.
  return { added, possible: added ? undefined : min };
}

/** `raises` are those of one change. Undefined if a price is not known. */
export function costOfRaises(raises: StandingRaise[], launch: LaunchSpec, prices: PriceList): RaiseCost | undefined {
  const spans = spansOf(raises);
  const [added, possible] = [spans.added, spans.possible].map((span) =>
    span ? hourlyCost(launch, span, prices) : sumOf([]),
  );
  return added && possible && { added, possible };
}

/** One total for a request. It is empty unless each of its changes has a price, since a part could pass for the whole. */
export function describeRaiseCosts(costs: (RaiseCost | undefined)[]): string {
  if (!costs.every((cost) => cost !== undefined)) return '';
  const monthly = (part: keyof RaiseCost) => times(sumOf(costs.map((cost) => cost[part])), HOURS_A_MONTH);
  const [added, { high: most }] = [monthly('added'), monthly('possible')];
  if (!added.high) return most ? `Costs up to ${formatDollars(most)} a month at list price.` : '';
  return `Costs ${formatCost(added)} a month at list price${most ? `, and up to ${formatDollars(most)} more` : ''}.`;
}

/** `raises` are those of one change to a pool. Its card priced the pool's average node, and this goes by that price. */
export function costOfPoolRaises(raises: StandingRaise[], ref: PoolRef): RaiseCost | undefined {
  const [first] = raises;
  const hourly = first?.request.preflight?.groups[ref.id]?.averageNode?.hourly;
  const valuesAt = (end: 'from' | 'to') => Object.fromEntries(raises.map((raise) => [raise.field, raise[end]]));
  const allowed = nodesAllowedBy(projectLimits(valuesAt('from'), valuesAt('to')), ref);
  if (hourly === undefined || !allowed) return undefined;
  return { added: sumOf([]), possible: { low: 0, high: hourly * allowed.to } };
}
