// What the preflight rules are given: each group of a request, with its plan and what was read about it.
import type { LaunchSpec, Span } from '../cost/launch.ts';
import type { Titled } from '../names.ts';
import type { Phrase } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import type { GroupFacts } from './facts.ts';

/** What a plan does to a group's capacity. A span that would be empty is missing. */
export type CapacityChange = {
  added?: Span;
  removed?: Span;
  /** What a higher max newly allows, beyond what the plan itself starts. */
  allowed?: Span;
};

export type PlannedGroup = CapacityChange & {
  resource: Titled & { id: string; account: string; region: string };
  launch: LaunchSpec;
  facts: GroupFacts;
};

const span = (from = 0, to = 0): Span | undefined => (to > from ? { from, to } : undefined);

/** `emptySlots` is how much of the removed capacity has no instance, and so saves nothing. */
export const capacityChangeOf = ({ before, after }: Plan, emptySlots: number): CapacityChange => ({
  added: span(before.desired, after.desired),
  removed: span(after.desired, (before.desired ?? 0) - emptySlots),
  allowed: span(Math.max(before.max ?? 0, after.desired ?? 0), after.max),
});

export const grows = ({ added, allowed }: CapacityChange) => (added ?? allowed) !== undefined;

/** `desired` stands for the nodes that a plan starts, and `max` for those and all that an autoscaler may add later. */
export const GOALS = ['desired', 'max'] as const;
export type Goal = (typeof GOALS)[number];

/** The groups that grow towards a goal. If no group gets a higher max, there is nothing to check for `max`. */
export function growingTowards(goal: Goal, groups: PlannedGroup[]): PlannedGroup[] {
  if (goal === 'desired') return groups.filter(({ added }) => added);
  return groups.some(({ allowed }) => allowed) ? groups.filter(grows) : [];
}

/** The capacity that has yet to launch for a group to reach a goal. Undefined if it is not known what runs already. */
export function toLaunch(goal: Goal, { added, allowed, facts: { desired } }: PlannedGroup): Span | undefined {
  const target = (goal === 'max' ? (allowed ?? added) : added)?.to ?? 0;
  return desired === undefined ? undefined : { from: desired, to: Math.max(target, desired) };
}

/** `subject` names what was checked, such as one quota of one account. It stays the same from one check to the next. */
export type Verdict = { check: 'quota' | 'addresses' | 'zones'; subject: string; goal?: Goal } & (
  | { kind: 'clear' | 'unknown' }
  | { kind: 'obstacle'; text: Phrase }
);
export type Obstacle = Extract<Verdict, { kind: 'obstacle' }>;
