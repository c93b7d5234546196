// The reads behind one turn at a cluster's sleep.

import { type Cluster, readsKubernetes } from '../../core/cluster/cluster.ts';
import { LONGEST_TIMER, SECOND } from '../../core/duration.ts';
import { NODE_POOL } from '../../core/kubernetes/labels.ts';
import { locate } from '../../core/names.ts';
import type { GroupEntry, Reading } from '../../core/node-group/group.ts';
import type { Request } from '../../core/request/request.ts';
import { dueGroups, type SleepObservation } from '../../core/sleep/reconcile.ts';
import { clusterOfSleep, type Sleep, taskOf } from '../../core/sleep/sleep.ts';
import { isKnownGroup, type OwnCluster, type Survey } from '../../core/sleep/survey.ts';
import { updateToFollow } from '../../core/write/confirm.ts';
import { readPrices } from '../cost/price.ts';
import { nodeGroupIo } from '../drivers/node-group.ts';
import { loadAll } from '../engine/kind.ts';
import { migrateTimersOn } from '../migration/migrate.ts';
import type { CloudTrailActor, Context } from '../ports.ts';
import { loadFreezes } from '../records/freezes.ts';
import { indexes } from '../records/keys.ts';
import { listScheduled } from '../records/queries.ts';
import { HISTORY_LENGTH, REQUESTS } from '../records/requests.ts';
import { loadReplicaInstances, type ReplicaContext } from '../replicas/instances.ts';

/** CloudTrail shows the role's session as `sleep-schedule`. */
export const SCHEDULE: CloudTrailActor = { user: 'sleep', request: 'schedule', isBackground: true };

const MOST_STARTS = 1000;
const FOR_NODE_POOLS = { timeoutMs: 5 * SECOND };

async function findOwnCluster(context: ReplicaContext, cluster: Cluster, entries: GroupEntry[]): Promise<OwnCluster> {
  const replicas = await loadReplicaInstances(context);
  const isOnGroup = entries.some(({ fromAsg }) => fromAsg?.instances.some(({ id }) => replicas.includes(id)));
  return isOnGroup || ((await context.isOwnCluster?.(cluster)) ?? false);
}

async function readWorkloads({ kubernetes }: Context, cluster: Cluster): Promise<Survey['workloads']> {
  const [nodes, pods] = await Promise.all([kubernetes.nodes(cluster), kubernetes.pods(cluster, 'all')]);
  if (nodes.kind !== 'read') return nodes;
  return pods.kind === 'read' ? { kind: 'read', value: { nodes: nodes.value, pods: pods.value } } : pods;
}

/** Where the pools cannot be listed, a node that Karpenter started still shows that there is one. */
async function findNodePools({ kubernetes }: Context, cluster: Cluster): Promise<boolean | undefined> {
  const pools = await kubernetes.nodePools(cluster, FOR_NODE_POOLS);
  if (pools.kind === 'read') return pools.value.length > 0;
  const nodes = await kubernetes.nodes(cluster, FOR_NODE_POOLS);
  return nodes.kind === 'read' ? nodes.value.some(({ labels }) => NODE_POOL in labels) : undefined;
}

async function loadStartsAndRecentChanges(context: Context, clusterId: string): Promise<Request[]> {
  const scheduled = await listScheduled(context, clusterId, MOST_STARTS);
  const history = await context.store.latest(indexes.history(clusterId), HISTORY_LENGTH);
  const recent = history.filter(({ score }) => score > context.clock.now() - LONGEST_TIMER);
  return loadAll(context, REQUESTS, [...scheduled, ...recent]);
}

async function readGroupPrices(context: Context, cluster: Cluster, readings: Reading[]) {
  const entries = readings
    .flatMap((reading) => (reading.kind === 'found' ? reading.group : []))
    .map(async ({ ref }) => [ref.id, ref.launch ? await readPrices(context, cluster, ref.launch) : {}] as const);
  return new Map(await Promise.all(entries));
}

async function surveyCluster(context: Context, cluster: Cluster, sleep: Sleep): Promise<Survey> {
  const { fleet } = context;
  const isSleepTime = sleep.night?.stage === 'asleep';
  const isListing = sleep.night?.survey !== undefined;
  const [listing, workloads, hasNodePools] = await Promise.all([
    fleet.list(cluster, SCHEDULE),
    isSleepTime && readsKubernetes(cluster) ? readWorkloads(context, cluster) : undefined,
    isListing && readsKubernetes(cluster) ? findNodePools(context, cluster) : undefined,
  ]);
  const entries = 'entries' in listing ? listing.entries : [];
  const unknown = isListing ? entries.filter((entry) => !isKnownGroup(sleep, entry)) : [];
  const locators = unknown.map((entry) => locate(entries, entry));
  const [readings, isOwnCluster, requests] = await Promise.all([
    locators.length ? fleet.read(cluster, locators, SCHEDULE) : [],
    findOwnCluster(context, cluster, entries),
    isSleepTime ? loadStartsAndRecentChanges(context, sleep.clusterId) : [],
  ]);
  const newGroups = 'problem' in listing ? listing : readings;
  const prices = await readGroupPrices(context, cluster, isSleepTime ? [] : readings);
  return { forStage: sleep.night?.stage, prices, newGroups, isOwnCluster, hasNodePools, workloads, requests };
}

export async function observeSleep(context: Context, sleep: Sleep): Promise<SleepObservation> {
  const cluster = clusterOfSleep(context.config, sleep);
  if (!cluster) return { groups: new Map(), freezes: [] };
  const now = context.clock.now();
  const groups = dueGroups(sleep, now);
  const sleeping = groups.filter((group) => taskOf(sleep, group) === 'sleep');
  const needsSurvey = sleeping.length > 0 || (sleep.night?.survey?.dueAt ?? Infinity) <= now;
  // The survey can be slow, so it comes first. Otherwise the read of the groups could be too old to send on.
  const survey = needsSurvey ? await surveyCluster(context, cluster, sleep) : undefined;
  const orders = groups.map((group) => ({
    change: { resource: group.ref, clusterId: sleep.clusterId },
    needs: {
      resource: true as const,
      updateId: updateToFollow(group.attempt),
      count: taskOf(sleep, group) === 'count',
    },
  }));
  const [observations] = await Promise.all([
    orders.length ? nodeGroupIo.observe(context, cluster, orders, SCHEDULE) : [],
    Promise.all(sleeping.map(({ ref }) => migrateTimersOn(context, ref.id))),
  ]);
  return {
    survey,
    groups: new Map(groups.flatMap(({ ref }, index) => (observations[index] ? [[ref.id, observations[index]]] : []))),
    // The freezes are read last, so that one which began during the other reads still stops the write.
    freezes: groups.some(({ attempt }) => attempt?.state === 'ready') ? await loadFreezes(context) : [],
  };
}
