import type { Group } from '../node-group/group.ts';
import type { Node } from './objects.ts';

/** Those of its instances that count towards desired. */
export function nodesOf({ instances }: Group, nodes: Node[]): Node[] {
  const ids = new Set(
    instances.flatMap(({ id, state }) => (state === 'in-service' || state === 'launching' ? id : [])),
  );
  return nodes.filter(({ instanceId = '' }) => ids.has(instanceId));
}

/** Of the instances in service: how many have a Ready Node, and the ids of the others. It counts instances, not weights. */
export function readiness({ instances }: Group, nodes: Node[]): { ready: number; unjoined: string[] } {
  const ready = new Set(nodes.filter(({ isReady }) => isReady).map(({ instanceId }) => instanceId));
  const inService = instances.filter(({ state }) => state === 'in-service').map(({ id }) => id);
  const unjoined = inService.filter((id) => !ready.has(id));
  return { ready: inService.length - unjoined.length, unjoined };
}
