// The status command: live sizes from AWS, beside what the bot itself has pending.

import { type Cluster, readsKubernetes } from '../../core/cluster/cluster.ts';
import { formatCommand, type Target } from '../../core/command/command.ts';
import { SECOND } from '../../core/duration.ts';
import type { Unreadable } from '../../core/kubernetes/objects.ts';
import { isGlob, locate } from '../../core/names.ts';
import { type Group, unavailableReason, unreadableReason } from '../../core/node-group/group.ts';
import { warningsFor } from '../../core/node-group/warnings.ts';
import type { Message, Refused } from '../../core/phrase.ts';
import type { DesiredHistory } from '../../core/preflight/facts.ts';
import { resolveClusters } from '../../core/target/clusters.ts';
import type { Entry } from '../../core/target/members.ts';
import { groupMembers, type Listing, type Member, poolMembers } from '../../core/target/members.ts';
import { namesOneGroup } from '../../core/target/target.ts';
import { fitsNothing, totalPods } from '../../core/workloads/demand.ts';
import { listGroups } from '../groups/find.ts';
import { readInDetail } from '../groups/read-in-detail.ts';
import type { Context } from '../ports.ts';
import { readLastDay } from './last-day.ts';
import { loadPending, type Pending } from './pending.ts';
import { type KubernetesStatus, readClusterWorkloads, readKubernetesStatus, withKubernetes } from './pods.ts';
import type { PoolRow } from './pools.ts';
import { poolRowsOf, resolveWithPools, sortPoolRows } from './pools.ts';
import { isShortOrUnread, readInFull, rowFromListing, type StatusRow, sortRows } from './rows.ts';
import { withSleepingClusters, withSleepingGroups } from './sleeping.ts';

const MOST_ROWS = 30;
/**
 * With several clusters, wait at least 2 s, then until 0.5 s passes with no answer, and 10 s at most. Clusters that
 * have not answered are shown as unreadable.
 */
const FLEET_WAIT = { least: 2 * SECOND, quiet: 0.5 * SECOND, most: 10 * SECOND };
const MOST_SHORT_PER_CLUSTER = 5;

export type Unread = { cluster: Cluster; problem: string };

type ClusterRows = {
  cluster: Cluster;
  rows: StatusRow[];
  /** Missing if they were not listed. */
  pools?: PoolRow[];
  /** The unschedulable pods, other than placeholders, that fit no group or pool. */
  unplacedPods?: number;
  /** Not every Pending pod was read. */
  isCut?: boolean;
  isKubernetesUnread?: boolean;
};

export type Status = {
  /** The pools that were asked about. Those of a fleet are with their clusters. */
  pools?: PoolRow[];
  pending?: Pending;
  /** The pods, for a status of one cluster. */
  kubernetes?: KubernetesStatus | Unreadable;
  /** The clusters whose Kubernetes is not read and, in a status of several, those whose Kubernetes did not answer. */
  withoutKubernetes: { off: Cluster[]; unreadable: Cluster[] };
} & (
  | { kind: 'fleet'; clusters: ClusterRows[]; unread: Unread[] }
  /** `rows` are listed, and `others` only counted. */
  | {
      kind: 'groups';
      clusters: Cluster[];
      rows: StatusRow[];
      others: StatusRow[];
      unread: Unread[];
      hasGroups: boolean;
    }
  | { kind: 'group'; row: StatusRow; group: Group; warnings: Message[]; lastDay?: DesiredHistory }
);

export type FleetStatus = Extract<Status, { kind: 'fleet' }>;

const membersOf = ({ cluster, entries }: Listing): Member[] =>
  entries.map((entry) => ({ cluster, locator: locate(entries, entry) }));

/** Each cluster's listing, or why there is none by the deadline. A large fleet gets longer while its answers keep coming. */
function listAll({ fleet, clock }: Context, clusters: Cluster[]) {
  let answers = 0;
  async function wait() {
    const { least, quiet, most } = FLEET_WAIT;
    await clock.sleep(least);
    for (let waited = least, before = -1; answers > before && waited < most; waited += quiet) {
      before = answers;
      await clock.sleep(quiet);
    }
  }
  const deadline = wait();
  const late = deadline.then(() => ({ problem: 'AWS did not answer in time.' }));
  const listings = clusters.map(async (cluster): Promise<Listing | Unread> => {
    const answer = fleet.list(cluster).finally(() => answers++);
    return { cluster, ...(await Promise.race([answer, late])) };
  });
  return { listings, deadline };
}

const withoutKubernetesIn = (clusters: Pick<ClusterRows, 'cluster' | 'isKubernetesUnread'>[]) => ({
  off: clusters.map(({ cluster }) => cluster).filter((cluster) => !readsKubernetes(cluster)),
  unreadable: clusters.filter(({ isKubernetesUnread }) => isKubernetesUnread).map(({ cluster }) => cluster),
});

/** One cluster among several. `read` are its rows that are being read in full, and Kubernetes is read beside them. */
async function clusterRows(
  context: Context,
  cluster: Cluster,
  read: Promise<StatusRow[]>,
  fromListing: StatusRow[],
  names?: string[],
): Promise<ClusterRows> {
  const [detailed, workloads] = await Promise.all([
    read,
    readClusterWorkloads(context, cluster, { read, fromListing }),
  ]);
  const { waiting = [], isCut } = workloads?.kind === 'workloads' ? workloads.demand : {};
  return {
    cluster,
    rows: withKubernetes([...detailed, ...fromListing], workloads),
    pools: workloads?.kind === 'workloads' && workloads.pools ? poolRowsOf(cluster, workloads, names) : undefined,
    unplacedPods: totalPods(waiting.filter((one) => fitsNothing(one) && !one.isPlaceholder)),
    isCut,
    isKubernetesUnread: workloads?.kind === 'unreadable',
  };
}

/** Only EKS knows a managed group's health, at a call for each. `withHealth` shares 30 such calls among the clusters. */
export async function fleetStatus(
  context: Context,
  clusters: Cluster[],
  { withHealth = false } = {},
): Promise<FleetStatus> {
  const healthReads = withHealth ? Math.floor(MOST_ROWS / clusters.length) : 0;
  const { listings, deadline } = listAll(context, clusters);
  const surveys = listings.map(async (listed) => {
    const listing = await listed;
    if ('problem' in listing) return listing;
    const rows = sortRows(membersOf(listing).map(rowFromListing));
    const short = rows.filter(isShortOrUnread).slice(0, MOST_SHORT_PER_CLUSTER);
    const managed = rows.filter((row) => row.isFromAsgOnly && !short.includes(row)).slice(0, healthReads);
    const chosen = [...short, ...managed];
    const detailed = Promise.race([readInFull(context, chosen), deadline.then(() => chosen)]);
    return clusterRows(
      context,
      listing.cluster,
      detailed,
      rows.filter((row) => !chosen.includes(row)),
    );
  });
  const [surveyed, pending] = await Promise.all([Promise.all(surveys), loadPending(context, clusters)]);
  const answered = surveyed.filter((one) => 'rows' in one);
  return withSleepingClusters({
    kind: 'fleet',
    clusters: answered,
    withoutKubernetes: withoutKubernetesIn(answered),
    unread: surveyed.filter((one) => 'problem' in one),
    pending,
  });
}

async function groupStatus(
  context: Context,
  member: Member,
  listing: Listing,
  names: string[],
): Promise<Status | Refused> {
  const { cluster, locator } = member;
  const reads = readInDetail(context, [member]);
  const lastDay = readLastDay(context, member);
  const others = membersOf(listing)
    .filter((other) => other.locator.name !== locator.name)
    .map(rowFromListing);
  const [[read], kubernetes] = await Promise.all([
    reads,
    readKubernetesStatus(
      context,
      cluster,
      { read: reads, fromListing: others },
      ({ ref }) => ref.name === locator.name,
      names,
    ),
  ]);
  const reading = read?.reading ?? { kind: 'gone' };
  if (reading.kind !== 'found')
    return { kind: 'refused', refusal: unreadableReason(`${cluster.alias}/${locator.label}`, reading) };
  const { group } = reading;
  const previewContext = { ...read, othersEmpty: false, remarks: [unavailableReason(group) ?? []].flat() };
  const fromAws = { ...member, reading, shortage: read?.shortage };
  const [row = fromAws] = withKubernetes([fromAws], kubernetes);
  return {
    kind: 'group',
    pools: poolRowsOf(cluster, kubernetes, names),
    row,
    group,
    warnings: warningsFor({ cluster, group, previewContext }),
    lastDay: await lastDay,
    kubernetes,
    withoutKubernetes: withoutKubernetesIn([{ cluster }]),
    pending: await loadPending(context, [cluster], group),
  };
}

async function groupsStatus(
  context: Context,
  all: Member<Entry>[],
  listings: Listing[],
  unread: Unread[],
  names: string[],
): Promise<Status> {
  const members = groupMembers(all);
  const clusters = listings.map(({ cluster }) => cluster);
  const listed = sortRows(members.map(rowFromListing)).slice(0, MOST_ROWS);
  const isAmong = (some: Member[], { cluster, locator }: Member) =>
    some.some((one) => one.cluster === cluster && one.locator.name === locator.name);
  const isAlone = listings.length + unread.length === 1;

  async function readCluster(listing: Listing): Promise<ClusterRows & Pick<Status, 'kubernetes'>> {
    const { cluster } = listing;
    const asked = members.filter((member) => member.cluster === cluster);
    const read = readInFull(
      context,
      listed.filter((row) => row.cluster === cluster),
    );
    const fromListing = membersOf(listing)
      .filter((member) => !isAmong(listed, member))
      .map(rowFromListing);
    if (!isAlone) {
      const whole = await clusterRows(context, cluster, read, fromListing, names);
      return { ...whole, rows: whole.rows.filter((row) => isAmong(asked, row)) };
    }
    const isShown = ({ ref }: Group) => asked.some(({ locator }) => locator.name === ref.name);
    const [detailed, kubernetes] = await Promise.all([
      read,
      readKubernetesStatus(context, cluster, { read, fromListing }, isShown, names),
    ]);
    const rows = [...detailed, ...fromListing.filter((row) => isAmong(asked, row))];
    return {
      cluster,
      rows: withKubernetes(rows, kubernetes),
      pools: poolRowsOf(cluster, kubernetes, names),
      kubernetes,
    };
  }

  const relevant = listings.filter(
    ({ cluster }) => isAlone || names.some(isGlob) || all.some((member) => member.cluster === cluster),
  );
  const onlyPool = all.length === 1 && !names.some(isGlob) ? poolMembers(all)[0]?.locator.pool : undefined;
  const [read, pending] = await Promise.all([
    Promise.all(relevant.map(readCluster)),
    loadPending(context, [...clusters, ...unread.map(({ cluster }) => cluster)], onlyPool),
  ]);
  // Kubernetes may show trouble in a group that AWS's listing ranked low.
  const rows = sortRows(read.flatMap((one) => one.rows));
  return {
    kind: 'groups',
    hasGroups: listings.some(({ entries }) => entries.length),
    pools: sortPoolRows(read.flatMap(({ pools = [] }) => pools)),
    clusters,
    rows: rows.slice(0, MOST_ROWS),
    others: rows.slice(MOST_ROWS),
    unread,
    kubernetes: read[0]?.kubernetes,
    withoutKubernetes: withoutKubernetesIn(read),
    pending,
  };
}

async function readStatus(context: Context, target?: Target): Promise<Status | Refused> {
  if (!target) return fleetStatus(context, context.config.clusters);
  const retype = (other: Target) => formatCommand('status', other);
  const resolved = resolveClusters(context.config, target, retype);
  if (resolved.kind === 'refused') return resolved;
  const { clusters } = resolved;
  const [only] = clusters.length === 1 ? clusters : [];
  if (!only && !target.names.length) return fleetStatus(context, clusters);

  const alone = only && (await listGroups(context, only));
  if (alone?.kind === 'refused') return alone;
  const listed = alone ? [alone] : await Promise.all(listAll(context, clusters).listings);
  const listings = listed.filter((one) => 'entries' in one);
  const unread = listed.filter((one) => 'problem' in one);
  const found =
    target.names.length && listings.length ? await resolveWithPools(context, listings, target, retype) : undefined;
  // A name that matched nothing may belong to a cluster that did not answer.
  if (found?.kind === 'refused' && !unread.length) return found;
  const members: Member<Entry>[] = found
    ? found.kind === 'members'
      ? found.members
      : []
    : listings.flatMap(membersOf);
  const [member] = groupMembers(members);
  return alone && member && namesOneGroup(target)
    ? groupStatus(context, member, alone, target.names)
    : groupsStatus(context, members, listings, unread, target.names);
}

export async function status(context: Context, target?: Target): Promise<Status | Refused> {
  const found = await readStatus(context, target);
  return found.kind === 'refused' || found.kind === 'fleet' ? found : withSleepingGroups(found);
}
