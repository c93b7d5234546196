// Starts the watches that the config and the requests call for. It reads only the store. A watch comes to rest by itself.
import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import { pollScheduleOf, wakeWatch } from '../../core/watch/schedule.ts';
import { skipUnreadable } from '../engine/kind.ts';
import { transact } from '../engine/transact.ts';
import { type Context, StoreUnavailable } from '../ports.ts';
import { recentHistory } from './history.ts';
import { WATCHES } from './record.ts';

const SWEEP_EVERY = 15 * SECOND;
const RETRY_EVERY = 2 * SECOND;
/** Clusters take turns, so that a large fleet adds nothing to idle traffic. */
const CLUSTERS_A_SWEEP = 10;

/** Safe at any time, from any replica. */
export async function wakeClusterWatch(context: Context, cluster: Cluster) {
  if (!cluster.policy.watch) return;
  const { digest } = await recentHistory(context, cluster);
  if (!digest && !cluster.policy.alerts) return;
  await transact(context, async (transaction) => {
    const stored = await transaction.open(WATCHES, clusterIdOf(cluster));
    const roused = wakeWatch(stored, pollScheduleOf(context.config, cluster), digest, transaction.now);
    if (roused) transaction.save(WATCHES, clusterIdOf(cluster), roused);
  }).catch(skipUnreadable(context));
}

/** Sweeps now and then, for what another release wrote, and for a Redis that was away or has lost its data. */
export function startWakingWatches(context: Context) {
  /** Clusters that Redis was away for, as it is in the first moments of a start. They do not wait for their next turn. */
  const missed: Cluster[] = [];
  function sweep(clusters: Cluster[]) {
    for (const cluster of clusters)
      wakeClusterWatch(context, cluster).catch((error) => {
        // While Redis is away, /readyz and the connection's own log line say so.
        if (!(error instanceof StoreUnavailable)) context.observer.fault(error, 'starting the watches');
        else if (!missed.includes(cluster)) missed.push(cluster);
      });
  }
  const waiting: Cluster[] = [];
  const turns = setInterval(() => {
    if (!waiting.length) waiting.push(...context.config.clusters);
    sweep(waiting.splice(0, CLUSTERS_A_SWEEP));
  }, SWEEP_EVERY);
  const retries = setInterval(() => sweep(missed.splice(0)), RETRY_EVERY);
  sweep(context.config.clusters);
  return {
    sweep,
    stop() {
      clearInterval(turns);
      clearInterval(retries);
    },
  };
}
