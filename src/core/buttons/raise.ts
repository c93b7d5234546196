// What the Raise button asks for, on an alert or a status.

import { z } from 'zod';
import type { Cluster } from '../cluster/cluster.ts';
import { LIMITS } from '../command/command.ts';
import { HOUR, SECOND } from '../duration.ts';
import { OTHER_WORKLOADS } from '../kubernetes/pending.ts';
import type { Group } from '../node-group/group.ts';
import { maxGroupSizeOf } from '../node-group/limits.ts';
import { clip, listSome } from '../phrase.ts';
import type { Request } from '../request/request.ts';
import type { Field } from '../sizes.ts';
import { type FieldValues, fieldValuesSchema, onlyRaises, sizeOf } from '../sizes.ts';
import type { TimedValue, Tracks } from '../timeline/timeline.ts';
import type { AssignedPods } from '../workloads/demand.ts';
import { describePods, type GroupDemand } from '../workloads/demand.ts';
import { lengthToRepeat } from './extend.ts';

/** A button's value holds 2,000 characters, and the names of the workloads get this many of them. */
const ROOM_FOR_WORKLOADS = 1000;

/** The sizes are fixed when the button is made, so that a second click raises no further. */
export const raiseSchema = z.object({
  cluster: z.string(),
  group: z.string(),
  label: z.string(),
  desired: z.number().optional(),
  max: z.number().optional(),
  /** Set for a NodePool, in place of desired and max. */
  limits: fieldValuesSchema.optional(),
  /** The unit in which the button shows a memory limit. */
  memoryUnit: z.string().optional(),
  /** This serves as the request's reason. */
  why: z.string(),
  /** The workloads whose Pending pods the raise is for. Its card follows them. */
  workloads: z.array(z.string()).optional(),
});
export type Raise = z.infer<typeof raiseSchema>;

const ceilingOf = (cluster: Cluster, group: Group) =>
  Math.min(maxGroupSizeOf(cluster, group), group.ref.unit === 'nodes' ? LIMITS.nodes : LIMITS.size);

/** An old button must not lower a size that has since gone higher. */
export function askedByRaise(
  { desired = 0, max = 0, limits }: Pick<Raise, 'desired' | 'max' | 'limits'>,
  live: FieldValues,
) {
  return onlyRaises(limits ?? { desired: Math.min(desired, Math.max(max, sizeOf(live, 'max'))), max }, live);
}

/**
 * Raises max to what Pending pods need, or else by a quarter and at least 2 instances, within `maxGroupSize`. Returns
 * undefined if max cannot rise.
 */
export function raiseOf(cluster: Cluster, group: Group, why: string, needed?: number): Raise | undefined {
  const { ref, sizes, smallestWeight } = group;
  const wanted = needed ?? sizes.max + Math.max(Math.ceil(sizes.max / 4), 2 * smallestWeight);
  const max = Math.min(wanted, ceilingOf(cluster, group));
  if (max <= sizes.max || cluster.policy.readOnly) return undefined;
  return { cluster: cluster.alias, group: ref.name, label: ref.label, max, why };
}

/** The timer on these fields that ends last, if there is one. */
export const lastTimerOn = (tracks: Tracks, fields: Field[]) =>
  fields
    .flatMap((field) => tracks[field]?.timed ?? [])
    .sort((a, b) => a.until - b.until)
    .at(-1);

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

/** Raises desired to what Pending pods need, and max if need be. Returns undefined if desired cannot rise. */
function raiseOfDesired(cluster: Cluster, need: GroupDemand, why: string): Raise | undefined {
  const { group, nodes, coming, sizeNeeded } = need;
  const { ref, sizes, smallestWeight } = group;
  const wanted = sizeNeeded ?? sizes.desired + (nodes - coming) * smallestWeight;
  const desired = Math.min(wanted, Math.max(ceilingOf(cluster, group), sizes.max));
  if (desired <= sizes.desired || cluster.policy.readOnly) return undefined;
  const max = desired > sizes.max ? desired : undefined;
  return { cluster: cluster.alias, group: ref.name, label: ref.label, desired, max, why };
}

function workloadsThatFit(workloads: string[]): string[] {
  let room = ROOM_FOR_WORKLOADS;
  const kept = workloads.filter((name) => {
    room -= name.length + 3;
    return room >= 0;
  });
  return kept.length < workloads.length ? [...kept, OTHER_WORKLOADS] : kept;
}

/** The reason for a raise that is made for these pods, and the workloads that its card follows. */
export const forPods = ({ pods, workloads }: AssignedPods, isCut: boolean) => ({
  why: clip(`Pending: ${describePods(pods, isCut)} of ${listSome(workloads, 3)}`, 200),
  workloads: workloadsThatFit(workloads),
});

/** A group at its max gets a higher max, for the autoscaler to use. A group that has room gets the nodes themselves. */
export function raiseForPods(cluster: Cluster, need: GroupDemand, isCut: boolean): Raise | undefined {
  const { group, sizeNeeded, isHeldByMax } = need;
  const { why, workloads } = forPods(need, isCut);
  const raise = isHeldByMax ? raiseOf(cluster, group, why, sizeNeeded) : raiseOfDesired(cluster, need, why);
  return raise && { ...raise, workloads };
}
