// The rules of remove=, which lowers desired by as many nodes as it names.
import type { Cluster } from '../cluster/cluster.ts';
import { type CommandOptions, scaleCommand } from '../command/command.ts';
import { candidatesOf } from '../drain/candidates.ts';
import { chooseNodes } from '../drain/choice.ts';
import { NEVER } from '../duration.ts';
import { title } from '../names.ts';
import type { Group } from '../node-group/group.ts';
import { type Refused, refuse, say, withOffer } from '../phrase.ts';
import type { Change } from '../request/change.ts';
import type { Resource } from '../resource/resource.ts';
import { isGroup } from '../resource/resource.ts';
import { type FieldValues, plural, sizeOf } from '../sizes.ts';
import { drains, isReplacement, nodeChoiceOf, removalInput, type Surveyed } from './choose.ts';

/** What rules remove= out before Kubernetes is asked. */
export function removeByNameRefusal(cluster: Cluster, isOnlyGroup: boolean): Refused | undefined {
  if (!isOnlyGroup) return refuse('one-group', say`remove= takes one group.`, 'remove');
  if (drains({}, cluster)) return undefined;
  const text = say`remove= needs a drain, and ${cluster.alias} is not set up for one (kubernetes: drain). Lower desired, and AWS picks the nodes.`;
  return refuse('no-drain', text, 'remove');
}

export function askedWithoutNodes(
  cluster: Cluster,
  group: Group,
  asked: FieldValues,
  surveyed: Surveyed,
  extras: CommandOptions,
): { asked: FieldValues } | Refused {
  if (surveyed.kind === 'refused') return surveyed;
  const chosen = chooseNodes({ ...removalInput(cluster, group, surveyed.survey), named: extras.remove });
  if (chosen.kind === 'refused') return chosen;
  const desired = group.sizes.desired - chosen.choice.instances.length;
  const { min = group.sizes.min } = asked;
  if (desired >= min) return { asked: { ...asked, desired } };
  const refused = refuse(
    'below-min',
    say`That leaves ${title(group.ref)} with ${plural(desired, 'node')}, below its min of ${min}.`,
    'remove',
  );
  return withOffer(refused, 'To lower min too:', scaleCommand(group.ref, { ...asked, min: desired }, extras).command);
}

/** At the click: the named nodes that are still there and can still go. Undefined for a change without remove=. */
export function stillNamed(change: Change, group: Resource, surveyed?: Surveyed): string[] | undefined {
  const choice = nodeChoiceOf(change);
  if (!choice?.byName || !isGroup(group)) return undefined;
  const ids = choice.instances.map(({ id }) => id);
  if (surveyed?.kind !== 'survey') return ids;
  const candidates = candidatesOf({ ...surveyed.survey, group, purpose: choice.purpose, timeoutMs: NEVER });
  return ids.filter((id) => candidates.some(({ target, obstacle }) => target.id === id && !obstacle));
}

export function askedForNamedNodes(change: Change, group: Resource, surveyed?: Surveyed): FieldValues | undefined {
  const named = stillNamed(change, group, surveyed);
  return isReplacement(change)
    ? {}
    : named && { ...change.asked, desired: sizeOf(group.sizes, 'desired') - named.length };
}
