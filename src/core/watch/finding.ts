// What an alert says of a group: the trouble, its cause, and what would help.

import type { Cluster } from '../cluster/cluster.ts';
import { formatCommand } from '../command/command.ts';
import type { Titled } from '../names.ts';
import { targetOf, title } from '../names.ts';
import type { Group } from '../node-group/group.ts';
import { asSizes } from '../node-group/plan.ts';
import { cannotLaunch, causeOfShortage } from '../node-group/shortage.ts';
import { isAtMax, type NotReadyNode } from '../node-group/trouble.ts';
import { say } from '../phrase.ts';
import type { FieldValues } from '../sizes.ts';
import { formatSizes, legendOf, plural, type Sizes } from '../sizes.ts';
import { demandFor } from '../workloads/demand.ts';
import { listNotReady } from '../workloads/readiness.ts';
import type { LastingTroubles } from './onsets.ts';
import { describeGroupsWithRoom } from './other-groups.ts';
import type { GroupSnapshot, PolledGroups } from './snapshot.ts';
import { type Advice, adviceAtMax, adviceForPods } from './waiting-pods.ts';
import type { AlertFinding } from './watch.ts';

/** The most nodes that one `replace` takes. */
const MOST_REPLACED = 10;
/** An alert remembers this many of its workloads, and follows them even when they no longer fit its group. */
const MOST_FOLLOWED = 50;

export const followedWorkloads = (names: string[]) => [...new Set(names)].slice(0, MOST_FOLLOWED);

export const seenSince = (ref: Titled, since: number) =>
  say`Seen since ${{ time: since }}. More: ${{ command: formatCommand('status', targetOf(ref)) }}`;

type Headline = Pick<AlertFinding, 'trouble' | 'headline'>;

/** The headline names the worst trouble. */
function headlineOf({ ref, sizes, capacity }: Group, lasting: LastingTroubles, isFull: boolean): Headline {
  const name = title(ref);
  if (lasting.short !== undefined) {
    const count = `${capacity?.inService ?? 0} of ${sizes.desired} in service`;
    return { trouble: 'short', headline: say`${name} is short: ${count}${isFull ? ', and at its max' : ''}.` };
  }
  if (lasting.notReady)
    return {
      trouble: 'not Ready',
      headline: say`${name} has ${plural(lasting.notReady.nodes.length, 'node')} not Ready.`,
    };
  return isFull
    ? { trouble: 'at its max', headline: say`${name} is at its max of ${sizes.max}.` }
    : { trouble: 'pods waiting', headline: say`Pods are waiting for ${name}.` };
}

/** A replacement is refused while the group cannot launch. */
function replacementOf({ alias, policy }: Cluster, snapshot: GroupSnapshot, nodes: NotReadyNode[]) {
  const isPossible = policy.kubernetes === 'drain' && !policy.readOnly && !cannotLaunch(snapshot);
  const instances = nodes.slice(0, MOST_REPLACED).map(({ id }) => id);
  return isPossible && instances.length ? { cluster: alias, group: snapshot.group.ref.name, instances } : undefined;
}

function adviceOf(cluster: Cluster, snapshot: GroupSnapshot, polled: PolledGroups, lasting: LastingTroubles): Advice {
  const { kubernetes } = polled;
  if (lasting.pods && kubernetes?.kind === 'workloads')
    return adviceForPods(cluster, snapshot, polled, lasting.pods.waiting, kubernetes.demand);
  return lasting.atMax === undefined ? { details: [] } : adviceAtMax(cluster, snapshot);
}

/** Returns undefined if no trouble has lasted. `open` is the group's finding from the last poll. */
export function findingOf(
  cluster: Cluster,
  snapshot: GroupSnapshot,
  polled: PolledGroups,
  lasting: LastingTroubles,
  open?: AlertFinding,
): AlertFinding | undefined {
  const { short, atMax, notReady, pods } = lasting;
  const since = short ?? notReady?.since ?? pods?.since ?? atMax;
  if (since === undefined) return undefined;
  const { group, shortage } = snapshot;
  const { kubernetes } = polled;
  const need = pods && kubernetes?.kind === 'workloads' ? demandFor(kubernetes.demand, group) : undefined;
  const isFull = atMax !== undefined || (need?.isHeldByMax === true && isAtMax(group.sizes));
  const advice = adviceOf(cluster, snapshot, polled, lasting);
  const followed = pods && (pods.waiting.length ? pods.waiting.map(({ name }) => name) : (open?.workloads ?? []));
  return {
    group: group.ref,
    since,
    ...headlineOf(group, lasting, isFull),
    details: [
      ...(short !== undefined || cannotLaunch(snapshot) ? [causeOfShortage(group, shortage)] : []),
      ...(notReady ? [say`Not Ready: ${listNotReady(notReady.nodes, MOST_REPLACED)}.`] : []),
      ...advice.details,
      ...(cannotLaunch(snapshot) ? describeGroupsWithRoom(group, polled) : []),
      seenSince(group.ref, since),
    ],
    raise: advice.raise,
    replace: replacementOf(cluster, snapshot, notReady?.nodes ?? []),
    instances: notReady?.nodes.map(({ id }) => id),
    workloads: followed && followedWorkloads(followed),
    isKubernetesUnread: kubernetes?.kind === 'unreadable' || undefined,
  };
}

const PAST: Record<AlertFinding['trouble'], string> = {
  short: 'was short',
  'not Ready': 'had nodes that were not Ready',
  'pods waiting': 'had pods waiting',
  'at its max': 'was at its max',
  'at its limit': 'was at its limit',
};

function whyEnded({ trouble, workloads }: AlertFinding, sizes: Sizes): string {
  if (workloads) return ': its pods no longer wait';
  if (trouble !== 'at its max' || sizes.desired < sizes.max) return '';
  return isAtMax(sizes) ? ': no Pending pod needs more of it' : ': it now has one fixed size, which I take as meant';
}

/** Why a finding is dropped, although its trouble is not known to be over. */
const DROPPED = {
  gone: 'It no longer exists.',
  asleep: 'Its cluster has gone to sleep, so I no longer follow it.',
  ignored: 'It is now under alerts.ignore, so I no longer follow it.',
  'kubernetes-off': 'The config no longer lets me read its Kubernetes, so I cannot tell whether that has ended.',
};

/** Ends a finding. Its text describes only the past, because it is not edited again when the group changes. */
export function endFinding(
  finding: AlertFinding,
  outcome: FieldValues | keyof typeof DROPPED,
  now: number,
): AlertFinding {
  const { group, since, trouble } = finding;
  const how =
    typeof outcome === 'object'
      ? say`That ended ${{ time: now }}, at ${formatSizes(outcome, group)}${legendOf(outcome)}${whyEnded(finding, asSizes(outcome))}.`
      : DROPPED[outcome];
  return { group, since, trouble, endedAt: now, headline: say`${title(group)} ${PAST[trouble]}. ${how}`, details: [] };
}
