// Whether the new nodes fit EC2's vCPU quotas. The rule sees the whole request, because groups share a quota.
import { byPurchaseOption, instancesIn, type LaunchSpec, type PurchaseOption, type Span } from '../cost/launch.ts';
import { type Range, rangeOf, sumOf } from '../cost/range.ts';
import { groupBy } from '../lists.ts';
import { type Part, say } from '../phrase.ts';
import { plural } from '../sizes.ts';
import { type Goal, growingTowards, type PlannedGroup, toLaunch, type Verdict } from './planned-group.ts';
import { quotaOf, type VcpuQuota } from './quota-codes.ts';

/** One group's claim on one quota. `vcpus` is missing if it is not known. */
type Claim = { group: PlannedGroup; subject: string; quota?: VcpuQuota; vcpus?: Range };

/** Undefined if the types count towards different quotas, since AWS can then launch whichever has room. */
export function quotaFor({ types, isCapacityBlock }: LaunchSpec, option: PurchaseOption): VcpuQuota | undefined {
  const quotas = types.map(({ name }) => quotaOf(name, option));
  return !isCapacityBlock && quotas.every((quota) => quota?.code === quotas[0]?.code) ? quotas[0] : undefined;
}

function claimsOf(group: PlannedGroup, span: Span | undefined): Claim[] {
  const { launch, resource, facts } = group;
  if (!span) return [{ group, subject: resource.id }];
  return byPurchaseOption(launch, span).map((part) => {
    const quota = quotaFor(launch, part.option);
    const byType = launch.types.map((type) => {
      const size = facts.prices[type.name]?.size;
      const count = instancesIn(part, launch, type, size);
      return size && count !== undefined ? count * size.vcpus : undefined;
    });
    return { group, subject: `${resource.account}/${resource.region}/${quota?.code}`, quota, vcpus: rangeOf(byType) };
  });
}

/** The isolated partitions have consoles of their own, so there the quota's code stands in place of a link. */
function pageOf(region: string, code: string): Part {
  if (/^eusc-|-iso/.test(region)) return `Raise quota ${code}`;
  const isChina = region.startsWith('cn-');
  const domain = isChina ? 'amazonaws.cn' : region.startsWith('us-gov-') ? 'amazonaws-us-gov.com' : 'aws.amazon.com';
  const link = `https://${region}.console.${domain}/servicequotas/home/services/ec2/quotas/${code}`;
  return { link, label: 'Raise the quota' };
}

export function checkQuotas(goal: Goal, groups: PlannedGroup[]): Verdict[] {
  const claims = growingTowards(goal, groups).flatMap((group) => claimsOf(group, toLaunch(goal, group)));
  const released = groups.flatMap((group) => (group.removed ? claimsOf(group, group.removed) : []));
  const hasSeveralAccounts = new Set(groups.map(({ resource }) => resource.account)).size > 1;

  return [...groupBy(claims, ({ subject }) => subject)].map(([subject, shared]): Verdict => {
    const about = { check: 'quota', subject, goal } as const;
    const { group, quota } = shared.find((one) => one.quota && one.group.facts.quotas?.[one.quota.code]) ?? {};
    const usage = quota && group?.facts.quotas?.[quota.code];
    if (!group || !usage) return { ...about, kind: 'unknown' };

    const free = Math.max(usage.limit - usage.used, 0);
    const needed = sumOf(shared.flatMap(({ vcpus }) => vcpus ?? []));
    const isComplete = shared.every(({ vcpus }) => vcpus);
    if (isComplete && needed.high <= free) return { ...about, kind: 'clear' };
    // A failure is predicted only if even the smallest types do not fit, after the nodes that the request removes have gone.
    const freed = released.filter((one) => one.subject === subject).map(({ vcpus }) => vcpus?.high ?? Infinity);
    const least = freed.reduce((left, vcpus) => left - vcpus, needed.low);
    if (least <= free) return { ...about, kind: 'unknown' };

    const { region, account } = group.resource;
    const who = goal === 'max' ? 'Reaching the new max needs' : 'The new nodes need';
    const amount = `${isComplete && needed.low === needed.high ? '' : 'at least '}${plural(least, 'vCPU')}${freed.length ? ' more than this frees' : ''}`;
    const where = hasSeveralAccounts ? `${region} of account ${account}` : region;
    const text = say`${who} ${amount}, but the ${quota.name} quota in ${where} has ${free} of ${usage.limit} free. ${pageOf(region, quota.code)}.`;
    return { ...about, kind: 'obstacle', text };
  });
}
