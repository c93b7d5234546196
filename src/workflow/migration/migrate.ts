// Finds the records of formats 1 and 2, and saves them in the current one. The bot's Redis user may not SCAN, so they
// are found through their indexes. Each record is migrated in one commit, so a crash at any point loses nothing.
// The search goes on for good, because an old replica may still be running during an upgrade.

import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { DAY, SECOND } from '../../core/duration.ts';
import { WATCHED_FOR } from '../../core/watch/changed-since.ts';
import { type Kind, readRecord, skipUnreadable } from '../engine/kind.ts';
import { repeatUntilStopped } from '../engine/repeat.ts';
import { edit } from '../engine/transact.ts';
import type { Context } from '../ports.ts';
import { FREEZES } from '../records/freezes.ts';
import { indexes, oldIndexes } from '../records/keys.ts';
import { REQUESTS } from '../records/requests.ts';
import { WATCHES } from '../records/watches.ts';

const SEARCH_EVERY = 5 * SECOND;
const MOST_AT_ONCE = 1000;
/** An old replica that is alive holds a lease for the length of a call or two. */
const WAIT_FOR_LEASE = 2 * SECOND;
const CHECK_LEASE_EVERY = SECOND / 10;

/** Returns false, and changes nothing, while an old replica holds a lease on the record. */
async function migrate<T>(context: Context, kind: Kind<T>, id: string): Promise<boolean> {
  const stored = await readRecord(context, kind, id);
  if (!stored?.old) return true;
  if (Object.values(stored.leases).some((lease) => lease && lease.until > context.clock.now())) return false;
  const { lock } = await edit(context, kind, id, () => {});
  return !lock;
}

/**
 * Waits a moment for an old replica to finish its step, because it cannot record that step on a migrated request.
 * After that the request is migrated with its leases, so this release still does none of its work until they end.
 */
async function migrateSoon(context: Context, id: string) {
  for (let waited = 0; waited < WAIT_FOR_LEASE; waited += CHECK_LEASE_EVERY) {
    if (await migrate(context, REQUESTS, id)) return;
    await context.clock.sleep(CHECK_LEASE_EVERY);
  }
  await edit(context, REQUESTS, id, () => {});
}

/** Migrates the old requests that have a timer on a resource. This must come before its timeline is used. */
export async function migrateTimersOn(context: Context, resourceId: string) {
  for (const { member } of await context.store.latest(oldIndexes.owing(resourceId), MOST_AT_ONCE))
    await migrateSoon(context, member).catch(skipUnreadable(context));
}

/** Returns a function that searches once. It remembers which entries it has dealt with, and does not read those records again. */
export function oldRecordFinder(context: Context) {
  const { store, config, clock } = context;
  const dealtWith = new Map<string, string[]>();
  let isFirstSearch = true;

  async function search<T>(kind: Kind<T>, index: string, isOldIndex: boolean, since = 0) {
    const listed = await store.latest(index, MOST_AT_ONCE);
    const done: string[] = [];
    for (const { member } of listed.filter(({ score }) => score >= since).reverse()) {
      // A record that cannot be read is logged once, and is left alone.
      const isMigrated = dealtWith.get(index)?.includes(member)
        ? undefined
        : await migrate(context, kind, member).catch(skipUnreadable(context));
      if (isMigrated && isOldIndex) await store.commit({ remove: [{ index, member }] });
      else if (isMigrated !== false) done.push(member);
    }
    dealtWith.set(index, done);
  }

  return async () => {
    for (const index of oldIndexes.dueRequests) await search(REQUESTS, index, true);
    // Finished requests are migrated if their bounds may still be watched. Any others are migrated when they are read.
    const histories = isFirstSearch ? config.clusters.map((cluster) => indexes.history(clusterIdOf(cluster))) : [];
    for (const index of [indexes.history(), ...histories])
      await search(REQUESTS, index, false, clock.now() - WATCHED_FOR - DAY);
    await search(FREEZES, oldIndexes.dueFreezes, true);
    await search(WATCHES, oldIndexes.dueWatches, true);
    isFirstSearch = false;
  };
}

export function startMigrating(context: Context) {
  const search = oldRecordFinder(context);
  return repeatUntilStopped(context, 'migrating old records', SEARCH_EVERY, search);
}
