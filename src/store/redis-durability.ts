import type { Redis } from 'ioredis';

export type Durability = {
  version: string;
  isPrimary: boolean;
  appendOnly: boolean;
  replicas: number;
  evictionPolicy: string;
};

/** From INFO, since hosted Redis services switch CONFIG off. */
export async function readDurability(redis: Redis): Promise<Durability> {
  const info = await redis.info();
  const field = (name: string) => new RegExp(`^${name}:(.*)$`, 'm').exec(info)?.[1] ?? 'unknown';
  return {
    version: field('redis_version'),
    isPrimary: field('role') === 'master',
    appendOnly: field('aof_enabled') === '1',
    replicas: Number(field('connected_slaves')) || 0,
    evictionPolicy: field('maxmemory_policy'),
  };
}
