// The driver of Karpenter's and Auto Mode's NodePools.

import type { Cluster } from '../../cluster/cluster.ts';
import { poolLinesToCommit, poolOwnerSummary, poolOwnerWarning } from '../../node-pool/owner.ts';
import { planLimits, projectLimits } from '../../node-pool/plan.ts';
import { nodePoolsRefusal, poolPlanRefusal } from '../../node-pool/policy.ts';
import type { Pool } from '../../node-pool/pool.ts';
import { poolUnavailableReason } from '../../node-pool/pool.ts';
import { askedOfPool, roundDown } from '../../node-pool/typed.ts';
import { belowUsageWarning, notReadyWarning, otherLimitWarning } from '../../node-pool/warnings.ts';
import type { Refused } from '../../phrase.ts';
import type { Driver, DueField, RestorePlan, Review, ReviewInput, UndoPlan } from '../../resource/driver.ts';
import type { FieldValues } from '../../sizes.ts';
import { entriesOf, isLimitField, UNLIMITED } from '../../sizes.ts';
import type { Tracks } from '../../timeline/timeline.ts';
import { wantedAt } from '../../timeline/timeline.ts';
import { followPool } from './follow.ts';

function review({ cluster, resource: pool, plan, previewContext, newBounds }: ReviewInput<Pool>): Review | Refused {
  const refusal = poolPlanRefusal(cluster, pool.ref, plan);
  if (refusal) return { kind: 'refused', refusal };
  const belowUsage = belowUsageWarning(pool, plan);
  const warnings = [
    belowUsage,
    notReadyWarning(pool),
    otherLimitWarning(pool, plan),
    poolOwnerWarning(cluster, pool, newBounds),
  ];
  return {
    warnings: [...warnings.filter((warning) => warning !== undefined), ...previewContext.remarks],
    emptySlots: 0,
    usage: pool.usage,
    needsRemovalApprovals: belowUsage && true,
    isUndoBarred: poolPlanRefusal(cluster, pool.ref, projectLimits(plan.after, plan.before)) && true,
    owner: poolOwnerSummary(cluster, pool),
    linesToCommit: poolLinesToCommit(cluster, pool, newBounds),
  };
}

/** Each limit goes back by itself. One that goes down waits until usage fits it. */
function planRestore(cluster: Cluster, { sizes, usage }: Pool, due: DueField[]): RestorePlan {
  const refusal = nodePoolsRefusal(cluster);
  const restore: RestorePlan = { asked: {}, fields: new Map() };
  for (const { field, value, leftAt } of due) {
    if (!isLimitField(field)) continue;
    if (sizes[field] === value) restore.fields.set(field, 'back');
    else if (!leftAt.includes(sizes[field])) restore.fields.set(field, 'edited');
    else if (value < sizes[field] && value < usage[field]) restore.fields.set(field, 'waiting');
    else if (refusal) Object.assign(restore, { refusal }).fields.set(field, 'limited');
    else {
      restore.fields.set(field, 'writing');
      restore.asked[field] = value;
    }
  }
  return restore;
}

/** Asks for each limit as it was before the change, with the timers that are still running. */
function planUndo(replaced: Tracks, now: number): UndoPlan {
  const [asked, putsBack]: [FieldValues, Tracks] = [{}, {}];
  for (const [field, track] of entriesOf(replaced)) {
    const [value, timed] = [wantedAt(track, now), track.timed.filter(({ until }) => until > now)];
    asked[field] = value;
    if (timed.length) putsBack[field] = { ...track, timed, leftAt: [value] };
  }
  return { asked, putsBack };
}

export const nodePoolDriver: Driver<Pool> = {
  words: { noun: 'NodePool', service: 'Kubernetes' },
  askedOf: askedOfPool,
  plan: planLimits,
  project: projectLimits,
  perNode: (ref, field) => (isLimitField(field) ? ref.nodeSize[field] : 1),
  largestWithin: (ceilings, ref) =>
    Object.fromEntries(
      entriesOf(ceilings).map(([field, value]) => [field, value === UNLIMITED ? value : roundDown(field, value, ref)]),
    ),
  assume: (pool, values) => ({ ...pool, sizes: { ...pool.sizes, ...values } }),
  review,
  warningsForStart: () => [],
  unavailableReason: poolUnavailableReason,
  generationOf: ({ nodePool }) => nodePool.generation,
  isConfirmedByAnswer: () => true,
  count: followPool,
  blocksRestore: () => false,
  afterRestore: (live, wanted) => ({ ...live, ...wanted }),
  planRestore,
  opposingField: () => undefined,
  explainWait: () => ({ because: 'the pool uses more than its earlier limit', once: "the pool's usage fits that" }),
  withoutRemoval: (wanted) => wanted,
  surplusRemarks: () => [],
  planUndo: (_plan, replaced, _live, now) => planUndo(replaced, now),
};
