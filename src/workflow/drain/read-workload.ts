// Reads the pods of one workload, and how many it should have.

import type { Cluster } from '../../core/cluster/cluster.ts';
import { alwaysReplaces, type Baseline, isPodOf, type WorkloadRead } from '../../core/drain/baseline.ts';
import { POD_TEMPLATE_HASH } from '../../core/kubernetes/labels.ts';
import type { Pod, Read } from '../../core/kubernetes/objects.ts';
import { remembered } from '../../core/remembered.ts';
import type { Kubernetes } from '../kubernetes-port.ts';

export type Workload = Pick<Baseline, 'id' | 'controller' | 'namespace' | 'selector' | 'otherReplicaSets'>;

/** Without the hash, a ReplicaSet's selector is its Deployment's, and finds the pods of both sides of a rollout. */
const withoutTemplateHash = (selector?: string) =>
  selector
    ?.split(',')
    .filter((term) => !term.startsWith(`${POD_TEMPLATE_HASH}=`))
    .join(',') || undefined;

/** Without the right to read a controller's scale, its whole namespace is listed, once for all such workloads. */
export function workloadReader(kubernetes: Kubernetes, cluster: Cluster) {
  const lists = new Map<string, Promise<Read<Pod[]>>>();

  return async (workload: Workload, needsScale: boolean): Promise<Read<WorkloadRead>> => {
    const { controller, namespace } = workload;
    const readScale = (name: string) => kubernetes.scale(cluster, { namespace, kind: controller.kind, name });
    const own = needsScale && alwaysReplaces(controller) ? await readScale(controller.name) : undefined;
    if (own?.kind === 'unreadable' && own.cause !== 'forbidden') return own;

    const selector = withoutTemplateHash(own?.kind === 'read' ? own.value?.selector : undefined) ?? workload.selector;
    const listed = await remembered(lists, `${namespace} ${selector}`, () =>
      kubernetes.pods(cluster, { namespace, selector }),
    );
    if (listed.kind === 'unreadable') return listed;
    const pods = listed.value.filter((pod) => isPodOf(workload, pod));
    if (own?.kind !== 'read') return { kind: 'read', value: { pods } };

    const others = pods.flatMap((pod) => (pod.controller?.uid === controller.uid ? [] : (pod.controller?.name ?? [])));
    const otherReplicaSets = [...new Set([...(workload.otherReplicaSets ?? []), ...others])];
    // A controller that has been deleted has no scale, and wants no pods.
    let replicas = own.value?.replicas ?? 0;
    for (const other of await Promise.all(otherReplicaSets.map(readScale))) {
      if (other.kind === 'unreadable') return other;
      replicas += other.value?.replicas ?? 0;
    }
    return { kind: 'read', value: { pods, scale: { replicas, selector, otherReplicaSets } } };
  };
}
