// From the name of a node, or the id of an instance, to its cluster and its group.

import { type Cluster, readsKubernetes } from '../../core/cluster/cluster.ts';
import { isCalled } from '../../core/drain/choice.ts';
import { nodeOf } from '../../core/drain/instance.ts';
import { SECOND } from '../../core/duration.ts';
import { NODE_POOL } from '../../core/kubernetes/labels.ts';
import type { Node } from '../../core/kubernetes/objects.ts';
import { locate } from '../../core/names.ts';
import { clip, listSome, type Refused, refuse, say } from '../../core/phrase.ts';
import { resolveClusters } from '../../core/target/clusters.ts';
import type { Member } from '../../core/target/members.ts';
import type { Context } from '../ports.ts';

const READ_OPTIONS = { timeoutMs: 5 * SECOND };

export type FoundNode = Member & { instanceId: string; name: string };

type Searched = { cluster: Cluster; members: FoundNode[]; nodes: Node[]; problem?: string };

async function searchCluster({ fleet, kubernetes }: Context, cluster: Cluster): Promise<Searched> {
  const [listing, read] = await Promise.all([
    fleet.list(cluster),
    readsKubernetes(cluster) ? kubernetes.nodes(cluster, READ_OPTIONS) : undefined,
  ]);
  const nodes = read?.kind === 'read' ? read.value : [];
  if ('problem' in listing) return { cluster, members: [], nodes: [], problem: listing.problem };
  const members = listing.entries.flatMap((entry) =>
    (entry.fromAsg?.instances ?? []).map((instance) => ({
      cluster,
      locator: locate(listing.entries, entry),
      instanceId: instance.id,
      name: nodeOf(nodes, instance)?.name ?? instance.id,
    })),
  );
  return { cluster, members, nodes, problem: read?.kind === 'unreadable' ? read.problem : undefined };
}

function notFound(word: string, searched: Searched[]): Refused {
  const shown = clip(word, 100);
  const outside = searched
    .flatMap(({ nodes }) => nodes)
    .find(({ instanceId = '', name }) => isCalled({ id: instanceId, node: name }, word));
  if (outside && NODE_POOL in outside.labels)
    return refuse(
      'unknown-node',
      say`${shown} belongs to the NodePool ${outside.labels[NODE_POOL] ?? ''}, and I leave its nodes to Karpenter. Karpenter drains it, and starts another if its pods need one, after ${{ literal: `kubectl delete node ${outside.name}` }}`,
    );
  if (outside) return refuse('unknown-node', say`${shown} is in no node group, so nothing would start a new one.`);
  const [unread] = searched.filter(({ problem }) => problem);
  const doubt = unread ? ` It may be in ${unread.cluster.alias}, which I could not read. ${unread.problem}` : '';
  const blind = searched.some(({ cluster }) => !readsKubernetes(cluster))
    ? ' Where I do not read Kubernetes, I know a node only by its instance id.'
    : '';
  return refuse(
    'unknown-node',
    say`I found no node "${shown}" in ${listSome(
      searched.map(({ cluster }) => cluster.alias),
      5,
    )}.${doubt}${blind}`,
  );
}

/** `retype` writes the command again for one cluster. */
export async function findNodes(
  context: Context,
  clusterName: string | undefined,
  words: string[],
  retype: (cluster: string) => string,
): Promise<{ kind: 'nodes'; nodes: FoundNode[] } | Refused> {
  const resolved =
    clusterName === undefined
      ? context.config
      : resolveClusters(context.config, { cluster: clusterName, names: [] }, ({ cluster }) => retype(cluster));
  if ('refusal' in resolved) return resolved;
  const searched = await Promise.all(resolved.clusters.map((cluster) => searchCluster(context, cluster)));
  const found = new Set<FoundNode>();
  for (const word of words) {
    const matches = searched
      .flatMap(({ members }) => members)
      .filter(({ instanceId, name }) => isCalled({ id: instanceId, node: name }, word));
    const [match, other] = matches;
    if (!match) return notFound(word, searched);
    if (other) {
      const which = listSome(
        matches.map(({ cluster, instanceId }) => `${instanceId} in ${cluster.alias}`),
        5,
      );
      return refuse(
        'ambiguous-node',
        say`Several nodes are called ${clip(word, 100)}. Give its instance id: ${which}.`,
      );
    }
    found.add(match);
  }
  return { kind: 'nodes', nodes: [...found] };
}
