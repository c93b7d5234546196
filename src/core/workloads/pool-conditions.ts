// How a NodePool stands: the pods that wait for it, and its nodes that take none.

import { NODE_POOL } from '../kubernetes/labels.ts';
import { groupBy } from '../lists.ts';
import type { NotReadyNode, Trouble } from '../node-group/trouble.ts';
import type { Pool } from '../node-pool/pool.ts';
import type { NodesAndDemand, PoolDemand } from './demand.ts';
import { demandForPool } from './demand.ts';

export type PoolCondition = { pool: Pool; need?: PoolDemand; notReady?: NotReadyNode[]; cordoned?: string[] };

export function poolConditions({ pools = [], nodes, demand }: Pick<NodesAndDemand, 'pools' | 'nodes' | 'demand'>) {
  const byPool = groupBy(pools.length ? nodes : [], ({ labels }) => labels[NODE_POOL]);
  return pools.map((pool): PoolCondition => {
    const own = byPool.get(pool.ref.name) ?? [];
    return {
      pool,
      need: demandForPool(demand, pool),
      // Karpenter starts nodes all day, so one that is still starting is not named.
      notReady: own
        .filter(({ hasFailed }) => hasFailed)
        .map(({ name, instanceId = name }) => ({ id: instanceId, name })),
      cordoned: own.flatMap(({ name, isCordoned }) => (isCordoned ? name : [])),
    };
  });
}

/** The pool's worst trouble. A pool that is full is in no trouble until pods wait for it. */
export function poolTroubleOf({ pool, need, notReady }: PoolCondition): Trouble | undefined {
  if (notReady?.length) return 'not_ready';
  if (need) return 'pods_waiting';
  return pool.nodePool.isReady || pool.nodePool.isDeleting ? undefined : 'unhealthy';
}
