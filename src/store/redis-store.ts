import { randomUUID } from 'node:crypto';
import {
  type Commit,
  type Committed,
  type Lock,
  type Scored,
  type Store,
  StoreUnavailable,
} from '../workflow/ports.ts';
import type { RedisClient } from './redis-connection.ts';
import type { Replication } from './redis-replication.ts';
import { nextVersion } from './version.ts';

// The script does all checks before any write. A full or read-only Redis refuses a script only at its first write, so a
// commit is never half done.
const COMMIT = `
local commit = cjson.decode(ARGV[1])
for _, check in ipairs(commit.versions) do
  if (redis.call('HGET', KEYS[check[1]], 'version') or '0') ~= check[2] then return {'stale'} end
end
for _, claim in ipairs(commit.take) do
  local held = redis.call('HMGET', KEYS[claim[1]], 'owner', 'since')
  if held[1] and held[1] ~= claim[2] then return {'locked', claim[3], held[1], held[2]} end
end
for _, write in ipairs(commit.writes) do
  redis.call(write[1], KEYS[write[2]], unpack(write, 3))
end
for _, claim in ipairs(commit.free) do
  if redis.call('HGET', KEYS[claim[1]], 'owner') == claim[2] then redis.call('DEL', KEYS[claim[1]]) end
end
return {'saved'}`;

const EVENTS_PER_PAGE = 1000;

function compile({ saves = [], take = [], free = [], add = [], remove = [], events = [] }: Commit, prefix: string) {
  const keys = new Map<string, number>();
  const keyIndex = (key: string) => {
    if (!keys.has(prefix + key)) keys.set(prefix + key, keys.size + 1);
    return keys.get(prefix + key);
  };
  const writes: unknown[][] = [];
  const write = (command: string, key: string, ...args: (string | number)[]) =>
    writes.push([command, keyIndex(key), ...args.map(String)]);
  const expire = (key: string, ttlMs?: number) =>
    ttlMs === undefined ? write('PERSIST', key) : write('PEXPIRE', key, ttlMs);

  for (const { key, version, body, ttlMs } of saves) {
    write('HSET', key, 'version', nextVersion(version, body), 'body', body);
    expire(key, ttlMs);
  }
  for (const { name, owner, since } of take) write('HSET', `lock:${name}`, 'owner', owner, 'since', since);
  for (const { index, member, score, keep } of add) {
    write('ZADD', `index:${index}`, score, member);
    if (keep) write('ZREMRANGEBYRANK', `index:${index}`, 0, -keep - 1);
  }
  for (const { index, member } of remove) write('ZREM', `index:${index}`, member);
  for (const event of events) write('XADD', 'audit', '*', 'event', event);

  const script = JSON.stringify({
    versions: saves.map(({ key, version }) => [keyIndex(key), String(version)]),
    take: take.map(({ name, owner }) => [keyIndex(`lock:${name}`), owner, name]),
    free: free.map(({ name, owner }) => [keyIndex(`lock:${name}`), owner]),
    writes,
  });
  return { keys: [...keys.keys()], script };
}

async function orStoreUnavailable<T>(pending: Promise<T>): Promise<T> {
  try {
    return await pending;
  } catch (error) {
    throw new StoreUnavailable(`Redis: ${error instanceof Error ? error.message : error}`);
  }
}

const scored = (flat: string[]): Scored[] =>
  flat.flatMap((member, index) => (index % 2 ? [] : [{ member, score: Number(flat[index + 1]) }]));

const toLock = (name: string, owner?: string | null, since?: string | null): Lock | undefined =>
  owner ? { name, owner, since: Number(since) } : undefined;

/** A subcommand that only reads needs no `replication`. */
export function redisStore(redis: RedisClient, prefix: string, replication?: Replication): Store {
  return {
    checkpoint: () => replication?.checkpoint(),

    async commit(commit): Promise<Committed> {
      const { keys, script } = compile(commit, prefix);
      const [kind, name = '', owner, since] = (await orStoreUnavailable(
        redis.eval(COMMIT, keys.length, ...keys, script),
      )) as string[];
      const lock = toLock(name, owner, since);
      return lock ? { kind: 'locked', lock } : { kind: kind === 'saved' ? 'saved' : 'stale' };
    },

    async read(key) {
      const [version, body] = await orStoreUnavailable(redis.hmget(prefix + key, 'version', 'body'));
      return version ? { version: Number(version), body: body ?? '' } : undefined;
    },

    lock: async (name) =>
      toLock(name, ...(await orStoreUnavailable(redis.hmget(`${prefix}lock:${name}`, 'owner', 'since')))),

    latest: async (index, limit) =>
      scored(await orStoreUnavailable(redis.zrevrange(`${prefix}index:${index}`, 0, limit - 1, 'WITHSCORES'))),

    upTo: async (index, score, limit) =>
      scored(
        await orStoreUnavailable(
          redis.zrangebyscore(`${prefix}index:${index}`, '-inf', score, 'WITHSCORES', 'LIMIT', 0, limit),
        ),
      ),

    async *events(since = 0) {
      // The id of a stream entry begins with the time at which it was stored.
      for (let from = since > 0 ? String(Math.floor(since)) : '-'; ; ) {
        const page = await orStoreUnavailable(redis.xrange(`${prefix}audit`, from, '+', 'COUNT', EVENTS_PER_PAGE));
        for (const [id, [, event = '']] of page) {
          from = `(${id}`;
          yield event;
        }
        if (page.length < EVENTS_PER_PAGE) return;
      }
    },

    async tally(name, now, windowMs) {
      const key = `${prefix}tally:${name}`;
      const uses = redis
        .multi()
        .zadd(key, now, randomUUID())
        .zremrangebyscore(key, '-inf', now - windowMs)
        .pexpire(key, windowMs)
        .zcard(key);
      return Number((await orStoreUnavailable(uses.exec()))?.at(-1)?.[1]);
    },

    // XX on a key that never exists writes nothing, yet a full or read-only Redis refuses it.
    isWritable: () =>
      redis.set(`${prefix}probe`, '', 'XX').then(
        () => true,
        () => false,
      ),
  };
}
