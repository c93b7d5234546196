// What the Raise button asks of a NodePool that is at its limit.

import type { Cluster } from '../cluster/cluster.ts';
import { readOnlyRefusal } from '../cluster/policy.ts';
import { highestLimit, nodePoolsRefusal } from '../node-pool/policy.ts';
import { asLimits, LIMIT_KEYS, poolUnavailableReason } from '../node-pool/pool.ts';
import { roundDown, roundUp } from '../node-pool/typed.ts';
import { notReadyWarning } from '../node-pool/warnings.ts';
import type { Phrase } from '../phrase.ts';
import { clip, say } from '../phrase.ts';
import type { FieldValues } from '../sizes.ts';
import { assignments, entriesOf, fieldsOf, isLimitField, LIMIT_FIELDS, onlyRaises } from '../sizes.ts';
import type { PoolDemand } from '../workloads/demand.ts';
import { describeNodesNeeded } from '../workloads/demand.ts';
import type { Raise } from './raise.ts';
import { forPods } from './raise.ts';

/** A raise, or why the bot offers none. */
export type PoolRaise = { raise: Raise; why?: undefined } | { raise?: undefined; why: Phrase };

/** The limits that would hold the pods, on each limit that is in their way. */
function limitsForPods({ pool: { ref }, limitsNeeded }: PoolDemand): FieldValues {
  const needed = asLimits(limitsNeeded);
  const fields = LIMIT_FIELDS.filter((field) => LIMIT_KEYS[field] in limitsNeeded);
  return Object.fromEntries(fields.map((field) => [field, roundUp(field, needed[field], ref)]));
}

/** As in "about 6 more nodes, which takes cpu=16". */
export function describePoolNeed(need: PoolDemand): string {
  const limits = assignments(limitsForPods(need), need.pool.ref);
  return `${describeNodesNeeded(need)}${limits && `, which takes ${limits}`}`;
}

export function raiseForPool(cluster: Cluster, need: PoolDemand, isCut: boolean): PoolRaise {
  const { pool, limitsNeeded } = need;
  const { ref, sizes } = pool;
  const refusal =
    notReadyWarning(pool) ?? poolUnavailableReason(pool) ?? readOnlyRefusal(cluster) ?? nodePoolsRefusal(cluster);
  if (refusal) return { why: refusal.text };
  const other = Object.keys(limitsNeeded).find((name) => !Object.values(LIMIT_KEYS).includes(name));
  if (other) return { why: say`Its limit on ${clip(other, 63)} is in the way, and I cannot change that one.` };

  const limits: FieldValues = {};
  for (const [field, wanted] of entriesOf(limitsForPods(need))) {
    if (!isLimitField(field)) continue;
    const highest = highestLimit(cluster, ref, field);
    limits[field] = wanted <= highest ? wanted : roundDown(field, highest, ref);
  }
  const raised = onlyRaises(limits, sizes);
  const isStillFull = LIMIT_FIELDS.some(
    (field) => field in limits && !(field in raised) && sizes[field] - pool.usage[field] < ref.nodeSize[field],
  );
  if (isStillFull || !fieldsOf(raised).length)
    return { why: say`${ref.label} cannot be raised further here (maxGroupSize).` };
  return {
    raise: {
      cluster: cluster.alias,
      group: ref.name,
      label: ref.label,
      limits: raised,
      memoryUnit: ref.memoryUnit,
      ...forPods(need, isCut),
    },
  };
}
