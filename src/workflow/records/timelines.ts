// A resource's timeline as a kind of record. Its id is the resource's. The requests that own its timers carry out the restores.

import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import { DAY } from '../../core/duration.ts';
import { POOL_ID_PREFIX } from '../../core/node-pool/pool.ts';
import type { Change } from '../../core/request/change.ts';
import { type Timeline, timelineSchema } from '../../core/resource/resource.ts';
import { requestsWithTimers, type Tracks } from '../../core/timeline/timeline.ts';
import { decoder, type Kind, loadAll, type Transaction } from '../engine/kind.ts';
import type { Context } from '../ports.ts';
import { indexes } from './keys.ts';

const RETENTION = 90 * DAY;
const MOST_A_CLUSTER = 1000;

export const TIMELINES: Kind<Timeline> = {
  key: (id) => `timeline:${id}`,
  decode: decoder(timelineSchema),
  indexes: ({ clusterId, changedAt }) => [
    { index: indexes.timelines(clusterId), score: changedAt, keep: MOST_A_CLUSTER },
  ],
  ttlMs: ({ tracks }) => (requestsWithTimers(tracks).length ? undefined : RETENTION),
};

/** By resource id. */
export async function openTracks(
  transaction: Transaction,
  changes: Pick<Change, 'resource'>[],
): Promise<Map<string, Tracks>> {
  const timelines = await Promise.all(changes.map(({ resource }) => transaction.open(TIMELINES, resource.id)));
  return new Map(timelines.flatMap((timeline) => (timeline ? [[timeline.resource.id, timeline.tracks]] : [])));
}

/** When the bot last changed something in a cluster. */
export const lastChangeIn = async ({ store }: Context, cluster: Cluster) =>
  (await store.latest(indexes.timelines(clusterIdOf(cluster)), 1))[0]?.score;

export async function timelinesChangedSince(context: Context, cluster: Cluster, since: number): Promise<Timeline[]> {
  const entries = await context.store.latest(indexes.timelines(clusterIdOf(cluster)), MOST_A_CLUSTER);
  return loadAll(
    context,
    TIMELINES,
    entries.filter(({ score }) => score >= since),
  );
}

export async function poolTimelines(context: Context, cluster: Cluster): Promise<Timeline[]> {
  const entries = await context.store.latest(indexes.timelines(clusterIdOf(cluster)), MOST_A_CLUSTER);
  return loadAll(
    context,
    TIMELINES,
    entries.filter(({ member }) => member.startsWith(POOL_ID_PREFIX)),
  );
}
