// Unschedulable pods, and the nodes that they would take.

import { describePoolNeed } from '../../core/buttons/raise-pool.ts';
import { clip, listSome } from '../../core/phrase.ts';
import type { Resource, ResourceRef } from '../../core/resource/resource.ts';
import { listedKeyOf } from '../../core/resource/resource.ts';
import { plural } from '../../core/sizes.ts';
import type { PoolDemand } from '../../core/workloads/demand.ts';
import {
  type Demand,
  describeNodesNeeded,
  describePods,
  fitsNothing,
  type GroupDemand,
  schedulerReasons,
  totalPods,
  type WaitingWorkload,
} from '../../core/workloads/demand.ts';
import { atMost, bold, escaped } from '../text.ts';

/** Obstacles that placement may not see in full, and that more nodes may therefore not remove. */
const UNCERTAIN = /volume|topology spread|pod (anti-)?affinity|resourceclaim/i;
const MOST_WORKLOADS = 50;

const labelOf = ({ ref }: { ref: ResourceRef }) => clip(ref.label, 63);

function waitingLine({ name, pods, why, isPlaceholder, ...fitting }: WaitingWorkload): string {
  const groups = [...fitting.pools, ...fitting.groups];
  const head = `${clip(name, 100)}: ${describePods(pods)}`;
  if (isPlaceholder) return `• ${escaped(head)} with a negative priority. Such placeholders need no node.`;
  const fit = groups.length ? `likely to fit ${listSome(groups.map(labelOf), 3)}` : 'likely to fit no group';
  const words = !groups.length || UNCERTAIN.test(why) ? ` The scheduler says: ${schedulerReasons(why)}` : '';
  return `• ${escaped(`${head}, ${fit}.${words}`)}`;
}

function waitingLines(waiting: WaitingWorkload[]): string[] {
  const lines = atMost(waiting.slice(0, MOST_WORKLOADS).map(waitingLine), 1300, () => '').filter(Boolean);
  const left = waiting.slice(lines.length);
  const more = `…and ${describePods(totalPods(left))} of ${plural(left.length, 'more workload')}.`;
  return left.length ? [...lines, more] : lines;
}

function needLine({ group, nodes, isSized, coming, sizeNeeded, isHeldByMax }: GroupDemand): string {
  const { desired, max } = group.sizes;
  const needs = `needs ${describeNodesNeeded({ nodes, isSized })}`;
  const asked = coming ? `, with ${coming} already asked for` : '';
  const room = max - desired;
  const isTight = group.ref.unit === 'nodes' && room > 0 && room < nodes - coming;
  let limit = '';
  if (isHeldByMax) limit = ` It is at its max of ${max}${sizeNeeded ? `, and would need ${sizeNeeded}` : ''}.`;
  else if (isTight) limit = ` Its max of ${max} leaves room for ${room}.`;
  return `${bold(labelOf(group))} ${needs}${asked}.${limit}`;
}

/** What a cluster's line says of the Pending pods that no group's trouble accounts for. Empty if there are none. */
export function podsOutsideGroups({ unplacedPods, isCut }: { unplacedPods?: number; isCut?: boolean }): string {
  const unplaced = unplacedPods && `${describePods(unplacedPods, isCut)} Pending that no group would take`;
  return [unplaced, isCut && 'more Pending pods than I read'].filter(Boolean).join(', ');
}

const poolNeedLine = (need: PoolDemand) =>
  `${bold(labelOf(need.pool))} needs ${describePoolNeed(need)}.${need.isAtLimit ? ' It is at its limit.' : ''}`;

/**
 * Returns about 2,000 characters of mrkdwn at most, or no lines if there is nothing to report. `only` leaves out pods
 * that only other groups and pools would take.
 */
export function podLines(demand: Demand, only?: ResourceRef[]): string[] {
  const keys = only?.map(listedKeyOf);
  const isShown = ({ ref }: Resource) => keys?.includes(listedKeyOf(ref)) ?? true;
  const waiting = demand.waiting.filter((one) => fitsNothing(one) || [...one.groups, ...one.pools].some(isShown));
  const poolNeeds = demand.poolNeeds.filter(({ pool }) => isShown(pool));
  const needs = demand.needs.filter(({ group }) => isShown(group));
  const { karpenterNodes, isCut } = demand;
  return [
    ...(waiting.length ? [bold(`${describePods(totalPods(waiting), isCut)} Pending`)] : []),
    ...(isCut ? ['There are more Pending pods than I read, so every count of pods and nodes is a lower bound.'] : []),
    ...waitingLines(waiting),
    ...atMost(
      [...poolNeeds.map(poolNeedLine), ...needs.map(needLine)],
      500,
      (left) => `…and ${plural(left, 'more group')}.`,
    ),
    ...(karpenterNodes ? [`${plural(karpenterNodes, 'node')} of Karpenter or Auto Mode: not mine to resize.`] : []),
  ];
}
