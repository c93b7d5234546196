// Connects a running bot to Redis, and reports what could make Redis lose the bot's data.
import { once } from 'node:events';
import { SetupError } from '../../config/setup-error.ts';
import { MINUTE, SECOND } from '../../core/duration.ts';
import type { Log } from '../../ops/log.ts';
import type { RedisClient } from '../../store/redis-connection.ts';
import { evictsAnyKey, readDurability } from '../../store/redis-inspect.ts';
import type { ReplicaState } from '../../store/redis-replication.ts';

const CONNECT_WITHIN = 3 * SECOND;
const CHECK_EVICTION_EVERY = 5 * MINUTE;

async function evictionProblem(redis: RedisClient): Promise<string | undefined> {
  const evicting = (await readDurability(redis)).find(evictsAnyKey);
  if (!evicting) return undefined;
  const where = evicting.service ? ' in its parameter group' : '';
  return `Redis has a memory limit and the policy ${evicting.evictionPolicy}, so it can evict timers, locks and the audit. Set maxmemory-policy noeviction${where}.`;
}

/** Stops the start if Redis would evict any key. A Redis that is away now, or is changed later, gets a log line instead. */
export async function checkEviction(redis: RedisClient, log: Log) {
  const isReady =
    redis.status === 'ready' ||
    (await once(redis, 'ready', { signal: AbortSignal.timeout(CONNECT_WITHIN) }).catch(() => false));
  const problem = isReady && (await evictionProblem(redis));
  if (problem) throw new SetupError(problem);

  const report = () => evictionProblem(redis).then((later) => later && log.error(later));
  redis.on('ready', report);
  setInterval(report, CHECK_EVICTION_EVERY).unref();
}

export function logReplicaState(log: Log, state: ReplicaState, before: ReplicaState) {
  if (state === 'silent')
    log.warn("Redis's replica has stopped acknowledging. Changes and messages are held for up to 45 s");
  else if (state === 'lost')
    log.error("Redis's replica has been silent for 45 s. Going on without it, so a failover can now lose data");
  else if (state === 'refused')
    log.warn('Redis refuses WAIT, so a failover can lose the last commits. Run doctor for the fix');
  else if (state === 'acknowledging' && before !== 'none') log.info("Redis's replica is acknowledging again");
}
