// What a cluster's policy allows a change to do to a pool. It counts each limit in the pool's average nodes.

import type { Cluster } from '../cluster/cluster.ts';
import { noOverride, protectRefusal, settingFor } from '../cluster/policy.ts';
import { title } from '../names.ts';
import type { Refusal } from '../phrase.ts';
import { say } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import { raisedFields } from '../plan.ts';
import type { LimitField } from '../sizes.ts';
import { formatValue, isLimitField, LIMIT_FIELDS, plural, UNLIMITED } from '../sizes.ts';
import type { Pool, PoolRef } from './pool.ts';

export function nodePoolsRefusal({ alias, policy }: Cluster): Refusal | undefined {
  if (policy.nodePools) return undefined;
  return {
    code: 'pools-off',
    text: say`I may not change NodePools in ${alias} (nodePools). Whoever keeps the bot's config can change that.`,
  };
}

/** The highest limit that `maxGroupSize` allows. */
export const highestLimit = (cluster: Cluster, ref: PoolRef, field: LimitField) =>
  Math.round((settingFor(cluster, ref, 'maxGroupSize') ?? Number.POSITIVE_INFINITY) * ref.nodeSize[field] * 1000) /
  1000;

function ceilingRefusal(cluster: Cluster, ref: PoolRef, plan: Plan): Refusal | undefined {
  const raised = raisedFields(plan).filter(isLimitField);
  const field = raised.find((one) => (plan.after[one] ?? 0) > highestLimit(cluster, ref, one));
  if (!field) return undefined;
  const size = plan.after[field] ?? 0;
  const nodes =
    size === UNLIMITED || field === 'nodes'
      ? ''
      : `, or about ${plural(Math.ceil(size / ref.nodeSize[field]), 'node')}`;
  return {
    code: 'above-ceiling',
    field,
    text: say`${title(ref)}'s ${field} would rise to ${formatValue(field, size, ref)}${nodes}, above the limit of ${plural(settingFor(cluster, ref, 'maxGroupSize') ?? 0, 'node')} (maxGroupSize). ${noOverride(cluster.policy)}`,
  };
}

export const poolPlanRefusal = (cluster: Cluster, ref: PoolRef, plan: Plan) =>
  nodePoolsRefusal(cluster) ?? ceilingRefusal(cluster, ref, plan) ?? protectRefusal(cluster, ref, plan);

/** Whether `maxGroupSize` keeps a limit that has no room for another node from rising. */
export const isPoolAtCeiling = (cluster: Cluster, { ref, sizes, usage }: Pool) =>
  LIMIT_FIELDS.some(
    (field) => sizes[field] - usage[field] < ref.nodeSize[field] && sizes[field] >= highestLimit(cluster, ref, field),
  );
