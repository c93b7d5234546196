import type { KnownBlock } from '@slack/types';
import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import { formatCommand } from '../../core/command/command.ts';
import { NO_GROUPS, title } from '../../core/names.ts';
import { countTroubles, rankOf } from '../../core/node-group/trouble.ts';
import { standingWarnings } from '../../core/node-pool/warnings.ts';
import { clip, listSome, say } from '../../core/phrase.ts';
import { sparkline } from '../../core/preflight/sparkline.ts';
import { plural } from '../../core/sizes.ts';
import { poolTroubleOf } from '../../core/workloads/pool-conditions.ts';
import type { Pending } from '../../workflow/status/pending.ts';
import type { StatusRow } from '../../workflow/status/rows.ts';
import type { Status, Unread } from '../../workflow/status/status.ts';
import { raiseButton } from '../cards/buttons.ts';
import { warningBlock } from '../cards/card.ts';
import { resourceFacts } from '../cards/one-group.ts';
import {
  atMost,
  blocksWithin,
  bold,
  type Content,
  escaped,
  footnote,
  MESSAGE_LIMIT,
  markup,
  nameShortener,
  type Style,
  section,
  sections,
  textLengthOf,
} from '../text.ts';
import { counts, flags, groupLine, nodeLines, troubleCounts, versionAgeAndZones } from './group-lines.ts';
import { listBlocks } from './lists.ts';
import { approvedStarts, freezes, openCards, runningTimers } from './pending.ts';
import { podLines, podsOutsideGroups } from './pods.ts';
import { poolLine, poolTroubleCounts } from './pool-lines.ts';
import { sleepList } from './sleep.ts';

const PENDING_BUDGET = 2500;
const MOST_RAISES = 5;

type Of<Kind extends Status['kind']> = Extract<Status, { kind: Kind }>;
type View = { style: Style; now: number; budget: number };

function pendingBlocks(pending: Pending | undefined, style: Style, now: number): KnownBlock[] {
  if (!pending) return [footnote('Redis is unreachable, so freezes, locks, cards and timers are not shown.')];
  const lists = [openCards, freezes, runningTimers, approvedStarts, sleepList].map((listOf) =>
    listOf(pending, { style, now }),
  );
  const hint = say`To see the rest, name a cluster or a group, or use ${{ command: 'handover' }}`;
  return [
    ...(pending.lock ? [section(markup(say`🔒 Locked by ${pending.lock}`, style))] : []),
    ...listBlocks(lists, PENDING_BUDGET, markup(hint, style)),
  ];
}

const POOLS_BUDGET = 2500;

/** A pool that is shown alone also gets its warnings. */
function poolBlocks(status: Status, style: Style): KnownBlock[] {
  const { pools = [] } = status;
  const hasOneCluster = status.kind === 'group' || status.clusters.length + status.unread.length === 1;
  const lines = pools.map((row) => poolLine(row, clip(hasOneCluster ? row.pool.ref.label : title(row.pool.ref), 100)));
  const [alone] = pools.length === 1 && status.kind === 'groups' && !status.rows.length ? pools : [];
  return [
    ...sections(atMost(lines, POOLS_BUDGET, (left) => `…and ${plural(left, 'more NodePool')}, none in more trouble.`)),
    ...(alone ? standingWarnings(alone.cluster, alone.pool).map((warning) => warningBlock(warning, style)) : []),
  ];
}

function kubernetesBlocks(status: Status, style: Style): KnownBlock[] {
  const { kubernetes } = status;
  if (!kubernetes || status.kind === 'fleet') return [];
  if (kubernetes.kind === 'unreadable')
    return [section(`⚠️ ${escaped(kubernetes.problem)} These are AWS's counts, and Pending pods are not shown.`)];
  const rows = status.kind === 'group' ? [status.row] : [...status.rows, ...status.others];
  const shown = rows.flatMap(({ reading }) => (reading.kind === 'found' ? reading.group.ref : []));
  return [
    ...sections([
      ...podLines(kubernetes.demand, [...shown, ...(status.pools ?? []).map(({ pool }) => pool.ref)]),
      ...atMost(
        kubernetes.remarks.map((remark) => `⚠️ ${markup(remark, style)}`),
        800,
        (left) => `…and ${left} more.`,
      ),
    ]),
    // An action_id is unique within its block.
    ...kubernetes.raises.slice(0, MOST_RAISES).map(
      (raise): KnownBlock => ({
        ...section(`Make room in ${bold(clip(raise.label, 63))}`),
        accessory: raiseButton(raise),
      }),
    ),
  ];
}

/** Clusters that failed in the same way share a line. */
export function unreadLines(unread: Unread[]): string[] {
  const lines = [...new Set(unread.map(({ problem }) => problem))].map((problem) => {
    const names = unread.filter((one) => one.problem === problem).map(({ cluster }) => cluster.alias);
    return `${escaped(listSome(names, 100))}  🔴 unreadable\n${escaped(clip(problem, 150))}`;
  });
  return atMost(lines, 2800, (left) => `…and ${plural(left, 'more line')} of unreadable clusters.`);
}

function clusterLine({ cluster, rows, pools = [], ...pods }: Of<'fleet'>['clusters'][number]): string {
  const troubles = [troubleCounts(rows), poolTroubleCounts(pools), podsOutsideGroups(pods)].filter(Boolean).join(', ');
  const notReady = nodeLines({ notReady: [...rows, ...pools].flatMap((row) => row.notReady ?? []) }, 3);
  return `${bold(cluster.alias)} · ${cluster.region} · ${plural(rows.length, 'group')}${pools.length ? ` · ${plural(pools.length, 'NodePool')}` : ''}${troubles && `  🔴 ${troubles}`}${notReady}`;
}

/** Says of which clusters the status knows no nodes and no pods. */
export function withoutKubernetesBlocks({ withoutKubernetes: { off, unreadable } }: Status): KnownBlock[] {
  const names = (clusters: Cluster[]) =>
    escaped(
      listSome(
        clusters.map(({ alias }) => alias),
        5,
      ),
    );
  const failed = `⚠️ I could not read Kubernetes in ${names(unreadable)}, so I cannot say how the nodes and pods there are.`;
  return [
    ...(unreadable.length ? [section(failed)] : []),
    ...(off.length ? [footnote(`Kubernetes is not read in ${names(off)}, so these are only AWS's counts.`)] : []),
  ];
}

function fleetBlocks({ clusters, unread }: Of<'fleet'>, { style, budget }: View): KnownBlock[] {
  const rank = ({ rows, pools = [], unplacedPods, isCut }: (typeof clusters)[number]) =>
    Math.min(
      ...pools.map((pool) => rankOf(poolTroubleOf(pool))),
      rankOf(countTroubles(rows)[0]?.[0]),
      rankOf(unplacedPods || isCut ? 'pods_waiting' : undefined),
    );
  const sorted = clusters.toSorted((a, b) => rank(a) - rank(b));
  const lines = sorted.map(clusterLine);
  const failed = unreadLines(unread);
  const alias = (sorted[0] ?? unread[0])?.cluster.alias;
  return [
    ...sections([
      ...failed,
      ...atMost(
        lines,
        budget - failed.join('\n').length - 400,
        (left) => `…and ${left} more clusters, none in more trouble.`,
      ),
    ]),
    footnote(markup(say`For a cluster's groups, with EKS's own health: ${{ command: `status ${alias}` }}`, style)),
  ];
}

function groupsBlocks(
  { clusters, rows, others, unread, pools = [], hasGroups }: Of<'groups'>,
  { style, now, budget }: View,
): KnownBlock[] {
  const [only] = clusters.length + unread.length === 1 ? clusters : [];
  const all = [...rows, ...others];
  if (only && !all.length && (pools.length || hasGroups)) return [section(`${bold(only.alias)} · ${only.region}`)];
  if (only && !all.length) return [section(`${bold(only.alias)} has no node groups. ${NO_GROUPS}`)];
  const fullName = ({ cluster, locator }: StatusRow) => (only ? locator.label : `${cluster.alias}/${locator.label}`);
  const nameOf = nameShortener(rows.map(fullName));
  const failed = unreadLines(unread);
  const lines = atMost(
    rows.map((row) => groupLine(row, nameOf(fullName(row)), now)),
    budget - failed.join('\n').length - 800,
    () => '',
  ).filter(Boolean);

  const next = all[lines.length];
  const pattern =
    next && formatCommand('status', { cluster: next.cluster.alias, names: [`${next.locator.label.slice(0, -1)}*`] });
  const where = only ? `${bold(only.alias)} · ${only.region}` : bold(plural(clusters.length, 'cluster'));
  const troubles = troubleCounts(all);
  return [
    section(
      `${where} · ${plural(all.length, 'group')} · min/desired/max${troubles && all.length > 1 ? `\n🔴 ${troubles}` : ''}`,
    ),
    ...sections([...failed, ...lines]),
    ...(pattern
      ? [
          footnote(
            markup(
              say`${all.length - lines.length} more left out, none with worse counts. Narrow it with a pattern: ${{ command: pattern }}`,
              style,
            ),
          ),
        ]
      : []),
  ];
}

function groupBlocks({ row, group, warnings, lastDay }: Of<'group'>, { style, now, budget }: View): KnownBlock[] {
  return [
    section(`${bold(title(group.ref))}${flags(row)}\n${counts(group, row)}${nodeLines(row, 10)}`),
    footnote(
      ['min/desired/max', resourceFacts(group.ref, clusterIdOf(row.cluster)), versionAgeAndZones(group, now)]
        .filter(Boolean)
        .join(' · '),
    ),
    ...(lastDay ? [footnote(markup(sparkline(lastDay).text, style))] : []),
    ...blocksWithin(
      warnings.map((warning) => [warningBlock(warning, style)]),
      budget - 2200,
      (left) => `…and ${left} more warnings.`,
    ),
  ];
}

export function renderStatus(status: Status, style: Style, now: number): Content {
  const rest = [
    ...poolBlocks(status, style),
    ...kubernetesBlocks(status, style),
    ...withoutKubernetesBlocks(status),
    ...pendingBlocks(status.pending, style, now),
  ];
  const view = { style, now, budget: MESSAGE_LIMIT - textLengthOf(rest) };
  const blocks =
    status.kind === 'fleet'
      ? fleetBlocks(status, view)
      : status.kind === 'groups'
        ? groupsBlocks(status, view)
        : groupBlocks(status, view);
  return { text: 'Node group status', blocks: [...blocks, ...rest] };
}
