// What an alert says of a group: the trouble, its cause, and what would help.

import { raiseForPods, raiseOf } from '../buttons/raise.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { formatCommand } from '../command/command.ts';
import { targetOf, title } from '../names.ts';
import { type Group, unavailableReason } from '../node-group/group.ts';
import { maxGroupSizeOf } from '../node-group/limits.ts';
import { cannotLaunch, causeOfShortage, type Shortage, shortBy } from '../node-group/shortage.ts';
import { isAtMax } from '../node-group/trouble.ts';
import { clip, listSome, type Phrase, say } from '../phrase.ts';
import { formatSizes, plural, type Sizes } from '../sizes.ts';
import type { GroupDemand } from '../workloads/demand.ts';
import type { AlertFinding, TroubleSince } from './watch.ts';

/** A group as one poll read it. */
export type GroupSnapshot = {
  group: Group;
  shortage?: Shortage;
  /** Where Kubernetes is read, and the group is at its max: the pods that wait for it. */
  pods?: GroupDemand | 'none' | 'unreadable';
};

function withRoom(all: Group[], except: Group): Phrase {
  const room = ({ sizes }: Group) => sizes.max - sizes.desired;
  const names = all
    .filter((one) => one.ref.asgName !== except.ref.asgName && room(one) > 0 && !shortBy(one))
    .filter((one) => !one.suspended.includes('Launch') && !unavailableReason(one))
    .sort((a, b) => room(b) - room(a))
    .map(({ ref, sizes }) => `${clip(ref.label, 63)} (${sizes.desired} of ${sizes.max})`);
  return names.length ? say`Groups with room: ${listSome(names, 5)}.` : say`No other group here has room.`;
}

function atMax(cluster: Cluster, snapshot: GroupSnapshot): Pick<AlertFinding, 'details' | 'raise'> {
  const { group, pods } = snapshot;
  const need = typeof pods === 'object' ? pods : undefined;
  const cause = need
    ? say`${plural(need.pods, 'pod')} Pending would likely fit it: ${clip(listSome(need.workloads, 3), 300)}.`
    : say`The autoscaler can add nothing to it.${pods ? ' I could not read Kubernetes, so I cannot tell whether pods are waiting.' : ''}`;
  if (cannotLaunch(snapshot)) return { details: need ? [cause] : [] };
  const obstacle =
    group.sizes.max >= maxGroupSizeOf(cluster, group)
      ? say`It cannot be raised further here (maxGroupSize).`
      : unavailableReason(group)?.text;
  if (obstacle) return { details: [cause, obstacle] };
  const why = `At its max of ${group.sizes.max}`;
  return { details: [cause], raise: need ? raiseForPods(cluster, need) : raiseOf(cluster, group, why) };
}

/** `lasting` has the troubles that have lasted long enough to alert, and `all` has the cluster's groups. */
export function findingOf(
  cluster: Cluster,
  snapshot: GroupSnapshot,
  lasting: TroubleSince,
  all: Group[],
): AlertFinding {
  const { group, shortage } = snapshot;
  const { ref, sizes, capacity } = group;
  const since = lasting.short ?? lasting.atMax ?? 0;
  const full = lasting.atMax === undefined ? { details: [] } : atMax(cluster, snapshot);
  const isShort = lasting.short !== undefined;
  const headline = isShort
    ? say`${title(ref)} is short: ${capacity?.inService ?? 0} of ${sizes.desired} in service${lasting.atMax === undefined ? '' : ', and at its max'}.`
    : say`${title(ref)} is at its max of ${sizes.max}.`;
  const details = [
    ...(isShort || cannotLaunch(snapshot) ? [causeOfShortage(group, shortage)] : []),
    ...full.details,
    ...(cannotLaunch(snapshot) ? [withRoom(all, group)] : []),
    say`Seen since ${{ time: since }}. More: ${{ command: formatCommand('status', targetOf(ref)) }}`,
  ];
  return { group: ref, since, trouble: isShort ? 'short' : 'at its max', headline, details, raise: full.raise };
}

/** Ends a finding. Its text describes only the past, because it is not edited again when the group changes. */
export function endFinding(
  { group, since, trouble }: AlertFinding,
  outcome: Sizes | 'gone' | 'ignored',
  now: number,
): AlertFinding {
  const isStillFull = trouble === 'at its max' && typeof outcome === 'object' && outcome.desired >= outcome.max;
  const why =
    isStillFull &&
    (isAtMax(outcome) ? 'no Pending pod needs more of it' : 'it now has one fixed size, which I take as meant');
  const how =
    typeof outcome === 'object'
      ? say`That ended ${{ time: now }}, at ${formatSizes(outcome)} (min/desired/max)${why ? `: ${why}` : ''}.`
      : say`${outcome === 'gone' ? 'It no longer exists.' : 'It is now under alerts.ignore, so I no longer follow it.'}`;
  return { group, since, trouble, endedAt: now, headline: say`${title(group)} was ${trouble}. ${how}`, details: [] };
}
