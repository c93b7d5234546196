// What the demo's page shows of the sandbox.

import type { Node } from '../../core/kubernetes/objects.ts';
import { amountOf } from '../../core/quantity.ts';
import type { SandboxAsg } from '../aws/asg.ts';
import { SandboxNodegroup } from '../aws/nodegroup.ts';
import type { SandboxPod } from '../kubernetes/model.ts';
import type { LiveGroup, LiveKubernetes, LivePool, PodState, Snapshot } from '../page/protocol.ts';
import { EXTERNAL_EVENTS, type ShopCluster, shortName } from './shop.ts';
import { CHANNEL, EXAMPLE_NODE, EXAMPLES, VISITORS, type World } from './world.ts';

function stateOf({ isReady, evictedAt }: SandboxPod, isNodeReady: boolean): PodState {
  if (!isNodeReady) return 'down';
  if (evictedAt !== undefined) return 'terminating';
  return isReady ? 'Ready' : 'starting';
}

function kubernetesOf({ model }: ShopCluster, workload: ShopCluster['orders'], nodes: Node[]): LiveKubernetes {
  const pods = model.pods().filter((pod) => pod.workload === workload.name);
  return {
    workload: workload.name,
    replicas: workload.replicas,
    ready: pods.filter(({ isReady }) => isReady).length,
    pending: pods.filter(({ node }) => !node).length,
    nodes: nodes.map(({ name, isReady, isCordoned }) => ({
      name: shortName(name),
      isReady,
      isCordoned,
      pods: pods.filter(({ node }) => node === name).map((pod) => stateOf(pod, isReady)),
    })),
  };
}

function liveGroup(cluster: string, group: SandboxAsg, shop?: ShopCluster): LiveGroup {
  const { arn, name, live, instances, traits } = group;
  const workload = shop?.workloads.get(group);
  const isManaged = group instanceof SandboxNodegroup;
  const inService = instances.filter((state) => state === 'InService').length;
  return {
    arn,
    cluster,
    name,
    facts: `${isManaged ? 'managed' : 'self-managed'} · ${traits.instanceType}`,
    ...live,
    inService,
    starting: instances.length - inService,
    isUpdating: isManaged && group.status === 'UPDATING',
    kubernetes: shop && workload && kubernetesOf(shop, workload, shop.nodesOf(group)),
  };
}

function livePool(shop: ShopCluster): LivePool {
  const { workers, orders } = shop;
  const kubernetes = kubernetesOf(shop, orders, workers.nodes);
  const limit = workers.limits?.cpu;
  return {
    cluster: 'shop',
    name: workers.name,
    cpu: Number(workers.manifest().status.resources.cpu),
    cpuLimit: limit === undefined ? undefined : amountOf('cpu', String(limit)) / 1000,
    kubernetes,
  };
}

export function snapshotOf({ workspace, cloud }: World, shop?: ShopCluster): Snapshot {
  const { names, messages, modals, homes } = workspace;
  const node = shop?.nodeToReplace() ?? EXAMPLE_NODE;
  return {
    channel: CHANNEL,
    people: VISITORS,
    names,
    examples: EXAMPLES.map(({ label, text }) => ({ label, text: text.replace(EXAMPLE_NODE, node) })),
    externalEvents: EXTERNAL_EVENTS,
    messages,
    modals: Object.fromEntries(modals),
    homes: Object.fromEntries(homes),
    pools: shop ? [livePool(shop)] : [],
    groups: cloud.clusters.flatMap(({ name, groups }) => groups.map((group) => liveGroup(name, group, shop))),
  };
}
