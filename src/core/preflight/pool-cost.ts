// What a NodePool's higher limits may cost. Karpenter chooses the instance types, so a limit is counted in average nodes.
import { hourlyCost, type PriceList } from '../cost/cost.ts';
import { ALL_ON_DEMAND, ALL_SPOT, type LaunchSpec, purchaseOptionsOf, type Span } from '../cost/launch.ts';
import { sumOf } from '../cost/range.ts';
import { ZONE } from '../kubernetes/labels.ts';
import type { Node } from '../kubernetes/objects.ts';
import type { PoolRef } from '../node-pool/pool.ts';
import { fieldMovesOf, type Plan } from '../plan.ts';
import { isLimitField, UNLIMITED } from '../sizes.ts';
import type { GroupFacts } from './facts.ts';

/** How many average nodes the raised limits newly allow at most. Undefined if there are none, or if a limit is lifted. */
export function nodesAllowedBy(plan: Plan, { nodeSize }: PoolRef): Span | undefined {
  const counts = fieldMovesOf(plan).flatMap(({ field, from, to }) =>
    isLimitField(field) && to > from ? [to === UNLIMITED ? Infinity : (to - from) / nodeSize[field]] : [],
  );
  const most = Math.max(0, ...counts);
  return most > 0 && most < Infinity ? { from: 0, to: most } : undefined;
}

/** What a running node is, by its labels. */
export function launchOfNode({ labels }: Node): LaunchSpec {
  const [name, zone] = [labels['node.kubernetes.io/instance-type'], labels[ZONE]];
  return {
    types: name ? [{ name }] : [],
    unit: 'nodes',
    onDemand: labels['karpenter.sh/capacity-type'] === 'spot' ? ALL_SPOT : ALL_ON_DEMAND,
    os: labels['kubernetes.io/os'] === 'windows' ? 'windows' : 'linux',
    zones: zone ? [zone] : [],
    subnets: [],
  };
}

/** Undefined for a pool without nodes, or with a node whose price is not known. */
export function averageNodeOf(nodes: { launch: LaunchSpec; prices: PriceList }[]): GroupFacts['averageNode'] {
  const costs = nodes.flatMap(({ launch, prices }) => hourlyCost(launch, { from: 0, to: 1 }, prices) ?? []);
  if (!nodes.length || costs.length < nodes.length) return undefined;
  const options = [...new Set(nodes.flatMap(({ launch }) => purchaseOptionsOf(launch)))].sort();
  return { hourly: sumOf(costs).high / nodes.length, options };
}
