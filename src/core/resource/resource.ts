// A resource is something that the bot can resize. To add a kind, add it to these two types and give it a driver.

import { z } from 'zod';
import type { AutoscalerStatus, Node, Read } from '../kubernetes/objects.ts';
import type { PendingPods } from '../kubernetes/pending.ts';
import { title } from '../names.ts';
import { type Group, type GroupRef, groupRefSchema, type Reading, unreadableReason } from '../node-group/group.ts';
import type { Shortage } from '../node-group/shortage.ts';
import { type Refusal, say } from '../phrase.ts';
import { tracksSchema } from '../timeline/timeline.ts';

export const resourceRefSchema = groupRefSchema;
/** What stays the same about a resource. It is stored with each change. */
export type ResourceRef = GroupRef;
/** A resource as it is right now. */
export type Resource = Group;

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
  reading: Reading,
): { resource: Resource } | { why: Refusal; lasting: boolean } {
  if (reading.kind !== 'found')
    return { why: unreadableReason(title(ref), reading), lasting: reading.kind === 'gone' || reading.lasting };
  if (reading.group.ref.id === ref.id) return { resource: reading.group };
  return {
    why: { code: 'replaced', text: say`${title(ref)} was replaced by a new group of that name.` },
    lasting: true,
  };
}

export type UpdateStatus = { kind: 'running' | 'successful' | 'unreadable' } | { kind: 'failed'; problem: string };

/** What was read of one resource. `at` is when the read began, so nothing in it is older. */
export type Observation = {
  at: number;
  reading: Reading;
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
