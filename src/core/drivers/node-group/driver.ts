// The driver of managed and self-managed node groups.

import { absoluteSizes, hasLimitKey } from '../../command/command.ts';
import type { Group } from '../../node-group/group.ts';
import { isUpdating, unavailableReason } from '../../node-group/group.ts';
import { allowsUndo, maxGroupSizeOf, planRefusal } from '../../node-group/limits.ts';
import { ownNodeRefusal } from '../../node-group/own-node.ts';
import { linesToCommit, ownerSummaryOf } from '../../node-group/owner.ts';
import { asGroupPlan, asSizes, planChange, projectChange } from '../../node-group/plan.ts';
import { describeShortage } from '../../node-group/shortage.ts';
import { warningsFor } from '../../node-group/warnings.ts';
import type { Limits } from '../../node-pool/pool.ts';
import { DEFAULT_NODE, limitsFrom } from '../../node-pool/pool.ts';
import { refusePoolKeys } from '../../node-pool/typed.ts';
import type { Refused } from '../../phrase.ts';
import type { Driver, Review, ReviewInput } from '../../resource/driver.ts';
import { clamp } from '../../sizes.ts';
import { autoscalerRemarks } from '../../workloads/autoscaler.ts';
import { nominalSize } from '../../workloads/group-supply.ts';
import { countCapacity } from './capacity.ts';
import { groupRestoreRules } from './restore.ts';
import { planGroupUndo } from './undo.ts';

function review({
  cluster,
  resource: group,
  previewContext,
  isTimed,
  newBounds,
  extras,
  ...input
}: ReviewInput<Group>): Review | Refused {
  const plan = asGroupPlan(input.plan);
  const refusal = planRefusal(cluster, group, plan, isTimed) ?? ownNodeRefusal({ cluster, group, plan, extras });
  if (refusal) return { kind: 'refused', refusal };
  const { desired } = group.sizes;
  return {
    warnings: warningsFor({ cluster, group, previewContext, plan, newBounds, extras }),
    emptySlots: clamp(desired - (group.capacity?.started ?? desired), 0, plan.removed),
    isUndoBarred: !allowsUndo(cluster, group, plan) || undefined,
    isOverLimit: (isTimed && desired > maxGroupSizeOf(cluster, group)) || undefined,
    linesToCommit: linesToCommit(cluster, group, newBounds),
    owner: ownerSummaryOf(cluster, group),
  };
}

/** What one unit of the group has, as far as the name of its instance type says. */
function amountsPerUnit({ ref }: Group): Limits {
  const { cpus = DEFAULT_NODE.cpu, memory = DEFAULT_NODE.memory } = nominalSize(ref.instanceTypes[0]) ?? {};
  const unitsPerNode = { vcpu: cpus, memory: memory / 2 ** 20, nodes: 1, weighted: 1 }[ref.unit];
  return limitsFrom((field) => ({ ...DEFAULT_NODE, cpu: cpus, memory })[field] / unitsPerNode);
}

export const nodeGroupDriver: Driver<Group> = {
  words: { noun: 'group', service: 'AWS' },
  askedOf: (group, typed) =>
    hasLimitKey(typed.sizes)
      ? refusePoolKeys(group.ref, amountsPerUnit(group), typed)
      : { asked: absoluteSizes(typed.sizes, group.sizes) },
  perNode: () => 1,
  plan: planChange,
  project: (before, asked) => projectChange(asSizes(before), asked),
  largestWithin(ceilings) {
    const { min, desired, max } = asSizes(ceilings);
    return { min: Math.min(min, desired, max), desired: Math.min(desired, max), max };
  },
  // An update that is running now says nothing about the start time, and nor does a slot that is empty now.
  assume: (group, values) => ({
    ...group,
    sizes: asSizes(values),
    capacity: undefined,
    eksCopy: group.eksCopy && asSizes(values),
    status: isUpdating(group) ? 'ACTIVE' : group.status,
  }),
  review,
  warningsForStart(group, { shortage }, plan) {
    const text = describeShortage(group, shortage, asGroupPlan(plan));
    return text ? [{ code: 'short', text }] : [];
  },
  unavailableReason,
  isConfirmedByAnswer: ({ kind }) => kind !== 'managed',
  count: countCapacity,
  unseenBounds: (group, { autoscaler, at }) => autoscalerRemarks(autoscaler, group, at).unseenBounds,
  ...groupRestoreRules,
  planUndo: (plan, replaced, live, now) => planGroupUndo(asGroupPlan(plan), replaced, asSizes(live), now),
};
