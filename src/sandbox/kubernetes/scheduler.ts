import type { Node, Pod, Volume } from '../../core/kubernetes/objects.ts';
import { freeResourcesOn, resourcesUsedBy, selects, toleratesAll } from '../../core/kubernetes/placement.ts';
import { subtractResources } from '../../core/kubernetes/resources.ts';

type Slot = { node: Node; free: Node['allocatable'] };

/** Returns the first reason why the pod does not fit the node, in the real scheduler's order and words. */
function obstacle(pod: Pod, { node, free }: Slot): string | undefined {
  if (node.isCordoned) return 'node(s) were unschedulable';
  if (!node.isReady || !toleratesAll(pod, node.taints)) return 'node(s) had untolerated taint(s)';
  if (!selects(pod, node)) return "node(s) didn't match Pod's node affinity/selector";
  const [lacking] = Object.entries(resourcesUsedBy(pod)).find(([name, amount]) => amount > (free[name] ?? 0)) ?? [];
  return lacking && (lacking === 'pods' ? 'Too many pods' : `Insufficient ${lacking}`);
}

/** Puts each waiting pod on the node with the most free CPU, or records why no node fits. */
export function schedule<P extends Pod>(pods: P[], nodes: Node[], _volumes: Volume[]): P[] {
  const waiting = pods.filter(({ node }) => !node);
  const slots = waiting.length ? nodes.map((node) => ({ node, free: freeResourcesOn(node, pods) })) : [];
  for (const pod of waiting) {
    slots.sort((a, b) => (b.free.cpu ?? 0) - (a.free.cpu ?? 0));
    const obstacles = slots.map((slot) => obstacle(pod, slot));
    const slot = slots[obstacles.indexOf(undefined)];
    if (slot) {
      slot.free = subtractResources(slot.free, resourcesUsedBy(pod));
      pod.node = slot.node.name;
      pod.unschedulable = undefined;
    } else {
      const counted = [...new Set(obstacles)].map(
        (text) => `${obstacles.filter((other) => other === text).length} ${text}`,
      );
      pod.unschedulable = nodes.length
        ? `0/${nodes.length} nodes are available: ${counted.sort().join(', ')}.`
        : 'no nodes available to schedule pods';
    }
  }
  return pods;
}
