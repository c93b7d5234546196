// Reading a cluster's NodePools.

import type { Cluster } from '../../core/cluster/cluster.ts';
import { accountOf, readsKubernetes } from '../../core/cluster/cluster.ts';
import type { Unreadable } from '../../core/kubernetes/objects.ts';
import type { Pool } from '../../core/node-pool/pool.ts';
import { poolOf } from '../../core/node-pool/pool.ts';
import type { ReadOptions } from '../kubernetes-port.ts';
import type { Context, Purpose } from '../ports.ts';

export type ListedPools = { kind: 'pools'; pools: Pool[] } | Unreadable;

/** AWS is asked for the account only where the config has an `accountId` to compare it with. */
async function accountFor({ fleet }: Context, cluster: Cluster, purpose: Purpose): Promise<string | undefined> {
  return cluster.accountId ? fleet.account(cluster, purpose) : accountOf(cluster.roleArn ?? '');
}

/** Lists the pools to plan a change. A cluster whose Kubernetes is not read has none. */
export async function listPools(
  context: Context,
  cluster: Cluster,
  purpose: Purpose = 'preview',
  options?: ReadOptions,
): Promise<ListedPools> {
  if (!readsKubernetes(cluster)) return { kind: 'pools', pools: [] };
  const [read, account] = await Promise.all([
    context.kubernetes.nodePools(cluster, options),
    accountFor(context, cluster, purpose),
  ]);
  if (read.kind === 'unreadable') return read;
  if (account === undefined)
    return { kind: 'unreadable', cause: 'aws', problem: 'AWS did not say which account this Kubernetes is in.' };
  return { kind: 'pools', pools: read.value.map((nodePool) => poolOf(cluster, nodePool, account)) };
}
