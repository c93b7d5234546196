// Unschedulable pods, and the nodes that they would take.

import type { GroupRef } from '../../core/node-group/group.ts';
import { clip, listSome } from '../../core/phrase.ts';
import { plural } from '../../core/sizes.ts';
import type { Demand, GroupDemand, WaitingWorkload } from '../../core/workloads/demand.ts';
import { atMost, bold, escaped } from '../text.ts';

/** Obstacles that placement does not model, and that more nodes may therefore not remove. */
const UNMODELLED = /volume|topology spread|pod (anti-)?affinity|free ports|resourceclaim/i;

const labelOf = ({ ref }: { ref: GroupRef }) => clip(ref.label, 63);
const count = (waiting: WaitingWorkload[]) => waiting.reduce((sum, { pods }) => sum + pods, 0);

/** Cuts the scheduler's message before the part about preemption, which is the same for nearly every pod. */
const reasons = (why: string) =>
  clip(why.replace(/\s+/g, ' ').replace(/ (no new claims to deallocate|preemption:).*/, ''), 240);

function waitingLine({ namespace, workload, pods, groups, why }: WaitingWorkload): string {
  const name = clip(namespace === 'default' ? workload : `${namespace}/${workload}`, 100);
  const fit = groups.length ? `likely to fit ${listSome(groups.map(labelOf), 3)}` : 'likely to fit no group';
  const words = !groups.length || UNMODELLED.test(why) ? ` The scheduler says: ${reasons(why)}` : '';
  return `• ${escaped(`${name}: ${plural(pods, 'pod')}, ${fit}.${words}`)}`;
}

function needLine({ group, nodes, isSized, coming, raiseTo, isHeldByMax }: GroupDemand): string {
  const { desired, max } = group.sizes;
  const needs = `needs ${isSized ? 'about' : 'at least'} ${plural(nodes, 'more node')}`;
  const asked = coming ? `, with ${coming} already asked for` : '';
  const room = max - desired;
  const isTight = group.ref.unit === 'nodes' && room > 0 && room < nodes - coming;
  let limit = '';
  if (isHeldByMax) limit = ` It is at its max of ${max}${raiseTo ? `, and would need ${raiseTo}` : ''}.`;
  else if (isTight) limit = ` Its max of ${max} leaves room for ${room}.`;
  return `${bold(labelOf(group))} ${needs}${asked}.${limit}`;
}

/**
 * Returns about 2,000 characters of mrkdwn at most, or no lines if there is nothing to report. `only` leaves out pods
 * that only other groups would take.
 */
export function podLines(demand: Demand, only?: Pick<GroupRef, 'asgName'>[]): string[] {
  const isShown = ({ ref }: { ref: GroupRef }) => !only || only.some(({ asgName }) => asgName === ref.asgName);
  const waiting = demand.waiting.filter(({ groups }) => !groups.length || groups.some(isShown));
  const needs = demand.needs.filter(({ group }) => isShown(group));
  const { karpenterNodes } = demand;
  return [
    ...(waiting.length ? [bold(`${plural(count(waiting), 'pod')} Pending`)] : []),
    ...atMost(
      waiting.map(waitingLine),
      1300,
      (left) => `…and ${plural(count(waiting.slice(-left)), 'pod')} of ${plural(left, 'more workload')}.`,
    ),
    ...atMost(needs.map(needLine), 500, (left) => `…and ${plural(left, 'more group')}.`),
    ...(karpenterNodes ? [`${plural(karpenterNodes, 'node')} of Karpenter or Auto Mode: not mine to resize.`] : []),
  ];
}
