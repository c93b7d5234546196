import pLimit from 'p-limit';
import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Drain, DrainIn } from '../../core/drain/drain.ts';
import type { DrainObservation, Workloads } from '../../core/drain/input.ts';
import { mustMove } from '../../core/drain/obstacle.ts';
import type { Pod, Read } from '../../core/kubernetes/objects.ts';
import type { Reading } from '../../core/node-group/group.ts';
import type { Kubernetes, PodScope } from '../kubernetes-port.ts';

/** Pods that would stop the drain are looked for this many nodes ahead. Each node costs a call on every look. */
const NODES_AHEAD = 4;
const READS_AT_ONCE = 8;

type Sources = { kubernetes: Kubernetes; readGroup(): Promise<Reading>; now(): number };

async function podsIn(kubernetes: Kubernetes, cluster: Cluster, scopes: PodScope[]): Promise<Read<Pod[]>> {
  let failure: Read<Pod[]> | undefined;
  const lists = await pLimit(READS_AT_ONCE).map(scopes, async (scope) => {
    const read = failure ?? (await kubernetes.pods(cluster, scope));
    if (read.kind === 'read') return read.value;
    failure = read;
    return [];
  });
  return failure ?? { kind: 'read', value: lists.flat() };
}

async function readWorkloads(
  kubernetes: Kubernetes,
  cluster: Cluster,
  drain: DrainIn<'evicting'>,
): Promise<Read<Workloads>> {
  const scopes = drain.left.slice(0, 1 + NODES_AHEAD).flatMap(({ node }) => (node ? [{ node }] : []));
  const [pods, budgets] = await Promise.all([podsIn(kubernetes, cluster, scopes), kubernetes.budgets(cluster)]);
  if (pods.kind === 'unreadable') return pods;
  if (budgets.kind === 'unreadable') return budgets;

  const toEvict = pods.value.filter((pod) => pod.node === drain.left[0]?.node && mustMove(pod));
  const namespaces = new Set([...toEvict, ...drain.baselines].map(({ namespace }) => namespace));
  const peers = await podsIn(
    kubernetes,
    cluster,
    [...namespaces].map((namespace) => ({ namespace })),
  );
  if (peers.kind === 'unreadable') return peers;
  return { kind: 'read', value: { pods: pods.value, peers: peers.value, budgets: budgets.value } };
}

/** Emptiness proves something only if it is read after the cordon was, so a node that may be empty is read again. */
async function withNodeReadAgain(kubernetes: Kubernetes, cluster: Cluster, workloads: Read<Workloads>, node?: string) {
  if (workloads.kind === 'unreadable' || !node) return workloads;
  const { pods } = workloads.value;
  if (pods.some((pod) => pod.node === node && mustMove(pod))) return workloads;
  const last = await kubernetes.pods(cluster, { node });
  if (last.kind === 'unreadable') return last;
  return {
    ...workloads,
    value: { ...workloads.value, pods: [...last.value, ...pods.filter((pod) => pod.node !== node)] },
  };
}

export async function observeDrain(sources: Sources, cluster: Cluster, drain: Drain): Promise<DrainObservation> {
  const { kubernetes, readGroup, now } = sources;
  const { state, version } = drain;
  const workloads = state === 'evicting' ? await readWorkloads(kubernetes, cluster, drain) : undefined;

  // An uncordon never waits for AWS, and settling a termination needs Kubernetes only to uncordon the other nodes.
  const needsGroup = 'left' in drain;
  const needsNodes =
    state === 'terminating'
      ? drain.why && drain.cordons.some(({ id }) => id !== drain.termination.target.id)
      : state !== 'ended';
  const at = now();
  const [group, nodes] = await Promise.all([
    needsGroup ? readGroup() : undefined,
    needsNodes ? kubernetes.nodes(cluster) : undefined,
  ]);
  if (!workloads || state !== 'evicting') return { version, at, group, nodes };
  return {
    version,
    at,
    group,
    nodes,
    workloads: await withNodeReadAgain(kubernetes, cluster, workloads, drain.left[0]?.node),
  };
}
