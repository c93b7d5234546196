// Makes the parts of a request that its card shows, the first time and for each revision.
import type { Cluster } from '../cluster.ts';
import type { Extras } from '../command/command.ts';
import type { Group } from '../group.ts';
import type { Refused } from '../phrase.ts';
import { planChange } from '../plan.ts';
import { approvalsNeeded, type Effects, emergencyRefusal, planRefusal } from '../policy.ts';
import { type Owed, touched } from '../restore-plan.ts';
import { clamp, type Sizes, sameSizes } from '../sizes.ts';
import { type Surroundings, warningsFor } from '../warnings.ts';
import type { Change, Request } from './request.ts';

export type Wish = { group: Group; asked: Partial<Sizes>; waiting: Owed[]; surroundings: Surroundings };
export type Previewed = { kind: 'change'; change: Change } | { kind: 'unchanged' } | Refused;

export function previewChange(cluster: Cluster, wish: Wish, extras: Extras, now: number): Previewed {
  const { group, asked, surroundings } = wish;
  const planned = planChange(group, asked, extras);
  if (planned.kind === 'refused') return planned;

  const { plan } = planned;
  const timed = extras.forMs !== undefined;
  const touches = touched(wish.waiting, { asked, plan, timed });
  // The same sizes again still move or cancel a restore that is waiting.
  const retimes = touches.some(({ field, held }) => field === 'desired' || held.includes(plan.before[field]));
  if (planned.kind === 'unchanged' && !retimes) return { kind: 'unchanged' };

  const refusal = planRefusal(cluster, group.ref, plan, timed);
  if (refusal) return { kind: 'refused', refusal };

  const { desired } = group.sizes;
  const change: Change = {
    group: group.ref,
    asked,
    preview: plan,
    eksCopy: group.eksCopy && !sameSizes(group.eksCopy, group.sizes) ? group.eksCopy : undefined,
    notStarted: clamp(desired - (group.capacity?.started ?? desired), 0, plan.removed),
    surroundings,
    warnings: warningsFor(group, surroundings, plan, extras.forMs),
    touches,
    run: { state: 'ready', since: now, dueAt: now },
    told: [],
  };
  return { kind: 'change', change };
}

export function termsOf(cluster: Cluster, effects: Effects & { emergencySpent: boolean }): Request['terms'] {
  const { policy } = cluster;
  const needs = approvalsNeeded(policy, effects);
  const offersEmergency = needs > 0 && !effects.emergencySpent && !emergencyRefusal(cluster, effects);
  return {
    needs,
    approvers: policy.approvers,
    responders: (offersEmergency && policy.emergency?.responders) || [],
    maxIncrease: policy.emergency?.maxIncrease,
  };
}
