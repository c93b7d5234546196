// What capacity costs at list price, in US dollars. A price that is not known is left out, never guessed.
import { z } from 'zod';
import {
  byPurchaseOption,
  instanceSizeSchema,
  instancesIn,
  type LaunchSpec,
  type PurchaseOption,
  type Span,
} from './launch.ts';
import { type Range, rangeOf, sumOf } from './range.ts';

/** AWS's own figure: a twelfth of a year. */
export const HOURS_A_MONTH = 730;

/** By instance type, for one region and operating system. Whatever could not be read is missing. */
export const priceListSchema = z.record(
  z.string(),
  z.object({
    size: instanceSizeSchema.optional(),
    onDemand: z.number().optional(),
    /** By zone. A zone that does not sell the type as Spot has no entry. */
    spot: z.record(z.string(), z.number()).optional(),
  }),
);
export type PriceList = z.infer<typeof priceListSchema>;

/** Every hourly price that one instance of the type may have. `undefined` stands for a price that could not be read. */
function possiblePrices({ zones }: LaunchSpec, option: PurchaseOption, { onDemand, spot }: PriceList[string] = {}) {
  if (option === 'on-demand') return [onDemand];
  if (!spot) return [undefined];
  return Object.entries(spot).flatMap(([zone, price]) => (!zones.length || zones.includes(zone) ? [price] : []));
}

/** What the capacity between two sizes of a group costs an hour. */
export function hourlyCost(launch: LaunchSpec, span: Span, prices: PriceList): Range | undefined {
  if (launch.isCapacityBlock) return undefined;
  const parts = byPurchaseOption(launch, span).map((part) =>
    rangeOf(
      launch.types.flatMap((type) => {
        const count = instancesIn(part, launch, type, prices[type.name]?.size);
        return possiblePrices(launch, part.option, prices[type.name]).map((price) =>
          price === undefined || count === undefined ? undefined : price * count,
        );
      }),
    ),
  );
  return parts.every((part) => part !== undefined) ? sumOf(parts) : undefined;
}

/** `$1,250`, `$0.40` or `$0.0042`. */
export function formatDollars(amount: number): string {
  const digits = amount >= 99.995 ? 0 : amount > 0 && amount < 0.01 ? 4 : 2;
  return `$${amount.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

/** `$0.40`, or `$0.40–$0.52`. */
export const formatCost = ({ low, high }: Range) => [...new Set([low, high].map(formatDollars))].join('–');
