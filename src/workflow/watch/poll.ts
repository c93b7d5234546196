// One poll of a cluster: a single listing, then a full read of the groups that may be in trouble or changed. A poll
// never writes.
import type { Cluster } from '../../core/cluster/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import { locate } from '../../core/names.ts';
import type { Group, GroupEntry, Locator, Reading } from '../../core/node-group/group.ts';
import { shortBy } from '../../core/node-group/shortage.ts';
import { isAtMax } from '../../core/node-group/trouble.ts';
import type { Timeline } from '../../core/resource/resource.ts';
import { isAlertable } from '../../core/watch/alerts.ts';
import { WATCHED_FOR } from '../../core/watch/changed-since.ts';
import { boundsToWatch, type Poll, type PolledGroup } from '../../core/watch/poll.ts';
import { ongoingFindings, type Watch } from '../../core/watch/watch.ts';
import { readWorkloads } from '../kubernetes/workloads.ts';
import type { Context } from '../ports.ts';
import { locks } from '../records/keys.ts';
import { timelinesChangedSince } from '../records/timelines.ts';

const KUBERNETES_TIMEOUT_MS = 8 * SECOND;
const UNLISTED: Reading = { kind: 'unreadable', problem: 'The listing does not show its sizes.', lasting: false };

const groupIn = ({ reading }: PolledGroup) => (reading.kind === 'found' ? reading.group : undefined);
const isFull = (cluster: Cluster, group?: Group) => group && isAtMax(group.sizes) && isAlertable(cluster, group.ref);

/** False only if Kubernetes says that no pod waits, which makes a group at its max no trouble. */
async function mayPodsWait({ kubernetes }: Context, cluster: Cluster): Promise<boolean> {
  if (cluster.policy.kubernetes === 'off') return true;
  const pending = await kubernetes.pods(cluster, 'pending', { timeoutMs: KUBERNETES_TIMEOUT_MS, mayBeStale: true });
  return pending.kind !== 'read' || pending.value.some(({ unschedulable }) => unschedulable !== undefined);
}

async function withPods(context: Context, cluster: Cluster, rows: PolledGroup[]): Promise<PolledGroup[]> {
  const workloads = await readWorkloads(context.kubernetes, cluster, () => rows, KUBERNETES_TIMEOUT_MS);
  if (workloads.kind === 'unreadable') return rows.map((row) => ({ ...row, pods: 'unreadable' }));
  const needs = workloads.demand.needs.filter(({ isHeldByMax }) => isHeldByMax);
  return rows.map((row) => ({ ...row, pods: needs.find(({ group }) => group.ref.asgName === row.asgName) ?? 'none' }));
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

export const loadWatchedTimelines = (context: Context, cluster: Cluster) =>
  timelinesChangedSince(context, cluster, context.clock.now() - WATCHED_FOR);

export async function pollCluster(context: Context, cluster: Cluster, watch: Watch, known: Timeline[]): Promise<Poll> {
  const { fleet, store, clock } = context;
  const at = clock.now();
  const listing = await fleet.listAsgs(cluster);
  if ('problem' in listing) {
    context.observer.fault(new Error(listing.problem), `looking at ${cluster.alias}`);
    return { kind: 'unreadable', at, isThrottled: listing.isThrottled };
  }

  const bounds = boundsToWatch(watch, known, at);
  const alerted = cluster.policy.alerts ? ongoingFindings(watch).map(({ group }) => group) : [];
  const hasFull = listing.entries.some(({ fromAsg }) => isFull(cluster, fromAsg));
  const mayBeHeldByMax = hasFull && (await mayPodsWait(context, cluster));
  const asksKubernetes = mayBeHeldByMax && cluster.policy.kubernetes !== 'off';
  const needsFullRead = ({ asgName, fromAsg }: GroupEntry) =>
    fromAsg &&
    (shortBy(fromAsg) > 0 ||
      (mayBeHeldByMax && isFull(cluster, fromAsg)) ||
      // Only EKS knows the labels and taints of a group that has no node.
      (asksKubernetes && !fromAsg.instances.length) ||
      alerted.some((group) => group.asgName === asgName) ||
      bounds.some(({ resource, field, value }) => resource.asgName === asgName && fromAsg.sizes[field] !== value));

  // Tags alone cannot prove that an ASG is not a managed group's.
  const needsEks = listing.entries.some((entry) => entry.kind === 'self-managed' && needsFullRead(entry));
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
  const rows = asksKubernetes
    ? await withPods(context, cluster, seen)
    : // No pod is Pending, or the group reached its max only after the listing, so the next poll decides.
      seen.map((row): PolledGroup => (cluster.policy.kubernetes === 'off' ? row : { ...row, pods: 'none' }));
  if (!read.length) return { kind: 'seen', at, rows, timelines: known };

  // A write holds its lock until the change is on the timeline. Reading the locks before the timelines therefore misses
  // none of the bot's writes.
  const isLocked = async (row: PolledGroup) => {
    const group = row.isRead && groupIn(row);
    return group ? (await store.lock(locks.resource(group.ref.id))) !== undefined : false;
  };
  const locked = await Promise.all(rows.map(async (row) => ({ ...row, isLocked: await isLocked(row) })));
  return { kind: 'seen', at, rows: locked, timelines: await loadWatchedTimelines(context, cluster) };
}
