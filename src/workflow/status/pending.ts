// What the bot itself has pending, for a status.
import { type Cluster, clusterIdOf, findCluster } from '../../core/cluster/cluster.ts';
import { coversGroup, type Freeze, isFreezeOnCluster } from '../../core/freeze/freeze.ts';
import type { Group } from '../../core/node-group/group.ts';
import type { Phrase } from '../../core/phrase.ts';
import { type Change, homeOf, type Request } from '../../core/request/request.ts';
import { loadFreezes } from '../freezes/record.ts';
import { type Context, StoreUnavailable } from '../ports.ts';
import { indexes, locks } from '../request/keys.ts';
import { describeHolder, loadIndex, loadScheduled } from '../request/queries.ts';

const MOST_RESTORES = 1000;
const MOST_CARDS = 10;

type Entry = { request: Request; change: Change };
export type Pending = { freezes: Freeze[]; restores: Entry[]; scheduled: Entry[]; open: Entry[]; lock?: Phrase };

async function read(context: Context, clusters: Cluster[], group?: Group): Promise<Pending> {
  const arn = group?.ref.arn;
  const isWhole = clusters.length === context.config.clusters.length && !group;
  const scopes = arn ? [arn] : isWhole ? [undefined] : clusters.map(clusterIdOf);
  const [freezes, owing, scheduled, open, lock] = await Promise.all([
    loadFreezes(context),
    loadIndex(context, indexes.owing(arn), MOST_RESTORES),
    Promise.all(scopes.map((scope) => loadScheduled(context, scope, MOST_CARDS))),
    arn ? loadIndex(context, indexes.open(arn), MOST_CARDS) : [],
    arn ? context.store.lock(locks.group(arn)) : undefined,
  ]);
  const isAsked = (change: Change) =>
    arn
      ? change.group.arn === arn
      : isWhole || clusters.some((cluster) => cluster === findCluster(context.config, homeOf(change)));
  const entriesOf = (requests: Request[]) =>
    [...new Map(requests.map((request) => [request.id, request])).values()].flatMap((request) =>
      request.changes.filter(isAsked).map((change) => ({ request, change })),
    );
  return {
    freezes: freezes.filter(
      (freeze) =>
        (isWhole || clusters.some((cluster) => isFreezeOnCluster(freeze, cluster))) &&
        (!group || coversGroup(freeze, group.ref.name)),
    ),
    restores: entriesOf(owing).filter(({ change }) => change.restore?.owed.length),
    scheduled: entriesOf(scheduled.flat()).filter(
      ({ request, change }) => request.state === 'scheduled' || change.attempt.state === 'waiting',
    ),
    open: entriesOf(open),
    lock: lock && (await describeHolder(context, lock)),
  };
}

/** Undefined while Redis is away; the live sizes are worth showing without it. */
export const loadPending = (context: Context, clusters: Cluster[], group?: Group) =>
  read(context, clusters, group).catch((error) => {
    if (error instanceof StoreUnavailable) return undefined;
    throw error;
  });
