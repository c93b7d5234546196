// Reads that are asked for together share a call, which spares the rate limit that the autoscaler also draws on.
import DataLoader from 'dataloader';
import type { Reader } from './access.ts';

const NAMES_A_CALL = 50;

/** `readAll` answers each name, in order. A call that has left is never joined, so no answer is older than its question. */
export function batched<T>(readAll: (read: Reader, names: string[]) => Promise<(T | Error)[]>) {
  const loaders = new WeakMap<Reader, DataLoader<string, T>>();
  const options = { cache: false, maxBatchSize: NAMES_A_CALL, batchScheduleFn: setImmediate };
  return (read: Reader, name: string): Promise<T> => {
    const loader =
      loaders.get(read) ?? new DataLoader((names: readonly string[]) => readAll(read, [...names]), options);
    loaders.set(read, loader);
    return loader.load(name);
  };
}
