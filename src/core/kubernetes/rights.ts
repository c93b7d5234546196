// The Kubernetes permissions that the bot uses. `rbac` prints these, and the adapter needs no others.

export type Level = 'read' | 'drain';
export type Right = { verb: string; group: string; resource: string; namespace?: string; name?: string };

/** The annotation that says which request cordoned a node. */
export const CORDON_MARK = 'nodegroup-bot/cordoned-by';

export const RIGHTS = {
  nodes: { verb: 'list', group: '', resource: 'nodes' },
  pods: { verb: 'list', group: '', resource: 'pods' },
  budgets: { verb: 'list', group: 'policy', resource: 'poddisruptionbudgets' },
  cordon: { verb: 'patch', group: '', resource: 'nodes' },
  evict: { verb: 'create', group: '', resource: 'pods/eviction' },
  autoscaler: {
    verb: 'get',
    group: '',
    resource: 'configmaps',
    namespace: 'kube-system',
    name: 'cluster-autoscaler-status',
  },
} satisfies Record<string, Right>;

/** The right to read the autoscaler's status is left out, because everything works without it. */
export function rightsNeeded(level: Level): Right[] {
  const { nodes, pods, budgets, cordon, evict } = RIGHTS;
  return [nodes, pods, budgets, ...(level === 'drain' ? [cordon, evict] : [])];
}

export const rightInWords = ({ verb, resource }: Right) => `${verb} ${resource}`;
