// What the last looks found, for /metrics. It comes from the store, so every replica gives the same.
import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { TROUBLES, type Trouble } from '../../core/node-group/trouble.ts';
import { unsentAlerts } from '../../core/watch/watch.ts';
import { load, skipUnreadable } from '../engine/kind.ts';
import type { Context } from '../ports.ts';
import { WATCHES } from './record.ts';

export type TroubleCount = { cluster: string; kind: Trouble; groups: number };

/** A cluster that is not being looked at has no counts: zero would say that it is well. */
export async function loadTroubleCounts(context: Context): Promise<{ troubles: TroubleCount[]; undelivered: number }> {
  const watches = await Promise.all(
    context.config.clusters
      .filter(({ policy }) => policy.watch)
      .map(async (cluster) => ({
        cluster: cluster.alias,
        watch: await load(context, WATCHES, clusterIdOf(cluster)).catch(skipUnreadable(context)),
      })),
  );
  return {
    troubles: watches.flatMap(({ cluster, watch }) =>
      watch?.census ? TROUBLES.map((kind) => ({ cluster, kind, groups: watch.census?.troubles[kind] ?? 0 })) : [],
    ),
    undelivered: watches.flatMap(({ watch }) => (watch?.failing ? unsentAlerts(watch) : [])).length,
  };
}
