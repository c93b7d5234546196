// Well-known labels.

export const HOSTNAME = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';
export const NODE_POOL = 'karpenter.sh/nodepool';

/** A Deployment gives this label to the pods of each of its ReplicaSets, and ends the ReplicaSet's name with its value. */
export const POD_TEMPLATE_HASH = 'pod-template-hash';

/** Other labels that hold the name of the node's zone. */
export const ZONE_ALIASES = ['topology.ebs.csi.aws.com/zone', 'failure-domain.beta.kubernetes.io/zone'];

/** The label in which every namespace has its own name. */
export const NAMESPACE_NAME = 'kubernetes.io/metadata.name';
