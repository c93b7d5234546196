// The demo's `shop` cluster, which has Kubernetes: its workloads, its autoscaler, and the events that a visitor can
// trigger.
import { SECOND } from '../../core/duration.ts';
import { NODE_POOL } from '../../core/kubernetes/labels.ts';
import type { SandboxAsg } from '../aws/asg.ts';
import type { Cloud } from '../aws/cloud.ts';
import { startKubernetes } from '../kubernetes/server.ts';

const PODS_PER_NODE = 2;
const IN_TERRAFORM = { min: 1, desired: 3, max: 3 };
const SEARCH_PODS = 4;
/** This is longer than the 5 s that a node's drain takes in any case, so the wait for Ready can be seen. */
const INDEXER_START_MS = 8 * SECOND;

/** The first part of a node's name, such as `ip-10-0-1-5`, which is how cards and commands give it. */
export const shortName = (node: string) => node.replace(/\..*/, '');

export async function startShopCluster(cloud: Cloud) {
  const checkout = cloud.managedGroup('shop/checkout', '1/3/3');
  const search = cloud.managedGroup('shop/search', '1/4/6');
  const { model } = await startKubernetes(cloud, 'shop');
  const on = ({ name }: { name: string }) => ({ nodeSelector: { 'eks.amazonaws.com/nodegroup': name } });
  const usual = IN_TERRAFORM.desired * PODS_PER_NODE;
  const payments = model.workload('payments', { ...on(checkout), cpu: 900, replicas: usual });
  const indexer = model.workload('indexer', {
    ...on(search),
    on: search.machines.map(({ host }) => host),
    startMs: INDEXER_START_MS,
  });
  const workers = model.nodePool(
    'workers',
    { cpu: 4, memory: '100Gi' },
    {
      nodes: 2,
      launchMs: 2 * SECOND,
      annotations: { 'argocd.argoproj.io/tracking-id': 'node-pools' },
    },
  );
  const orders = model.workload('orders', {
    nodeSelector: { [NODE_POOL]: workers.name },
    cpu: 900,
    replicas: 2 * PODS_PER_NODE,
  });
  const workloads = new Map<SandboxAsg, typeof payments>([
    [checkout, payments],
    [search, indexer],
  ]);
  const nodesOf = ({ machines }: SandboxAsg) => machines.flatMap(({ host }) => model.node(host) ?? []);
  /** Returns the short name of a dead node of shop/checkout, or of its first node if all are Ready. */
  function nodeToReplace() {
    const nodes = nodesOf(checkout);
    const node = nodes.find(({ isReady }) => !isReady) ?? nodes[0];
    return node && shortName(node.name);
  }
  const setBudget = model.budget('indexer', 'indexer', { minAvailable: SEARCH_PODS });

  // Simulates a cluster-autoscaler that only adds nodes.
  setInterval(() => {
    const needed = Math.min(Math.ceil(payments.replicas / PODS_PER_NODE), checkout.live.max);
    if (needed > checkout.live.desired) checkout.autoscaleTo(needed);
  }, 2 * SECOND).unref();

  const externalEvents = {
    spike() {
      payments.replicas = (checkout.live.max + 2) * PODS_PER_NODE;
    },
    orders() {
      orders.replicas = (workers.nodes.length + 2) * PODS_PER_NODE;
    },
    terraform() {
      payments.replicas = usual;
      checkout.edit(IN_TERRAFORM);
    },
    failNode() {
      const node = nodesOf(checkout).find(({ isReady }) => isReady);
      if (node) model.editNode(node.name, { isReady: false, hasFailed: true });
    },
    relax: () => setBudget({ minAvailable: SEARCH_PODS - 1 }),
    tighten: () => setBudget({ minAvailable: SEARCH_PODS }),
  };
  return { checkout, search, workers, orders, model, workloads, nodesOf, nodeToReplace, externalEvents };
}

export type ShopCluster = Awaited<ReturnType<typeof startShopCluster>>;

export const EXTERNAL_EVENTS: { id: keyof ShopCluster['externalEvents']; label: string; outcome: string }[] = [
  {
    id: 'spike',
    label: 'Traffic spike',
    outcome: 'Pods are Pending for shop/checkout. An alert follows in about 10 s.',
  },
  {
    id: 'orders',
    label: 'Orders pile up',
    outcome: 'Pods are Pending for the NodePool shop/workers. If it is at its limit, an alert follows in about 10 s.',
  },
  {
    id: 'terraform',
    label: 'Terraform applies',
    outcome: 'shop/checkout is back at 1/3/3. If you had raised it, that card’s thread hears in about 10 s.',
  },
  {
    id: 'failNode',
    label: 'A node dies',
    outcome: 'A node of shop/checkout is not Ready, and its pods are down. Try “Replace a node”.',
  },
  {
    id: 'relax',
    label: 'Relax the budget',
    outcome: `One indexer pod may now move, so a drain of shop/search goes on. A new pod takes ${INDEXER_START_MS / SECOND} s to be Ready.`,
  },
  { id: 'tighten', label: 'Tighten the budget', outcome: 'No indexer pod may move, so a drain of shop/search waits.' },
];
