// What the last polls found, for /metrics. The counts come from the store, so every replica reports the same.
import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { TROUBLES, type Trouble } from '../../core/node-group/trouble.ts';
import { load, skipUnreadable } from '../engine/kind.ts';
import type { Context } from '../ports.ts';
import { WATCHES } from '../records/watches.ts';

export type TroubleCount = { cluster: string; kind: Trouble; groups: number };

/** A cluster that is not being polled has no counts: zero would say that it is healthy. */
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
      watch?.counts ? TROUBLES.map((kind) => ({ cluster, kind, groups: watch?.counts?.troubles[kind] ?? 0 })) : [],
    ),
    undelivered: watches.flatMap(({ watch }) => watch?.alerts.filter(({ failing }) => failing) ?? []).length,
  };
}
