// From one poll of a cluster to its watch's next state.

import type { Cluster } from '../cluster/cluster.ts';
import { type Group, isUpdating, type Reading } from '../node-group/group.ts';
import { countTroubles } from '../node-group/trouble.ts';
import type { ResourceRef, Timeline } from '../resource/resource.ts';
import type { Transition } from '../transition.ts';
import { updateAlerts } from './alerts.ts';
import { compareBounds, type Difference, watchedBounds } from './changed-since.ts';
import type { GroupSnapshot } from './finding.ts';
import { type PollSchedule, schedulePoll } from './schedule.ts';
import type { Watch } from './watch.ts';

/** One group. Unless something about it called for a full read, `reading` is what the listing showed. */
export type PolledGroup = Omit<GroupSnapshot, 'group'> & {
  asgName: string;
  reading: Reading;
  isRead?: boolean;
  isLocked?: boolean;
};

/** `at` is when the poll began. `timelines` were loaded after the groups and their locks were read. */
export type Poll =
  | { kind: 'seen'; at: number; rows: PolledGroup[]; timelines: Timeline[] }
  | { kind: 'unreadable'; at: number; isThrottled?: boolean };

export const boundsToWatch = (watch: Watch, timelines: Timeline[], now: number) =>
  watchedBounds(timelines, now).filter(({ resource }) => !watch.gone.includes(resource.id));

export const hasSomethingToWatch = (watch: Watch, { policy }: Cluster, timelines: Timeline[], now: number) =>
  policy.alerts !== undefined || boundsToWatch(watch, timelines, now).length > 0;

export function afterPoll(
  watch: Watch,
  cluster: Cluster,
  schedule: PollSchedule,
  poll: Poll,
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
  const { rows, timelines } = poll;
  const named = (kind: Reading['kind']) => rows.filter((row) => row.reading.kind === kind).map((row) => row.asgName);
  const found = rows.flatMap(({ reading, ...row }) => (reading.kind === 'found' ? [{ ...row, ...reading }] : []));
  // A read says nothing about a group that the bot has changed since the read began.
  const changed = timelines.filter(({ changedAt }) => changedAt >= at).map(({ resource }) => resource.id);
  const judged = found.filter(
    ({ group, isLocked }) => !isLocked && !isUpdating(group) && !changed.includes(group.ref.id),
  );
  const groupsOf = (some: { group: Group }[]) => some.map(({ group }) => group);
  const gone = named('gone');
  const bounds = watchedBounds(timelines, at);
  const isGone = ({ id, asgName }: ResourceRef) =>
    watch.gone.includes(id) ||
    gone.includes(asgName) ||
    found.some((row) => row.isRead && row.asgName === asgName && row.group.ref.id !== id);
  const present = rows.filter(({ reading }) => reading.kind !== 'gone');
  const counted: Watch = {
    ...watch,
    counts: { groups: present.length, troubles: Object.fromEntries(countTroubles(present)) },
    gone: [...new Set(bounds.flatMap(({ resource }) => (isGone(resource) ? resource.id : [])))],
  };
  const polled = { at, all: groupsOf(found), judged, gone, unreadable: named('unreadable') };
  const isThrottled = rows.some(
    ({ reading, shortage }) => shortage?.isThrottled || (reading.kind === 'unreadable' && reading.isThrottled),
  );
  const alerted = schedulePoll(updateAlerts(counted, cluster, polled), schedule, at, isThrottled);
  return compareBounds(alerted, bounds, groupsOf(judged.filter(({ isRead }) => isRead)));
}
