import { once } from 'node:events';
import { Redis } from 'ioredis';
import { StoreUnavailable } from '../workflow/ports.ts';

const TIMEOUT_MS = 3000;

/** A client that fails at once while Redis is away, and never sends a command twice. */
export function connectRedis(url: string, onError: (error: Error) => void): Redis {
  const redis = new Redis(url, {
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    connectTimeout: TIMEOUT_MS,
    commandTimeout: TIMEOUT_MS,
    // Drops a connection that has gone silent, as one does when its host vanishes.
    socketTimeout: 2 * TIMEOUT_MS,
    retryStrategy: (tries) => Math.min(tries * 100, 1000),
    // After a failover the old primary still answers; the same address leads to the new one.
    reconnectOnError: (error) => error.message.includes('READONLY'),
  });

  // One report an outage, not one a second.
  let reported: string | undefined;
  redis.on('ready', () => {
    reported = undefined;
  });
  redis.on('error', (error: Error) => {
    if (error.message !== reported) onError(error);
    reported = error.message;
  });
  return redis;
}

/** For a command that runs once: connected, or the reason why not. */
export async function openRedis(url: string): Promise<Redis> {
  const redis = connectRedis(url, () => {});
  try {
    await once(redis, 'ready', { signal: AbortSignal.timeout(2 * TIMEOUT_MS) });
    return redis;
  } catch (error) {
    redis.disconnect();
    throw new StoreUnavailable(`Redis: ${error instanceof Error ? error.message : error}`);
  }
}
