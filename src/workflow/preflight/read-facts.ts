// Reads what the preflight rules need for one request. All reads start at once, and the port shares those that are equal.
import { capacityChangeIn, leastDesiredAtStart } from '../../core/card/preflight.ts';
import type { Cluster } from '../../core/cluster/cluster.ts';
import { type LaunchSpec, purchaseOptionsOf } from '../../core/cost/launch.ts';
import { NODE_POOL } from '../../core/kubernetes/labels.ts';
import type { GroupRef } from '../../core/node-group/group.ts';
import { isPool, type PoolRef } from '../../core/node-pool/pool.ts';
import type { GroupFacts } from '../../core/preflight/facts.ts';
import { grows } from '../../core/preflight/planned-group.ts';
import { averageNodeOf, launchOfNode } from '../../core/preflight/pool-cost.ts';
import { quotaFor } from '../../core/preflight/quota.ts';
import { type Change, clusterOf } from '../../core/request/change.ts';
import { isOpen, type Request } from '../../core/request/request.ts';
import { isGroup, sameResource } from '../../core/resource/resource.ts';
import { readPrices } from '../cost/price.ts';
import type { Context } from '../ports.ts';

/** Reads each key, and leaves out those that have no answer. */
async function readEach<T>(keys: string[], read: (key: string) => Promise<T | undefined>): Promise<Record<string, T>> {
  const values = await Promise.all(keys.map(read));
  return Object.fromEntries(keys.flatMap((key, index) => (values[index] === undefined ? [] : [[key, values[index]]])));
}

/** The preview's desired serves for a new card. An approved start may have waited for days, so its group is read again. */
async function readDesired({ fleet }: Context, cluster: Cluster, request: Request, change: Change, ref: GroupRef) {
  if (request.state !== 'scheduled') return (change.start?.live ?? change.preview.before).desired;
  const [reading = { kind: 'gone' }] = await fleet.read(cluster, [ref], 'background');
  const found = sameResource(ref, reading);
  return 'resource' in found && isGroup(found.resource) ? found.resource.sizes.desired : undefined;
}

async function readLimits({ preflight }: Context, cluster: Cluster, launch: LaunchSpec) {
  const codes = purchaseOptionsOf(launch).flatMap((option) => quotaFor(launch, option)?.code ?? []);
  const types = launch.types.map(({ name }) => name);
  const [quotas, freeAddresses, offerings] = await Promise.all([
    readEach(codes, (code) => preflight.quotaUsage(cluster, code)),
    readEach(launch.subnets, (id) => preflight.freeAddresses(cluster, id)),
    readEach(types, (type) => preflight.zonesOffering(cluster, type)),
  ]);
  return { quotas, freeAddresses, offerings };
}

async function readPool(context: Context, cluster: Cluster, { name }: PoolRef): Promise<GroupFacts | undefined> {
  const read = await context.kubernetes.nodes(cluster);
  if (read.kind !== 'read') return undefined;
  const launches = read.value.filter(({ labels }) => labels[NODE_POOL] === name).map(launchOfNode);
  const nodes = launches.map(async (launch) => ({ launch, prices: await readPrices(context, cluster, launch) }));
  return { prices: {}, averageNode: averageNodeOf(await Promise.all(nodes)) };
}

async function readChange(context: Context, request: Request, change: Change): Promise<GroupFacts | undefined> {
  const { resource } = change;
  const cluster = clusterOf(context.config, change);
  const capacity = capacityChangeIn(change);
  if (!cluster?.preflight) return undefined;
  if (isPool(resource)) return capacity.allowed && readPool(context, cluster, resource);
  const { launch, asgName } = resource;
  if (!launch) return undefined;
  const mayGrow = grows(capacity) || leastDesiredAtStart(change) > 0;
  const mayMeetLimits = isOpen(request) && mayGrow;
  const isAlone = request.changes.length + request.unchanged.length === 1;
  const [prices, limits, desired, history] = await Promise.all([
    mayGrow || capacity.removed ? readPrices(context, cluster, launch) : {},
    mayMeetLimits ? readLimits(context, cluster, launch) : undefined,
    mayMeetLimits ? readDesired(context, cluster, request, change, resource) : undefined,
    isOpen(request) && isAlone ? context.preflight.desiredHistory(cluster, asgName) : undefined,
  ]);
  return { prices, ...limits, desired, history };
}

export function readFacts(context: Context, request: Request): Promise<Record<string, GroupFacts>> {
  const changes = new Map(request.changes.map((change) => [change.resource.id, change]));
  return readEach([...changes.keys()], async (id) => {
    const change = changes.get(id);
    return change && readChange(context, request, change);
  });
}
