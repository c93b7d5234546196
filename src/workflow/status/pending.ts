// What the bot itself has pending, for a status and a handover.

import { freezesHolding } from '../../core/approval/held-starts.ts';
import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import { coversGroup, type Freeze, isFreezeOnCluster } from '../../core/freeze/freeze.ts';
import type { Phrase } from '../../core/phrase.ts';
import { awaitsStart } from '../../core/preview/start.ts';
import { type Change, clusterOf, pendingRestoresOf } from '../../core/request/change.ts';
import { firstRestoreAt, type Request } from '../../core/request/request.ts';
import type { Resource } from '../../core/resource/resource.ts';
import type { Sleep } from '../../core/sleep/sleep.ts';
import { loadAll } from '../engine/kind.ts';
import { type Context, StoreUnavailable } from '../ports.ts';
import { loadFreezes } from '../records/freezes.ts';
import { indexes, locks } from '../records/keys.ts';
import { describeHolder, listScheduled, loadIndex } from '../records/queries.ts';
import { REQUESTS } from '../records/requests.ts';
import { listSleeps } from '../records/sleeps.ts';

/** A list that is cut says by how many, so its index is read whole. */
export const WHOLE_INDEX = Number.MAX_SAFE_INTEGER;
/** This is more than a message holds. Later starts are only counted. */
const MOST_STARTS_LOADED = 100;

/** A request, with those of its changes that a list is about. */
export type Entry = { request: Request; changes: Change[] };

/** Each list has the most urgent first. */
export type Pending = {
  freezes: Freeze[];
  open: Entry[];
  timers: Entry[];
  starts: Entry[];
  /** How many approved starts come after `starts`. */
  laterStarts: number;
  /** The changes among `starts` that a freeze will hold. */
  heldStarts: Change[];
  sleeps: Sleep[];
  lock?: Phrase;
};

/** Leaves out the requests that have no such change. */
export const entriesWith = (requests: Request[], isWanted: (change: Change, request: Request) => boolean): Entry[] =>
  requests
    .map((request) => ({ request, changes: request.changes.filter((change) => isWanted(change, request)) }))
    .filter(({ changes }) => changes.length);

/** Tells what lies in these clusters. The whole fleet also covers what is left of a cluster that has left the config. */
export function scopeOf({ config }: Context, clusters: Cluster[]) {
  const isWhole = clusters.length === config.clusters.length;
  return {
    isWhole,
    hasChange: (change: Change) => isWhole || clusters.some((cluster) => cluster === clusterOf(config, change)),
    hasFreeze: (freeze: Freeze) => isWhole || clusters.some((cluster) => isFreezeOnCluster(freeze, cluster)),
  };
}

async function loadStarts(context: Context, scopes: (string | undefined)[]) {
  const listed = (await Promise.all(scopes.map((scope) => listScheduled(context, scope, WHOLE_INDEX)))).flat();
  const all = [...new Map(listed.map((entry) => [entry.member, entry])).values()].sort((a, b) => a.score - b.score);
  const soonest = await loadAll(context, REQUESTS, all.slice(0, MOST_STARTS_LOADED));
  return { soonest, later: Math.max(all.length - MOST_STARTS_LOADED, 0) };
}

async function read(context: Context, clusters: Cluster[], group?: Resource): Promise<Pending> {
  const id = group?.ref.id;
  const { isWhole, hasChange, hasFreeze } = scopeOf(context, clusters);
  const [freezes, timed, scheduled, open, sleeps, lock] = await Promise.all([
    loadFreezes(context),
    loadIndex(context, indexes.timers(id), WHOLE_INDEX),
    loadStarts(context, id || isWhole ? [id] : clusters.map(clusterIdOf)),
    loadIndex(context, indexes.open(id), WHOLE_INDEX),
    listSleeps(context, isWhole ? undefined : clusters),
    id ? context.store.lock(locks.resource(id)) : undefined,
  ]);
  const isAsked = (change: Change) => (id ? change.resource.id === id : hasChange(change));
  const starts = entriesWith(scheduled.soonest, (change, request) => isAsked(change) && awaitsStart(request, change));
  return {
    freezes: freezes.filter((freeze) =>
      group
        ? clusters.some((cluster) => isFreezeOnCluster(freeze, cluster)) && coversGroup(freeze, group.ref.name)
        : hasFreeze(freeze),
    ),
    open: entriesWith(
      open.toSorted((a, b) => a.expiresAt - b.expiresAt),
      isAsked,
    ),
    timers: entriesWith(
      timed.toSorted((a, b) => firstRestoreAt(a) - firstRestoreAt(b)),
      (change) => isAsked(change) && pendingRestoresOf(change).length > 0,
    ),
    starts,
    laterStarts: scheduled.later,
    heldStarts: starts.flatMap(({ request, changes }) =>
      changes.filter((change) => freezesHolding(request, change, context.config, freezes).length),
    ),
    sleeps,
    lock: lock && (await describeHolder(context, lock)),
  };
}

/** Gives undefined while Redis is unreachable, so that an answer can still show what AWS says. */
export const unlessStoreIsAway = <T>(loading: Promise<T>) =>
  loading.catch((error) => {
    if (error instanceof StoreUnavailable) return undefined;
    throw error;
  });

export const loadPending = (context: Context, clusters: Cluster[], group?: Resource) =>
  unlessStoreIsAway(read(context, clusters, group));
