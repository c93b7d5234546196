// What a cluster's policy allows a change to do to a node group.
import type { Cluster } from '../cluster/cluster.ts';
import { accountRefusal, noOverride, protectRefusal, settingFor } from '../cluster/policy.ts';
import { title } from '../names.ts';
import { type Refusal, say } from '../phrase.ts';
import { raisedFields } from '../plan.ts';
import { amount, sizeOf } from '../sizes.ts';
import type { Group } from './group.ts';
import type { GroupPlan } from './plan.ts';

/** `maxGroupSize` counts instances. For a group in other units, this is the size that its smallest instances would reach. */
export const maxGroupSizeOf = (cluster: Cluster, { ref, smallestWeight }: Group) =>
  (settingFor(cluster, ref, 'maxGroupSize') ?? Number.POSITIVE_INFINITY) * smallestWeight;

export function maxGroupSizeRefusal(cluster: Cluster, group: Group, plan: GroupPlan): Refusal | undefined {
  const { ref, smallestWeight } = group;
  const field = raisedFields(plan).find((raised) => sizeOf(plan.after, raised) > maxGroupSizeOf(cluster, group));
  if (!field) return undefined;
  const size = sizeOf(plan.after, field);
  const rise =
    ref.unit === 'nodes' ? size : `${amount(size, ref.unit)}, or up to ${Math.ceil(size / smallestWeight)} instances`;
  return {
    code: 'above-ceiling',
    field,
    text: say`${title(ref)}'s ${field} would rise to ${rise}, above the limit of ${settingFor(cluster, ref, 'maxGroupSize') ?? 0} (maxGroupSize). ${noOverride(cluster.policy)}`,
  };
}

const reversed = (plan: GroupPlan): GroupPlan => ({ ...plan, before: plan.after, after: plan.before });

function restoreRefusal(cluster: Cluster, group: Group, plan: GroupPlan): Refusal | undefined {
  const refusal = maxGroupSizeRefusal(cluster, group, reversed(plan));
  return refusal && { ...refusal, field: 'for', text: say`This could not be restored afterwards: ${refusal.text}` };
}

export const planRefusal = (cluster: Cluster, group: Group, plan: GroupPlan, isTimed: boolean) =>
  accountRefusal(cluster, group.ref) ??
  maxGroupSizeRefusal(cluster, group, plan) ??
  protectRefusal(cluster, group.ref, plan) ??
  (isTimed ? restoreRefusal(cluster, group, plan) : undefined);

/** Whether the policy would allow undoing the plan. An undo leaves a raised desired for the autoscaler to lower. */
export function allowsUndo(cluster: Cluster, group: Group, plan: GroupPlan): boolean {
  const back = reversed(plan);
  const after = { ...back.after, desired: Math.max(back.after.desired, Math.min(back.before.desired, back.after.max)) };
  return !planRefusal(cluster, group, { ...back, after }, false);
}
