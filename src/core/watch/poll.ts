// From one poll of a cluster to its watch's next state.

import type { Cluster } from '../cluster/cluster.ts';
import type { Unreadable } from '../kubernetes/objects.ts';
import type { GroupRef } from '../node-group/group.ts';
import { type Group, isUpdating, type Reading } from '../node-group/group.ts';
import { countTroubles, rankOf, troublesOf } from '../node-group/trouble.ts';
import type { PoolRef } from '../node-pool/pool.ts';
import { isPool } from '../node-pool/pool.ts';
import type { Timeline } from '../resource/resource.ts';
import type { Transition } from '../transition.ts';
import { withWorkloads } from '../workloads/conditions.ts';
import type { NodesAndDemand } from '../workloads/demand.ts';
import type { PoolCondition } from '../workloads/pool-conditions.ts';
import { poolConditions, poolTroubleOf } from '../workloads/pool-conditions.ts';
import { updateAlerts } from './alerts.ts';
import { compareBounds, type Difference, watchedBounds } from './changed-since.ts';
import { type PollSchedule, schedulePoll } from './schedule.ts';
import type { GroupSnapshot } from './snapshot.ts';
import type { Watch } from './watch.ts';

/** One group. Unless something about it called for a full read, `reading` is what the listing showed. */
export type PolledGroup = Omit<GroupSnapshot, 'group'> & {
  asgName: string;
  reading: Reading;
  isRead?: boolean;
  isLocked?: boolean;
  /** The request that holds the lock is a drain, which can last for hours. */
  isDraining?: boolean;
};

/** `at` is when the poll began. `timelines` were loaded after the groups and their locks were read. */
export type Poll =
  | {
      kind: 'seen';
      at: number;
      rows: PolledGroup[];
      timelines: Timeline[];
      kubernetes?: NodesAndDemand | Unreadable;
      /** The ids of the pools whose limits differ from the bot's, and which no request was changing after that was read. */
      unlockedPools?: string[];
    }
  | { kind: 'unreadable'; at: number; isThrottled?: boolean };

export const boundsToWatch = (watch: Watch, timelines: Timeline[], now: number) =>
  watchedBounds(timelines, now).filter(({ resource }) => !watch.gone.includes(resource.id));

export const hasSomethingToWatch = (watch: Watch, { policy }: Cluster, timelines: Timeline[], now: number) =>
  policy.alerts !== undefined || boundsToWatch(watch, timelines, now).length > 0;

/** While Kubernetes cannot be read, a group that AWS shows nothing worse of is not known to be well. */
function troubleCountsOf(
  rows: PolledGroup[],
  pools: PoolCondition[],
  isKubernetesUnread: boolean,
): Record<string, number> {
  const isKnown = (row: PolledGroup) =>
    !isKubernetesUnread || row.isAsleep || rankOf(troublesOf(row)[0]) < rankOf('not_ready');
  const counts = Object.fromEntries(countTroubles(rows.filter(isKnown)));
  for (const trouble of pools.flatMap((pool) => poolTroubleOf(pool) ?? []))
    counts[trouble] = (counts[trouble] ?? 0) + 1;
  const unreadable = (counts.unreadable ?? 0) + rows.filter((row) => !isKnown(row)).length;
  return unreadable ? { ...counts, unreadable } : counts;
}

/** While a cluster sleeps, its pods are meant to wait. */
const withoutWaitingPods = (kubernetes: NodesAndDemand): NodesAndDemand => ({
  ...kubernetes,
  demand: { ...kubernetes.demand, waiting: [], needs: [], poolNeeds: [], isCut: false },
});

/** `asleep` has the ASG names of the groups that sleep. */
export function afterPoll(
  watch: Watch,
  cluster: Cluster,
  schedule: PollSchedule,
  poll: Poll,
  asleep: string[] = [],
): Transition<Watch, Difference> {
  const { at } = poll;
  if (poll.kind === 'unreadable') {
    const groups = watch.counts?.groups || 1;
    return {
      state: schedulePoll(
        { ...watch, counts: { groups, troubles: { unreadable: groups } } },
        schedule,
        at,
        poll.isThrottled,
      ),
    };
  }
  const { timelines } = poll;
  const kubernetes =
    asleep.length && poll.kubernetes?.kind === 'workloads' ? withoutWaitingPods(poll.kubernetes) : poll.kubernetes;
  const rows = poll.rows
    .map((row) => ({ ...row, isAsleep: asleep.includes(row.asgName) }))
    .map((row) => (kubernetes?.kind === 'workloads' ? withWorkloads(row, kubernetes.nodes, kubernetes.demand) : row));
  const named = (kind: Reading['kind']) => rows.filter((row) => row.reading.kind === kind).map((row) => row.asgName);
  const found = rows.flatMap(({ reading, ...row }) => (reading.kind === 'found' ? [{ ...row, ...reading }] : []));
  // A read says nothing about a group that the bot has changed since the read began.
  const changed = timelines.filter(({ changedAt }) => changedAt >= at).map(({ resource }) => resource.id);
  const judged = found.filter(
    ({ group, isLocked, isDraining, isAsleep }) =>
      (!isLocked || isDraining) && !isAsleep && !isUpdating(group) && !changed.includes(group.ref.id),
  );
  const groupsOf = (some: { group: Group }[]) => some.map(({ group }) => group);
  const gone = named('gone');
  const bounds = watchedBounds(timelines, at);
  const isGone = ({ id, asgName }: GroupRef) =>
    watch.gone.includes(id) ||
    gone.includes(asgName) ||
    found.some((row) => row.isRead && row.asgName === asgName && row.group.ref.id !== id);
  const pools = kubernetes?.kind === 'workloads' ? kubernetes.pools : undefined;
  const isPoolGone = ({ id }: PoolRef) => watch.gone.includes(id) || pools?.every(({ ref }) => ref.id !== id);
  const conditions = kubernetes?.kind === 'workloads' ? poolConditions(kubernetes) : [];
  const present = rows.filter(({ reading }) => reading.kind !== 'gone');
  const counted: Watch = {
    ...watch,
    counts: {
      groups: present.length + conditions.length,
      troubles: troubleCountsOf(present, conditions, kubernetes?.kind === 'unreadable'),
    },
    gone: [
      ...new Set(
        bounds.flatMap(({ resource }) =>
          (isPool(resource) ? isPoolGone(resource) : isGone(resource)) ? resource.id : [],
        ),
      ),
    ],
  };
  const polled = { at, all: groupsOf(found), judged, gone, asleep, unreadable: named('unreadable'), kubernetes };
  const isThrottled = rows.some(
    ({ reading, shortage }) => shortage?.isThrottled || (reading.kind === 'unreadable' && reading.isThrottled),
  );
  const alerted = schedulePoll(updateAlerts(counted, cluster, polled), schedule, at, isThrottled);
  return compareBounds(alerted, bounds, [
    ...groupsOf(judged.filter(({ isRead, isLocked }) => isRead && !isLocked)),
    ...(pools ?? []).filter(({ ref }) => poll.unlockedPools?.includes(ref.id) && !changed.includes(ref.id)),
  ]);
}
