import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Survey } from '../../core/drain/places.ts';
import type { Unreadable } from '../../core/kubernetes/objects.ts';
import { locate } from '../../core/names.ts';
import type { GroupEntry } from '../../core/node-group/group.ts';
import { cannotLaunch, shortBy } from '../../core/node-group/shortage.ts';
import { type Refused, refuse, say } from '../../core/phrase.ts';
import type { GroupWithLimits } from '../../core/workloads/demand.ts';
import {
  groupSources,
  growableGroups,
  isGroupGrowing,
  isKarpenterLaunching,
  type NodeSource,
  poolSources,
} from '../../core/workloads/node-sources.ts';
import type { ReadOptions } from '../kubernetes-port.ts';
import type { Context } from '../ports.ts';

const unreadable = ({ problem }: Unreadable) => refuse('kubernetes-unreadable', say`I cannot drain. ${problem}`);

/** Reads the groups that `isWanted` picks, and whether their launches fail. Those that cannot be read are left out. */
async function readGroups(
  { fleet }: Context,
  cluster: Cluster,
  isWanted: (entry: GroupEntry) => boolean,
): Promise<GroupWithLimits[]> {
  const listed = await fleet.list(cluster);
  const entries = 'entries' in listed ? listed.entries : [];
  const locators = entries.filter(isWanted).map((entry) => locate(entries, entry));
  const readings = locators.length ? await fleet.read(cluster, locators) : [];
  const groups = readings.flatMap((reading) => (reading.kind === 'found' ? [reading.group] : []));
  return Promise.all(
    groups.map(async (group) => {
      const shortage = shortBy(group) ? await fleet.shortage(cluster, group.ref.asgName) : undefined;
      return { group, isFailing: cannotLaunch({ group, shortage }) };
    }),
  );
}

/** A source that cannot be read is left out, which can only make a drain more careful. */
async function readSources(context: Context, cluster: Cluster, options?: ReadOptions): Promise<NodeSource[]> {
  const { kubernetes, clock } = context;
  const [status, pools] = await Promise.all([
    kubernetes.autoscaler(cluster, options),
    kubernetes.nodePools(cluster, options),
  ]);
  const listed = growableGroups(status.kind === 'read' ? status.value : undefined, clock.now());
  const mayGrow = ({ asgName, sizes }: GroupEntry) =>
    listed.some((each) => each.asgName === (asgName ?? each.asgName)) && (!sizes || sizes.desired < sizes.max);
  const groups = listed.length ? await readGroups(context, cluster, mayGrow) : [];
  return [...groupSources(groups, listed), ...poolSources(pools.kind === 'read' ? pools.value : [])];
}

/** The reads behind a card or a click. One survey serves every group of the cluster. */
export async function surveyCluster(
  context: Context,
  cluster: Cluster,
  options?: ReadOptions,
): Promise<{ kind: 'survey'; survey: Survey } | Refused> {
  const { kubernetes } = context;
  const [rights, nodes, pods, budgets, volumes, sources] = await Promise.all([
    kubernetes.missingRights(cluster, 'drain', options),
    kubernetes.nodes(cluster, options),
    kubernetes.pods(cluster, 'all', options),
    kubernetes.budgets(cluster, options),
    kubernetes.volumes(cluster, options),
    readSources(context, cluster, options),
  ]);
  if (rights.kind === 'unreadable') return unreadable(rights);
  if (rights.value.length) {
    const grant = { literal: 'nodegroup-bot rbac' };
    const text = say`I cannot drain: Kubernetes does not let me ${rights.value.join(', ')} in ${cluster.alias}. ${grant} prints the role that I need.`;
    return refuse('kubernetes-rights', text);
  }
  if (nodes.kind === 'unreadable') return unreadable(nodes);
  if (pods.kind === 'unreadable') return unreadable(pods);
  if (budgets.kind === 'unreadable') return unreadable(budgets);
  if (volumes.kind === 'unreadable' && volumes.cause !== 'forbidden') return unreadable(volumes);
  const survey = { nodes: nodes.value, pods: pods.value, budgets: budgets.value, sources };
  return { kind: 'survey', survey: volumes.kind === 'read' ? { ...survey, volumes: volumes.value } : survey };
}

/** Whether any group, including the one that is being drained, or Karpenter is bringing a node up. False if that cannot be read. */
export async function isNodeOnItsWay(context: Context, cluster: Cluster): Promise<boolean> {
  const [nodes, pools, groups] = await Promise.all([
    context.kubernetes.nodes(cluster),
    context.kubernetes.nodePools(cluster),
    readGroups(context, cluster, ({ sizes }) => sizes?.desired !== 0),
  ]);
  if (nodes.kind === 'unreadable') return false;
  return (
    groups.some((each) => isGroupGrowing(each, nodes.value)) ||
    isKarpenterLaunching(pools.kind === 'read' ? pools.value : [], nodes.value)
  );
}
