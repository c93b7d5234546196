// A group in a line or two, with what is wrong with it.
import { DAY, HOUR } from '../../core/duration.ts';
import type { Group } from '../../core/node-group/group.ts';
import { causeOfShortage, shortBy } from '../../core/node-group/shortage.ts';
import { countTroubles, type GroupCondition, type Trouble, troublesOf } from '../../core/node-group/trouble.ts';
import { clip, listSome, plainText } from '../../core/phrase.ts';
import { amount, formatSizes } from '../../core/sizes.ts';
import { listNotReady } from '../../core/workloads/readiness.ts';
import type { StatusRow } from '../../workflow/status/rows.ts';
import { bold, escaped, when } from '../text.ts';

const WORDS: Record<Trouble, string> = {
  unreadable: 'unreadable',
  launch_failing: 'failing to launch',
  short: 'short',
  not_ready: 'with nodes not Ready',
  pods_waiting: 'with pods Pending',
  unhealthy: 'unhealthy',
  at_max: 'at max',
};

/** As in "1 short, 2 at max". Empty when all is well. */
export const troubleCounts = (conditions: GroupCondition[]) =>
  countTroubles(conditions)
    .map(([trouble, count]) => `${count} ${WORDS[trouble]}`)
    .join(', ');

export function flags(condition: GroupCondition): string {
  const group = condition.reading.kind === 'found' ? condition.reading.group : undefined;
  const words = troublesOf(condition).map((trouble) => {
    if (trouble === 'short' && group) return `${shortBy(group)} short`;
    if (trouble === 'not_ready') return `${condition.notReady?.length} not Ready`;
    if (trouble === 'pods_waiting') return 'pods Pending';
    return trouble === 'unhealthy' && group && group.status !== 'ACTIVE' ? group.status : WORDS[trouble];
  });
  const state = group && group.status !== 'ACTIVE' && !words.includes(group.status) ? ` · ${group.status}` : '';
  return escaped(`${words.length ? `  🔴 ${words.join(', ')}` : ''}${condition.isAsleep ? '  💤 asleep' : ''}${state}`);
}

/** Names the nodes that are not Ready or are cordoned. Each line begins with a line break. */
export function nodeLines({ notReady = [], cordoned = [] }: Omit<GroupCondition, 'reading'>, most: number): string {
  const names = cordoned.map((name) => clip(name, 63));
  return escaped(
    `${notReady.length ? `\nNot Ready: ${listNotReady(notReady, most)}` : ''}${names.length ? `\nCordoned: ${listSome(names, most)}` : ''}`,
  );
}

export function counts(group: Group, { notReady }: GroupCondition): string {
  const ready = notReady && group.instances.filter(({ state }) => state === 'in-service').length - notReady.length;
  const { sizes, capacity, ref } = group;
  const inService =
    capacity && `${ref.unit === 'nodes' ? capacity.inService : amount(capacity.inService, ref.unit)} in service`;
  return [formatSizes(sizes), inService, notReady && `${ready} Ready`].filter(Boolean).join(' · ');
}

function age(ms: number): string {
  return ms < DAY ? `${Math.max(Math.floor(ms / HOUR), 0)}h old` : `${Math.floor(ms / DAY)}d old`;
}

export function versionAgeAndZones({ version, createdAt, zones, ref }: Group, now: number): string {
  const letters = zones.map((zone) => zone.replace(ref.region, '')).sort();
  const where = letters.length && `${letters.length > 1 ? 'zones' : 'zone'} ${letters.join(',')}`;
  return escaped([version && `v${version}`, createdAt && age(now - createdAt), where].filter(Boolean).join(' · '));
}

export function groupLine(row: StatusRow, name: string, now: number): string {
  const { reading, shortage, isFromAsgOnly, locator } = row;
  const head = `${bold(name)}${flags(row)}`;
  if (reading.kind !== 'found')
    return `${head}\n${reading.kind === 'gone' ? 'It is gone.' : escaped(clip(reading.problem, 150))}`;
  const { group } = reading;
  const facts = [
    counts(group, row),
    locator.kind === 'managed' ? '' : locator.kind,
    versionAgeAndZones(group, now),
    isFromAsgOnly && "EKS's health unread",
  ];
  const since = shortage?.since ? `Since ${when(shortage.since)}. ` : '';
  const cause = shortBy(group)
    ? `\n${since}${escaped(clip(plainText(causeOfShortage(group, shortage)).replace('\n', ' '), 330))}`
    : '';
  return `${head}\n${facts.filter(Boolean).join(' · ')}${cause}${nodeLines(row, 5)}`;
}
