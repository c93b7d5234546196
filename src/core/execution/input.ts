// What goes into a decision about an approved request, and what comes out.

import type { EmergencyUses } from '../approval/emergency.ts';
import type { Schedules } from '../approval/schedule.ts';
import type { Config } from '../cluster/cluster.ts';
import type { Freeze } from '../freeze/freeze.ts';
import type { Message } from '../phrase.ts';
import { type Change, clusterOf, planOf } from '../request/change.ts';
import { linkTo, type Request } from '../request/request.ts';
import type { RestoreInput, TimelineEffect } from '../restore/try.ts';
import type { Surveyed } from '../scale-down/choose.ts';
import type { Sleep } from '../sleep/sleep.ts';
import type { StepEffect, StepObservation } from '../steps/steps.ts';
import type { Tracks } from '../timeline/timeline.ts';

export type ChangeObservation = StepObservation & {
  survey?: Surveyed;
  /** The observation has all that a count of capacity needs. */
  isForCount?: boolean;
};

/** What is known without reading AWS. `timelines` has each resource's tracks, by its id. */
export type StoredInput = { config: Config; timelines: Map<string, Tracks>; now: number };

/** The maps go by resource id, and hold only the changes that are due. */
export type ExecutionInput = StoredInput & {
  freezes: Freeze[];
  /** Of the clusters in which a change is about to begin. */
  sleeps: Sleep[];
  observations: Map<string, ChangeObservation>;
  emergencyUse: EmergencyUses;
  /** At a start time, by cluster id: why the approvals no longer stand, or cannot be checked. */
  approvalDoubts: Map<string, Message>;
  /** At a start time: the other approved starts. */
  schedules: Schedules;
  newToken(): string;
};

/** A timeline effect is saved in the same commit as the request. The others are carried out after that commit. */
export type Effect = StepEffect | TimelineEffect;

export const tracksOf = ({ timelines }: StoredInput, { resource }: Change) => timelines.get(resource.id) ?? {};

export const restoreInputOf = (request: Request, change: Change, input: StoredInput): RestoreInput => ({
  resource: change.resource,
  isRestore: true,
  plan: planOf(change),
  cluster: clusterOf(input.config, change),
  reason: request.reason,
  request: linkTo(request),
  tracks: tracksOf(input, change),
  sentNotices: change.sentNotices,
  now: input.now,
});
