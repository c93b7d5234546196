// A group's instances with their nodes and pods, and the order in which they would go.

import type { Node, Pod } from '../kubernetes/objects.ts';
import { groupBy } from '../lists.ts';
import type { Group, Instance } from '../node-group/group.ts';
import type { NamedInstance, Purpose } from './instance.ts';
import type { Survey } from './places.ts';
import { isBeingDeleted, mustMove, type NodeVerdict, obstacleAmong, onlyReadyPodTest, verdictsOn } from './rules.ts';

export type Candidate = {
  target: NamedInstance;
  instance: Instance;
  node?: Node;
  /** The pods that have to leave the node. */
  pods: Pod[];
  verdicts: NodeVerdict[];
  /** Why the node cannot go. */
  obstacle?: string;
};

export type CandidateInput = Survey & { group: Group; timeoutMs: number; purpose: Purpose };

export const isInDesired = ({ state }: Instance) => state !== 'leaving' && state !== 'standby';

/** More instances than desired means that AWS is replacing or rebalancing some, and will choose which of them go. */
export const surplusOf = ({ instances, sizes }: Group) =>
  Math.max(instances.filter(isInDesired).length - sizes.desired, 0);

export function candidatesOf(input: CandidateInput): Candidate[] {
  const { group, budgets, timeoutMs, purpose } = input;
  const nodes = new Map(input.nodes.map((node) => [node.instanceId, node]));
  const podsByNode = groupBy(input.pods.filter(mustMove), ({ node }) => node);
  const isOnlyReadyPod = onlyReadyPodTest(input);
  return group.instances.map((instance) => {
    const node = nodes.get(instance.id);
    const isLeaving = (isBeingDeleted(node) && isInDesired(instance)) || undefined;
    const isNotReady = node?.isReady === false || undefined;
    // The autoscaler moves the pods of a node that it is deleting, so they are not the bot's concern.
    const pods = (!isLeaving && node && podsByNode.get(node.name)) || [];
    const verdicts = isLeaving
      ? []
      : verdictsOn({ instance, node, pods, budgets, timeoutMs, isOnlyReadyPod }, purpose === 'replace' && isNotReady);
    const target = { id: instance.id, node: node?.name, zone: instance.zone, pods: pods.length, isLeaving, isNotReady };
    return { target, instance, node, pods, verdicts, obstacle: obstacleAmong(verdicts) };
  });
}

/** How many instances each zone has without `going`. A zone that has none counts too. */
export function zoneSizes({ zones, instances }: Group, going: NamedInstance[]): Map<string, number> {
  const sizes = new Map(zones.map((zone) => [zone, 0]));
  for (const { zone } of instances.filter(isInDesired)) sizes.set(zone, (sizes.get(zone) ?? 0) + 1);
  for (const { zone } of going) sizes.set(zone, (sizes.get(zone) ?? 0) - 1);
  return sizes;
}

const targetsOf = (candidates: Candidate[]) => candidates.map(({ target }) => target);

export function willRebalance(group: Group, going: Candidate[]): boolean {
  const spread = (without: Candidate[]) => {
    const sizes = [...zoneSizes(group, targetsOf(without)).values()];
    return Math.max(...sizes) - Math.min(...sizes);
  };
  return !group.suspended.includes('AZRebalance') && spread(going) > Math.max(spread([]), 1);
}

const has = ({ verdicts }: Candidate, kind: NodeVerdict['kind']) =>
  Number(verdicts.some((verdict) => verdict.kind === kind));
const usefulness = ({ node }: Candidate) => (!node ? 0 : !node.isReady || node.isCordoned ? 1 : 2);

const leastDisruptiveFirst = (a: Candidate, b: Candidate) =>
  has(a, 'last') - has(b, 'last') ||
  has(a, 'later') - has(b, 'later') ||
  usefulness(a) - usefulness(b) ||
  a.pods.length - b.pods.length ||
  (a.target.id < b.target.id ? -1 : 1);

/** Takes from each tier in turn, and within a tier always from the fullest zone. */
function pickFromTiers(group: Group, tiers: Candidate[][], count: number): Candidate[] {
  const going: Candidate[] = [];
  const sizes = zoneSizes(group, []);
  for (const free of tiers.map((tier) => tier.toSorted(leastDisruptiveFirst)))
    while (going.length < count && free.length) {
      const fullness = free.map(({ target }) => sizes.get(target.zone) ?? 0);
      const most = Math.max(...fullness);
      for (const next of free.splice(fullness.indexOf(most), 1)) {
        going.push(next);
        sizes.set(next.target.zone, most - 1);
      }
    }
  return going;
}

/** Up to `count` nodes that can go. Those that the autoscaler is deleting already come first. */
export function pickCandidates(group: Group, candidates: Candidate[], count: number): Candidate[] {
  const free = candidates.filter(({ obstacle }) => !obstacle);
  const leaving = free.filter(({ target }) => target.isLeaving);
  const staying = free.filter(({ target }) => !target.isLeaving);
  const sparing = pickFromTiers(
    group,
    [leaving, staying.filter((one) => !has(one, 'last')), staying.filter((one) => has(one, 'last'))],
    count,
  );
  // If AWS had to rebalance the zones afterwards, it would replace other nodes without any drain.
  const balanced = willRebalance(group, sparing) ? pickFromTiers(group, [leaving, staying], count) : sparing;
  return willRebalance(group, balanced) ? sparing : balanced;
}
