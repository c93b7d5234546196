// Whether a scale-down drains, and which nodes its card names.

import type { Cluster } from '../cluster/cluster.ts';
import { type Beside, type ChoiceInput, chooseNodes, type NodeChoice } from '../drain/choice.ts';
import type { Survey } from '../drain/places.ts';
import { title } from '../names.ts';
import type { Group } from '../node-group/group.ts';
import { asGroupPlan, asSizes } from '../node-group/plan.ts';
import { isPool } from '../node-pool/pool.ts';
import { type Refused, refuse, say } from '../phrase.ts';
import { loweredFields } from '../plan.ts';
import type { Change } from '../request/change.ts';
import { changesIn, type Request } from '../request/request.ts';
import { hasStartTime } from '../request/timing.ts';
import type { DrainStep } from '../steps/drain-step.ts';
import type { Step } from '../steps/steps.ts';
import { writeStep } from '../steps/write-step.ts';

export type Surveyed = { kind: 'survey'; survey: Survey } | Refused;

export const drains = ({ isUndrained }: Pick<Request, 'isUndrained'>, { policy }: Cluster) =>
  policy.kubernetes === 'drain' && !isUndrained;

/** Slots that never started can go without a drain. */
export const takesNodes = ({ preview, emptySlots }: Change) => preview.removed > emptySlots;

export const drainStepsOf = ({ steps }: Change) => steps.filter((step) => step.kind === 'drain');

/** The drain step that is running or ran last, or else the first. */
export const drainStepOf = (change: Change): DrainStep | undefined =>
  drainStepsOf(change).findLast(({ drain }) => drain) ?? drainStepsOf(change)[0];

/** All the nodes that a change names. A replacement has a drain step for each of them. */
export function nodeChoiceOf(change: Change): NodeChoice | undefined {
  const choices = drainStepsOf(change).map(({ choice }) => choice);
  return choices[0] && { ...choices[0], instances: choices.flatMap(({ instances }) => instances) };
}

export const isReplacement = (change: Change) => drainStepOf(change)?.choice.purpose === 'replace';

/** What rules a drain out before Kubernetes is asked. */
export function undrainableReason(request: Request, group: Group): Refused | undefined {
  const no = (why: string) => refuse('cannot-drain', say`I cannot drain ${title(group.ref)}: ${why}.`);
  if (hasStartTime(request)) return no('a drain needs someone awake, so it takes no start time');
  if (group.ref.unit !== 'nodes') return no('its sizes are not node counts');
  return group.suspended.includes('Terminate') ? no('Terminate is suspended on its Auto Scaling group') : undefined;
}

/** What the card's other changes do in the same cluster. */
export function besideChange({ resource, clusterId }: Change, changes: Change[]): Beside {
  const others = changesIn({ changes }, clusterId).filter((other) => other.resource.id !== resource.id);
  return {
    instances: others.flatMap((other) => nodeChoiceOf(other)?.instances.map(({ id }) => id) ?? []),
    lowered: others
      .filter(({ preview }) => loweredFields(preview).length)
      .flatMap(({ resource: ref }) => (isPool(ref) ? [] : ref.asgName)),
  };
}

/**
 * The steps of a scale-down that drains. The first write sets the new min and any raised max, and drops the empty slots.
 * A lowered max is written last, because AWS would otherwise remove nodes of its own choice.
 */
export function withDrainSteps(change: Change, choice: NodeChoice, lowered?: string[]): Change {
  const { before, after } = asGroupPlan(change.preview);
  const emptySlots = choice.emptySlots ? { desired: before.desired - choice.emptySlots } : {};
  const steps: Step[] = [
    writeStep({ min: after.min, ...emptySlots, max: Math.max(before.max, after.max) }),
    { kind: 'drain', choice, lowered },
    ...(after.max < before.max ? [writeStep({ max: after.max })] : []),
  ];
  // A drain passes over protected instances, and ignores no budget, so these two warnings do not apply.
  const warnings = change.warnings.filter(({ code }) => code !== 'scale-in-protection' && code !== 'pods-exposed');
  return { ...change, steps, warnings };
}

export const removalInput = ({ policy }: Cluster, group: Group, survey: Survey, desired = 0): ChoiceInput => ({
  ...survey,
  ...{ group, desired, purpose: 'remove', timeoutMs: policy.drainTimeoutMs },
});

export function withChosenNodes(change: Change, input: ChoiceInput): { kind: 'chosen'; change: Change } | Refused {
  const chosen = chooseNodes({ ...input, desired: asSizes(change.preview.after).desired });
  return chosen.kind === 'refused'
    ? chosen
    : { kind: 'chosen', change: withDrainSteps(change, chosen.choice, input.beside?.lowered) };
}
