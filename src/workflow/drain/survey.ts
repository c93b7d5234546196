import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Survey } from '../../core/drain/candidates.ts';
import type { Unreadable } from '../../core/kubernetes/objects.ts';
import { type Refused, refuse, say } from '../../core/phrase.ts';
import type { Kubernetes, ReadOptions } from '../kubernetes-port.ts';

const unreadable = ({ problem }: Unreadable) => refuse('kubernetes-unreadable', say`I cannot drain. ${problem}`);

/** The reads behind a card or a click. One survey serves every group of the cluster. */
export async function surveyCluster(
  kubernetes: Kubernetes,
  cluster: Cluster,
  patience?: ReadOptions,
): Promise<{ kind: 'survey'; survey: Survey } | Refused> {
  const [rights, nodes, pods, budgets] = await Promise.all([
    kubernetes.missingRights(cluster, 'drain', patience),
    kubernetes.nodes(cluster, patience),
    kubernetes.pods(cluster, 'all', patience),
    kubernetes.budgets(cluster, patience),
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
  return { kind: 'survey', survey: { nodes: nodes.value, pods: pods.value, budgets: budgets.value } };
}
