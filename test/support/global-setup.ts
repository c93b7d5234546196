import { startRedis } from './redis.ts';

/** One Redis for the whole run. Each test keeps to a prefix of its own. */
export default async function setup({ provide }) {
  const redis = await startRedis();
  provide('redisUrl', redis.url);
  return () => redis.remove();
}
