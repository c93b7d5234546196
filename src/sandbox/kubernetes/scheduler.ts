import type { Node, Pod, Volume } from '../../core/kubernetes/objects.ts';
import { type Host, type Misfit, PlacementModel } from '../../core/kubernetes/placement-model.ts';
import { isPlaceholder } from '../../core/kubernetes/pods.ts';
import { groupBy } from '../../core/lists.ts';

/** The real scheduler's words. */
const REASONS: Record<string, string> = {
  cordon: 'node(s) were unschedulable',
  taints: 'node(s) had untolerated taint(s)',
  selector: "node(s) didn't match Pod's node affinity/selector",
  'host-port': "node(s) didn't have free ports for the requested pod ports",
  'resource:pods': 'Too many pods',
  volume: "node(s) didn't match PersistentVolume's node affinity",
  spread: "node(s) didn't match pod topology spread constraints",
  affinity: "node(s) didn't match pod affinity rules",
  'anti-affinity': "node(s) didn't match pod anti-affinity rules",
};

function messageOf(misfits: (Misfit | undefined)[]): string {
  if (!misfits.length) return 'no nodes available to schedule pods';
  const counted = [...groupBy(misfits, (misfit = 'taints') => misfit)].map(
    ([misfit, { length }]) => `${length} ${REASONS[misfit] ?? misfit.replace('resource:', 'Insufficient ')}`,
  );
  return `0/${misfits.length} nodes are available: ${counted.sort().join(', ')}.`;
}

/** Removes as many placeholders from the host as the pod needs. Removes none if all of them would not be enough. */
function preempt(model: PlacementModel, pod: Pod, host: Host): Pod[] {
  const victims: Pod[] = [];
  for (const victim of [...host.pods].filter(isPlaceholder)) {
    model.unbind(victim, host);
    victims.push(victim);
    if (!model.judge(pod)(host)) return victims;
  }
  for (const victim of victims) model.bind(victim, host);
  return [];
}

/**
 * Puts each waiting pod on the node with the most free CPU, or records why no node fits. Returns the pods, without
 * the placeholders that were preempted.
 */
export function schedule<P extends Pod>(pods: P[], nodes: Node[], volumes: Volume[]): P[] {
  const model = new PlacementModel(nodes, pods, volumes);
  const hosts = [...model.hosts()];
  const hasPlaceholders = pods.some(isPlaceholder);
  const preempted: Pod[] = [];
  for (const pod of pods.filter(({ node }) => !node).sort((a, b) => b.priority - a.priority)) {
    hosts.sort((a, b) => (b.free.cpu ?? 0) - (a.free.cpu ?? 0));
    const misfits = hosts.map(model.judge(pod));
    let host = hosts[misfits.indexOf(undefined)];
    if (hasPlaceholders && !isPlaceholder(pod))
      host ??= hosts.find((each) => {
        const victims = preempt(model, pod, each);
        preempted.push(...victims);
        return victims.length > 0;
      });
    if (host) model.bind(pod, host);
    pod.node = host?.node.name;
    pod.unschedulable = host ? undefined : messageOf(misfits);
  }
  return preempted.length ? pods.filter((pod) => !preempted.includes(pod)) : pods;
}
