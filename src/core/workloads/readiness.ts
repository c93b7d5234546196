import type { Node } from '../kubernetes/objects.ts';
import type { Group } from '../node-group/group.ts';

/** Returns the Nodes of the group's instances that count towards desired. */
export function nodesOf({ instances }: Group, nodes: Node[]): Node[] {
  const ids = new Set(
    instances.flatMap(({ id, state }) => (state === 'in-service' || state === 'launching' ? id : [])),
  );
  return nodes.filter(({ instanceId = '' }) => ids.has(instanceId));
}

/** Counts the in-service instances that have a Ready Node, and lists the IDs of the others. Weights are ignored. */
export function readiness({ instances }: Group, nodes: Node[]): { ready: number; unjoined: string[] } {
  const ready = new Set(nodes.filter(({ isReady }) => isReady).map(({ instanceId }) => instanceId));
  const inService = instances.filter(({ state }) => state === 'in-service').map(({ id }) => id);
  const unjoined = inService.filter((id) => !ready.has(id));
  return { ready: inService.length - unjoined.length, unjoined };
}
