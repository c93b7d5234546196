// What Kubernetes adds to a status.
import type { Cluster } from '../../core/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import type { Group } from '../../core/group.ts';
import { autoscalerRemarks } from '../../core/kubernetes/autoscaler.ts';
import type { Demand, Prospect } from '../../core/kubernetes/demand.ts';
import type { Node, Unreadable } from '../../core/kubernetes/objects.ts';
import { type Phrase, say } from '../../core/phrase.ts';
import { type Raise, raiseForPods } from '../../core/revisit/raise.ts';
import type { Condition } from '../../core/trouble/trouble.ts';
import { readInsight } from '../kubernetes/insight.ts';
import type { Context } from '../ports.ts';
import { complete, isShort, type Row } from './survey.ts';

const PATIENCE = 2.8 * SECOND;
const MOST_IN_DOUBT = 30;

export type Inside = { kind: 'inside'; nodes: Node[]; demand: Demand; raises: Raise[]; remarks: Phrase[] };

/** Pods are placed by an empty group's labels and taints, which only EKS knows, and away from one whose launches fail. */
async function forPlacement(context: Context, glances: Row[]): Promise<Row[]> {
  const isEmpty = ({ reading }: Row) => reading.kind === 'found' && !reading.group.instances.length;
  const inDoubt = glances.filter((row) => isShort(row) || isEmpty(row)).slice(0, MOST_IN_DOUBT);
  return [...(await complete(context, inDoubt)), ...glances.filter((row) => !inDoubt.includes(row))];
}

/** `read` and `glances` are all the cluster's groups, and `isShown` picks those asked about. Undefined where Kubernetes is not read. */
export async function lookInside(
  context: Context,
  cluster: Cluster,
  { read, glances }: { read: Promise<Condition[]>; glances: Row[] },
  isShown: (group: Group) => boolean,
): Promise<Inside | Unreadable | undefined> {
  if (cluster.policy.kubernetes === 'off') return undefined;
  const all = async (arePodsWaiting: boolean) =>
    (await Promise.all([read, arePodsWaiting ? forPlacement(context, glances) : glances])).flat();
  const insight = await readInsight(context.kubernetes, cluster, all, PATIENCE);
  if (insight.kind === 'unreadable') return insight;
  const { nodes, demand, autoscaler } = insight;
  const shown = insight.prospects.filter(({ group }) => isShown(group));
  const needOf = ({ group }: Prospect) => demand.needs.find((need) => need.group === group && need.isHeldByMax);
  const capped = shown.filter((one) => one.isAtCeiling && needOf(one));
  const needs = shown.filter(({ isFailing }) => !isFailing).flatMap((one) => needOf(one) ?? []);
  const backOffs = shown.map(({ group }) => autoscalerRemarks(autoscaler, group, context.clock.now()).backOff ?? []);
  return {
    kind: 'inside',
    nodes,
    demand,
    raises: needs.toSorted((a, b) => b.pods - a.pods).flatMap((need) => raiseForPods(cluster, need) ?? []),
    remarks: [
      ...capped.map(({ group }) => say`${group.ref.label} cannot be raised further here (maxGroupSize).`),
      ...backOffs.filter(({ length }) => length),
    ],
  };
}
