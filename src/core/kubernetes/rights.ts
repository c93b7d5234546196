// The Kubernetes permissions that the bot uses. `rbac` prints these, and the adapter needs no others.

export type Level = 'read' | 'drain';
export type Right = { verb: string; group: string; resource: string; namespace?: string; name?: string };

/** The annotation that says which request cordoned a node. */
export const CORDON_MARK = 'nodegroup-bot/cordoned-by';

/** The label that takes a node out of its load balancers, and the value that the bot gives it. */
export const EXCLUSION = { label: 'node.kubernetes.io/exclude-from-external-load-balancers', value: 'nodegroup-bot' };

export const RIGHTS = {
  volumes: { verb: 'list', group: '', resource: 'persistentvolumes' },
  nodePools: { verb: 'list', group: 'karpenter.sh', resource: 'nodepools' },
  patchNodePools: { verb: 'patch', group: 'karpenter.sh', resource: 'nodepools' },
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

/** The right to read the scale subresource, by the controller's kind. */
export const SCALE_RIGHTS = new Map<string, Right>([
  ['ReplicaSet', { verb: 'get', group: 'apps', resource: 'replicasets/scale' }],
  ['StatefulSet', { verb: 'get', group: 'apps', resource: 'statefulsets/scale' }],
  ['ReplicationController', { verb: 'get', group: '', resource: 'replicationcontrollers/scale' }],
]);

const LISTING_POOLS = {
  rights: [RIGHTS.nodePools],
  without: 'The bot shows no NodePool of Karpenter or Auto Mode, and does not count on new nodes from one.',
};

/** The rights that a drain uses if it has them, and what is lost without each. */
const OPTIONAL_DRAIN_RIGHTS: { rights: Right[]; without: string }[] = [
  { rights: [RIGHTS.volumes], without: "A drain takes every pod with a claim to be tied to its node's zone." },
  {
    rights: [...SCALE_RIGHTS.values()],
    without: 'If a workload is scaled down during a drain, the drain waits for its earlier number of pods.',
  },
  LISTING_POOLS,
];
const OPTIONAL_READ_RIGHTS = [
  { rights: [RIGHTS.volumes], without: "The bot cannot tell which zone's group a Pending pod with a volume needs." },
  LISTING_POOLS,
];

export const optionalFeatures = (level: Level) => (level === 'drain' ? OPTIONAL_DRAIN_RIGHTS : OPTIONAL_READ_RIGHTS);

/** Those of `drain` include those of `read`. */
export const optionalRights = (level: Level) => optionalFeatures(level).flatMap(({ rights }) => rights);

/** The right to read the autoscaler's status is left out, because everything works without it. */
export function rightsNeeded(level: Level): Right[] {
  const { nodes, pods, budgets, cordon, evict } = RIGHTS;
  return [nodes, pods, budgets, ...(level === 'drain' ? [cordon, evict] : [])];
}

export const rightInWords = ({ verb, resource }: Right) => `${verb} ${resource}`;
