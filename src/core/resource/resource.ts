// A resource is something that the bot can resize. To add a kind, add it to these two types and give it a driver.

import { z } from 'zod';
import type { AutoscalerStatus, Node, Read } from '../kubernetes/objects.ts';
import type { PendingPods } from '../kubernetes/pending.ts';
import { title } from '../names.ts';
import { type Group, type GroupRef, groupRefSchema, type Reading, unreadableReason } from '../node-group/group.ts';
import type { Shortage } from '../node-group/shortage.ts';
import type { Pool, PoolRef } from '../node-pool/pool.ts';
import { isPool, poolRefSchema } from '../node-pool/pool.ts';
import { type Refusal, say } from '../phrase.ts';
import { tracksSchema } from '../timeline/timeline.ts';

export const resourceRefSchema = z.discriminatedUnion('kind', [groupRefSchema, poolRefSchema]);
/** What stays the same about a resource. It is stored with each change. */
export type ResourceRef = GroupRef | PoolRef;
/** A resource as it is right now. */
export type Resource = Group | Pool;

export type ResourceReading = Reading | { kind: 'found'; pool: Pool };
const resourceIn = (reading: Extract<ResourceReading, { kind: 'found' }>): Resource =>
  'pool' in reading ? reading.pool : reading.group;

/** For code that only a node group can reach, such as a drain. */
export const isGroup = (resource: Resource): resource is Group => !isPool(resource.ref);

/** Tells the resources of one cluster apart. A listing gives a managed group's ASG, but not its id. */
export const listedKeyOf = (ref: ResourceRef) => (isPool(ref) ? ref.id : ref.asgName);

export const timelineSchema = z.object({
  resource: resourceRefSchema,
  clusterId: z.string(),
  tracks: tracksSchema,
  /** When a change or a restore last ended. A read from before this time may show older values. */
  changedAt: z.number(),
});
export type Timeline = z.infer<typeof timelineSchema>;

/** The resource that `ref` was made from, unless it is gone or another has taken its name. */
export function sameResource(
  ref: ResourceRef,
  reading: ResourceReading,
): { resource: Resource } | { why: Refusal; lasting: boolean } {
  if (reading.kind !== 'found')
    return { why: unreadableReason(title(ref), reading), lasting: reading.kind === 'gone' || reading.lasting };
  const resource = resourceIn(reading);
  if (resource.ref.id === ref.id) return { resource };
  return {
    why: { code: 'replaced', text: say`${title(ref)} was replaced by a new one of that name.` },
    lasting: true,
  };
}

/** The same, for a step that only a node group has. */
export function sameGroup(
  ref: ResourceRef,
  reading: ResourceReading,
): { resource: Group } | { why: Refusal; lasting: boolean } {
  const found = sameResource(ref, reading);
  if ('why' in found) return found;
  if (isGroup(found.resource)) return { resource: found.resource };
  throw new Error(`${title(ref)} is not a node group`);
}

export type UpdateStatus = { kind: 'running' | 'successful' | 'unreadable' } | { kind: 'failed'; problem: string };

/** What was read of one resource. `at` is when the read began, so nothing in it is older. */
export type Observation = {
  at: number;
  reading: ResourceReading;
  update?: UpdateStatus;
  shortage?: Shortage;
  /** The cluster's Nodes. They are read only to count capacity, and only where Kubernetes is read. */
  nodes?: Read<Node[]>;
  /** They are read only for a card that follows Pending pods. */
  pendingPods?: Read<PendingPods>;
  autoscaler?: AutoscalerStatus;
  /** Another request held the resource's lock just after the read. */
  isLockedByOther?: boolean;
};
