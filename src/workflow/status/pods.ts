// What Kubernetes adds to a status.
import type { Cluster } from '../../core/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import type { Group } from '../../core/group.ts';
import { autoscalerRemarks } from '../../core/kubernetes/autoscaler.ts';
import type { Demand } from '../../core/kubernetes/demand.ts';
import type { Node, Unreadable } from '../../core/kubernetes/objects.ts';
import { type Phrase, say } from '../../core/phrase.ts';
import { ceilingOf } from '../../core/policy.ts';
import { type Raise, raiseForPods } from '../../core/revisit/raise.ts';
import { readInsight } from '../kubernetes/insight.ts';
import type { Context } from '../ports.ts';

const PATIENCE = 2.8 * SECOND;

export type Inside = { kind: 'inside'; nodes: Node[]; demand: Demand; raises: Raise[]; remarks: Phrase[] };

/** `all` are the cluster's groups, and `isShown` picks those that were asked about. Undefined where Kubernetes is not read. */
export async function lookInside(
  context: Context,
  cluster: Cluster,
  all: Promise<Group[]>,
  isShown: (group: Group) => boolean,
): Promise<Inside | Unreadable | undefined> {
  if (cluster.policy.kubernetes === 'off') return undefined;
  const insight = await readInsight(context.kubernetes, cluster, all, PATIENCE);
  if (insight.kind === 'unreadable') return insight;
  const { nodes, demand, autoscaler } = insight;
  const needs = demand.needs.filter(({ group, raiseTo }) => raiseTo && isShown(group));
  const capped = needs.filter(({ group }) => group.sizes.max >= ceilingOf(cluster, group));
  const backOffs = (await all)
    .filter(isShown)
    .flatMap((group) => [autoscalerRemarks(autoscaler, group, context.clock.now()).backOff ?? []]);
  return {
    kind: 'inside',
    nodes,
    demand,
    raises: needs.flatMap((need) => raiseForPods(cluster, need) ?? []),
    remarks: [
      ...capped.map(({ group }) => say`${group.ref.label} cannot be raised further here (maxGroupSize).`),
      ...backOffs.filter(({ length }) => length),
    ],
  };
}
