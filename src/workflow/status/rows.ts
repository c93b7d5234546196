// Finds what is in trouble among many groups, in few calls: the listing shows most, and only some groups are read in full.
import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Locator } from '../../core/node-group/group.ts';
import { shortBy } from '../../core/node-group/shortage.ts';
import { byTrouble, type GroupCondition } from '../../core/node-group/trouble.ts';
import type { Member } from '../../core/target/members.ts';
import { clustersOf } from '../groups/find.ts';
import type { Context } from '../ports.ts';

/** `isFromAsgOnly` means that EKS was not asked, so the group's health is not known. */
export type StatusRow = Member & GroupCondition & { isFromAsgOnly?: boolean };

export function rowFromListing({ cluster, locator }: Member): StatusRow {
  const { fromAsg, label } = locator;
  if (!fromAsg)
    return {
      cluster,
      locator,
      reading: { kind: 'unreadable', problem: 'No tag leads to its Auto Scaling group.', lasting: false },
      isFromAsgOnly: true,
    };
  return {
    cluster,
    locator,
    reading: { kind: 'found', group: { ...fromAsg, ref: { ...fromAsg.ref, label } } },
    isFromAsgOnly: locator.kind === 'managed',
  };
}

export const isShortOrUnread = ({ reading }: StatusRow) => reading.kind !== 'found' || shortBy(reading.group) > 0;

export const sortRows = (rows: StatusRow[]) =>
  rows.toSorted(
    (a, b) =>
      byTrouble(a, b) ||
      a.cluster.alias.localeCompare(b.cluster.alias, 'en', { numeric: true }) ||
      a.locator.label.localeCompare(b.locator.label, 'en', { numeric: true }),
  );

async function readInFullIn({ fleet }: Context, cluster: Cluster, rows: StatusRow[]): Promise<StatusRow[]> {
  const unread = rows.filter(({ isFromAsgOnly }) => isFromAsgOnly);
  const readings = fleet.read(
    cluster,
    unread.map(({ locator }): Locator => locator),
  );
  return Promise.all(
    rows.map(async (row) => {
      const seen = row.reading.kind === 'found' ? row.reading.group : undefined;
      const [full, shortage] = await Promise.all([
        readings.then((all) => all[unread.indexOf(row)]),
        seen && shortBy(seen) ? fleet.shortage(cluster, seen.ref.asgName) : undefined,
      ]);
      // What the listing showed still stands when EKS cannot be asked.
      if (!full || (full.kind !== 'found' && seen)) return { ...row, shortage };
      return { ...row, reading: full, shortage, isFromAsgOnly: false };
    }),
  );
}

/** Adds EKS's view and the cause of a shortage, at a call or two for each row. */
export async function readInFull(context: Context, rows: StatusRow[]): Promise<StatusRow[]> {
  const done = clustersOf(rows).map((cluster) =>
    readInFullIn(
      context,
      cluster,
      rows.filter((row) => row.cluster === cluster),
    ),
  );
  return (await Promise.all(done)).flat();
}
