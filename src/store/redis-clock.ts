// Leases, deadlines and timers are compared across replicas, so every replica uses Redis's clock.
import { MINUTE, SECOND } from '../core/duration.ts';
import type { RedisClient } from './redis-connection.ts';

/** A difference under 1 second does no harm, and correcting it would make the time jitter. */
const TOLERANCE = SECOND;

/** Returns a clock that follows Redis. It gives local time until Redis first answers, or if an ACL refuses TIME. */
export function redisClock(redis: RedisClient): () => number {
  let offset = 0;
  async function synchronise() {
    const askedAt = Date.now();
    const [seconds, micros] = await redis.time();
    const roundTrip = Date.now() - askedAt;
    const measured = Math.round(Number(seconds) * 1000 + Number(micros) / 1000 - askedAt - roundTrip / 2);
    if (roundTrip < TOLERANCE && Math.abs(measured - offset) > TOLERANCE) offset = measured;
  }
  const tryToSynchronise = () => void synchronise().catch(() => {});
  redis.on('ready', tryToSynchronise);
  setInterval(tryToSynchronise, MINUTE).unref();
  return () => Date.now() + offset;
}
