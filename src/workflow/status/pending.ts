// What the bot itself has pending, for a status.
import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import { coversGroup, type Freeze, isFreezeOnCluster } from '../../core/freeze/freeze.ts';
import type { Group } from '../../core/node-group/group.ts';
import type { Phrase } from '../../core/phrase.ts';
import { awaitsStart } from '../../core/preview/start.ts';
import { type Change, clusterOf, pendingRestoresOf } from '../../core/request/change.ts';
import type { Request } from '../../core/request/request.ts';
import { type Context, StoreUnavailable } from '../ports.ts';
import { loadFreezes } from '../records/freezes.ts';
import { indexes, locks } from '../records/keys.ts';
import { describeHolder, loadIndex, loadScheduled } from '../records/queries.ts';

const MOST_RESTORES = 1000;
const MOST_CARDS = 10;

type Entry = { request: Request; change: Change };
export type Pending = { freezes: Freeze[]; restores: Entry[]; scheduled: Entry[]; open: Entry[]; lock?: Phrase };

async function read(context: Context, clusters: Cluster[], group?: Group): Promise<Pending> {
  const id = group?.ref.id;
  const isWhole = clusters.length === context.config.clusters.length && !group;
  const scopes = id ? [id] : isWhole ? [undefined] : clusters.map(clusterIdOf);
  const [freezes, timed, scheduled, open, lock] = await Promise.all([
    loadFreezes(context),
    loadIndex(context, indexes.timers(id), MOST_RESTORES),
    Promise.all(scopes.map((scope) => loadScheduled(context, scope, MOST_CARDS))),
    id ? loadIndex(context, indexes.open(id), MOST_CARDS) : [],
    id ? context.store.lock(locks.resource(id)) : undefined,
  ]);
  const isAsked = (change: Change) =>
    id
      ? change.resource.id === id
      : isWhole || clusters.some((cluster) => cluster === clusterOf(context.config, change));
  const askedIn = (requests: Request[]) =>
    [...new Map(requests.map((request) => [request.id, request])).values()].flatMap((request) =>
      request.changes.filter(isAsked).map((change) => ({ request, change })),
    );
  return {
    freezes: freezes.filter(
      (freeze) =>
        (isWhole || clusters.some((cluster) => isFreezeOnCluster(freeze, cluster))) &&
        (!group || coversGroup(freeze, group.ref.name)),
    ),
    restores: askedIn(timed).filter(({ change }) => pendingRestoresOf(change).length),
    scheduled: askedIn(scheduled.flat()).filter(({ request, change }) => awaitsStart(request, change)),
    open: askedIn(open),
    lock: lock && (await describeHolder(context, lock)),
  };
}

/** Returns undefined while Redis is unreachable, so that the status can still show the live sizes. */
export const loadPending = (context: Context, clusters: Cluster[], group?: Group) =>
  read(context, clusters, group).catch((error) => {
    if (error instanceof StoreUnavailable) return undefined;
    throw error;
  });
