// Finds what is in trouble among many groups, in few calls: the listing shows most, and only some groups are read in full.
import type { Cluster } from '../../core/cluster.ts';
import type { Locator } from '../../core/group.ts';
import type { Member } from '../../core/target/members.ts';
import { shortBy } from '../../core/trouble/shortage.ts';
import { byTrouble, type Condition } from '../../core/trouble/trouble.ts';
import { clustersOf } from '../commands/lookup.ts';
import type { Context } from '../ports.ts';

/** `isGlance`: EKS was not asked, so its health is not known. */
export type Row = Member & Condition & { isGlance?: boolean };

export function glanceAt({ cluster, locator }: Member): Row {
  const { glance, label } = locator;
  if (!glance)
    return {
      cluster,
      locator,
      reading: { kind: 'unreadable', problem: 'No tag leads to its Auto Scaling group.', lasting: false },
      isGlance: true,
    };
  return {
    cluster,
    locator,
    reading: { kind: 'found', group: { ...glance, ref: { ...glance.ref, label } } },
    isGlance: locator.kind === 'managed',
  };
}

export const isShort = ({ reading }: Row) => reading.kind !== 'found' || shortBy(reading.group) > 0;

export const sortRows = (rows: Row[]) =>
  rows.toSorted(
    (a, b) =>
      byTrouble(a, b) ||
      a.cluster.alias.localeCompare(b.cluster.alias, 'en', { numeric: true }) ||
      a.locator.label.localeCompare(b.locator.label, 'en', { numeric: true }),
  );

async function completeIn({ fleet }: Context, cluster: Cluster, rows: Row[]): Promise<Row[]> {
  const unread = rows.filter(({ isGlance }) => isGlance);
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
      return { ...row, reading: full, shortage, isGlance: false };
    }),
  );
}

/** Adds EKS's view and the cause of a shortage, at a call or two for each row. */
export async function complete(context: Context, rows: Row[]): Promise<Row[]> {
  const done = clustersOf(rows).map((cluster) =>
    completeIn(
      context,
      cluster,
      rows.filter((row) => row.cluster === cluster),
    ),
  );
  return (await Promise.all(done)).flat();
}
