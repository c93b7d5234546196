// When each trouble of a group began, and which troubles have lasted long enough for an alert.

import type { Group } from '../node-group/group.ts';
import { shortBy } from '../node-group/shortage.ts';
import { isAtMax, type NotReadyNode } from '../node-group/trouble.ts';
import { clamp } from '../sizes.ts';
import { type Demand, demandFor, fitsGroup, type WaitingWorkload } from '../workloads/demand.ts';
import type { GroupSnapshot, PolledGroups } from './snapshot.ts';
import type { AlertFinding, TroubleSince } from './watch.ts';

/** The troubles that an alert names. Each time is when that trouble began. */
export type LastingTroubles = {
  short?: number;
  /** Set only where the pods are not known. Where they are, a group at its max is trouble only if pods wait. */
  atMax?: number;
  notReady?: { since: number; nodes: NotReadyNode[] };
  /** `waiting` is empty if the pods may be among those that were not read. */
  pods?: { since: number; waiting: WaitingWorkload[] };
};

export const onsetTimes = ({ short, atMax, pods, notReady = {} }: TroubleSince) =>
  [short, atMax, pods, ...Object.values(notReady)].filter((time) => time !== undefined);

/**
 * A growing group is short of other nodes at each poll. So until it has an alert, its shortage begins anew whenever it
 * has the nodes that it lacked at the start.
 */
function shortageSince(group: Group, at: number, { short, shortOf }: TroubleSince, open?: AlertFinding): TroubleSince {
  const { capacity, sizes } = group;
  if (!shortBy(group)) return { short: undefined, shortOf: undefined };
  const hasCaughtUp = open?.trouble !== 'short' && shortOf !== undefined && (capacity?.inService ?? 0) >= shortOf;
  return short === undefined || hasCaughtUp ? { short: at, shortOf: sizes.desired } : { short, shortOf };
}

/** While Kubernetes cannot be read, the times of nodes and pods stay as they were. */
export function troubleSinceOf(
  { group, notReady = [] }: GroupSnapshot,
  { at, kubernetes }: PolledGroups,
  earlier: TroubleSince = {},
  open?: AlertFinding,
): TroubleSince {
  const shortage = shortageSince(group, at, earlier, open);
  if (kubernetes?.kind !== 'workloads')
    return { ...(kubernetes && earlier), ...shortage, atMax: isAtMax(group.sizes) ? (earlier.atMax ?? at) : undefined };
  const unservedSince = demandFor(kubernetes.demand, group)?.unservedSince;
  return {
    ...shortage,
    notReady: Object.fromEntries(notReady.map(({ id }) => [id, earlier.notReady?.[id] ?? at])),
    // In a growing group other pods wait at each poll, so the time moves up to that of the oldest one.
    pods: unservedSince === undefined ? undefined : clamp(unservedSince, earlier.pods ?? earlier.atMax ?? at, at),
  };
}

/** An alert that release 0.2 stored, or that began while Kubernetes was unreadable, does not name its workloads. */
const isAboutPods = ({ trouble, workloads }: AlertFinding) => trouble === 'at its max' || workloads !== undefined;

/** Once an alert names pods, it follows them until they no longer wait, whichever group they would now go to. */
function waitingPods(group: Group, demand: Demand, since: number | undefined, open?: AlertFinding) {
  const isFollowed = open !== undefined && isAboutPods(open);
  const began = isFollowed ? open.since : since;
  if (began === undefined) return undefined;
  const own = new Set(demandFor(demand, group)?.workloads);
  const named = new Set(open?.workloads);
  const waiting = demand.waiting.filter(
    (one) => (own.has(one.name) && fitsGroup(one, group)) || (named.has(one.name) && !one.isPlaceholder),
  );
  return waiting.length || demand.isCut ? { since: began, waiting } : undefined;
}

/** Trouble that an open alert already names does not wait for `afterMs` again. */
export function lastingTroubles(
  { group, notReady = [] }: GroupSnapshot,
  { at, kubernetes }: PolledGroups,
  onsets: TroubleSince,
  afterMs: number,
  open?: AlertFinding,
): LastingTroubles {
  const ifLasting = (since: number | undefined, isNamed = false) =>
    since !== undefined && (isNamed || at - since >= afterMs) ? since : undefined;
  const short = ifLasting(onsets.short, open?.trouble === 'short');
  if (kubernetes?.kind !== 'workloads')
    return { short, atMax: ifLasting(onsets.atMax, open?.trouble === 'at its max') };
  const sinceOf = ({ id }: NotReadyNode) => ifLasting(onsets.notReady?.[id], open?.instances?.includes(id));
  const nodes = notReady.filter((node) => sinceOf(node) !== undefined);
  const notReadySince = nodes.length ? Math.min(...nodes.map((node) => sinceOf(node) ?? at)) : undefined;
  // Pods whose nodes desired already asks for begin no alert. But when those nodes are overdue, their alert names the pods.
  const overdueSince = demandFor(kubernetes.demand, group) && (short ?? notReadySince);
  return {
    short,
    notReady: notReadySince === undefined ? undefined : { since: notReadySince, nodes },
    pods: waitingPods(group, kubernetes.demand, ifLasting(onsets.pods) ?? overdueSince, open),
  };
}
