import type { Cluster } from '../../core/cluster/cluster.ts';
import { hourlyCost, type PriceList } from '../../core/cost/cost.ts';
import { type LaunchSpec, purchaseOptionsOf } from '../../core/cost/launch.ts';
import type { Range } from '../../core/cost/range.ts';
import type { Context } from '../ports.ts';

export async function readPrices({ preflight }: Context, cluster: Cluster, launch: LaunchSpec): Promise<PriceList> {
  const options = launch.isCapacityBlock ? [] : purchaseOptionsOf(launch);
  const entries = launch.types.map(async ({ name }) => {
    const [size, onDemand, spot] = await Promise.all([
      preflight.instanceSize(cluster, name),
      options.includes('on-demand') ? preflight.onDemandPrice(cluster, name, launch.os) : undefined,
      options.includes('spot') ? preflight.spotPrices(cluster, name, launch.os) : undefined,
    ]);
    return [name, { size, onDemand, spot }] as const;
  });
  return Object.fromEntries(await Promise.all(entries));
}

/**
 * What `count` nodes of a group cost an hour at list price, on top of its first `above`. Both are in the group's unit.
 * Undefined if the price is not known. It never throws, but a hanging AWS takes 4 s, so no write may wait for it.
 */
export async function priceOfNodes(
  context: Context,
  cluster: Cluster,
  { launch }: { launch?: LaunchSpec },
  count: number,
  above = 0,
): Promise<Range | undefined> {
  if (!launch) return undefined;
  return hourlyCost(launch, { from: above, to: above + count }, await readPrices(context, cluster, launch));
}
