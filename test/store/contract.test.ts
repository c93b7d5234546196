import { readFileSync } from 'node:fs';
import { describe } from 'vitest';
import { embeddedStore } from '../../src/store/embedded-store.ts';
import { tryCommands } from '../../src/store/redis-inspect.ts';
import { onOwnRedis } from '../support/redis.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const save = (version, body, rest) => ({ key: 'a', version, body, ...rest });
const versionOf = async (store, key = 'a') => (await store.read(key)).version;
const lock = (name, owner, rest) => ({ name, owner, since: 5, ...rest });

async function eventsOf(store) {
  const events = [];
  for await (const event of store.events()) events.push(event);
  return events;
}

describe.for([
  ['Redis', (stage) => stage.connect()],
  ['the embedded store', async () => embeddedStore(Date.now)],
])('%s', ([, connect]) => {
  const holds = (name, check) => test(name, async ({ empty }) => check(await connect(empty)));

  holds('saves a record byte for byte', async (store) => {
    const body = JSON.stringify({ text: 'é 🚨 "q" \\ / \u0000 \ud83d', empty: [], big: 2 ** 53 - 1 });
    expect(await store.read('a')).toBeUndefined();
    await store.commit({ saves: [save(0, 'first')] });
    await store.commit({ saves: [save(await versionOf(store), body)] });
    expect((await store.read('a')).body).toBe(body);
    expect(await store.isWritable()).toBe(true);
  });

  holds('gives a record a new version on each save, even of the same content', async (store) => {
    await store.commit({ saves: [save(0, 'b')] });
    const first = await versionOf(store);
    await store.commit({ saves: [save(first, 'b')] });
    expect(await store.commit({ saves: [save(first, 'c')] })).toEqual({ kind: 'stale' });
  });

  holds('refuses a save that rests on content which the store has lost and replaced', async (store) => {
    await store.commit({ saves: [save(0, 'approved', { ttlMs: 2000 })] });
    const lost = await versionOf(store);
    await until('the loss', async () => !(await store.read('a')));
    await store.commit({ saves: [save(0, 'cancelled')] });

    expect(await store.commit({ saves: [save(lost, 'applying')] })).toEqual({ kind: 'stale' });
    expect((await store.read('a')).body).toBe('cancelled');
  });

  holds('lets exactly one of many racing commits win', async (store) => {
    const results = await Promise.all(
      Array.from({ length: 20 }, (_, i) => store.commit({ saves: [save(0, `${i}`)], events: [`${i}`] })),
    );
    expect(results.filter(({ kind }) => kind === 'saved')).toHaveLength(1);
    expect(await eventsOf(store)).toEqual([(await store.read('a')).body]);
  });

  holds('does nothing of a commit that is stale or meets a lock', async (store) => {
    await store.commit({ take: [lock('y', 'other')] });
    const effects = { add: [{ index: 'i', member: 'm', score: 1 }], events: ['e'] };
    expect(await store.commit({ ...effects, saves: [save(3, 'b')], take: [lock('x', 'me')] })).toEqual({
      kind: 'stale',
    });
    const blocked = await store.commit({ ...effects, saves: [save(0, 'b')], take: [lock('x', 'me'), lock('y', 'me')] });
    expect(blocked).toEqual({ kind: 'locked', lock: lock('y', 'other') });
    expect([await store.read('a'), await store.lock('x'), await store.latest('i', 9), await eventsOf(store)]).toEqual([
      undefined,
      undefined,
      [],
      [],
    ]);
  });

  holds('frees a lock for its owner alone', async (store) => {
    await store.commit({ take: [lock('x', 'me')] });
    await store.commit({ free: [{ name: 'x', owner: 'other' }] });
    expect(await store.lock('x')).toEqual(lock('x', 'me'));
    await store.commit({ free: [{ name: 'x', owner: 'me' }] });
    expect(await store.lock('x')).toBeUndefined();
  });

  holds('expires what was given a time to live, unless it is saved again without one', async (store) => {
    await store.commit({ saves: [save(0, 'b', { key: 'kept', ttlMs: 2000 })] });
    await store.commit({
      saves: [save(await versionOf(store, 'kept'), 'b', { key: 'kept' }), save(0, 'b', { ttlMs: 2000 })],
    });
    await until('the expiry', async () => !(await store.read('a')));
    expect((await store.read('kept')).body).toBe('b');
  });

  holds('orders, moves and trims an index', async (store) => {
    const put = (member, score, keep) => ({ index: 'i', member, score, keep });
    await store.commit({ add: [put('a', 1), put('b', 2), put('c', 3), put('d', 1_800_000_000_123)] });
    await store.commit({ add: [put('a', 4), put('e', 3, 4)], remove: [{ index: 'i', member: 'c' }] });
    expect(await store.latest('i', 2)).toEqual([
      { member: 'd', score: 1_800_000_000_123 },
      { member: 'a', score: 4 },
    ]);
    expect((await store.upTo('i', 4, 9)).map(({ member }) => member)).toEqual(['e', 'a']);
  });

  holds('returns every event in order, across pages', async (store) => {
    const events = Array.from({ length: 2000 }, (_, i) => `event ${i}`);
    await store.commit({ events });
    expect(await eventsOf(store)).toEqual(events);
  });

  holds('counts uses within a sliding window', async (store) => {
    const counts = [];
    for (const now of [0, 0, 30_000, 60_000]) counts.push(await store.tally('me', now, 60_000));
    expect(counts).toEqual([1, 2, 3, 2]);
  });
});

test("doctor tries just the commands that the store uses, and the manual's ACL allows them", async ({ open }) => {
  const { redis, stage } = await onOwnRedis(open);
  const [, rules] = /^ACL SETUSER (.*)$/m.exec(readFileSync('docs/install.md', 'utf8'));
  await redis.call('ACL', 'SETUSER', ...rules.split(' '));
  Object.assign(stage, { redisUrl: redis.url.replace('//', '//nodegroup:PASSWORD@'), prefix: '{nodegroup}:' });
  const store = await stage.connect();
  async function commandsOf(work) {
    await redis.call('CONFIG', 'RESETSTAT');
    await work();
    return (await redis.call('INFO', 'commandstats')).match(/(?<=cmdstat_)[^:]+/g).sort();
  }

  const used = await commandsOf(async () => {
    await store.commit({
      saves: [save(0, 'b', { ttlMs: 9000 }), save(0, 'b', { key: 'kept' })],
      take: [lock('x', 'me')],
      free: [lock('x', 'me')],
      add: [{ index: 'i', member: 'm', score: 1, keep: 1 }],
      remove: [{ index: 'i', member: 'm' }],
      events: ['e'],
    });
    await Promise.all([store.read('a'), store.lock('x'), store.latest('i', 1), store.upTo('i', 1, 1), eventsOf(store)]);
    expect([await store.tally('me', 0, 1000), await store.isWritable()]).toEqual([1, true]);
  });
  expect(await commandsOf(async () => expect(await tryCommands(stage.redis, stage.prefix)).toEqual([]))).toEqual(used);
});
