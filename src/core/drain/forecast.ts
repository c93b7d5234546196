// What draining the chosen nodes would mean for their pods.

import { z } from 'zod';
import { budgetsCovering } from '../kubernetes/budgets.ts';
import type { Node, Pod } from '../kubernetes/objects.ts';
import { freeResourcesOn, mayRunOn, resourcesUsedBy } from '../kubernetes/placement.ts';
import { hasEnough, subtractResources } from '../kubernetes/resources.ts';
import { groupBy } from '../lists.ts';
import { clip } from '../phrase.ts';
import type { Survey } from './candidates.ts';
import { fullName } from './obstacle.ts';

const NAMES_KEPT = 5;

/** The first few names, and how many there are in all. */
const sampleSchema = z.object({ names: z.array(z.string()), count: z.number() });
export type Sample = z.infer<typeof sampleSchema>;

export const forecastSchema = z.object({
  /** Those that allow fewer evictions just now than the drain needs. */
  budgets: sampleSchema,
  /** Pods that lose the data of an emptyDir. */
  emptyDir: sampleSchema,
  /** Workloads for which the other nodes likely have no room. */
  noRoom: sampleSchema,
});

function sample(all: string[]): Sample {
  const names = [...new Set(all)].sort();
  return { names: names.slice(0, NAMES_KEPT).map((name) => clip(name, 70)), count: names.length };
}

const largestFirst = ({ requests: a }: Pod, { requests: b }: Pod) =>
  (b.cpu ?? 0) - (a.cpu ?? 0) || (b.memory ?? 0) - (a.memory ?? 0);

/** First fit. It knows nothing of pod affinity, topology spread or volumes. */
function withoutRoom(moving: Pod[], staying: Node[], pods: Pod[]): Pod[] {
  const podsByNode = groupBy(pods, ({ node }) => node);
  const places = staying
    .filter(({ isReady, isCordoned }) => isReady && !isCordoned)
    .map((node) => ({ node, free: freeResourcesOn(node, podsByNode.get(node.name) ?? []) }));
  return moving.toSorted(largestFirst).filter((pod) => {
    const wanted = resourcesUsedBy(pod);
    const place = places.find(({ node, free }) => hasEnough(free, wanted) && mayRunOn(pod, node));
    if (place) place.free = subtractResources(place.free, wanted);
    return !place;
  });
}

/** `alsoMoving` compete for the same room. `leaving` holds the ids of the instances that cannot take a pod in. */
export function forecast(moving: Pod[], alsoMoving: Pod[], leaving: Set<string>, { nodes, pods, budgets }: Survey) {
  const covered = groupBy(
    moving.flatMap((pod) => budgetsCovering(pod, budgets)),
    (budget) => budget,
  );
  const slowing = [...covered].filter(([budget, { length }]) => budget.disruptionsAllowed < length);
  const staying = nodes.filter(({ instanceId = '' }) => !leaving.has(instanceId));
  // The same order for each group of a card, or each would be given the last free place.
  const [own, all] = [new Set(moving), new Set([...moving, ...alsoMoving])];
  const unplaced = withoutRoom(
    pods.filter((pod) => all.has(pod)),
    staying,
    pods,
  ).filter((pod) => own.has(pod));
  return {
    budgets: sample(slowing.map(([budget]) => fullName(budget))),
    emptyDir: sample(moving.filter(({ hasEmptyDir }) => hasEmptyDir).map(fullName)),
    noRoom: sample(unplaced.map((pod) => `${pod.namespace}/${pod.workload}`)),
  };
}
