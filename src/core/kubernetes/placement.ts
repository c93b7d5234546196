// Whether a pod may run on a node, by the scheduler's rules for selectors, node affinity, taints and requests.
import type { Node, Pod, Requirement, Resources, Taint, Toleration } from './objects.ts';
import { subtractResources, sumResources } from './resources.ts';

const integer = (text = '') => (/^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN);

export function meets(labels: Record<string, string>, { key, operator, values }: Requirement): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return integer(value) > integer(values[0]);
    case 'Lt':
      return integer(value) < integer(values[0]);
  }
}

const tolerates = ({ key, operator, value = '', effect }: Toleration, taint: Taint) =>
  (!effect || effect === taint.effect) &&
  (!key || key === taint.key) &&
  (operator === 'Exists' || value === (taint.value ?? ''));

export const selects = ({ nodeTerms }: Pick<Pod, 'nodeTerms'>, { name, labels }: Pick<Node, 'name' | 'labels'>) =>
  // A term may also name the node itself, as those of a DaemonSet's pods do.
  nodeTerms.some((term) =>
    term.every((each) => meets(each.key === 'metadata.name' ? { [each.key]: name } : labels, each)),
  );

/** The taint that Kubernetes puts on a cordoned node. */
export const CORDON_TAINT: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

export const toleratesAll = ({ tolerations }: Pod, taints: Taint[]) =>
  taints.every((taint) => taint.effect === 'PreferNoSchedule' || tolerations.some((each) => tolerates(each, taint)));

/** Checks selectors, affinity and taints, but not whether the node has room. */
export const mayRunOn = (pod: Pod, node: Pick<Node, 'name' | 'labels' | 'taints'>) =>
  selects(pod, node) && toleratesAll(pod, node.taints);

/** What a pod uses on a node: its resource requests, and one of the node's pod slots. */
export const resourcesUsedBy = ({ requests }: Pod): Resources => ({ ...requests, pods: 1 });

/** The node's allocatable resources minus what its pods use. `pods` may include pods of other nodes. */
export const freeResourcesOn = ({ name, allocatable }: Node, pods: Pod[]): Resources =>
  subtractResources(
    allocatable,
    sumResources(pods.filter((pod) => pod.node === name && !pod.isFinished).map(resourcesUsedBy)),
  );
