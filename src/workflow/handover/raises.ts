// The lasting raises of the last 7 days. The timelines say which resources to look at, and their histories by whom and how far.

import type { Cluster } from '../../core/cluster/cluster.ts';
import type { PriceList } from '../../core/cost/cost.ts';
import { SECOND } from '../../core/duration.ts';
import {
  hasLastingValueSince,
  RAISES_LISTED_FOR,
  type StandingRaise,
  standingRaises,
} from '../../core/handover/lasting-raises.ts';
import { costOfPoolRaises, costOfRaises, type RaiseCost } from '../../core/handover/raise-cost.ts';
import { groupBy } from '../../core/lists.ts';
import { type OwnerSummary, ownerSummaryOf } from '../../core/node-group/owner.ts';
import { poolOwnerSummary } from '../../core/node-pool/owner.ts';
import { isPool } from '../../core/node-pool/pool.ts';
import type { Request } from '../../core/request/request.ts';
import type { Resource, ResourceRef, Timeline } from '../../core/resource/resource.ts';
import { isGroup } from '../../core/resource/resource.ts';
import { asWoken } from '../../core/sleep/refusal.ts';
import { readPrices } from '../cost/price.ts';
import { loadAll } from '../engine/kind.ts';
import type { Context } from '../ports.ts';
import { indexes } from '../records/keys.ts';
import { HISTORY_LENGTH, REQUESTS } from '../records/requests.ts';
import { timelinesChangedSince } from '../records/timelines.ts';
import type { Entry } from '../status/pending.ts';
import type { FleetStatus } from '../status/status.ts';

/** A price that takes longer than this is left out. It is then in the cache for the next handover. */
const PRICES_WITHIN = 2 * SECOND;

/**
 * `isUnchecked`: it is not known whether the resource still has the value.
 * `cost` is that of the whole change, so it is the same for each of the change's raises.
 */
type CheckedRaise = StandingRaise & { owner?: OwnerSummary; isUnchecked: boolean; cost?: RaiseCost };

/** What still stands of one request. */
export type LastingRaise = Entry & { raises: CheckedRaise[] };

/** A resource that the bot has lately changed for good, with the recent requests of its cluster. */
type ChangedResource = { cluster: Cluster; timeline: Timeline; requests: Request[]; prices?: PriceList };

const launchOf = (ref: ResourceRef) => (isPool(ref) ? undefined : ref.launch);

async function loadChangedIn(context: Context, cluster: Cluster, since: number, pricesDeadline: Promise<void>) {
  const timelines = await timelinesChangedSince(context, cluster, since);
  const changed = timelines.filter(({ tracks }) => hasLastingValueSince(tracks, since));
  const histories = await Promise.all(
    changed.map(({ clusterId, resource }) =>
      context.store.latest(indexes.history(clusterId, resource.name), HISTORY_LENGTH),
    ),
  );
  const requests = await loadAll(
    context,
    REQUESTS,
    histories.flat().filter(({ score }) => score >= since),
  );
  const priced = changed.map(async (timeline): Promise<ChangedResource> => {
    const launch = launchOf(timeline.resource);
    const prices = launch && (await Promise.race([readPrices(context, cluster, launch), pricesDeadline]));
    return { cluster, timeline, requests, prices: prices ?? undefined };
  });
  return Promise.all(priced);
}

export async function loadChangedResources(context: Context, clusters: Cluster[]): Promise<ChangedResource[]> {
  const since = context.clock.now() - RAISES_LISTED_FOR;
  const pricesDeadline = context.clock.sleep(PRICES_WITHIN);
  return (await Promise.all(clusters.map((cluster) => loadChangedIn(context, cluster, since, pricesDeadline)))).flat();
}

/** The resource as the fleet's status saw it. `live` is missing if that could not be read. */
function seenIn(
  fleet: FleetStatus,
  cluster: Cluster,
  ref: ResourceRef,
): { live?: Resource; owner?: OwnerSummary } | 'gone' {
  const { rows, pools } = fleet.clusters.find((one) => one.cluster === cluster) ?? {};
  if (isPool(ref)) {
    const pool = pools?.find((row) => row.pool.ref.id === ref.id)?.pool;
    return pools && !pool ? 'gone' : { live: pool, owner: pool && poolOwnerSummary(cluster, pool) };
  }
  const row = rows?.find(({ locator }) => locator.kind === ref.kind && locator.name === ref.name);
  const group = row?.reading.kind === 'found' ? row.reading.group : undefined;
  return rows && !row ? 'gone' : { live: group, owner: group && ownerSummaryOf(cluster, group) };
}

/** Such a raise only takes back what the bot had lowered, so an owner has nothing to undo. */
const isReturn = ({ change, field, to }: StandingRaise) => to === change.replaced?.[field]?.lasting.before?.first;

function checkRaises({ cluster, timeline, requests, prices = {} }: ChangedResource, fleet: FleetStatus) {
  const { resource, tracks } = timeline;
  const seen = seenIn(fleet, cluster, resource);
  if (seen === 'gone') return [];
  // A raise of a sleeping group comes back with the wake.
  const live = seen.live && isGroup(seen.live) ? asWoken(fleet.pending?.sleeps ?? [], seen.live, resource) : seen.live;
  const raises = standingRaises(resource.id, requests, tracks, live?.sizes);
  const launch = launchOf(resource);
  const ofChange = ({ change }: StandingRaise) => raises.filter((other) => other.change === change);
  return raises.map(
    (raise): CheckedRaise => ({
      ...raise,
      // A listing lacks a managed group's own tags, which the preview had.
      owner: isReturn(raise) ? undefined : (seen.owner ?? raise.change.owner),
      isUnchecked: !seen.live,
      cost: isPool(raise.change.resource)
        ? costOfPoolRaises(ofChange(raise), raise.change.resource)
        : launch && costOfRaises(ofChange(raise), launch, prices),
    }),
  );
}

/** Newest first. */
export function lastingRaises(changed: ChangedResource[], fleet: FleetStatus): LastingRaise[] {
  const all = changed.flatMap((one) => checkRaises(one, fleet)).sort((a, b) => b.at - a.at);
  return [...groupBy(all, ({ request }) => request.id).values()].flatMap((raises) =>
    raises[0]
      ? [{ request: raises[0].request, changes: [...new Set(raises.map(({ change }) => change))], raises }]
      : [],
  );
}
