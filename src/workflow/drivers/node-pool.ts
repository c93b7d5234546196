// How a NodePool is read for a change or a restore, and how it is written.

import type { Cluster } from '../../core/cluster/cluster.ts';
import { clusterIdOf, readsKubernetes } from '../../core/cluster/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import type { Read, Unreadable } from '../../core/kubernetes/objects.ts';
import type { Pool, PoolRef } from '../../core/node-pool/pool.ts';
import { POOL_ID_PREFIX } from '../../core/node-pool/pool.ts';
import type { Observation, ResourceReading } from '../../core/resource/resource.ts';
import type { WriteAnswer, WriteEffect } from '../../core/write/send.ts';
import { listPools } from '../pools/list.ts';
import type { Context } from '../ports.ts';
import type { DriverIo, ReadOrder } from './driver-io.ts';
import { unreadable } from './driver-io.ts';

const FOR_A_COUNT = { timeoutMs: 5 * SECOND };

function readingOf(
  cluster: Cluster,
  { resource, clusterId }: ReadOrder<PoolRef>['change'],
  listed: Read<Pool[]>,
): ResourceReading {
  if (!readsKubernetes(cluster))
    return unreadable(`I no longer read Kubernetes in ${cluster.alias} (kubernetes).`, true);
  if (listed.kind === 'unreadable') return unreadable(listed.problem, listed.cause === 'forbidden');
  const pool = listed.value.find(({ ref }) => ref.name === resource.name);
  // Policy goes on counting in the average node that the card counted in.
  if (pool?.ref.id === resource.id)
    return { kind: 'found', pool: { ...pool, ref: { ...pool.ref, nodeSize: resource.nodeSize } } };
  // That a pool is gone or replaced is believed only of the right cluster. A wrong config can look the same.
  if (clusterIdOf(cluster) !== clusterId)
    return unreadable('The config no longer leads to its cluster. Check its name, region and role.', true);
  return pool ? { kind: 'found', pool } : { kind: 'gone' };
}

async function observe(context: Context, cluster: Cluster, orders: ReadOrder<PoolRef>[]): Promise<Observation[]> {
  const at = context.clock.now();
  const followsPods = readsKubernetes(cluster) && orders.some(({ needs }) => needs.pendingPods);
  const [listed, pendingPods] = await Promise.all([
    listPools(context, cluster),
    followsPods ? context.kubernetes.pendingPods(cluster, FOR_A_COUNT) : undefined,
  ]);
  return orders.map(({ change }) => ({ at, reading: readingOf(cluster, change, listed), pendingPods }));
}

const CHANGED: WriteAnswer = {
  kind: 'deferred',
  code: 'conflict',
  problem: 'The NodePool changed just before my write, so I am reading it again.',
};

/** Kubernetes answers a failed test as it answers invalid input, so only another read tells the two apart. */
async function afterInvalid(
  context: Context,
  cluster: Cluster,
  { resource, write }: WriteEffect,
): Promise<WriteAnswer> {
  const read = await context.kubernetes.nodePools(cluster);
  if (read.kind === 'unreadable') return { kind: 'deferred', code: read.cause, problem: read.problem };
  const live = read.value.find(({ uid }) => POOL_ID_PREFIX + uid === resource.id);
  return live?.generation === write.plan.conditional?.generation
    ? { kind: 'refused', code: 'invalid', problem: 'Kubernetes refused the new limits as invalid (422).' }
    : CHANGED;
}

const ANSWERS: Record<Unreadable['cause'], Exclude<WriteAnswer['kind'], 'accepted'>> = {
  unauthorized: 'refused',
  forbidden: 'refused',
  // Without credentials from AWS, the write was never sent.
  aws: 'deferred',
  unreachable: 'unanswered',
  nonsense: 'unanswered',
};

async function send(context: Context, cluster: Cluster, effect: WriteEffect): Promise<WriteAnswer> {
  const { plan, deadline } = effect.write;
  const timeoutMs = deadline - context.clock.now();
  if (timeoutMs <= 0 || !plan.conditional)
    return { kind: 'deferred', code: 'late', problem: 'The time to send the write had passed.' };
  const answer = await context.kubernetes.patchNodePool(cluster, effect.resource.name, plan.conditional.patch, {
    timeoutMs,
  });
  switch (answer.kind) {
    case 'patched':
      return { kind: 'accepted' };
    case 'gone':
    case 'conflict':
      return CHANGED;
    case 'throttled':
      return { kind: 'deferred', code: 'throttled', problem: 'Kubernetes is throttling the bot (429).' };
    case 'invalid':
      return afterInvalid(context, cluster, effect);
    case 'denied':
      return { kind: 'refused', code: 'denied', problem: answer.problem };
    case 'unreadable':
      return { kind: ANSWERS[answer.cause], code: answer.cause, problem: answer.problem };
  }
}

export const nodePoolIo: DriverIo<PoolRef> = { observe, send };
