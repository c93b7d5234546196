// Lifts the bot's cordons that no running drain explains. They are left behind when Redis loses a drain's record.
import pLimit from 'p-limit';
import { auditEvent } from '../../core/audit.ts';
import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import { hasEnded } from '../../core/drain/drain.ts';
import { type Cleanup, cleanupOf } from '../../core/drain/orphaned-cordons.ts';
import { MINUTE } from '../../core/duration.ts';
import { clip } from '../../core/phrase.ts';
import type { Request } from '../../core/request/request.ts';
import { skipUnreadable } from '../engine/kind.ts';
import { repeatUntilStopped } from '../engine/repeat.ts';
import { commitEvents } from '../engine/transact.ts';
import type { Context } from '../ports.ts';
import { locks } from '../records/keys.ts';
import { loadRequest } from '../records/queries.ts';

const CHECK_EVERY = 5 * MINUTE;
const CLUSTERS_AT_ONCE = 4;
/** A patch is refused if the node has changed since it was read, as it does with each report of its status. */
const MOST_TRIES = 3;

const hasRunningDrain = ({ changes }: Request) =>
  changes.some(({ steps }) => steps.some((step) => step.kind === 'drain' && step.drain && !hasEnded(step.drain)));

async function isOrphaned(context: Context, mark: string) {
  const request = await loadRequest(context, mark);
  return !request || !hasRunningDrain(request);
}

/**
 * The nodes are read before the store. A drain is committed before it patches a node, so every mark that this read shows
 * has its record by then. A drain that patches a node later changes its version, and our own patch is then refused.
 */
async function findCleanups(context: Context, cluster: Cluster): Promise<Cleanup[]> {
  const nodes = await context.kubernetes.nodes(cluster);
  if (nodes.kind !== 'read') {
    context.observer.fault(nodes.problem, `looking for orphaned cordons in ${cluster.alias}`);
    return [];
  }
  const orphanedMarks = new Set<string>();
  for (const mark of new Set(nodes.value.flatMap(({ cordonedBy }) => cordonedBy || [])))
    if (await isOrphaned(context, mark).catch(skipUnreadable(context))) orphanedMarks.add(mark);
  const isDraining = Boolean(await context.store.lock(locks.exclusive(clusterIdOf(cluster))));
  return nodes.value.flatMap((node) => cleanupOf(node, { orphanedMarks, isDraining }) ?? []);
}

/** Returns false if the node has to be read again. Of several replicas, only the one whose patch lands audits it. */
async function cleanUp(context: Context, cluster: Cluster, { kind, node, detail }: Cleanup): Promise<boolean> {
  const { kubernetes, clock, observer } = context;
  const answer = await (kind === 'uncordon'
    ? kubernetes.uncordon(cluster, node)
    : kubernetes.includeInLoadBalancers(cluster, node));
  if (answer.kind === 'unreadable') observer.fault(answer.problem, `lifting the orphaned cordon of ${node.name}`);
  if (answer.kind === 'patched') {
    const details = { cluster: cluster.alias, node: node.name, instance: node.instanceId, code: 'orphaned' };
    await commitEvents(context, [auditEvent('uncordoned', clock.now(), { ...details, detail: clip(detail, 500) })]);
  }
  return answer.kind !== 'conflict';
}

async function liftOrphanedCordons(context: Context, cluster: Cluster) {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const checkpoint = context.store.checkpoint();
    const cleanups = await findCleanups(context, cluster);
    if (cleanups.length && (await checkpoint?.replicated())?.wasHeld) continue;
    let isDone = true;
    for (const cleanup of cleanups) isDone = (await cleanUp(context, cluster, cleanup)) && isDone;
    if (isDone) return;
  }
}

export function startLiftingOrphanedCordons(context: Context) {
  const clusters = context.config.clusters.filter(({ policy }) => policy.kubernetes === 'drain');
  return repeatUntilStopped(context, 'lifting orphaned cordons', CHECK_EVERY, () =>
    pLimit(CLUSTERS_AT_ONCE).map(clusters, async (cluster) => {
      // While Redis is away this runs twice a second. This read then fails, before Kubernetes is asked anything.
      await context.store.lock(locks.exclusive(clusterIdOf(cluster)));
      await liftOrphanedCordons(context, cluster);
    }),
  );
}
