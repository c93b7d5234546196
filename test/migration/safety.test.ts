// The search for old records runs here by itself on real Redis, so that each of its commits can be made to fail.
import { parseConfig } from '../../src/config/file.ts';
import { FORMAT } from '../../src/workflow/engine/kind.ts';
import { oldRecordFinder } from '../../src/workflow/migration/migrate.ts';
import { StoreUnavailable } from '../../src/workflow/ports.ts';
import { due } from '../../src/workflow/records/keys.ts';
import { expect, test } from '../support/test.ts';
import {
  FORMAT_2_CONFIG,
  fixtureOf,
  formatOf,
  leftByRelease01,
  leftByRelease02,
  oldIndexesLeft,
  overwrite,
  storedRequest,
} from './released.ts';

/** The search of a replica that has just started. Its clock stands still, so that two runs store the same bytes. */
function newSearch(stage, format, { commit = stage.store.commit, faults = [] } = {}) {
  const { savedAt } = fixtureOf(format);
  return oldRecordFinder({
    config: parseConfig(JSON.stringify(FORMAT_2_CONFIG), 'the test'),
    store: { ...stage.store, commit },
    clock: { now: () => savedAt + 1 },
    observer: { recorded() {}, fault: (error) => faults.push(error.message) },
    wake() {},
  });
}

/** Everything that is in Redis, by key. */
async function contents({ redis, prefix }) {
  const read = (key) => {
    if (key.startsWith(`${prefix}index:`)) return redis.zrange(key, 0, -1, 'WITHSCORES');
    return key === `${prefix}audit` ? redis.xrange(key, '-', '+') : redis.hgetall(key);
  };
  const keys = await redis.keys(`${prefix}*`);
  return Object.fromEntries(await Promise.all(keys.map(async (key) => [key.slice(prefix.length), await read(key)])));
}

async function resetRedis({ redis, prefix }, format) {
  await redis.del(await redis.keys(`${prefix}*`));
  for (const [command, key, ...args] of fixtureOf(format).redis) await redis.call(command, prefix + key, ...args);
}

const RELEASES = [
  { format: 1, load: leftByRelease01 },
  { format: 2, load: leftByRelease02 },
];

test.for(RELEASES)('migrating format $format twice, or twice at once, changes nothing', async (release, { empty }) => {
  const { format, load } = release;
  await load(empty);
  await newSearch(empty, format)();
  const migrated = await contents(empty);
  const requests = Object.keys(migrated).filter((key) => key.startsWith('request:'));
  for (const key of requests) expect(await formatOf(empty, key)).toBe(FORMAT);
  expect(await oldIndexesLeft(empty)).toEqual([]);

  await newSearch(empty, format)();
  expect(await contents(empty)).toEqual(migrated);
  await resetRedis(empty, format);
  await Promise.all([newSearch(empty, format)(), newSearch(empty, format)()]);
  expect(await contents(empty)).toEqual(migrated);
});

test.for(RELEASES)('a crash before or after any commit loses nothing of format $format', async (release, { empty }) => {
  const { format, load } = release;
  await load(empty);
  let commits = 0;
  await newSearch(empty, format, { commit: (wanted) => ++commits && empty.store.commit(wanted) })();
  const migrated = await contents(empty);
  expect(commits).toBeGreaterThan(2);

  for (let failing = 0; failing < commits; failing++)
    for (const isStored of [false, true]) {
      await resetRedis(empty, format);
      let left = failing;
      async function commit(wanted) {
        if (left--) return empty.store.commit(wanted);
        if (isStored) await empty.store.commit(wanted);
        throw new StoreUnavailable('The connection was lost');
      }
      await expect(newSearch(empty, format, { commit })()).rejects.toThrow(StoreUnavailable);
      await newSearch(empty, format)();
      expect(await contents(empty), `commit ${failing}, stored: ${isStored}`).toEqual(migrated);
    }
});

test('a record of a newer format is left alone and logged, and holds up no other', async ({ empty: stage }) => {
  const { cardFor } = await leftByRelease01(stage);
  const key = `request:${storedRequest(1, 'pending').id}`;
  await overwrite(stage, key, { format: FORMAT + 1, leases: {}, record: {} });
  const stored = await stage.store.read(key);
  const faults = [];
  const search = newSearch(stage, 1, { faults });
  await search();
  await search();
  expect(faults).toEqual([`The record ${key} is damaged, or from a newer release`]);

  await stage.start();
  await cardFor('sending').says('Applied');
  await stage.apply('scale prod/pending max=7');
  expect(await stage.store.read(key)).toEqual(stored);
});

test('an old watch keeps its alert, and an old list of freezes its next due time', async ({ empty: stage }) => {
  await leftByRelease01(stage);
  const { place, changes } = storedRequest(1, 'boosted');
  const [{ group }] = changes;
  const at = stage.now() + 60_000;
  const finding = { group, since: 1, trouble: 'at its max', headline: ['At its max.'], details: [] };
  const alerts = [{ number: 1, channel: 'C0RANDOM', ts: '1.000001', findings: [finding], isShown: true }];
  const empty = { throttled: 0, requests: [], gone: [], differing: [], onsets: {} };
  await overwrite(stage, `watch:${place}`, { ...empty, format: 1, lookAt: at, alerts, alertCount: 1 }, [
    { index: 'due:watches', member: place, score: at },
  ]);
  const freezes = JSON.parse((await stage.store.read('freezes')).body);
  await overwrite(stage, 'freezes', { ...freezes, wakeAt: at }, [
    { index: 'due:freezes', member: 'freezes', score: at },
  ]);

  await newSearch(stage, 1)();
  const migrated = await contents(stage);
  expect(JSON.parse(migrated[`watch:${place}`].body).record.alerts).toMatchObject([
    { ts: '1.000001', isShown: true, findings: [{ group: { id: group.arn } }] },
  ]);
  expect(migrated[`index:${due.watches}`]).toEqual([place, String(at)]);
  expect(migrated[`index:${due.freezes}`]).toEqual(['freezes', String(at)]);
  expect(await oldIndexesLeft(stage)).toEqual([]);
});
