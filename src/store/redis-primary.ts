// The server that holds the bot's keys, and how to ask it whether a replica has caught up.
import { randomUUID } from 'node:crypto';
import { Cluster, Command, type Redis } from 'ioredis';
import { MINUTE, SECOND } from '../core/duration.ts';
import type { RedisClient } from './redis-connection.ts';

/** A replica that takes longer than this to acknowledge a write counts as silent. */
const ACKNOWLEDGE_WITHIN = SECOND;

/** The errors with which a server answers WAIT while it is not a working primary. Any other error refuses WAIT itself. */
const NOT_A_PRIMARY = /^(UNBLOCKED|LOADING|BUSY|MASTERDOWN|CLUSTERDOWN)|replica instances/;

/** `refused`: the server does not allow WAIT. `unwritable`: it takes no writes, or is the primary no longer. */
export type WaitAnswer = 'acknowledged' | 'silent' | 'refused' | 'unwritable';

/** The client's connection to the server that holds the keys with this prefix. */
export function primaryOf(redis: RedisClient, prefix: string): Redis | undefined {
  if (!(redis instanceof Cluster)) return redis;
  const [address] = redis.slots[Number(new Command('hget', [prefix, '']).getSlot())] ?? [];
  return redis.nodes('master').find(({ options }) => `${options.host}:${options.port}` === address);
}

/** A field is undefined if the server refuses INFO, or leaves that field out. */
export function replicationOf(info: string): { runId?: string; hasReplica?: boolean } {
  return {
    runId: /^run_id:(\w+)/m.exec(info)?.[1],
    hasReplica: /^connected_slaves:/m.test(info) ? /^slave\d+:.*state=online/m.test(info) : undefined,
  };
}

export const isReplyError = (error: unknown): error is Error => error instanceof Error && error.name === 'ReplyError';

/**
 * WAIT blocks its connection, so it gets one of its own. It covers only that connection's writes, so each WAIT follows
 * a write of a marker. A replica takes writes in order: once it has the marker, it has every earlier write by anyone.
 */
export function waitConnection(primary: Redis, prefix: string) {
  const key = `${prefix}replication:${randomUUID()}`;
  let connection: Redis | undefined;
  let isSameServer = false;

  function close() {
    connection?.disconnect();
    connection = undefined;
    isSameServer = false;
  }

  async function writeAndWait(): Promise<WaitAnswer> {
    connection ??= primary
      .duplicate({
        enableOfflineQueue: true,
        retryStrategy: null,
        sentinelRetryStrategy: () => null,
        failoverDetector: false,
      })
      .on('error', () => {});
    const marker = randomUUID();
    const [, , replicas] = await Promise.all([
      connection.hset(key, 'marker', marker),
      connection.pexpire(key, MINUTE),
      connection.wait(1, ACKNOWLEDGE_WITHIN).catch((error) => {
        if (!isReplyError(error) || NOT_A_PRIMARY.test(error.message)) throw error;
        return 'refused' as const;
      }),
    ]);
    if (replicas === 'refused') return replicas;
    // During a failover, one host name can lead two connections to different servers.
    isSameServer ||= (await primary.hget(key, 'marker')) === marker;
    if (!isSameServer) return 'unwritable';
    return replicas ? 'acknowledged' : 'silent';
  }

  return {
    close,
    /** Never throws. A connection that failed is opened anew by the next call. */
    async ask(): Promise<WaitAnswer> {
      const answer = await writeAndWait().catch((error): WaitAnswer => {
        close();
        return isReplyError(error) && !/max number of clients/.test(error.message) ? 'unwritable' : 'silent';
      });
      if (answer === 'refused' || answer === 'unwritable') close();
      return answer;
    },
  };
}
