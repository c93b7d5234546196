import type { Resources } from './objects.ts';

function combined(all: Resources[], combine: (soFar: number, amount: number) => number): Resources {
  const result: Resources = {};
  for (const resources of all)
    for (const [name, amount] of Object.entries(resources)) result[name] = combine(result[name] ?? 0, amount);
  return result;
}

export const sumResources = (all: Resources[]) => combined(all, (sum, amount) => sum + amount);
export const largestResources = (all: Resources[]) => combined(all, Math.max);

export const subtractResources = (free: Resources, taken: Resources): Resources =>
  Object.fromEntries(Object.entries(free).map(([name, amount]) => [name, amount - (taken[name] ?? 0)]));

export const hasEnough = (free: Resources, wanted: Resources) =>
  Object.entries(wanted).every(([name, amount]) => amount === 0 || amount <= (free[name] ?? 0));
