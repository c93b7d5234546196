// How a node group goes back when a timer ends. A restore never asks for a desired, or a max, below the live desired.

import type { Cluster } from '../../cluster/cluster.ts';
import { isProtected } from '../../cluster/policy.ts';
import { scaleCommand } from '../../command/command.ts';
import type { Group, GroupRef } from '../../node-group/group.ts';
import { maxGroupSizeOf, maxGroupSizeRefusal } from '../../node-group/limits.ts';
import { asGroupPlan, asSizes, projectChange } from '../../node-group/plan.ts';
import { type Phrase, say } from '../../phrase.ts';
import type { Driver, DueField, EndedTimer, RestorePlan } from '../../resource/driver.ts';
import {
  amount,
  clamp,
  type Field,
  type FieldValues,
  fieldsOf,
  GROUP_BOUNDS,
  type Sizes,
  sizeOf,
} from '../../sizes.ts';

function planWithoutLimit(live: Sizes, due: DueField[]): RestorePlan {
  const fields: RestorePlan['fields'] = new Map();
  const wanted = { ...live };
  for (const { field, value, leftAt } of due) {
    if (field !== 'min' && field !== 'max') continue;
    if (live[field] === value) fields.set(field, 'back');
    else if (leftAt.includes(live[field])) wanted[field] = value;
    else fields.set(field, 'edited');
  }
  const max = wanted.max > live.max || wanted.max >= Math.max(live.desired, wanted.min) ? wanted.max : live.max;
  const fitting = { ...live, min: wanted.min <= max ? wanted.min : live.min, max };
  const asked: FieldValues = {};
  for (const bound of GROUP_BOUNDS.filter((one) => wanted[one] !== live[one])) {
    const fits = fitting[bound] === wanted[bound];
    fields.set(bound, fits ? 'writing' : 'waiting');
    if (fits) asked[bound] = wanted[bound];
  }
  const lowered = due.find(({ field }) => field === 'desired');
  if (!lowered) return { asked, fields };
  const desired = clamp(lowered.value, fitting.min, fitting.max);
  const state = live.desired >= lowered.value ? 'back' : desired <= live.desired ? 'edited' : 'writing';
  return { asked: state === 'writing' ? { ...asked, desired } : asked, fields: fields.set('desired', state) };
}

/** If `maxGroupSize` has dropped meanwhile, the group gets its nodes back as far as that allows, and the rest stays pending. */
function planRestore(cluster: Cluster, group: Group, due: DueField[]): RestorePlan {
  const live = group.sizes;
  const whole = planWithoutLimit(live, due);
  const plan = projectChange(live, whole.asked);
  const refusal = plan && maxGroupSizeRefusal(cluster, group, plan);
  if (!refusal) return whole;
  const limitOf = (field: Field) => Math.max(maxGroupSizeOf(cluster, group), sizeOf(live, field));
  const limited = due.filter(({ field, value }) => whole.fields.get(field) === 'writing' && value > limitOf(field));
  const { asked, fields } = planWithoutLimit(
    live,
    due.map((one) => (limited.includes(one) ? { ...one, value: limitOf(one.field) } : one)),
  );
  for (const { field } of limited) fields.set(field, 'limited');
  const isWorthWriting = fieldsOf(asked).some((field) => field !== 'max' || fields.get(field) === 'writing');
  return { asked: isWorthWriting ? asked : {}, fields, refusal };
}

/** Nobody may be looking, so a removal is suggested only where it would be drained, and never from a group that is full. */
function surplusRemarks({ resource, plan, cluster, reason }: EndedTimer<GroupRef>, values: FieldValues): Phrase[] {
  const [{ before, after }, live] = [asGroupPlan(plan), asSizes(values)];
  const desired = clamp(before.desired, live.min, live.max);
  if (after.desired < before.desired || live.desired <= desired) return [];
  const stays = `Desired stays at ${live.desired}, which is ${amount(live.desired - desired, resource.unit)} more than before, because a timer never lowers it.`;
  if (live.desired >= live.max) return [say`${stays} The group is at its max, so it may need them all.`];
  const canDrain =
    cluster?.policy.kubernetes === 'drain' && resource.unit === 'nodes' && !isProtected(cluster, resource);
  const command = canDrain ? say` To drain them now: ${scaleCommand(resource, { desired }, { reason })}` : '';
  return [say`${stays} An autoscaler can drain what is idle.${command}`];
}

export const groupRestoreRules = {
  planRestore,
  surplusRemarks,

  blocksRestore({ asked, lasting, plan }, { field, value }) {
    if (field === 'max') return (lasting.min ?? value) > value;
    if (field === 'min') return (lasting.max ?? value) < value;
    // Desired cannot come back while a timer holds max below it, so the two must end together.
    return plan.removed > 0 || (lasting.max === undefined && (asked.max ?? value) < value);
  },

  afterRestore(values, wanted) {
    const live = asSizes(values);
    const back = { ...live, ...wanted };
    const min = Math.min(back.min, back.max);
    return { min, desired: clamp(Math.max(back.desired, live.desired), min, back.max), max: back.max };
  },

  opposingField: (field) => (field === 'max' ? 'min' : 'max'),

  explainWait: ({ field, value }, { desired, max }) =>
    field === 'max'
      ? { because: `desired is ${desired}`, once: `desired is ${value} or less` }
      : { because: `max is only ${max}`, once: `max is ${value} or more` },

  withoutRemoval: (wanted, { desired = 0 }) =>
    wanted.max === undefined ? wanted : { ...wanted, max: Math.max(wanted.max, desired) },
} satisfies Partial<Driver<Group>>;
