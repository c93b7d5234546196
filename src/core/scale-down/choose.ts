// Whether a scale-down drains, and which nodes its card names.

import type { Cluster } from '../cluster/cluster.ts';
import type { Survey } from '../drain/candidates.ts';
import { chooseNodes, type NodeChoice } from '../drain/choice.ts';
import { title } from '../names.ts';
import type { Group } from '../node-group/group.ts';
import { asGroupPlan, asSizes } from '../node-group/plan.ts';
import { type Refused, refuse, say } from '../phrase.ts';
import type { Change } from '../request/change.ts';
import type { Request } from '../request/request.ts';
import { hasStartTime } from '../request/timing.ts';
import type { Step } from '../steps/steps.ts';
import { writeStep } from '../steps/write-step.ts';

export type Surveyed = { kind: 'survey'; survey: Survey } | Refused;

export const drains = ({ isUndrained }: Pick<Request, 'isUndrained'>, { policy }: Cluster) =>
  policy.kubernetes === 'drain' && !isUndrained;

/** Slots that never started can go without a drain. */
export const takesNodes = ({ preview, emptySlots }: Change) => preview.removed > emptySlots;

export const drainStepOf = ({ steps }: Change) => steps.find((step) => step.kind === 'drain');

/** What rules a drain out before Kubernetes is asked. */
export function undrainableReason(request: Request, group: Group): Refused | undefined {
  const no = (why: string) => refuse('cannot-drain', say`I cannot drain ${title(group.ref)}: ${why}.`);
  if (hasStartTime(request)) return no('a drain needs someone awake, so it takes no start time');
  if (request.approvalRules.length > 1) return no('a drain takes one cluster at a time');
  if (group.ref.unit !== 'nodes') return no('its sizes are not node counts');
  return group.suspended.includes('Terminate') ? no('Terminate is suspended on its Auto Scaling group') : undefined;
}

/** The instances that the card's other changes name. */
export const instancesOfOthers = ({ resource }: Change, changes: Change[]) =>
  changes
    .filter((other) => other.resource.id !== resource.id)
    .flatMap((other) => drainStepOf(other)?.choice.instances.map(({ id }) => id) ?? []);

/**
 * The steps of a scale-down that drains. The first write sets the new min and any raised max, and drops the empty slots.
 * A lowered max is written last, because AWS would otherwise remove nodes of its own choice.
 */
export function withDrainSteps(change: Change, choice: NodeChoice): Change {
  const { before, after } = asGroupPlan(change.preview);
  const emptySlots = choice.emptySlots ? { desired: before.desired - choice.emptySlots } : {};
  const steps: Step[] = [
    writeStep({ min: after.min, ...emptySlots, max: Math.max(before.max, after.max) }),
    { kind: 'drain', choice },
    ...(after.max < before.max ? [writeStep({ max: after.max })] : []),
  ];
  // A drain passes over protected instances, and ignores no budget, so these two warnings do not apply.
  const warnings = change.warnings.filter(({ code }) => code !== 'scale-in-protection' && code !== 'pods-exposed');
  return { ...change, steps, warnings };
}

/** `named` are the nodes that were typed after remove=. */
export function withChosenNodes(
  change: Change,
  group: Group,
  surveyed: Surveyed,
  named?: string[],
  alsoGoing?: string[],
): { kind: 'chosen'; change: Change } | Refused {
  if (surveyed.kind === 'refused') return surveyed;
  const chosen = chooseNodes({
    ...surveyed.survey,
    group,
    desired: asSizes(change.preview.after).desired,
    named,
    alsoGoing,
  });
  return chosen.kind === 'refused' ? chosen : { kind: 'chosen', change: withDrainSteps(change, chosen.choice) };
}
