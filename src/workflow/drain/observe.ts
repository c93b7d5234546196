// The reads behind one poll of a drain. `drainReadsOf` in core says which are needed.

import pLimit from 'p-limit';
import type { Cluster } from '../../core/cluster/cluster.ts';
import type { WorkloadRead } from '../../core/drain/baseline.ts';
import type { Drain } from '../../core/drain/drain.ts';
import type { DrainObservation, NodePods } from '../../core/drain/input.ts';
import { type DrainReads, drainReadsOf } from '../../core/drain/reads.ts';
import { mustMove } from '../../core/drain/rules.ts';
import type { Node, Read, Unreadable } from '../../core/kubernetes/objects.ts';
import { needsPlace, toleratesCordon, workloadIdOf } from '../../core/kubernetes/pods.ts';
import type { Reading } from '../../core/node-group/group.ts';
import { type Shortage, shortBy } from '../../core/node-group/shortage.ts';
import { plainText } from '../../core/phrase.ts';
import { isTemporary } from '../../core/reasons.ts';
import type { Surveyed } from '../../core/scale-down/choose.ts';
import type { Kubernetes } from '../kubernetes-port.ts';
import { type Workload, workloadReader } from './read-workload.ts';

const READS_AT_ONCE = 8;

export type DrainSources = {
  kubernetes: Kubernetes;
  readGroup(): Promise<Reading>;
  readShortage(): Promise<Shortage>;
  readSurvey(): Promise<Surveyed>;
  isNodeOnItsWay(): Promise<boolean>;
  now(): number;
};

async function readNodePods(sources: DrainSources, cluster: Cluster, reads: DrainReads): Promise<Read<NodePods>> {
  const { kubernetes } = sources;
  const { podsOn, baselines = [], scales = false } = reads;
  const nothing = { kind: 'read' as const, value: [] };
  const [pods, budgets, surveyed, isNodeOnItsWay] = await Promise.all([
    podsOn ? kubernetes.pods(cluster, { node: podsOn }) : nothing,
    podsOn ? kubernetes.budgets(cluster) : nothing,
    reads.survey ? sources.readSurvey() : undefined,
    reads.isNodeOnItsWay ? sources.isNodeOnItsWay() : undefined,
  ]);
  if (pods.kind === 'unreadable') return pods;
  if (budgets.kind === 'unreadable') return budgets;
  if (surveyed?.kind === 'refused')
    return {
      kind: 'unreadable',
      cause: isTemporary(surveyed.refusal) ? 'unreachable' : 'forbidden',
      problem: plainText(surveyed.refusal.text),
    };

  const known = new Map<string, Workload>(baselines.map((baseline) => [baseline.id, baseline]));
  const wanted = new Map(known);
  for (const pod of pods.value.filter(needsPlace)) {
    const { controller, namespace } = pod;
    const id = workloadIdOf(pod);
    if (controller && !wanted.has(id)) wanted.set(id, { id, controller, namespace });
  }
  const readWorkload = workloadReader(kubernetes, cluster);
  const workloads = new Map<string, WorkloadRead>();
  let failure: Unreadable | undefined;
  await pLimit(READS_AT_ONCE).map(wanted, async ([id, workload]) => {
    const read = failure ?? (await readWorkload(workload, scales || !known.has(id)));
    if (read.kind === 'read') workloads.set(id, read.value);
    else failure = read;
  });
  return (
    failure ?? {
      kind: 'read',
      value: { pods: pods.value, budgets: budgets.value, workloads, survey: surveyed?.survey, isNodeOnItsWay },
    }
  );
}

async function readNodes(
  { kubernetes }: DrainSources,
  cluster: Cluster,
  which: NonNullable<DrainReads['nodes']>,
): Promise<Read<Node[]>> {
  if (which === 'all') return kubernetes.nodes(cluster);
  const read = await kubernetes.node(cluster, which.name);
  return read.kind === 'read' ? { kind: 'read', value: read.value ? [read.value] : [] } : read;
}

/** A pod could arrive between the read of the node's pods and the read of its cordon. So before a termination the pods are read again. */
async function withPodsReadAgain(
  { kubernetes }: DrainSources,
  cluster: Cluster,
  nodePods: Read<NodePods>,
  node: string,
): Promise<Read<NodePods>> {
  if (nodePods.kind === 'unreadable' || nodePods.value.pods.some((pod) => mustMove(pod) && !toleratesCordon(pod)))
    return nodePods;
  const again = await kubernetes.pods(cluster, { node });
  return again.kind === 'read' ? { kind: 'read', value: { ...nodePods.value, pods: again.value } } : again;
}

export async function observeDrain(sources: DrainSources, cluster: Cluster, drain: Drain): Promise<DrainObservation> {
  const reads = drainReadsOf(drain, sources.now());
  const first = reads.baselines && (await readNodePods(sources, cluster, reads));
  // The group and the nodes are read last, because a termination must be sent within 10 s of them.
  const at = sources.now();
  const [group, nodes] = await Promise.all([
    reads.group ? sources.readGroup() : undefined,
    reads.nodes && readNodes(sources, cluster, reads.nodes),
  ]);
  const isAllNodes = reads.nodes === 'all';
  const [nodePods, shortage] = await Promise.all([
    first && isAllNodes && reads.podsOn ? withPodsReadAgain(sources, cluster, first, reads.podsOn) : first,
    reads.shortage && group?.kind === 'found' && shortBy(group.group) ? sources.readShortage() : undefined,
  ]);
  return { version: drain.version, at, group, shortage, nodes, isAllNodes, nodePods };
}
