// One poll of a cluster: one listing and, where Kubernetes is read, its nodes and Pending pods. Then a full read of the
// groups that may be in trouble or changed. A poll never writes.

import { type Cluster, clusterIdOf, readsKubernetes } from '../../core/cluster/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import type { Unreadable } from '../../core/kubernetes/objects.ts';
import { locate } from '../../core/names.ts';
import type { Group, GroupEntry, Locator, Reading } from '../../core/node-group/group.ts';
import { shortBy } from '../../core/node-group/shortage.ts';
import { isAtMax } from '../../core/node-group/trouble.ts';
import type { Pool } from '../../core/node-pool/pool.ts';
import { isPool } from '../../core/node-pool/pool.ts';
import type { Timeline } from '../../core/resource/resource.ts';
import { sizeOf } from '../../core/sizes.ts';
import type { WatchedBound } from '../../core/watch/changed-since.ts';
import { WATCHED_FOR } from '../../core/watch/changed-since.ts';
import { boundsToWatch, type Poll, type PolledGroup } from '../../core/watch/poll.ts';
import { isAlertable, ongoingFindings, type Watch } from '../../core/watch/watch.ts';
import type { Demand } from '../../core/workloads/demand.ts';
import { nodesOf, notReadyIn } from '../../core/workloads/readiness.ts';
import { doPodsNeedNodes, listNodesAndPending, type NodesAndPending, readWorkloads } from '../kubernetes/workloads.ts';
import type { Context } from '../ports.ts';
import { locks } from '../records/keys.ts';
import { timelinesChangedSince } from '../records/timelines.ts';

const KUBERNETES_TIMEOUT_MS = 8 * SECOND;
const UNLISTED: Reading = { kind: 'unreadable', problem: 'The listing does not show its sizes.', lasting: false };

const groupIn = ({ reading }: PolledGroup) => (reading.kind === 'found' ? reading.group : undefined);

function mayBeInTrouble(cluster: Cluster, group: Group, listed?: NodesAndPending | Unreadable): boolean {
  const isFull = isAtMax(group.sizes) && isAlertable(cluster, group.ref);
  if (shortBy(group)) return true;
  if (listed?.kind !== 'listed') return isFull;
  if (notReadyIn(group, listed.nodes).length) return true;
  // Only EKS knows the labels and taints of a group that has no node.
  return doPodsNeedNodes(listed) && (isFull || !nodesOf(group, listed.nodes).length);
}

async function readInDetail({ fleet }: Context, cluster: Cluster, locators: Locator[]): Promise<PolledGroup[]> {
  const readings = locators.length ? await fleet.read(cluster, locators, 'background') : [];
  return Promise.all(
    readings.map(async (found, index) => {
      const asgName = locators[index]?.asgName ?? '';
      // A new group of the same name has another ASG.
      const reading: Reading = found.kind === 'found' && found.group.ref.asgName !== asgName ? { kind: 'gone' } : found;
      const isShort = reading.kind === 'found' && shortBy(reading.group) > 0;
      const shortage = isShort ? await fleet.shortage(cluster, asgName, 'background') : undefined;
      return { asgName, reading, shortage, isRead: true };
    }),
  );
}

function fromListing(entries: GroupEntry[], entry: GroupEntry): PolledGroup {
  const { fromAsg, label, asgName = '' } = locate(entries, entry);
  return {
    asgName,
    reading: fromAsg ? { kind: 'found', group: { ...fromAsg, ref: { ...fromAsg.ref, label } } } : UNLISTED,
  };
}

/** Only a full read shows whether a group that pods wait for is being updated, and gives the id of its lock. */
async function withAwaitedGroupsRead(
  context: Context,
  cluster: Cluster,
  entries: GroupEntry[],
  rows: PolledGroup[],
  { needs }: Demand,
): Promise<PolledGroup[]> {
  const isAwaited = ({ asgName }: GroupEntry) =>
    needs.some(({ group }) => group.ref.asgName === asgName && isAlertable(cluster, group.ref)) &&
    rows.some((row) => row.asgName === asgName && !row.isRead);
  const locators = entries.filter(isAwaited).map((entry) => locate(entries, entry));
  const read = await readInDetail(context, cluster, locators);
  return rows.map((row) => read.find(({ asgName }) => asgName === row.asgName) ?? row);
}

async function withLocks({ store }: Context, cluster: Cluster, rows: PolledGroup[]): Promise<PolledGroup[]> {
  return Promise.all(
    rows.map(async (row) => {
      const group = row.isRead ? groupIn(row) : undefined;
      const lock = group && (await store.lock(locks.resource(group.ref.id)));
      if (!lock) return row;
      const drain = await store.lock(locks.exclusive(clusterIdOf(cluster)));
      return { ...row, isLocked: true, isDraining: drain?.owner === lock.owner };
    }),
  );
}

/** The pools whose limits are not those that the bot left, and which no request is changing. */
async function differingPools({ store }: Context, pools: Pool[], bounds: WatchedBound[]): Promise<string[]> {
  const differing = pools.filter(({ ref, sizes }) =>
    bounds.some(({ resource, field, value }) => resource.id === ref.id && sizeOf(sizes, field) !== value),
  );
  const held = await Promise.all(differing.map(({ ref }) => store.lock(locks.resource(ref.id))));
  return differing.flatMap(({ ref }, index) => (held[index] ? [] : ref.id));
}

export const loadWatchedTimelines = (context: Context, cluster: Cluster) =>
  timelinesChangedSince(context, cluster, context.clock.now() - WATCHED_FOR);

export async function pollCluster(context: Context, cluster: Cluster, watch: Watch, known: Timeline[]): Promise<Poll> {
  const { fleet, clock } = context;
  const at = clock.now();
  const listing = await fleet.listAsgs(cluster);
  if ('problem' in listing) {
    context.observer.fault(new Error(listing.problem), `looking at ${cluster.alias}`);
    return { kind: 'unreadable', at, isThrottled: listing.isThrottled };
  }
  const watched = boundsToWatch(watch, known, at);
  const followed = [...watched.map(({ resource }) => resource), ...ongoingFindings(watch).map(({ group }) => group)];
  const expectsPools = cluster.policy.nodePools || followed.some(isPool);
  const listed = readsKubernetes(cluster)
    ? await listNodesAndPending(context, cluster, KUBERNETES_TIMEOUT_MS, expectsPools)
    : undefined;

  const bounds = watched.flatMap(({ resource, ...bound }) => (isPool(resource) ? [] : [{ ...bound, resource }]));
  const alerted = cluster.policy.alerts
    ? ongoingFindings(watch).flatMap(({ group }) => (isPool(group) ? [] : group))
    : [];
  const needsFullRead = ({ asgName, fromAsg }: GroupEntry) =>
    fromAsg &&
    (mayBeInTrouble(cluster, fromAsg, listed) ||
      alerted.some((group) => group.asgName === asgName) ||
      bounds.some(
        ({ resource, field, value }) => resource.asgName === asgName && sizeOf(fromAsg.sizes, field) !== value,
      ));

  // Tags alone cannot prove that an ASG is not a managed group's.
  const doPodsWait = listed?.kind === 'listed' && doPodsNeedNodes(listed);
  const needsEks = listing.entries.some(
    (entry) => entry.kind === 'self-managed' && (doPodsWait || needsFullRead(entry)),
  );
  const settled = needsEks ? await fleet.list(cluster, 'background') : listing;
  if ('problem' in settled) return { kind: 'unreadable', at, isThrottled: settled.isThrottled };
  const entries = settled.entries.filter(({ asgName }) => asgName);
  const unlisted = [...alerted, ...bounds.map(({ resource }) => resource)].filter(
    ({ asgName }) => !entries.some((entry) => entry.asgName === asgName),
  );
  const read = await readInDetail(context, cluster, [
    ...entries.filter(needsFullRead).map((entry) => locate(entries, entry)),
    ...new Map(unlisted.map((group) => [group.asgName, group])).values(),
  ]);
  const seen = [
    ...read,
    ...entries.filter((entry) => !needsFullRead(entry)).map((entry) => fromListing(entries, entry)),
  ];
  const kubernetes = listed?.kind === 'listed' ? await readWorkloads(context, cluster, listed, seen) : listed;
  if (kubernetes?.kind === 'unreadable')
    context.observer.fault(new Error(kubernetes.problem), `looking at ${cluster.alias}`);
  const rows =
    kubernetes?.kind === 'workloads'
      ? await withAwaitedGroupsRead(context, cluster, entries, seen, kubernetes.demand)
      : seen;
  const pools = (kubernetes?.kind === 'workloads' && kubernetes.pools) || [];
  const unlockedPools = await differingPools(context, pools, watched);
  if (!rows.some(({ isRead }) => isRead) && !unlockedPools.length)
    return { kind: 'seen', at, rows, kubernetes, timelines: known };

  // A write holds its lock until the change is on the timeline. Reading the locks before the timelines therefore misses
  // none of the bot's writes.
  const locked = await withLocks(context, cluster, rows);
  return {
    kind: 'seen',
    at,
    rows: locked,
    kubernetes,
    unlockedPools,
    timelines: await loadWatchedTimelines(context, cluster),
  };
}
