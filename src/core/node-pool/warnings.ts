// What a card or a status warns of in a pool.

import type { Cluster } from '../cluster/cluster.ts';
import { title } from '../names.ts';
import type { Message } from '../phrase.ts';
import { say } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import { changedFields, loweredFields, raisedFields } from '../plan.ts';
import type { LimitField } from '../sizes.ts';
import { formatValue, isLimitField, LIMIT_FIELDS, UNLIMITED } from '../sizes.ts';
import { poolOwnerWarning } from './owner.ts';
import type { Pool } from './pool.ts';
import { formatUsage, poolUnavailableReason } from './pool.ts';

export function belowUsageWarning({ ref, usage }: Pool, plan: Plan): Message | undefined {
  const exceeded = loweredFields(plan)
    .filter(isLimitField)
    .filter((field) => usage[field] > (plan.after[field] ?? 0))
    .map((field) => `${formatUsage(field, usage[field], ref)} ${field}`);
  if (!exceeded.length) return undefined;
  return {
    code: 'below-usage',
    text: say`${title(ref)} uses ${exceeded.join(' and ')}, so the new limit is below its usage. Until usage falls, Karpenter replaces no node that expires or is interrupted, and that node's pods stay Pending.`,
  };
}

export function notReadyWarning({ ref, nodePool }: Pool): Message | undefined {
  if (nodePool.isReady) return undefined;
  return {
    code: 'health',
    text: say`${title(ref)} is not Ready, so Karpenter starts no node in it, whatever its limits. To see why: ${{ literal: `kubectl describe nodepool ${ref.name}` }}`,
  };
}

/** A raise is of no use while another limit leaves no room for a node. */
export function otherLimitWarning({ ref, usage }: Pool, plan: Plan): Message | undefined {
  const raised = raisedFields(plan);
  const isFull = (field: LimitField) =>
    usage[field] > 0 && (plan.after[field] ?? UNLIMITED) - usage[field] < ref.nodeSize[field];
  const field = raised.length
    ? LIMIT_FIELDS.find((one) => !changedFields(plan).includes(one) && isFull(one))
    : undefined;
  if (!field) return undefined;
  const limit = formatValue(field, plan.after[field] ?? 0, ref);
  return {
    code: 'other-limit',
    text: say`${title(ref)} also uses ${formatUsage(field, usage[field], ref)} of its ${field} limit of ${limit}, which leaves no room for another node of its average size. You may need to raise that too.`,
  };
}

/** What a status says of one pool, with no change in view. */
export const standingWarnings = (cluster: Cluster, pool: Pool): Message[] =>
  [notReadyWarning(pool), poolUnavailableReason(pool), poolOwnerWarning(cluster, pool)].filter(
    (warning) => warning !== undefined,
  );
