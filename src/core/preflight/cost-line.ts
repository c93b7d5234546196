// The one line that says what a whole request costs or saves.
import { formatCost, formatDollars, HOURS_A_MONTH } from '../cost/cost.ts';
import type { PurchaseOption, Span } from '../cost/launch.ts';
import { type Range, sumOf, times } from '../cost/range.ts';
import { formatDuration, HOUR } from '../duration.ts';
import { type Titled, title } from '../names.ts';
import { clip, listSome, type Message } from '../phrase.ts';
import type { CapacityChange } from './planned-group.ts';

/** One resource of a request. `costOf` gives the hourly cost of some of its capacity, if that is known. */
export type PricedChange = CapacityChange & {
  resource: Titled;
  /** What the line calls the bound that allows more nodes. */
  bound: 'max' | 'limit';
  options: PurchaseOption[];
  costOf(span: Span): Range | undefined;
};

const PRICE_NAMES = { 'on-demand': 'On-Demand list price', spot: 'current Spot price' };
/** Sums of prices that cancel out leave a remainder, which is less than this. */
const LEAST_AMOUNT = 0.00005;

/** By the hour. `change` is negative for a saving. Undefined if any part has no price. */
function costsOf({ costOf, added, removed, allowed }: PricedChange) {
  const [more, less, ceiling] = [added, removed, allowed].map((span) => (span ? costOf(span) : sumOf([])));
  return more && less && ceiling && { change: sumOf([more, times(less, -1)]), ceiling };
}

function overTime(hourly: Range, durationMs: number | undefined, format = formatCost): string {
  if (durationMs === undefined) return `${format(hourly)} an hour, ${format(times(hourly, HOURS_A_MONTH))} a month`;
  const total = format(times(hourly, durationMs / HOUR));
  return `${total} in all for ${formatDuration(durationMs)}, at ${format(hourly)} an hour`;
}

const highest = ({ high }: Range) => formatDollars(high);

function describeChange(change: Range, durationMs?: number): string | undefined {
  const [mayCost, maySave] = [change.high >= LEAST_AMOUNT, change.low <= -LEAST_AMOUNT];
  if (mayCost && maySave) return `Costs up to ${overTime(change, durationMs, highest)}, and may save instead`;
  if (mayCost) return `Costs ${overTime({ ...change, low: Math.max(change.low, 0) }, durationMs)}`;
  return maySave ? `Saves ${overTime({ low: Math.max(-change.high, 0), high: -change.low }, durationMs)}` : undefined;
}

/** `durationMs` is set for a timed change. */
export function costLine(changes: PricedChange[], durationMs?: number): Message | undefined {
  const affected = changes.filter(({ added, removed, allowed }) => added ?? removed ?? allowed);
  const [priced, unpriced] = [affected.filter(costsOf), affected.filter((group) => !costsOf(group))];
  const costs = priced.flatMap((group) => costsOf(group) ?? []);
  const ceiling = sumOf(costs.map((cost) => cost.ceiling));
  const amounts = [
    describeChange(sumOf(costs.map(({ change }) => change)), durationMs),
    ceiling.high > 0 && `The higher ${priced[0]?.bound} can add up to ${overTime(ceiling, durationMs, highest)}`,
  ].filter(Boolean);
  if (!amounts.length) return undefined;

  const basis = new Set(priced.flatMap(({ options }) => options).map((option) => PRICE_NAMES[option]));
  const names = unpriced.map(({ resource }) => clip(title(resource), 63));
  const leftOut = names.length ? ` That leaves out ${listSome(names, 2)}, for which I have no price.` : '';
  return { code: 'cost', text: [`${amounts.join('. ')} (${[...basis].join(' and ')}).${leftOut}`] };
}
