// What an alert says of a group: the trouble, its cause, and what would help.
import type { Cluster } from '../cluster.ts';
import { formatCommand } from '../command/command.ts';
import { type Group, targetOf, title, unavailability } from '../group.ts';
import type { Need } from '../kubernetes/demand.ts';
import { clip, type Phrase, say, someOf } from '../phrase.ts';
import { ceilingOf } from '../policy.ts';
import { raiseForPods, raiseOf } from '../revisit/raise.ts';
import { formatSizes, plural, type Sizes } from '../sizes.ts';
import { cannotLaunch, causeOfShortage, type Shortage, shortBy } from '../trouble/shortage.ts';
import { isAtMax } from '../trouble/trouble.ts';
import type { Finding, Onset } from './watch.ts';

/** A group as one look saw it. */
export type Sighting = {
  group: Group;
  shortage?: Shortage;
  /** Where Kubernetes is read, and the group is at its max: the pods that wait for it. */
  pods?: Need | 'none' | 'unreadable';
};

function withRoom(all: Group[], except: Group): Phrase {
  const room = ({ sizes }: Group) => sizes.max - sizes.desired;
  const names = all
    .filter((one) => one.ref.asgName !== except.ref.asgName && room(one) > 0 && !shortBy(one))
    .filter((one) => !one.suspended.includes('Launch') && !unavailability(one))
    .sort((a, b) => room(b) - room(a))
    .map(({ ref, sizes }) => `${clip(ref.label, 63)} (${sizes.desired} of ${sizes.max})`);
  return names.length ? say`Groups with room: ${someOf(names, 5)}.` : say`No other group here has room.`;
}

function atMax(cluster: Cluster, sighting: Sighting): Pick<Finding, 'details' | 'raise'> {
  const { group, pods } = sighting;
  const need = typeof pods === 'object' ? pods : undefined;
  const cause = need
    ? say`${plural(need.pods, 'pod')} Pending would likely fit it: ${clip(someOf(need.workloads, 3), 300)}.`
    : say`The autoscaler can add nothing to it.${pods ? ' I could not read Kubernetes, so I cannot tell whether pods are waiting.' : ''}`;
  if (cannotLaunch(sighting)) return { details: need ? [cause] : [] };
  const obstacle =
    group.sizes.max >= ceilingOf(cluster, group)
      ? say`It cannot be raised further here (maxGroupSize).`
      : unavailability(group)?.text;
  if (obstacle) return { details: [cause, obstacle] };
  const why = `At its max of ${group.sizes.max}`;
  return { details: [cause], raise: need ? raiseForPods(cluster, need) : raiseOf(cluster, group, why) };
}

/** `ripe` has the troubles that have lasted long enough, and `all` the cluster's groups. */
export function findingOf(cluster: Cluster, sighting: Sighting, ripe: Onset, all: Group[]): Finding {
  const { group, shortage } = sighting;
  const { ref, sizes, capacity } = group;
  const since = ripe.short ?? ripe.atMax ?? 0;
  const full = ripe.atMax === undefined ? { details: [] } : atMax(cluster, sighting);
  const isShort = ripe.short !== undefined;
  const headline = isShort
    ? say`${title(ref)} is short: ${capacity?.inService ?? 0} of ${sizes.desired} in service${ripe.atMax === undefined ? '' : ', and at its max'}.`
    : say`${title(ref)} is at its max of ${sizes.max}.`;
  const details = [
    ...(isShort || cannotLaunch(sighting) ? [causeOfShortage(group, shortage)] : []),
    ...full.details,
    ...(cannotLaunch(sighting) ? [withRoom(all, group)] : []),
    say`Seen since ${{ time: since }}. More: ${{ command: formatCommand('status', targetOf(ref)) }}`,
  ];
  return { group: ref, since, trouble: isShort ? 'short' : 'at its max', headline, details, raise: full.raise };
}

/** What stays of a finding. It speaks of the past alone, since it is not edited again as the group moves. */
export function ended({ group, since, trouble }: Finding, outcome: Sizes | 'gone' | 'ignored', now: number): Finding {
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
