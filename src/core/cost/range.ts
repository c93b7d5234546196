/** An amount that depends on which instance type and zone AWS picks. The two ends are equal if it does not. */
export type Range = { low: number; high: number };

/** Undefined if there is no value, or if any is unknown: a range over the rest could leave out the true amount. */
export function rangeOf(values: (number | undefined)[]): Range | undefined {
  const known = values.filter((value) => value !== undefined);
  return known.length && known.length === values.length
    ? { low: Math.min(...known), high: Math.max(...known) }
    : undefined;
}

export const sumOf = (ranges: Range[]): Range =>
  ranges.reduce((sum, { low, high }) => ({ low: sum.low + low, high: sum.high + high }), { low: 0, high: 0 });

export const times = ({ low, high }: Range, factor: number): Range =>
  factor < 0 ? { low: high * factor, high: low * factor } : { low: low * factor, high: high * factor };
