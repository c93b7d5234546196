import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Read } from '../../core/kubernetes/objects.ts';

/** How to reach a cluster's API now. `certificate` is its CA's, as PEM. */
export type Credentials = { endpoint: string; certificate: string; token: string };

/** What the AWS adapter gives the Kubernetes one. It never throws. */
export type ClusterAccess = (cluster: Cluster) => Promise<Read<Credentials>>;
