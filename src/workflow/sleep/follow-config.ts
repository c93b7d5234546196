// Makes the records follow the config: a new schedule gets a record, and one that changed or went is acted on at once.
import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import { clusterOfSleep, newSleep, settingsOf } from '../../core/sleep/sleep.ts';
import { skipUnreadable } from '../engine/kind.ts';
import { repeatUntilStopped } from '../engine/repeat.ts';
import { transact } from '../engine/transact.ts';
import type { Context } from '../ports.ts';
import { indexes } from '../records/keys.ts';
import { MOST_SLEEPS, SLEEPS, saveSleep } from '../records/sleeps.ts';

const SWEEP_EVERY = 15 * SECOND;
/** After the first sweep the clusters take turns, so that a large fleet adds nothing to idle traffic. */
const CLUSTERS_A_SWEEP = 10;

async function listClusterIds({ config, store }: Context): Promise<string[]> {
  const stored = (await store.latest(indexes.sleeps, MOST_SLEEPS)).map(({ member }) => member);
  return [...new Set([...stored, ...config.clusters.filter(({ policy }) => policy.sleep).map(clusterIdOf)])];
}

function followConfigIn(context: Context, clusterId: string) {
  const { config } = context;
  return transact(context, async (transaction) => {
    transaction.skipReplicaWait();
    const configured = config.clusters.find((cluster) => clusterIdOf(cluster) === clusterId);
    const sleep = (await transaction.open(SLEEPS, clusterId)) ?? (configured && newSleep(configured));
    if (sleep && sleep.settings !== settingsOf(clusterOfSleep(config, sleep), sleep))
      saveSleep(context, transaction, sleep, { state: sleep });
  }).catch(skipUnreadable(context));
}

/** It is safe to call this at any time, from any replica. */
export async function followSleepConfig(context: Context, clusterIds?: string[]) {
  await Promise.all((clusterIds ?? (await listClusterIds(context))).map((id) => followConfigIn(context, id)));
}

/** Sweeps now and then, for a Redis that has lost its data, and for what a replica with the old config did during a rollout. */
export function startFollowingSleepConfig(context: Context) {
  let waiting: string[] = [];
  let count = MOST_SLEEPS;
  return repeatUntilStopped(context, 'following the sleep schedules', SWEEP_EVERY, async () => {
    if (!waiting.length) waiting = await listClusterIds(context);
    await followSleepConfig(context, waiting.slice(0, count));
    [waiting, count] = [waiting.slice(count), CLUSTERS_A_SWEEP];
  });
}
