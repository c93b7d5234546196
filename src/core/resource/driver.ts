// A driver holds every rule that differs between kinds of resource. Approval, locks, timelines and the audit call the
// driver, and never ask which kind they have. The reads and writes of each kind are in workflow/drivers/.
import { z } from 'zod';
import type { Cluster } from '../cluster/cluster.ts';
import type { CommandOptions } from '../command/command.ts';
import { ownerSummarySchema } from '../node-group/owner.ts';
import type { PreviewContext } from '../node-group/warnings.ts';
import type { TypedInput } from '../node-pool/typed.ts';
import { type Message, messageSchema, type Phrase, type Refusal, type Refused } from '../phrase.ts';
import type { Plan, Planned } from '../plan.ts';
import type { Field, FieldValues } from '../sizes.ts';
import { fieldValuesSchema } from '../sizes.ts';
import type { PendingRestore, Tracks } from '../timeline/timeline.ts';
import type { Transition } from '../transition.ts';
import type { Outcome, WriteInput } from './outcome.ts';
import type { Observation, Resource, ResourceRef } from './resource.ts';

export type ReviewInput<R extends Resource = Resource> = {
  cluster: Cluster;
  resource: R;
  plan: Plan;
  previewContext: PreviewContext;
  /** The change has an end of its own. */
  isTimed: boolean;
  /** The bounds that the change sets for good, other than back to where they were before the bot changed them. */
  newBounds: FieldValues;
  /** The settings to repeat in a suggested command. */
  extras: CommandOptions;
};

export const reviewSchema = z.object({
  warnings: z.array(messageSchema),
  /** How much of the removed capacity has no instance behind it. */
  emptySlots: z.number(),
  /** What the resource's nodes add up to, where its fields are limits on that. */
  usage: fieldValuesSchema.optional(),
  /** The change removes nothing, but can cost capacity later, so it is approved like a removal. */
  needsRemovalApprovals: z.boolean().optional(),
  /** Policy would refuse the way back. */
  isUndoBarred: z.boolean().optional(),
  /** Desired is above `maxGroupSize`, so no timer could raise it back. */
  isOverLimit: z.boolean().optional(),
  /** What to commit in Terraform or the like, so that the change lasts. */
  linesToCommit: messageSchema.optional(),
  /** The tool that also manages the resource, and so will revert a bound that is not committed there. */
  owner: ownerSummarySchema.optional(),
});
export type Review = z.infer<typeof reviewSchema>;

/** A field whose timer has ended: the value that it should go back to, and the values that the bot may have left it at. */
export type DueField = { field: Field; value: number; leftAt: number[] };

export type RestorePlan = {
  asked: FieldValues;
  /**
   * `writing`: the value is in `asked`. `back`: the field has the value already. `edited`: someone has set another.
   * `waiting`: the value does not fit yet. `limited`: policy does not allow all of it, for the reason in `refusal`.
   */
  fields: Map<Field, 'writing' | 'back' | 'edited' | 'waiting' | 'limited'>;
  refusal?: Refusal;
};

/** The change whose timer has ended. `plan` is what that change did. */
export type EndedTimer<Ref extends ResourceRef = ResourceRef> = {
  resource: Ref;
  plan: Plan;
  cluster?: Cluster;
  reason?: string;
};

export type UndoPlan = { asked: FieldValues; putsBack: Tracks } | { why: Phrase; instead?: FieldValues };

export type CountInput = WriteInput & {
  observation: Observation;
  tracks: Tracks;
  sentNotices: string[];
  /** The workloads whose Pending pods the change was made for. */
  workloads?: string[];
};

export type Driver<R extends Resource = Resource> = {
  /** What people call the resource, and what its writes go to. */
  words: { noun: string; service: string };
  /** The values that typed sizes ask for. Keys of another kind of resource are refused, with the right command. */
  askedOf(resource: R, typed: TypedInput): { asked: FieldValues } | Refused;
  /** Plans a write against the live resource, or says why the resource cannot take it. */
  plan(resource: R, asked: FieldValues, tracks: Tracks): Planned;
  /** The arithmetic of `plan`, with no live resource. Undefined if the values contradict each other. */
  project(before: FieldValues, asked: FieldValues): Plan | undefined;
  /** How much of a field counts as one towards `maxIncrease`. */
  perNode(ref: R['ref'], field: Field): number;
  /** The highest values that do not contradict each other, with none above its ceiling. */
  largestWithin(ceilings: FieldValues, ref: R['ref']): FieldValues;
  /** The resource as it will be at a start time, when it has these values. */
  assume(resource: R, values: FieldValues): R;
  /** Applies the cluster's policy to a plan, and finds what the card should warn of. */
  review(input: ReviewInput<R>): Review | Refused;
  /** Warnings about the resource as it is today, for a card whose plan is for a later start. */
  warningsForStart(resource: R, previewContext: PreviewContext, plan: Plan): Message[];
  /** Why the resource takes no write just now. */
  unavailableReason(resource: R): Refusal | undefined;
  /** For a resource that takes a conditional write: a number that rises by one with each change to it. */
  generationOf?(resource: R): number;
  /** Whether an accepted write is done already, with no update to follow. */
  isConfirmedByAnswer(ref: R['ref']): boolean;
  /** Counts the capacity after a write, and reports what is wrong with it. */
  count(outcome: Outcome, resource: R, input: CountInput): Transition<Outcome>;
  /** For a resource whose autoscaler reads its bounds late: what to say if it still has not, minutes after a write. */
  unseenBounds?(resource: R, observation: Observation): Phrase | undefined;

  /** Whether a change would keep another field's restore from happening. `lasting` has the asked values that have no end. */
  blocksRestore(change: { asked: FieldValues; lasting: FieldValues; plan: Plan }, restore: PendingRestore): boolean;
  /** The values that the resource will have once the fields in `wanted` are restored. */
  afterRestore(live: FieldValues, wanted: FieldValues): FieldValues;
  /** How much can be restored right now. A restore never removes capacity. */
  planRestore(cluster: Cluster, resource: R, due: DueField[]): RestorePlan;
  /** The field whose timer may keep this field's restore from fitting. */
  opposingField(field: Field): Field | undefined;
  /** Two clauses about a value that does not fit yet: what is in its way, and when it will fit. */
  explainWait(restore: PendingRestore, live: FieldValues): { because: string; once: string };
  /** The nearest values to `wanted` that would remove no capacity. */
  withoutRemoval(wanted: FieldValues, live: FieldValues): FieldValues;
  /** What the thread should hear, at the end of a timer, about capacity that stays. */
  surplusRemarks(timer: EndedTimer<R['ref']>, live: FieldValues): Phrase[];
  /** What an undo asks for. `plan` is what the change did, and `replaced` the tracks as they were before it. */
  planUndo(plan: Plan, replaced: Tracks, live: FieldValues, now: number): UndoPlan;
};
