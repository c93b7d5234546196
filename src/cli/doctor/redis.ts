import { REDIS_VARIABLES, readEnvironment } from '../../config/environment.ts';
import { openRedis } from '../../store/redis-connection.ts';
import {
  type Durability,
  durabilityOf,
  type Refusal,
  readDurability,
  tryCommands,
  waitRefusal,
} from '../../store/redis-inspect.ts';
import { StoreUnavailable } from '../../workflow/ports.ts';
import { type Finding, fail, ok, warn } from './finding.ts';

const LOSS = 'loses recent approvals, timers and audit lines';

function checkPersistence({ service, appendOnly, replicas }: Durability): Finding {
  if (service === 'MemoryDB') return ok('Redis: MemoryDB keeps every write');
  if (service === 'ElastiCache Serverless') return ok('Redis: ElastiCache Serverless keeps replicas');
  if (service === 'ElastiCache') {
    return replicas
      ? ok('Redis: ElastiCache has a replica')
      : fail(`Redis: this ElastiCache shows no replica, so losing its node ${LOSS}. Add one, with Multi-AZ.`);
  }
  if (appendOnly) return ok('Redis: persistence is on (appendonly)');
  if (appendOnly === undefined)
    return warn('Redis: INFO is refused, or does not say whether data persists. Check that appendonly is yes.');
  const risk = `Redis: appendonly is off, so a restart ${LOSS}. Set appendonly yes`;
  return replicas ? warn(`${risk}, unless its replicas are your persistence.`) : fail(`${risk}.`);
}

function checkEviction({ service, evictionPolicy }: Durability): Finding {
  if (service === 'ElastiCache Serverless')
    return warn(
      'Redis: ElastiCache Serverless evicts at its storage limit, and cannot be told not to. Stay far below it.',
    );
  if (evictionPolicy === 'noeviction') return ok('Redis: no eviction');
  const fix = `maxmemory-policy noeviction${service ? ' in its parameter group' : ''}`;
  return evictionPolicy
    ? fail(`Redis: the eviction policy is ${evictionPolicy}, which can drop locks and records. Set ${fix}.`)
    : warn(`Redis: INFO is refused, or does not say whether keys are evicted. Check that it has ${fix}.`);
}

export const checkDurability = (durability: Durability) => [checkPersistence(durability), checkEviction(durability)];

function checkCommands(refusals: Refusal[], prefix: string): Finding {
  const [first] = refusals;
  if (!first) return ok('Redis: every command that the bot uses works');
  const hasError = (pattern: RegExp) => refusals.some(({ error }) => pattern.test(error));
  if (hasError(/^READONLY/))
    return fail("Redis: this is a read-only replica. Point REDIS_URL at the primary's address.");
  if (hasError(/^MOVED/)) return fail('Redis: this is a node of a cluster. Begin REDIS_URL with redis+cluster://');
  const commands = refusals.map(({ command }) => command).join(', ');
  const fix = hasError(/^NOPERM|can't run this command|ACL failure/)
    ? `Allow its user these commands, on the keys ${prefix}*`
    : 'The bot needs Redis 7 or Valkey, with room to write.';
  return fail(`Redis: ${commands} failed (${first.error}). ${fix}`);
}

/** WAIT matters only where there is a replica that a failover could promote without the last commits. */
export function checkWait(primaries: Durability[], refusal?: string): Finding[] {
  const isReplicated = ({ service, replicas }: Durability) =>
    service !== 'MemoryDB' && (replicas > 0 || service === 'ElastiCache Serverless');
  if (!primaries.some(isReplicated)) return [];
  if (!refusal) return [ok('Redis: the bot can wait for a replica (WAIT)')];
  const where = primaries.some(({ service }) => service) ? "its user's access string" : "its user's ACL";
  const fix = refusal.startsWith('NOPERM') ? `Add +wait to ${where}.` : 'Use a Redis that allows WAIT, or MemoryDB.';
  return [warn(`Redis: WAIT is refused, so a failover ${LOSS}. ${fix}`)];
}

/** ElastiCache Serverless also lists its read port as a node of the cluster. */
export const unreachableAdvice = (url: string) =>
  durabilityOf('', url).service === 'ElastiCache Serverless'
    ? 'Check that REDIS_URL begins with rediss+cluster://, and that the security group allows ports 6379 and 6380.'
    : 'Check REDIS_URL, and that Redis is up.';

export async function checkRedis(): Promise<Finding[]> {
  const { REDIS_URL, REDIS_PREFIX } = readEnvironment(REDIS_VARIABLES);
  try {
    const redis = await openRedis(REDIS_URL);
    const refusals = await tryCommands(redis, REDIS_PREFIX);
    const primaries = await readDurability(redis);
    const waitError = await waitRefusal(redis, REDIS_PREFIX);
    redis.disconnect();
    return [
      ...primaries.map(({ version = 'unknown' }) => ok(`Redis: reached, version ${version}`)),
      checkCommands(refusals, REDIS_PREFIX),
      ...primaries.flatMap(checkDurability),
      ...checkWait(primaries, waitError),
    ];
  } catch (error) {
    if (!(error instanceof StoreUnavailable)) throw error;
    return [fail(`${error.message}. ${unreachableAdvice(REDIS_URL)}`)];
  }
}
