import { z } from 'zod';
import { launchSpecSchema } from '../cost/launch.ts';
import type { Taint } from '../kubernetes/objects.ts';
import { title } from '../names.ts';
import { type Refusal, say } from '../phrase.ts';
import { type Sizes, unitSchema } from '../sizes.ts';

/** What stays the same about a group, and is stored with a change to it. */
export const groupRefSchema = z.object({
  /** The ARN of a managed group, or of a self-managed group's ASG. Locks and timelines are keyed by it. */
  id: z.string(),
  kind: z.enum(['managed', 'self-managed']),
  /** The cluster as people type it. */
  cluster: z.string(),
  /** The EKS name of a managed group, the ASG name of a self-managed one. */
  name: z.string(),
  shortNames: z.array(z.string()),
  /** The most convenient name that matches only this group. */
  label: z.string(),
  asgName: z.string(),
  account: z.string(),
  region: z.string(),
  unit: unitSchema,
  instanceTypes: z.array(z.string()),
  /** Missing in what an earlier release stored. */
  launch: launchSpecSchema.optional(),
});
export type GroupRef = z.infer<typeof groupRefSchema>;

/** A group as a cluster's listing shows it. The ASG is missing where no tag leads to it. */
export type GroupEntry = Pick<GroupRef, 'kind' | 'name' | 'shortNames'> & {
  asgName?: string;
  sizes?: Sizes;
  /**
   * The group as read from its ASG, with the ASG's ARN and no EKS data. Use it to detect trouble, never to plan a
   * change.
   */
  fromAsg?: Group;
};
export type Locator = GroupEntry & { label: string };

export type Instance = {
  id: string;
  zone: string;
  /**
   * An instance on standby does not count towards desired, and nor does a `leaving` one, which is being terminated or
   * detached or is in a warm pool. Any other lifecycle state, such as ReplacingRootVolume, is `unknown`, and counts.
   */
  state: 'launching' | 'in-service' | 'unknown' | 'standby' | 'leaving';
  isProtected: boolean;
  isTerminating?: boolean;
};

/** A group as it is right now. */
export type Group = {
  ref: GroupRef;
  /** The sizes always come from the ASG, even for a managed group. */
  sizes: Sizes;
  eksCopy?: Sizes;
  /** Both kinds of group use EKS's status names: ACTIVE, DEGRADED, UPDATING, DELETING… */
  status: string;
  /** In the group's unit; missing where AWS gives no weight to count by. */
  capacity?: { inService: number; started: number; largestInstance: number };
  /** What its smallest instance counts for, in the group's unit. */
  smallestWeight: number;
  version?: string;
  createdAt?: number;
  health: { code: string; message: string }[];
  suspended: string[];
  instances: Instance[];
  /** The ids of the instances on which a replica of this bot runs. They are looked up only to plan a change. */
  botInstances?: string[];
  zones: string[];
  /** What a new node would carry, by EKS's settings and the autoscaler's node-template tags. */
  declared: { labels: Record<string, string>; taints: Taint[] };
  tagKeys: string[];
  operator?: string;
};

export type Reading =
  | { kind: 'found'; group: Group }
  | { kind: 'gone' }
  /** `lasting`: asking again will not help. */
  | { kind: 'unreadable'; problem: string; lasting: boolean; isThrottled?: boolean };

export const scheduledActionSchema = z.object({
  name: z.string(),
  sizes: z.object({ min: z.number(), desired: z.number(), max: z.number() }).partial(),
  startsAt: z.number().optional(),
  recurrence: z.string().optional(),
  timeZone: z.string().optional(),
  /** Marks the action that EKS creates to empty the group before its Capacity Block ends. */
  isCapacityBlock: z.boolean().optional(),
});
export type ScheduledAction = z.infer<typeof scheduledActionSchema>;

export const countsTowardsDesired = ({ state }: Pick<Instance, 'state'>) => state !== 'standby' && state !== 'leaving';

export const isUpdating = (group: Group) => group.status === 'UPDATING';

/** Returns why the group cannot be resized now, or undefined if it can. */
export function unavailableReason(group: Group): Refusal | undefined {
  const name = title(group.ref);
  if (group.operator) {
    return { code: 'operated', text: say`${name} is run by ${group.operator}, and AWS lets nobody else resize it.` };
  }
  if (isUpdating(group)) {
    return {
      code: 'updating',
      text: say`${name} is being updated. Try again when EKS has finished: a resize is short, a version upgrade can take 40 minutes.`,
    };
  }
  if (group.status === 'ACTIVE' || group.status === 'DEGRADED') return undefined;
  const state = { CREATING: 'still being created', DELETING: 'being deleted' }[group.status] ?? 'broken';
  return { code: 'unavailable', text: say`${name} is ${state} (${group.status}) and cannot be resized.` };
}

export function unreadableReason(name: string, reading: Exclude<Reading, { kind: 'found' }>): Refusal {
  return reading.kind === 'gone'
    ? { code: 'gone', text: say`${name} is gone: it no longer exists.` }
    : { code: 'unreadable', text: say`I could not read ${name}. ${reading.problem}` };
}
