// From one look at a cluster to its watch's next state.
import { type Cluster, clusterIdOf } from '../cluster/cluster.ts';
import { SECOND } from '../duration.ts';
import { type Group, isUpdating, type Reading } from '../node-group/group.ts';
import { countTroubles } from '../node-group/trouble.ts';
import type { Request } from '../request/request.ts';
import type { Transition } from '../transition.ts';
import { updateAlerts } from './alerts.ts';
import { changingSince, isUnsettled, standingBounds } from './bounds.ts';
import { compareBounds, type Difference } from './changed-since.ts';
import type { GroupSnapshot } from './finding.ts';
import { type PollSchedule, pauseWatch, schedulePoll } from './schedule.ts';
import type { Watch } from './watch.ts';

const WAIT_FOR_WRITE = 10 * SECOND;

/** One group. Unless something about it called for a full read, `reading` is the listing's. */
export type PolledGroup = Omit<GroupSnapshot, 'group'> & {
  asgName: string;
  reading: Reading;
  isRead?: boolean;
  isLocked?: boolean;
};

/** `at` is when it began. `requests` are the cluster's recent ones, loaded after any group in doubt was read. */
export type Poll =
  | { kind: 'seen'; at: number; rows: PolledGroup[]; requests: Request[] }
  | { kind: 'unreadable'; at: number; isThrottled?: boolean };

export const boundsToWatch = (watch: Watch, cluster: Cluster, requests: Request[], now: number) =>
  standingBounds(requests, clusterIdOf(cluster), now).filter(({ group }) => !watch.gone.includes(group.arn));

/** What to do where there is nothing to look for: rest, or first wait for a change that is under way. Undefined otherwise. */
export function withoutLook(
  watch: Watch,
  cluster: Cluster,
  requests: Request[],
  history: string | undefined,
  now: number,
): Watch | undefined {
  if (cluster.policy.alerts || boundsToWatch(watch, cluster, requests, now).length) return undefined;
  return isUnsettled(requests, clusterIdOf(cluster))
    ? { ...watch, census: undefined, lookAt: now + WAIT_FOR_WRITE }
    : pauseWatch(watch, history);
}

export function afterPoll(
  watch: Watch,
  cluster: Cluster,
  pace: PollSchedule,
  poll: Poll,
): Transition<Watch, Difference> {
  const { at } = poll;
  if (poll.kind === 'unreadable') {
    const groups = watch.census?.groups || 1;
    const census = { groups, troubles: { unreadable: groups } };
    return { state: schedulePoll({ ...watch, census }, pace, at, poll.isThrottled) };
  }

  const { rows, requests } = poll;
  const named = (kind: Reading['kind']) => rows.filter((row) => row.reading.kind === kind).map((row) => row.asgName);
  const found = rows.flatMap(({ reading, ...row }) => (reading.kind === 'found' ? [{ ...row, ...reading }] : []));
  const changing = changingSince(requests, clusterIdOf(cluster), at);
  const judged = found.filter(
    ({ group, isLocked }) => !isLocked && !isUpdating(group) && !changing.includes(group.ref.arn),
  );
  const groupsOf = (some: { group: Group }[]) => some.map(({ group }) => group);

  const gone = named('gone');
  const standing = standingBounds(requests, clusterIdOf(cluster), at);
  const isGone = ({ arn, asgName }: Group['ref']) =>
    watch.gone.includes(arn) ||
    gone.includes(asgName) ||
    found.some((row) => row.isRead && row.asgName === asgName && row.group.ref.arn !== arn);
  const present = rows.filter(({ reading }) => reading.kind !== 'gone');
  const counted: Watch = {
    ...watch,
    census: { groups: present.length, troubles: Object.fromEntries(countTroubles(present)) },
    gone: [...new Set(standing.flatMap(({ group }) => (isGone(group) ? group.arn : [])))],
  };
  const verdicts = { at, all: groupsOf(found), judged, gone, unreadable: named('unreadable') };
  const isThrottled = rows.some(
    ({ reading, shortage }) => shortage?.isThrottled || (reading.kind === 'unreadable' && reading.isThrottled),
  );
  const alerted = schedulePoll(updateAlerts(counted, cluster, verdicts), pace, at, isThrottled);
  return compareBounds(alerted, standing, groupsOf(judged.filter(({ isRead }) => isRead)));
}
