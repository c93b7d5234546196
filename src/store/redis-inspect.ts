// The Redis commands that `doctor` runs. They leave no key behind.

import { randomUUID } from 'node:crypto';
import { Cluster, type Redis } from 'ioredis';
import type { RedisClient } from './redis-connection.ts';
import { primaryOf } from './redis-primary.ts';

/** Each command that the store uses, with arguments that create no key. A test checks this list against the store. */
const HARMLESS_ARGUMENTS: Record<string, (string | number)[]> = {
  DEL: [],
  HGET: ['a'],
  HMGET: ['a'],
  PERSIST: [],
  PEXPIRE: [1],
  SET: ['', 'XX'],
  XADD: ['NOMKSTREAM', '*', 'a', ''],
  XRANGE: ['-', '+'],
  ZADD: ['XX', 0, 'a'],
  ZCARD: [],
  ZRANGEBYSCORE: [0, 0],
  ZREM: ['a'],
  ZREMRANGEBYRANK: [0, 0],
  ZREMRANGEBYSCORE: [0, 0],
  ZREVRANGE: [0, 0],
};

export type Refusal = { command: string; error: string };

export async function tryCommands(redis: RedisClient, prefix: string): Promise<Refusal[]> {
  const key = `${prefix}doctor:${randomUUID()}`;
  const refusals: Refusal[] = [];
  const attempt = (command: string, pending: Promise<unknown>) =>
    pending.catch((error: Error) => refusals.push({ command, error: error.message }));

  await Promise.all([
    ...Object.entries(HARMLESS_ARGUMENTS).map(([command, args]) => attempt(command, redis.call(command, key, ...args))),
    attempt('EVAL', redis.eval('return cjson.decode(ARGV[1])', 1, key, '1')),
  ]);
  await attempt('MULTI and EXEC', redis.multi().zcard(key).exec());
  // HSET always creates a key, so it is tried only if DEL and EVAL work, in one script that also deletes the key.
  if (!refusals.some(({ command }) => command === 'DEL' || command === 'EVAL'))
    await attempt('HSET', redis.eval("redis.call('HSET', KEYS[1], 'a', '') redis.call('DEL', KEYS[1])", 1, key));
  return refusals;
}

/** A field is undefined if the server leaves it out of INFO, as hosted services do. */
export type Durability = {
  service?: 'ElastiCache' | 'ElastiCache Serverless' | 'MemoryDB';
  version?: string;
  appendOnly?: boolean;
  replicas: number;
  evictionPolicy?: string;
  hasMemoryLimit?: boolean;
};

/** The `volatile-*` policies evict only keys that expire, which timers, locks and the audit do not. */
export const evictsAnyKey = ({ evictionPolicy, hasMemoryLimit }: Durability) =>
  Boolean(hasMemoryLimit && evictionPolicy?.startsWith('allkeys-'));

/** Returns the error with which the bot's primary refuses WAIT, if it does. Asking for no replica returns at once. */
export const waitRefusal = async (redis: RedisClient, prefix: string) =>
  primaryOf(redis, prefix)
    ?.wait(0, 1)
    .then(
      () => undefined,
      (error: Error) => error.message,
    );

export function durabilityOf(info: string, host = ''): Durability {
  const field = (name: string) => new RegExp(`^${name}:(.*)$`, 'm').exec(info)?.[1];
  const signs = `${field('os')} ${host}`;
  const services = [
    ['MemoryDB', /Amazon MemoryDB|\.memorydb\.[\w-]+\.amazonaws\./],
    ['ElastiCache Serverless', /\.serverless\.\w+\.cache\.amazonaws\./],
    ['ElastiCache', /Amazon ElastiCache|\.cache\.amazonaws\./],
  ] as const;
  return {
    service: services.find(([, pattern]) => pattern.test(signs))?.[0],
    version: field('valkey_version') ?? field('redis_version'),
    appendOnly: field('aof_enabled') === undefined ? undefined : field('aof_enabled') === '1',
    replicas: Number(field('connected_slaves')) || 0,
    evictionPolicy: field('maxmemory_policy'),
    hasMemoryLimit: field('maxmemory') === undefined ? undefined : field('maxmemory') !== '0',
  };
}

/** Uses INFO, since hosted services disable CONFIG. Asks every primary, since a cluster may move the bot's slot. */
export function readDurability(redis: RedisClient): Promise<Durability[]> {
  const read = async (node: Redis) => durabilityOf(await node.info().catch(() => ''), node.options.host);
  return Promise.all((redis instanceof Cluster ? redis.nodes('master') : [redis]).map(read));
}
