// Starts the watches that the config and the requests call for. It reads only the store. A watch comes to rest by itself.
import { type Cluster, placeOf } from '../../core/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import { paceOf, rouse } from '../../core/watch/pace.ts';
import { skipUnreadable } from '../engine/kind.ts';
import { transact } from '../engine/transact.ts';
import { type Context, StoreUnavailable } from '../ports.ts';
import { recentHistory } from './history.ts';
import { WATCHES } from './record.ts';

const SWEEP_EVERY = 15 * SECOND;
/** Clusters take turns, so that a large fleet adds nothing to idle traffic. */
const CLUSTERS_A_SWEEP = 10;

async function rouseWatch(context: Context, cluster: Cluster) {
  const { digest } = await recentHistory(context, cluster);
  if (!digest && !cluster.policy.alerts) return;
  await transact(context, async (transaction) => {
    const stored = await transaction.open(WATCHES, placeOf(cluster));
    const roused = rouse(stored, paceOf(context.config, cluster), digest, transaction.now);
    if (roused) transaction.save(WATCHES, placeOf(cluster), roused);
  }).catch(skipUnreadable(context));
}

/** Safe at any time, from any replica. */
export async function rouseWatches(context: Context, clusters = context.config.clusters) {
  await Promise.all(clusters.filter(({ policy }) => policy.watch).map((cluster) => rouseWatch(context, cluster)));
}

/** Sweeps now and then, for what another release wrote, and for a Redis that was away or has lost its data. */
export function startRousing(context: Context) {
  const sweep = (clusters?: Cluster[]) =>
    rouseWatches(context, clusters).catch((error) => {
      // While Redis is away, /readyz and the connection's own log line say so.
      if (!(error instanceof StoreUnavailable)) context.observer.fault(error, 'starting the watches');
    });
  const waiting: Cluster[] = [];
  const timer = setInterval(() => {
    if (!waiting.length) waiting.push(...context.config.clusters);
    void sweep(waiting.splice(0, CLUSTERS_A_SWEEP));
  }, SWEEP_EVERY);
  void sweep();
  return { sweep, stop: () => clearInterval(timer) };
}
