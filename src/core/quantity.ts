// Kubernetes's quantities, such as 500m or 400Gi.

export const QUANTITY = /^\+?(\d+\.?\d*|\.\d+)(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const POWERS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
export const GIB = 2 ** 30;

/**
 * Parses a quantity and rounds up, as the scheduler does. CPU comes out in millicores. The power of ten is applied as
 * text to keep it exact.
 */
export function amountOf(resource: string, quantity: string): number {
  const [, digits, binary, decimal = '', exponent = 0] = QUANTITY.exec(quantity) ?? [];
  const power = (POWERS[decimal] ?? Number(exponent)) + (resource === 'cpu' ? 3 : 0);
  return Math.ceil(Number(`${digits}e${power}`) * (binary ? 1024 ** ('KMGTPE'.indexOf(binary) + 1) : 1));
}

/** The unit of an amount of memory, such as the Gi of 400Gi. */
export const memoryUnitOf = (quantity: string) => /(?:[KMGTPE]i|[kMGTPE])$/.exec(quantity)?.[0];

export const bytesIn = (unit: string) => amountOf('memory', `1${unit}`);

/** Writes the exact amount in `preferred` if that takes two decimals at most, and otherwise in the first unit that divides it. */
export function formatMemory(bytes: number, preferred?: string): string {
  if (bytes === 0) return '0';
  const fitsPreferred = preferred !== undefined && Number.isInteger((bytes * 100) / bytesIn(preferred));
  const unit = fitsPreferred
    ? preferred
    : (['Gi', 'G', 'Mi', 'M', 'Ki'].find((one) => bytes % bytesIn(one) === 0) ?? 'k');
  return `${bytes / bytesIn(unit)}${unit}`;
}
