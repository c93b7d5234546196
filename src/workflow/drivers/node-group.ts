// How a node group is read for a change or a restore, and how it is written.

import { type Cluster, readsKubernetes } from '../../core/cluster/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import type { GroupRef, Reading } from '../../core/node-group/group.ts';
import { withBotInstances } from '../../core/node-group/own-node.ts';
import { shortBy } from '../../core/node-group/shortage.ts';
import type { Observation } from '../../core/resource/resource.ts';
import type { CloudTrailActor, Context } from '../ports.ts';
import { loadReplicaInstances } from '../replicas/instances.ts';
import type { DriverIo, ReadOrder } from './driver-io.ts';
import { unreadable } from './driver-io.ts';

/** A count can do without Kubernetes, so it does not wait long for it. */
const FOR_A_COUNT = { timeoutMs: 5 * SECOND };

/** That a group is gone or replaced is believed only of the right cluster in the right account. A wrong config can look the same. */
async function verified(
  { fleet }: Context,
  cluster: Cluster,
  { resource, clusterId }: ReadOrder<GroupRef>['change'],
  reading: Reading,
  actor: CloudTrailActor,
): Promise<Reading> {
  if (reading.kind === 'unreadable' || (reading.kind === 'found' && reading.group.ref.id === resource.id))
    return reading;
  const [, region, name] = clusterId.split('/');
  const misconfigured = unreadable(
    `The config no longer leads to ${name} in ${region}, in account ${resource.account}. Check its name, region and role.`,
    true,
  );
  if (region !== cluster.region || name !== cluster.name) return misconfigured;
  const [account, listing] = await Promise.all([fleet.account(cluster, actor), fleet.list(cluster, actor)]);
  if (account && account !== resource.account) return misconfigured;
  if ('problem' in listing) return unreadable(listing.problem);
  return account ? reading : unreadable('It seems to be gone, but I could not check which account I am in.');
}

async function observe(
  context: Context,
  cluster: Cluster,
  orders: ReadOrder<GroupRef>[],
  actor: CloudTrailActor,
): Promise<Observation[]> {
  const { fleet, kubernetes, clock } = context;
  // An update is asked about before its group, so that a read after "Successful" is sure to be the later one.
  const updates = await Promise.all(
    orders.map(({ change, needs }) =>
      needs.updateId ? fleet.updateStatus(cluster, change.resource, needs.updateId) : undefined,
    ),
  );
  const at = clock.now();
  const worthReading = orders.filter((_, index) => updates[index]?.kind !== 'running');
  const isNeeded = (what: 'count' | 'pendingPods' | 'autoscaler') =>
    readsKubernetes(cluster) && orders.some(({ needs }) => needs[what]);
  const [readings, nodes, pendingPods, published, replicaInstances] = await Promise.all([
    fleet.read(
      cluster,
      worthReading.map(({ change }) => change.resource),
      actor,
    ),
    isNeeded('count') ? kubernetes.nodes(cluster, FOR_A_COUNT) : undefined,
    isNeeded('pendingPods') ? kubernetes.pendingPods(cluster, FOR_A_COUNT) : undefined,
    isNeeded('autoscaler') ? kubernetes.autoscaler(cluster, FOR_A_COUNT) : undefined,
    orders.some(({ needs }) => needs.isBeginning) ? loadReplicaInstances(context) : [],
  ]);
  const autoscaler = published?.kind === 'read' ? published.value : undefined;
  return Promise.all(
    orders.map(async (order, index) => {
      const read = readings[worthReading.indexOf(order)] ?? unreadable('EKS is still updating it.');
      const reading = await verified(
        context,
        cluster,
        order.change,
        read.kind === 'found' ? { ...read, group: withBotInstances(read.group, replicaInstances) } : read,
        actor,
      );
      const isShort = order.needs.count && reading.kind === 'found' && shortBy(reading.group) > 0;
      const shortage = isShort ? await fleet.shortage(cluster, reading.group.ref.asgName, actor) : undefined;
      return { at, reading, update: updates[index], shortage, nodes, pendingPods, autoscaler };
    }),
  );
}

export const nodeGroupIo: DriverIo<GroupRef> = {
  observe,
  send: ({ fleet }, cluster, { resource, write }, actor) => fleet.send(cluster, resource, write, actor),
};
