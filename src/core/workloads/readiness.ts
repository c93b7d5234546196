import type { Node } from '../kubernetes/objects.ts';
import type { Group } from '../node-group/group.ts';
import type { NotReadyNode } from '../node-group/trouble.ts';
import { clip, listSome } from '../phrase.ts';

/** Returns the Nodes of the group's instances that count towards desired. */
export function nodesOf({ instances }: Group, nodes: Node[]): Node[] {
  const ids = new Set(
    instances.flatMap(({ id, state }) => (state === 'in-service' || state === 'launching' ? id : [])),
  );
  return nodes.filter(({ instanceId = '' }) => ids.has(instanceId));
}

/** The group's instances that are in service without a Ready Node. */
export function notReadyIn(group: Group, nodes: Node[]): NotReadyNode[] {
  const { unjoined } = readiness(group, nodes);
  const names = new Map(unjoined.length ? nodes.map(({ instanceId, name }) => [instanceId, name]) : []);
  return unjoined.map((id) => ({ id, name: names.get(id) }));
}

export const listNotReady = (nodes: NotReadyNode[], most: number) =>
  listSome(
    nodes.map(({ id, name }) => (name ? clip(name, 63) : `${id} (not joined)`)),
    most,
  );

/** Counts the in-service instances that have a Ready Node, and lists the IDs of the others. Weights are ignored. */
export function readiness({ instances }: Group, nodes: Node[]): { ready: number; unjoined: string[] } {
  const ready = new Set(nodes.filter(({ isReady }) => isReady).map(({ instanceId }) => instanceId));
  const inService = instances.filter(({ state }) => state === 'in-service').map(({ id }) => id);
  const unjoined = inService.filter((id) => !ready.has(id));
  return { ready: inService.length - unjoined.length, unjoined };
}
