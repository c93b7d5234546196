// One NodePool's new nodes, while waiting pods are being packed onto them.

import type { Pod, Resources } from '../kubernetes/objects.ts';
import type { Host } from '../kubernetes/placement-model.ts';
import { largestResources, sumResources } from '../kubernetes/resources.ts';
import type { Pool } from '../node-pool/pool.ts';
import { remembered } from '../remembered.ts';
import type { PoolDemand, PoolWithLimits } from './demand.ts';
import type { Judge, NodeKind } from './growing.ts';
import { Growing, RANK } from './growing.ts';
import type { ClusterObjects } from './node-sources.ts';
import type { PoolNodes } from './pool-supply.ts';
import { exceededLimits, poolNodes } from './pool-supply.ts';

/** Instance sizes double, so a pod that outgrows the pool's smallest node takes two, four or eight times as much. */
function wholeNode(capacity: Resources, smallest: Resources): Resources {
  const ratio = Math.max(1, ...['cpu', 'memory'].map((name) => (capacity[name] ?? 0) / (smallest[name] || Infinity)));
  const times = 2 ** Math.ceil(Math.log2(ratio));
  return largestResources([capacity, { cpu: (smallest.cpu ?? 0) * times, memory: (smallest.memory ?? 0) * times }]);
}

export class GrowingPool extends Growing {
  readonly pool: Pool;
  readonly zones: string[];
  readonly isWindows: boolean;
  readonly #isAtCeiling: boolean;
  readonly #nodes: PoolNodes;
  readonly #candidates = new Map<Pod, Host[]>();
  /** The pool's usage once the planned nodes are there. */
  #planned: Resources;
  #isAtLimit = false;

  constructor({ pool, isAtCeiling = false }: PoolWithLimits, objects: ClusterObjects) {
    super(pool.ref.id);
    this.pool = pool;
    this.#isAtCeiling = isAtCeiling;
    this.#nodes = poolNodes(pool.nodePool, objects);
    this.zones = this.#nodes.zones;
    this.isWindows = this.#nodes.isWindows;
    this.#planned = pool.nodePool.used;
  }

  rankFor(pod: Pod): number {
    const { nodePool } = this.pool;
    const node = this.#nodes.capacityOf(this.#candidatesFor(pod)[0]);
    if (!nodePool.isReady) return RANK.cannotLaunch;
    if (exceededLimits(nodePool, [nodePool.used, node]).length) return this.#isAtCeiling ? RANK.atCeiling : RANK.atMax;
    return exceededLimits(nodePool, [this.#planned, node]).length ? RANK.outgrown : RANK.room;
  }

  /** Nothing else reports a launch of Karpenter's that hangs, so a pod counts as waiting until it has its node. */
  isComing(): boolean {
    return false;
  }

  kindFor(pod: Pod, judge: Judge): NodeKind | undefined {
    const host = this.#candidatesFor(pod).find((one) => !judge(one));
    return host && { host, isSized: true };
  }

  override launch(kind: NodeKind): Host {
    const { nodePool } = this.pool;
    const node = this.#nodes.capacityOf(kind.host);
    this.#isAtLimit ||= exceededLimits(nodePool, [nodePool.used, node]).length > 0;
    this.#planned = sumResources([this.#planned, wholeNode(node, this.#nodes.capacityOf())]);
    return super.launch(kind);
  }

  demand(): PoolDemand | undefined {
    const { pool } = this;
    const assigned = this.assigned();
    const inTheWay = exceededLimits(pool.nodePool, [this.#planned]);
    const limitsNeeded = Object.fromEntries(inTheWay.map((name) => [name, this.#planned[name] ?? 0]));
    return assigned && { ...assigned, pool, isAtLimit: this.#isAtLimit, limitsNeeded };
  }

  #candidatesFor(pod: Pod): Host[] {
    return remembered(this.#candidates, pod, () => this.#nodes.hostsFor(pod, '(new)'));
  }
}
