// What `doctor` asks of Redis. It leaves no key behind.
import { randomUUID } from 'node:crypto';
import { Cluster, type Redis } from 'ioredis';
import type { RedisClient } from './redis-connection.ts';

/** Each command of the store, with arguments that make no key where there is none. A test holds the two together. */
const TRIALS: Record<string, (string | number)[]> = {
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
    ...Object.entries(TRIALS).map(([command, args]) => attempt(command, redis.call(command, key, ...args))),
    attempt('EVAL', redis.eval('return cjson.decode(ARGV[1])', 1, key, '1')),
  ]);
  await attempt('MULTI and EXEC', redis.multi().zcard(key).exec());
  // HSET has no harmless form, so it is tried only where its key can be removed, and in one step with that.
  if (!refusals.some(({ command }) => command === 'DEL' || command === 'EVAL'))
    await attempt('HSET', redis.eval("redis.call('HSET', KEYS[1], 'a', '') redis.call('DEL', KEYS[1])", 1, key));
  return refusals;
}

/** What a server leaves out of INFO, as hosted ones do, is undefined. */
export type Durability = {
  service?: 'ElastiCache' | 'ElastiCache Serverless' | 'MemoryDB';
  version?: string;
  appendOnly?: boolean;
  replicas: number;
  evictionPolicy?: string;
};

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
  };
}

/** From INFO, since hosted services switch CONFIG off. Of every primary, since a cluster may move the bot's slot. */
export function readDurability(redis: RedisClient): Promise<Durability[]> {
  const read = async (node: Redis) => durabilityOf(await node.info().catch(() => ''), node.options.host);
  return Promise.all((redis instanceof Cluster ? redis.nodes('master') : [redis]).map(read));
}
