// Which groups could stand in for one whose launches fail.
import { type Group, unavailableReason } from '../node-group/group.ts';
import { shortBy } from '../node-group/shortage.ts';
import { clip, listSome, type Phrase, say } from '../phrase.ts';
import { fitsGroup } from '../workloads/demand.ts';
import { acceleratorOf } from '../workloads/templates.ts';
import { backOffOf, type PolledGroups } from './snapshot.ts';

function canGrow(group: Group, polled: PolledGroups): boolean {
  const { sizes, suspended } = group;
  const isHeld = shortBy(group) || suspended.includes('Launch') || unavailableReason(group) || backOffOf(polled, group);
  return sizes.desired < sizes.max && !isHeld;
}

/**
 * Another group must have the same kind of accelerator, and fit any pods that wait for the failing one. Returns no line
 * if neither pods nor instance types show what the failing group is for.
 */
export function describeGroupsWithRoom(failing: Group, polled: PolledGroups): Phrase[] {
  const { kubernetes, all } = polled;
  const waiting = kubernetes?.kind === 'workloads' ? kubernetes.demand.waiting : [];
  const affected = waiting.filter((one) => fitsGroup(one, failing));
  if (!affected.length && !failing.ref.instanceTypes.length) return [];
  const isAlike = (group: Group) =>
    acceleratorOf(group) === acceleratorOf(failing) &&
    (!affected.length || affected.some((one) => fitsGroup(one, group)));
  const room = ({ sizes }: Group) => sizes.max - sizes.desired;
  const names = all
    .filter((group) => group.ref.asgName !== failing.ref.asgName && canGrow(group, polled) && isAlike(group))
    .sort((a, b) => room(b) - room(a))
    .map(({ ref, sizes }) => `${clip(ref.label, 63)} (${sizes.desired} of ${sizes.max})`);
  return [names.length ? say`Groups with room: ${listSome(names, 5)}.` : say`No other group like it has room.`];
}
