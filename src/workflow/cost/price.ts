import type { Cluster } from '../../core/cluster/cluster.ts';
import type { PriceList } from '../../core/cost/cost.ts';
import { type LaunchSpec, purchaseOptionsOf } from '../../core/cost/launch.ts';
import type { Context } from '../ports.ts';

/** The prices that `hourlyCost` needs for a group. It never throws, but a hanging AWS takes 4 s, so no write may wait for it. */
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
