// The status command: live sizes from AWS, beside what the bot itself has pending.
import pLimit from 'p-limit';
import { type Cluster, clusterOf, resolveCluster } from '../core/cluster.ts';
import { formatCommand, type Target } from '../core/command/command.ts';
import { covers, type Freeze, isOn } from '../core/freeze.ts';
import { type Entry, type Group, type Locator, type Reading, unavailability, unreadability } from '../core/group.ts';
import { isGlob, locate, resolveGroups } from '../core/names.ts';
import type { Message, Phrase, Refused } from '../core/phrase.ts';
import type { Change, Request } from '../core/request/request.ts';
import { warningsFor } from '../core/warnings.ts';
import { indexes, locks } from './keys.ts';
import { describeHolder, listGroups } from './lookup.ts';
import { type Context, StoreUnavailable } from './ports.ts';
import { readClosely } from './preview.ts';
import { loadFreezeList, loadIndex } from './records.ts';

const CLUSTERS_AT_ONCE = 12;
const MOST_LISTED = 1000;

export type Row = { locator: Locator; reading: Reading };
/** Missing from a status while Redis is away; the live sizes are worth showing without it. */
export type Pending = {
  freezes: Freeze[];
  restores: { request: Request; change: Change }[];
  lock?: Phrase;
  open?: Request[];
};

export type Status = { pending?: Pending } & (
  | { kind: 'fleet'; clusters: { cluster: Cluster; listing: { entries: Entry[] } | { problem: string } }[] }
  | { kind: 'cluster'; cluster: Cluster; rows: Row[] }
  | { kind: 'group'; group: Group; warnings: Message[] }
);

async function loadPending(context: Context, cluster?: Cluster, group?: Group): Promise<Pending | undefined> {
  try {
    const [{ list }, owing] = await Promise.all([
      loadFreezeList(context),
      loadIndex(context, indexes.owing(group?.ref.arn), MOST_LISTED),
    ]);
    const freezes = list.freezes.filter(
      (freeze) => (!cluster || isOn(freeze, cluster)) && (!group || covers(freeze, group.ref.name)),
    );
    const restores = owing
      .filter((request) => !cluster || clusterOf(context.config, request) === cluster)
      .flatMap((request) => request.changes.map((change) => ({ request, change })))
      .filter(({ change }) => change.restore?.owed.length && (!group || change.group.arn === group.ref.arn));
    if (!group) return { freezes, restores };

    const lock = await context.store.lock(locks.group(group.ref.arn));
    const open = await loadIndex(context, indexes.open(group.ref.arn), 10);
    return { freezes, restores, open, lock: lock && (await describeHolder(context, lock)) };
  } catch (error) {
    if (error instanceof StoreUnavailable) return undefined;
    throw error;
  }
}

export async function readRows({ fleet }: Context, cluster: Cluster, groups: Locator[]): Promise<Row[]> {
  const readings = await fleet.read(cluster, groups);
  return groups.map((locator, index) => ({ locator, reading: readings[index] ?? { kind: 'gone' } }));
}

async function groupStatus(context: Context, cluster: Cluster, locator: Locator): Promise<Status | Refused> {
  const [read] = await readClosely(context, cluster, [locator]);
  const reading = read?.reading ?? { kind: 'gone' };
  if (reading.kind !== 'found')
    return { kind: 'refused', refusal: unreadability(`${cluster.alias}/${locator.label}`, reading) };
  const { group } = reading;
  const remarks = [unavailability(group) ?? []].flat();
  const warnings = warningsFor(group, { scheduled: read?.scheduled, othersEmpty: false, remarks });
  return { kind: 'group', group, warnings, pending: await loadPending(context, cluster, group) };
}

export async function status(context: Context, target?: Target): Promise<Status | Refused> {
  if (!target) {
    const list = async (cluster: Cluster) => ({ cluster, listing: await context.fleet.list(cluster) });
    return {
      kind: 'fleet',
      clusters: await pLimit(CLUSTERS_AT_ONCE).map(context.config.clusters, list),
      pending: await loadPending(context),
    };
  }
  const resolved = resolveCluster(context.config, target);
  if (resolved.kind === 'refused') return resolved;
  const { cluster } = resolved;
  const listing = await listGroups(context, cluster);
  if (listing.kind === 'refused') return listing;

  const { entries } = listing;
  const retype = (names: string[]) => formatCommand('status', { ...target, names });
  const chosen = target.names.length
    ? resolveGroups(cluster.alias, entries, target.names, retype)
    : { kind: 'groups' as const, groups: entries.map((entry) => locate(entries, entry)) };
  if (chosen.kind === 'refused') return chosen;

  const [only] = chosen.groups;
  if (only && target.names.length === 1 && !target.names.some(isGlob)) return groupStatus(context, cluster, only);
  return {
    kind: 'cluster',
    cluster,
    rows: await readRows(context, cluster, chosen.groups),
    pending: await loadPending(context, cluster),
  };
}
