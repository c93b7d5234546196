// Where an applied change to a node group stands.

import { hasCapacity, hasNodes } from '../../core/drivers/node-group/capacity.ts';
import { changedFields } from '../../core/plan.ts';
import type { Change } from '../../core/request/change.ts';
import { planOf } from '../../core/request/change.ts';
import type { Outcome } from '../../core/resource/outcome.ts';
import { describeFollowedPods } from './followed-pods.ts';

function capacity(change: Change, { count }: Outcome): string {
  if (!count) return '';
  const { inService, ready, desired, isKubernetesUnread } = count;
  const units = change.resource.unit === 'nodes' ? '' : ' units';
  const then = change.restore?.closed.length ? ' at the time' : '';
  if (inService > desired && planOf(change).removed)
    return ` ${inService}${units} still in service${then}, for a desired of ${desired}.`;
  const notReady = count.notReady ? ` Not Ready: ${count.notReady}.` : '';
  if (ready !== undefined) return ` ${ready} of ${desired} Ready${then}.${notReady}`;
  return ` ${inService} of ${desired}${units} in service${then}${isKubernetesUnread ? ", by AWS's count: I could not read Kubernetes" : ''}.`;
}

/** A higher max only allows nodes, so the card says what became of the pods, or that it started no node. */
function effectOnPods(change: Change, { count, countAt }: Outcome): string {
  const { before, after } = planOf(change);
  const isOnlyMax = changedFields({ before, after }).join() === 'max' && (after.max ?? 0) > (before.max ?? 0);
  if (!count?.pods) return isOnlyMax ? ' A higher max starts no node by itself.' : '';
  const awaitsAutoscaler = isOnlyMax && count.desired <= (after.desired ?? 0);
  return describeFollowedPods(count.pods, countAt, awaitsAutoscaler ? 'the autoscaler' : undefined);
}

/** A tick says that the capacity is there, so it takes a count that shows that. */
export function groupApplied(change: Change, outcome: Outcome): string {
  const { note, count, countAt, result } = outcome;
  const plan = planOf(change);
  const lacksNodes = count ? !hasNodes(count) : (plan.after.desired ?? 0) > (plan.before.desired ?? 0);
  if (note?.code === 'later-request') return lacksNodes ? '⚠️ Applied, but I never saw all of its nodes.' : '☑️ Applied.';
  const counted = count && hasCapacity(count, plan) ? '✅' : count || lacksNodes ? '⚠️' : '☑️';
  const mark = note && note.code !== 'overtaken' ? '⚠️' : countAt === undefined ? counted : '⏳';
  return `${mark} Applied.${capacity(change, outcome)}${effectOnPods(change, outcome)}${result ? '' : ' I could not read the sizes back.'}`;
}
