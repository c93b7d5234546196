// Reading a cluster's NodePools.

import type { Cluster } from '../../core/cluster/cluster.ts';
import { readsKubernetes } from '../../core/cluster/cluster.ts';
import type { Read } from '../../core/kubernetes/objects.ts';
import type { Pool } from '../../core/node-pool/pool.ts';
import { poolOf } from '../../core/node-pool/pool.ts';
import type { ReadOptions } from '../kubernetes-port.ts';
import type { Context } from '../ports.ts';

/** A cluster whose Kubernetes is not read has none. */
export async function listPools(
  { kubernetes }: Pick<Context, 'kubernetes'>,
  cluster: Cluster,
  options?: ReadOptions,
): Promise<Read<Pool[]>> {
  if (!readsKubernetes(cluster)) return { kind: 'read', value: [] };
  const read = await kubernetes.nodePools(cluster, options);
  return read.kind === 'read' ? { ...read, value: read.value.map((nodePool) => poolOf(cluster, nodePool)) } : read;
}
