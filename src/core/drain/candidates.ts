// A group's instances with their nodes and pods, and the order in which they would go.

import type { DisruptionBudget, Node, Pod } from '../kubernetes/objects.ts';
import { groupBy } from '../lists.ts';
import type { Group, Instance } from '../node-group/group.ts';
import type { NamedInstance } from './instance.ts';
import { mustMove, obstacleTo } from './obstacle.ts';

/** All of a cluster's. */
export type Survey = { nodes: Node[]; pods: Pod[]; budgets: DisruptionBudget[] };

export type Candidate = {
  target: NamedInstance;
  instance: Instance;
  node?: Node;
  /** Those that have to move. */
  pods: Pod[];
  obstacle?: string;
};

export const isInDesired = ({ state }: Instance) => state === 'in-service' || state === 'launching';

export function candidatesOf(group: Group, survey: Survey): Candidate[] {
  const nodes = new Map(survey.nodes.map((node) => [node.instanceId, node]));
  const podsByNode = groupBy(survey.pods.filter(mustMove), ({ node }) => node);
  return group.instances.map((instance) => {
    const node = nodes.get(instance.id);
    const pods = (node && podsByNode.get(node.name)) ?? [];
    const target = { id: instance.id, node: node?.name, zone: instance.zone, pods: pods.length };
    return { target, instance, node, pods, obstacle: obstacleTo(instance, node, pods, survey.budgets) };
  });
}

/** How many instances each zone has without `going`. A zone that has none counts too. */
function zoneSizes({ zones, instances }: Group, going: Candidate[]): Map<string, number> {
  const sizes = new Map(zones.map((zone) => [zone, 0]));
  for (const { zone } of instances.filter(isInDesired)) sizes.set(zone, (sizes.get(zone) ?? 0) + 1);
  for (const { target } of going) sizes.set(target.zone, (sizes.get(target.zone) ?? 0) - 1);
  return sizes;
}

const usefulness = ({ node }: Candidate) => (!node ? 0 : !node.isReady || node.isCordoned ? 1 : 2);

/** Up to `count` that can go, each from the fullest zone that has one. */
export function pickCandidates(group: Group, candidates: Candidate[], count: number): Candidate[] {
  const free = candidates
    .filter(({ obstacle }) => !obstacle)
    .sort(
      (a, b) => usefulness(a) - usefulness(b) || a.pods.length - b.pods.length || (a.target.id < b.target.id ? -1 : 1),
    );
  const going: Candidate[] = [];
  while (going.length < count && free.length) {
    const sizes = zoneSizes(group, going);
    const fullness = free.map(({ target }) => sizes.get(target.zone) ?? 0);
    going.push(...free.splice(fullness.indexOf(Math.max(...fullness)), 1));
  }
  return going;
}

export function willRebalance(group: Group, going: Candidate[]): boolean {
  const spread = (without: Candidate[]) => {
    const sizes = [...zoneSizes(group, without).values()];
    return Math.max(...sizes) - Math.min(...sizes);
  };
  return !group.suspended.includes('AZRebalance') && spread(going) > Math.max(spread([]), 1);
}
