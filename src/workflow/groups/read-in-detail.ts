// All that a card or a group's status reads from AWS, in one wave of calls.
import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Reading } from '../../core/node-group/group.ts';
import { shortBy } from '../../core/node-group/shortage.ts';
import type { PreviewContext } from '../../core/node-group/warnings.ts';
import type { Member } from '../../core/target/members.ts';
import type { Context } from '../ports.ts';
import { clustersOf, locatorsIn } from './find.ts';

export type DetailedReading = Member & { reading: Reading } & Pick<
    PreviewContext,
    'scheduled' | 'isRefreshing' | 'shortage'
  >;

/** EKS starts no instance refresh on a managed group, so a larger card does not spend a call on each to ask. */
const MOST_ASKED_OF_REFRESH = 10;

function readCluster({ fleet }: Context, cluster: Cluster, members: Member[]): Promise<DetailedReading>[] {
  const locators = locatorsIn(members, cluster);
  const readings = fleet.read(cluster, locators);
  return locators.map(async (locator, index) => {
    const mayRefresh = locator.kind !== 'managed' || members.length <= MOST_ASKED_OF_REFRESH;
    const readSchedulesAndRefresh = (asgName: string) =>
      Promise.all([fleet.scheduledActions(cluster, asgName), mayRefresh && fleet.isRefreshing(cluster, asgName)]);
    // Start these reads at once if a tag named the ASG. Otherwise they wait until the group has been read.
    const early = locator.asgName ? readSchedulesAndRefresh(locator.asgName) : undefined;
    const reading = (await readings)[index] ?? { kind: 'gone' as const };
    if (reading.kind !== 'found') return { cluster, locator, reading };
    const { asgName } = reading.group.ref;
    const [[scheduled, isRefreshing], shortage] = await Promise.all([
      (asgName === locator.asgName && early) || readSchedulesAndRefresh(asgName),
      shortBy(reading.group) ? fleet.shortage(cluster, asgName) : undefined,
    ]);
    return { cluster, locator, reading, scheduled, isRefreshing: isRefreshing || undefined, shortage };
  });
}

export const readInDetail = (context: Context, members: Member[]) =>
  Promise.all(clustersOf(members).flatMap((cluster) => readCluster(context, cluster, members)));
