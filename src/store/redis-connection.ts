import { once } from 'node:events';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { LRUCache } from 'lru-cache';
import { MINUTE } from '../core/duration.ts';
import { parseRedisUrl } from '../core/redis-url.ts';
import { StoreUnavailable } from '../workflow/ports.ts';

const TIMEOUT_MS = 3000;

export type RedisClient = Redis | Cluster;

const retryStrategy = (tries: number) => Math.min(tries * 100, 1000);

const NODE_OPTIONS = {
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
  connectTimeout: TIMEOUT_MS,
  commandTimeout: TIMEOUT_MS,
  // Drops a connection that has gone silent, as one does when its host vanishes.
  socketTimeout: 2 * TIMEOUT_MS,
} satisfies RedisOptions;

const SINGLE_PRIMARY_OPTIONS = {
  ...NODE_OPTIONS,
  enableOfflineQueue: false,
  retryStrategy,
  // After a failover the old primary still answers, as a replica. Reconnecting, to the same address or through
  // Sentinel, reaches the new primary.
  reconnectOnError: (error) => error.message.includes('READONLY'),
} satisfies RedisOptions;

function clientFor(url: string): RedisClient {
  const target = parseRedisUrl(url);
  if (!target || target.kind === 'single') return new Redis(url, SINGLE_PRIMARY_OPTIONS);

  const { nodes, username, password, isTls } = target;
  const tls = isTls ? {} : undefined;
  if (target.kind === 'sentinel') {
    const { name, db, sentinelUsername, sentinelPassword } = target;
    return new Redis({
      ...SINGLE_PRIMARY_OPTIONS,
      ...{ sentinels: nodes, name, db, username, password, sentinelUsername, sentinelPassword },
      ...{ tls, sentinelTLS: tls, enableTLSForSentinelMode: isTls },
      sentinelRetryStrategy: retryStrategy,
      sentinelCommandTimeout: TIMEOUT_MS / 3,
      // In a planned failover the old primary goes on taking writes for some seconds, and then loses them.
      failoverDetector: true,
    });
  }
  const cluster = new Cluster(nodes, {
    redisOptions: { ...NODE_OPTIONS, username, password, tls },
    enableOfflineQueue: false,
    clusterRetryStrategy: retryStrategy,
    // Otherwise a command whose connection closed is sent again, though it may have run.
    retryDelayOnFailover: 0,
    retryDelayOnClusterDown: 0,
    slotsRefreshTimeout: TIMEOUT_MS,
    slotsRefreshInterval: TIMEOUT_MS,
    // Host names are not resolved to addresses here, because TLS certificates are issued for the names.
    dnsLookup: (host, found) => found(null, host),
  });
  // ioredis connects to a cluster node on first use. Without the offline queue, every command but the first would fail
  // while that connection opens.
  cluster.on('ready', () => Object.assign(cluster.options, { enableOfflineQueue: true }));
  cluster.on('close', () => Object.assign(cluster.options, { enableOfflineQueue: false }));
  return cluster;
}

/** A cluster's own error says only that every node failed. */
const causeOf = (error: Error) =>
  'lastNodeError' in error && error.lastNodeError instanceof Error ? error.lastNodeError : error;

/** Creates a client that fails at once while Redis is unreachable, and never sends a command twice. */
export function connectRedis(url: string, onError: (error: Error) => void): RedisClient {
  const redis = clientFor(url);

  // Report each kind of error once for each outage, and not on every reconnection attempt.
  const reported = new LRUCache<string, true>({ max: 20, ttl: MINUTE });
  function report(error: Error) {
    const kind = error.message.replace(/\d+/g, '');
    if (!reported.has(kind)) onError(error);
    reported.set(kind, true);
  }
  redis.on('ready', () => reported.clear());
  redis.on('error', (error: Error) => report(causeOf(error)));
  // A cluster stays ready while one node is down, so only 'node error' reports that. It also reports a wrong password.
  redis.on('node error', report);
  return redis;
}

/**
 * For a cluster or Sentinel, ioredis says only that the connection closed. A plain connection to the same host gives
 * the reason.
 */
async function whyClosed(url: string): Promise<Error | undefined> {
  const target = parseRedisUrl(url);
  if (!target || target.kind === 'single') return undefined;
  const { username, password } =
    target.kind === 'sentinel' ? { username: target.sentinelUsername, password: target.sentinelPassword } : target;
  const tls = target.isTls ? {} : undefined;
  const node = new Redis({ ...SINGLE_PRIMARY_OPTIONS, ...target.nodes.at(-1), username, password, tls });
  const error = await once(node, 'ready', { signal: AbortSignal.timeout(TIMEOUT_MS) }).then(
    () => undefined,
    (thrown: Error) => (thrown.name === 'AbortError' ? undefined : thrown),
  );
  node.on('error', () => {}).disconnect();
  return error;
}

/** Connects for a subcommand that runs once, or throws an error that says why it could not. */
export async function openRedis(url: string): Promise<RedisClient> {
  let firstError: Error | undefined;
  const redis = connectRedis(url, (error) => {
    firstError ??= error;
  });
  try {
    await once(redis, 'ready', { signal: AbortSignal.timeout(2 * TIMEOUT_MS) });
    return redis;
  } catch {
    redis.disconnect();
    const cause = (firstError?.message.includes('Connection is closed') && (await whyClosed(url))) || firstError;
    throw new StoreUnavailable(`Redis: ${cause?.message.replace(/\.$/, '') ?? 'not ready in time'}`);
  }
}
