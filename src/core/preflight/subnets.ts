// Whether the new nodes have somewhere to start: a free address in a subnet, and a zone that sells their type.
import { instancesIn } from '../cost/launch.ts';
import { rangeOf, sumOf } from '../cost/range.ts';
import { groupBy } from '../lists.ts';
import { title } from '../names.ts';
import { listSome, say } from '../phrase.ts';
import { type Goal, growingTowards, grows, type PlannedGroup, toLaunch, type Verdict } from './planned-group.ts';

function newInstances(goal: Goal, group: PlannedGroup) {
  const { launch, facts } = group;
  const span = toLaunch(goal, group);
  return span && rangeOf(launch.types.map((type) => instancesIn(span, launch, type, facts.prices[type.name]?.size)));
}

/**
 * Counts one address for each node. Its pods need more, but they may take them from other subnets. Groups that can
 * launch only in the same subnets are added up.
 */
export function checkAddresses(goal: Goal, groups: PlannedGroup[]): Verdict[] {
  const growing = growingTowards(goal, groups);
  return [...groupBy(growing, ({ launch }) => launch.subnets.toSorted().join())].map(([subject, [first]]): Verdict => {
    const about = { check: 'addresses', subject, goal } as const;
    const subnets = first?.launch.subnets ?? [];
    const counts = subnets.flatMap((id) => first?.facts.freeAddresses?.[id] ?? []);
    if (!subnets.length || counts.length < subnets.length) return { ...about, kind: 'unknown' };

    const free = counts.reduce((sum, count) => sum + count, 0);
    const needs = growing
      .filter(({ launch }) => launch.subnets.length && launch.subnets.every((id) => subnets.includes(id)))
      .map((group) => newInstances(goal, group));
    const needed = sumOf(needs.filter((need) => need !== undefined));
    if (needed.low <= free)
      return { ...about, kind: needs.every(Boolean) && needed.high <= free ? 'clear' : 'unknown' };

    const who = goal === 'max' ? 'Reaching the new max needs' : 'The new nodes need';
    const addresses = `${needed.low} ${needed.low === 1 ? 'address' : 'addresses'}`;
    const text = say`${who} ${addresses}, but ${listSome(subnets, 3)} ${subnets.length > 1 ? 'have' : 'has'} ${free} free. Free some, or use a group in other subnets.`;
    return { ...about, kind: 'obstacle', text };
  });
}

/** A zone is an obstacle if it sells none of the group's types. A type that EC2 does not know proves nothing. */
export const checkZones = (groups: PlannedGroup[]): Verdict[] =>
  groups.filter(grows).map(({ resource, launch, facts }) => {
    const about = { check: 'zones', subject: resource.id } as const;
    const types = launch.types.map(({ name }) => name);
    const isKnown = (type: string) => facts.prices[type]?.size && facts.offerings?.[type];
    const lacking = launch.zones.filter((zone) => !types.some((type) => facts.offerings?.[type]?.includes(zone)));
    if (launch.zones.length && !lacking.length) return { ...about, kind: 'clear' };
    if (!lacking.length || !types.length || !types.every(isKnown)) return { ...about, kind: 'unknown' };
    const text = say`${listSome(lacking, 3)} ${lacking.length > 1 ? 'do' : 'does'} not offer ${listSome(types, 2)}, so ${title(resource)} can start no node there.`;
    return { ...about, kind: 'obstacle', text };
  });
