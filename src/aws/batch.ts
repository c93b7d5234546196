// Combines simultaneous reads into one AWS call, to save the rate limit that the bot shares with the autoscaler.
import DataLoader from 'dataloader';
import type { Reader } from './access.ts';

const MAX_NAMES_PER_CALL = 50;

/**
 * `readAll` returns one result for each name, in order. A read never joins a call that was already sent, so a result is
 * never older than the read that asked for it.
 */
export function batched<T, Source extends object = Reader>(
  readAll: (read: Source, names: string[]) => Promise<(T | Error)[]>,
) {
  const loaders = new WeakMap<Source, DataLoader<string, T>>();
  const options = { cache: false, maxBatchSize: MAX_NAMES_PER_CALL, batchScheduleFn: setImmediate };
  return (read: Source, name: string): Promise<T> => {
    const loader =
      loaders.get(read) ?? new DataLoader((names: readonly string[]) => readAll(read, [...names]), options);
    loaders.set(read, loader);
    return loader.load(name);
  };
}
