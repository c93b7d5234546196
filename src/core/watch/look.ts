// From one look at a cluster to its watch's next state.
import { type Cluster, placeOf } from '../cluster.ts';
import { SECOND } from '../duration.ts';
import { type Group, isUpdating, type Reading } from '../group.ts';
import type { Request } from '../request/request.ts';
import type { Transition } from '../transition.ts';
import { countTroubles } from '../trouble/trouble.ts';
import { judgeAlerts } from './alerts.ts';
import { changingSince, isUnsettled, standingBounds } from './bounds.ts';
import { compareBounds, type Difference } from './changed-since.ts';
import type { Sighting } from './finding.ts';
import { type Pace, rest, scheduleLook } from './pace.ts';
import type { Watch } from './watch.ts';

const WAIT_FOR_WRITE = 10 * SECOND;

/** One group. Unless something about it called for a full read, `reading` is the listing's. */
export type Row = Omit<Sighting, 'group'> & { asgName: string; reading: Reading; isRead?: boolean; isLocked?: boolean };

/** `at` is when it began. `requests` are the cluster's recent ones, loaded after any group in doubt was read. */
export type Look =
  | { kind: 'seen'; at: number; rows: Row[]; requests: Request[] }
  | { kind: 'unreadable'; at: number; isThrottled?: boolean };

export const boundsToWatch = (watch: Watch, cluster: Cluster, requests: Request[], now: number) =>
  standingBounds(requests, placeOf(cluster), now).filter(({ group }) => !watch.gone.includes(group.arn));

/** What to do where there is nothing to look for: rest, or first wait for a change that is under way. Undefined otherwise. */
export function withoutLook(
  watch: Watch,
  cluster: Cluster,
  requests: Request[],
  history: string | undefined,
  now: number,
): Watch | undefined {
  if (cluster.policy.alerts || boundsToWatch(watch, cluster, requests, now).length) return undefined;
  return isUnsettled(requests, placeOf(cluster))
    ? { ...watch, census: undefined, lookAt: now + WAIT_FOR_WRITE }
    : rest(watch, history);
}

export function afterLook(watch: Watch, cluster: Cluster, pace: Pace, look: Look): Transition<Watch, Difference> {
  const { at } = look;
  if (look.kind === 'unreadable') {
    const groups = watch.census?.groups || 1;
    const census = { groups, troubles: { unreadable: groups } };
    return { state: scheduleLook({ ...watch, census }, pace, at, look.isThrottled) };
  }

  const { rows, requests } = look;
  const named = (kind: Reading['kind']) => rows.filter((row) => row.reading.kind === kind).map((row) => row.asgName);
  const found = rows.flatMap(({ reading, ...row }) => (reading.kind === 'found' ? [{ ...row, ...reading }] : []));
  const changing = changingSince(requests, placeOf(cluster), at);
  const judged = found.filter(
    ({ group, isLocked }) => !isLocked && !isUpdating(group) && !changing.includes(group.ref.arn),
  );
  const groupsOf = (some: { group: Group }[]) => some.map(({ group }) => group);

  const gone = named('gone');
  const standing = standingBounds(requests, placeOf(cluster), at);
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
  const alerted = scheduleLook(judgeAlerts(counted, cluster, verdicts), pace, at, isThrottled);
  return compareBounds(alerted, standing, groupsOf(judged.filter(({ isRead }) => isRead)));
}
