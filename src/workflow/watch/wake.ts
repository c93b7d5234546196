// Starts the watches that the config and the bot's changes call for. It reads only the store. A watch pauses by itself.

import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import { WATCHED_FOR } from '../../core/watch/changed-since.ts';
import { pollScheduleOf, wakeWatch } from '../../core/watch/schedule.ts';
import { NEW_WATCH } from '../../core/watch/watch.ts';
import { skipUnreadable } from '../engine/kind.ts';
import { repeatUntilStopped } from '../engine/repeat.ts';
import { transact } from '../engine/transact.ts';
import type { Context } from '../ports.ts';
import { lastChangeIn } from '../records/timelines.ts';
import { WATCHES } from '../records/watches.ts';

const SWEEP_EVERY = 15 * SECOND;
/** After the first sweep the clusters take turns, so that a large fleet adds nothing to idle traffic. */
const CLUSTERS_A_SWEEP = 10;

/** It is safe to call this at any time, from any replica. */
export async function wakeClusterWatch(context: Context, cluster: Cluster) {
  if (!cluster.policy.watch) return;
  const changedAt = await lastChangeIn(context, cluster);
  const lastChangeAt = (changedAt ?? 0) >= context.clock.now() - WATCHED_FOR ? changedAt : undefined;
  if (!lastChangeAt && !cluster.policy.alerts) return;
  await transact(context, async (transaction) => {
    const stored = await transaction.open(WATCHES, clusterIdOf(cluster));
    const woken = wakeWatch(
      stored ?? NEW_WATCH,
      pollScheduleOf(context.config, cluster),
      lastChangeAt,
      transaction.now,
    );
    if (woken) transaction.save(WATCHES, clusterIdOf(cluster), woken);
  }).catch(skipUnreadable(context));
}

/** Sweeps now and then, for changes that a crashed replica made, and for a Redis that was away or has lost its data. */
export function startWakingWatches(context: Context) {
  const { clusters } = context.config;
  let waiting = clusters;
  let count = clusters.length;
  return repeatUntilStopped(context, 'starting the watches', SWEEP_EVERY, async () => {
    await Promise.all(waiting.slice(0, count).map((cluster) => wakeClusterWatch(context, cluster)));
    waiting = waiting.length > count ? waiting.slice(count) : clusters;
    count = CLUSTERS_A_SWEEP;
  });
}
