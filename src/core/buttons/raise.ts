// What the Raise button asks for, on an alert or a status.
import type { Cluster } from '../cluster/cluster.ts';
import { LIMITS } from '../command/command.ts';
import { HOUR, SECOND } from '../duration.ts';
import type { Group } from '../node-group/group.ts';
import { maxGroupSizeOf } from '../node-group/limits.ts';
import { clip, listSome } from '../phrase.ts';
import type { Request } from '../request/request.ts';
import { plural } from '../sizes.ts';
import type { TimedValue, Tracks } from '../timeline/timeline.ts';
import type { GroupDemand } from '../workloads/demand.ts';
import { lengthToRepeat } from './extend.ts';

/** `max` is fixed when the button is made, so that a second click raises no further. `why` serves as the reason. */
export type Raise = { cluster: string; group: string; label: string; max: number; why: string };

/**
 * Raises max to what Pending pods need, or else by a quarter and at least 2 instances, within `maxGroupSize`. Returns
 * undefined if max cannot rise.
 */
export function raiseOf(cluster: Cluster, group: Group, why: string, needed?: number): Raise | undefined {
  const { ref, sizes, smallestWeight } = group;
  const wanted = needed ?? sizes.max + Math.max(Math.ceil(sizes.max / 4), 2 * smallestWeight);
  const max = Math.min(wanted, maxGroupSizeOf(cluster, group), ref.unit === 'nodes' ? LIMITS.nodes : LIMITS.size);
  if (max <= sizes.max || cluster.policy.readOnly) return undefined;
  return { cluster: cluster.alias, group: ref.name, label: ref.label, max, why };
}

/** The timer on max that ends last, if there is one. */
export const lastTimerOnMax = ({ max }: Tracks) => max?.timed.toSorted((a, b) => a.until - b.until).at(-1);

/**
 * A raise must not make a timed max permanent. The raise ends when the existing timer does. If that time has passed,
 * the raise lasts as long as the timer's request did.
 */
export function timerForRaise(
  { until }: TimedValue,
  owner: Request | undefined,
  now: number,
): { forMs: number; endsAt?: number } {
  if (until > now) return { forMs: Math.ceil((until - now) / SECOND) * SECOND, endsAt: until };
  return { forMs: owner ? lengthToRepeat(owner, until) : HOUR };
}

export const raiseForPods = (cluster: Cluster, { group, pods, workloads, raiseTo, isHeldByMax }: GroupDemand) =>
  isHeldByMax
    ? raiseOf(cluster, group, clip(`${plural(pods, 'pod')} Pending: ${listSome(workloads, 3)}`, 200), raiseTo)
    : undefined;
