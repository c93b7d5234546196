import type { KnownBlock } from '@slack/types';
import { formatCommand } from '../../core/command/command.ts';
import { describeFreeze } from '../../core/freeze.ts';
import { type Group, title } from '../../core/group.ts';
import { NO_GROUPS } from '../../core/names.ts';
import { clip, say } from '../../core/phrase.ts';
import { cardOf } from '../../core/request/request.ts';
import { amount, assignments, formatSizes, plural, type Sizes } from '../../core/sizes.ts';
import type { Pending, Row, Status } from '../../workflow/status.ts';
import { warningBlock } from '../cards/card.ts';
import { groupFacts } from '../cards/one-group.ts';
import { awaitedRestore, restoreObstacle } from '../cards/timer.ts';
import { atMost, bold, type Content, escaped, footnote, markup, type Style, section, sections } from '../text.ts';

const BAR_LENGTH = 5;
const MOST_ROWS = 30;
const BUDGET = 8000;

const isAtMax = (sizes?: Sizes) => sizes !== undefined && sizes.max > 0 && sizes.desired >= sizes.max;
const usage = ({ desired, max }: Sizes) => (max ? Math.min(desired / max, 1) : 0);

/** Full only at max, and empty only at zero. */
function bar(sizes: Sizes): string {
  const filled = isAtMax(sizes) ? BAR_LENGTH : Math.min(Math.ceil(usage(sizes) * BAR_LENGTH), BAR_LENGTH - 1);
  return '▰'.repeat(filled) + '▱'.repeat(BAR_LENGTH - filled);
}

function troubles({ sizes, status, health, capacity }: Group): string[] {
  const short = capacity ? sizes.desired - capacity.inService : 0;
  return [
    isAtMax(sizes) ? 'at max' : '',
    status === 'ACTIVE' ? (health.length ? 'unhealthy' : '') : status,
    short > 0 ? `${short} short` : '',
  ].filter(Boolean);
}

function describeGroup(group: Group): string {
  const { sizes, capacity, ref } = group;
  const inService =
    capacity && `${ref.unit === 'nodes' ? capacity.inService : amount(capacity.inService, ref.unit)} in service`;
  return [`${bar(sizes)} ${formatSizes(sizes)}`, inService].filter(Boolean).join(' · ');
}

const flags = (group: Group) => (troubles(group).length ? `  🔴 ${troubles(group).join(', ')}` : '');

export function groupLine({ locator, reading }: Row): string {
  const name = bold(clip(locator.label, 80));
  if (reading.kind === 'found')
    return `${name}${flags(reading.group)}\n${describeGroup(reading.group)} · ${locator.kind}`;
  return `${name}  🔴 unreadable\n${reading.kind === 'gone' ? 'It is gone.' : escaped(clip(reading.problem, 150))}`;
}

const urgency = ({ reading }: Row) =>
  reading.kind === 'found' ? (troubles(reading.group).length ? 2 : usage(reading.group.sizes)) : 2;

function pendingBlocks(pending: Pending | undefined, style: Style): KnownBlock[] {
  if (!pending) return [footnote('Redis is unreachable, so freezes, locks and waiting restores are not shown.')];
  const { freezes, restores, lock, open = [] } = pending;
  const phrases = [
    ...freezes.map((freeze) => say`🧊 ${describeFreeze(freeze)}`),
    ...(lock ? [say`🔒 Locked by ${lock}`] : []),
    ...open.map((request) => {
      const asked =
        request.changes.length === 1 ? assignments(request.changes[0]?.asked ?? {}) : 'a change to several groups';
      return say`📝 ${{ person: request.requester }} asks for ${asked}: ${cardOf(request)}`;
    }),
    ...restores.map(
      ({ request, change }) =>
        say`⏱ ${title(change.group)} is to be restored to ${awaitedRestore(change)}: ${cardOf(request)} ${restoreObstacle(change)}`,
    ),
  ];
  const lines = phrases.map((phrase) => markup(phrase, style).trim());
  return sections(atMost(lines, 2 * BUDGET, (left) => `…and ${left} more. Name a cluster or a group to see them.`));
}

function fleetBlocks({ clusters }: Extract<Status, { kind: 'fleet' }>, style: Style): KnownBlock[] {
  const rows = clusters.map(({ cluster, listing }) => {
    const head = `${bold(cluster.alias)} · ${cluster.region}`;
    if ('problem' in listing)
      return { rank: 2, line: `${head}  🔴 unreachable\n${escaped(clip(listing.problem, 150))}` };
    const atMax = listing.entries.filter(({ sizes }) => isAtMax(sizes)).length;
    return {
      rank: Math.min(atMax, 1),
      line: `${head} · ${plural(listing.entries.length, 'group')}${atMax ? `  🔴 ${atMax} at max` : ''}`,
    };
  });
  const lines = rows.sort((a, b) => b.rank - a.rank).map(({ line }) => line);
  return [
    ...sections(atMost(lines, BUDGET, (left) => `…and ${left} more clusters.`)),
    footnote(markup(say`For a cluster's groups: ${{ command: `status ${clusters[0]?.cluster.alias}` }}`, style)),
  ];
}

function clusterBlocks({ cluster, rows }: Extract<Status, { kind: 'cluster' }>, style: Style): KnownBlock[] {
  const { alias, region } = cluster;
  if (!rows.length) return [section(`${bold(alias)} has no node groups. ${NO_GROUPS}`)];
  const sorted = rows.toSorted(
    (a, b) => urgency(b) - urgency(a) || a.locator.label.localeCompare(b.locator.label, 'en', { numeric: true }),
  );
  const [next, ...rest] = sorted.slice(MOST_ROWS);
  const pattern = next && formatCommand('status', { cluster: alias, names: [`${next.locator.label.slice(0, -1)}*`] });
  return [
    section(`${bold(alias)} · ${region} · ${plural(rows.length, 'group')} · min/desired/max`),
    ...sections(sorted.slice(0, MOST_ROWS).map(groupLine)),
    ...(pattern
      ? [
          footnote(
            markup(
              say`${rest.length + 1} more left out, none in more trouble. Narrow it with a pattern: ${{ command: pattern }}`,
              style,
            ),
          ),
        ]
      : []),
  ];
}

function groupBlocks({ group, warnings }: Extract<Status, { kind: 'group' }>, style: Style): KnownBlock[] {
  return [
    section(`${bold(title(group.ref))}${flags(group)}\n${describeGroup(group)}`),
    footnote(`min/desired/max · ${groupFacts(group.ref)}`),
    ...warnings.map((warning) => warningBlock(warning, style)),
  ];
}

export function renderStatus(status: Status, style: Style): Content {
  const blocks =
    status.kind === 'fleet'
      ? fleetBlocks(status, style)
      : status.kind === 'cluster'
        ? clusterBlocks(status, style)
        : groupBlocks(status, style);
  return { text: 'Node group status', blocks: [...blocks, ...pendingBlocks(status.pending, style)] };
}
