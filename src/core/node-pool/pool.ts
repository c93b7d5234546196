// A NodePool of Karpenter or Auto Mode, as a resource whose fields are its limits.

import { z } from 'zod';
import type { Cluster } from '../cluster/cluster.ts';
import { accountOf } from '../cluster/cluster.ts';
import type { NodePool, Resources } from '../kubernetes/objects.ts';
import type { Named } from '../names.ts';
import { title } from '../names.ts';
import type { Refusal } from '../phrase.ts';
import { say } from '../phrase.ts';
import { bytesIn, GIB, memoryUnitOf } from '../quantity.ts';
import type { Field, LimitField, Notation } from '../sizes.ts';
import { formatValue, LIMIT_FIELDS, plural, UNLIMITED } from '../sizes.ts';

/** Each field's key in `spec.limits` and in `status.resources`. */
export const LIMIT_KEYS: Record<LimitField, string> = {
  cpu: 'cpu',
  memory: 'memory',
  gpu: 'nvidia.com/gpu',
  nodes: 'nodes',
};

const limitsSchema = z.object({ cpu: z.number(), memory: z.number(), gpu: z.number(), nodes: z.number() });
/** CPU is in cores, and memory in bytes. */
export type Limits = z.infer<typeof limitsSchema>;

/** What a node counts for where the pool's nodes do not say. */
export const DEFAULT_NODE: Limits = { cpu: 4, memory: 16 * GIB, gpu: 1, nodes: 1 };

/** What stays the same about a pool, and is stored with a change to it. */
export const poolRefSchema = z.object({
  /** `nodepool:` and the pool's uid. Locks and timelines are keyed by it. */
  id: z.string(),
  kind: z.literal('node-pool'),
  /** The cluster as people type it. */
  cluster: z.string(),
  name: z.string(),
  shortNames: z.array(z.string()),
  label: z.string(),
  /** Empty if the config names no account. */
  account: z.string(),
  region: z.string(),
  /** Policy counts a pool's capacity in nodes. */
  unit: z.literal('nodes'),
  /** The pool's average node. A change keeps the one from its preview. */
  nodeSize: limitsSchema,
  /** The unit in which the pool's memory limit is written. */
  memoryUnit: z.string().optional(),
});
export type PoolRef = z.infer<typeof poolRefSchema>;

/** A pool as it is right now. `sizes` are its limits, and `nodePool` is what Kubernetes gave. */
export type Pool = { ref: PoolRef; sizes: Limits; usage: Limits; nodePool: NodePool };

/** A pool as a cluster's listing shows it. */
export type PoolEntry = Named & { kind: 'node-pool'; sizes: Limits; pool: Pool };

export const POOL_ID_PREFIX = 'nodepool:';
const BUILT_IN = ['system', 'general-purpose'];

export const isPool = <Thing extends { kind: string }>(thing: Thing): thing is Extract<Thing, { kind: 'node-pool' }> =>
  thing.kind === 'node-pool';

export const limitsFrom = (valueFor: (field: LimitField) => number): Limits => ({
  cpu: valueFor('cpu'),
  memory: valueFor('memory'),
  gpu: valueFor('gpu'),
  nodes: valueFor('nodes'),
});

/** Converts amounts by Kubernetes's names to fields. A field that has no amount gets `missing`. */
export const asLimits = (amounts: Resources, missing = 0) =>
  limitsFrom((field) => {
    const amount = amounts[LIMIT_KEYS[field]];
    return amount === undefined ? missing : Math.min(field === 'cpu' ? amount / 1000 : amount, UNLIMITED - 1);
  });

export function poolOf({ alias, region, accountId, roleArn = '' }: Cluster, nodePool: NodePool): Pool {
  const { name, uid, limits, limitSpellings, used } = nodePool;
  const usage = asLimits(used);
  const ref: PoolRef = {
    id: POOL_ID_PREFIX + uid,
    kind: 'node-pool',
    cluster: alias,
    name,
    shortNames: [],
    label: name,
    // A cluster in another account than `accountId` is never read.
    account: accountId ?? accountOf(roleArn),
    region,
    unit: 'nodes',
    nodeSize: limitsFrom((field) => (usage.nodes && usage[field] ? usage[field] / usage.nodes : DEFAULT_NODE[field])),
    memoryUnit: memoryUnitOf(String(limitSpellings.memory)),
  };
  return { ref, sizes: asLimits(limits, UNLIMITED), usage, nodePool };
}

export const poolEntryOf = (pool: Pool): PoolEntry => ({
  kind: 'node-pool',
  name: pool.ref.name,
  shortNames: [],
  sizes: pool.sizes,
  pool,
});

/** The fields on which the pool has a limit. */
export const limitedFields = ({ sizes }: Pool) => LIMIT_FIELDS.filter((field) => sizes[field] !== UNLIMITED);

export const isBuiltIn = ({ name, nodeClassGroup }: NodePool) =>
  nodeClassGroup === 'eks.amazonaws.com' && BUILT_IN.includes(name);

/** Returns why the pool's limits cannot be changed, or undefined if they can. */
export function poolUnavailableReason({ ref, nodePool }: Pool): Refusal | undefined {
  const name = title(ref);
  if (isBuiltIn(nodePool))
    return {
      code: 'operated',
      text: say`${name} is a built-in NodePool of Auto Mode, and EKS lets nobody change it. For other limits, create a NodePool of your own.`,
    };
  if (nodePool.replicas !== undefined)
    return {
      code: 'static-pool',
      text: say`${name} is a static NodePool: it keeps ${plural(nodePool.replicas, 'node')} (spec.replicas), whatever pods wait. To resize it: ${{ literal: `kubectl scale nodepool ${ref.name} --replicas=N` }}`,
    };
  return nodePool.isDeleting ? { code: 'unavailable', text: say`${name} is being deleted.` } : undefined;
}

/** An amount that is in use. Memory is rounded, because a node's capacity is no round number. */
export function formatUsage(field: Field, amount: number, { memoryUnit = 'Gi' }: Notation): string {
  if (field !== 'memory' || amount === 0) return String(amount);
  const unit = amount < bytesIn(memoryUnit) && bytesIn(memoryUnit) > GIB ? 'Gi' : memoryUnit;
  const inUnit = amount / bytesIn(unit);
  return `${Number(inUnit < 10 ? inUnit.toPrecision(2) : inUnit.toFixed(0))}${unit}`;
}

/** As in "6 of 100 cpu". A pool with no limit still shows the CPUs that it uses. */
export function usageAgainstLimits(pool: Pool): string[] {
  const { ref, sizes, usage } = pool;
  const limits = limitedFields(pool).map(
    (field) => `${formatUsage(field, usage[field], ref)} of ${formatValue(field, sizes[field], ref)} ${field}`,
  );
  const nodes = sizes.nodes === UNLIMITED ? [plural(usage.nodes, 'node')] : [];
  return [...(limits.length ? limits : [`${usage.cpu} cpu, no limits`]), ...nodes];
}
