import { REDIS_VARIABLES, readEnvironment } from '../../config/environment.ts';
import { openRedis } from '../../store/redis-connection.ts';
import { type Durability, readDurability } from '../../store/redis-durability.ts';
import { type Finding, fail, ok, warn } from './finding.ts';

function checkPersistence({ appendOnly, replicas }: Durability): Finding {
  if (appendOnly) return ok('Redis: persistence is on (appendonly)');
  const risk =
    'Redis: appendonly is off, so a restart loses recent approvals, timers and audit lines. Set appendonly yes';
  return replicas ? warn(`${risk}, unless its replicas are your persistence.`) : fail(`${risk}.`);
}

export async function checkRedis(): Promise<Finding[]> {
  const { REDIS_URL } = readEnvironment(REDIS_VARIABLES);
  try {
    const redis = await openRedis(REDIS_URL);
    const durability = await readDurability(redis).finally(() => redis.disconnect());
    const { version, isPrimary, evictionPolicy } = durability;
    return [
      isPrimary
        ? ok(`Redis: reached, version ${version}`)
        : fail("Redis: this is a read-only replica. Point REDIS_URL at the primary's address."),
      checkPersistence(durability),
      evictionPolicy === 'noeviction'
        ? ok('Redis: no eviction')
        : fail(
            `Redis: the eviction policy is ${evictionPolicy}, which can drop locks and records. Set maxmemory-policy noeviction.`,
          ),
    ];
  } catch (error) {
    return [fail(`${error instanceof Error ? error.message : error}. Check REDIS_URL, and that Redis is up.`)];
  }
}
