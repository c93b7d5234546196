import { clusterAccess } from '../../aws/cluster-access.ts';
import { OWN_INSTANCE_VARIABLES, readEnvironment } from '../../config/environment.ts';
import type { Cluster } from '../../core/cluster/cluster.ts';
import { ownClusterFinder } from '../../kubernetes/own-cluster.ts';
import { type Finding, warn } from './finding.ts';

/** Outside Kubernetes this finds nothing, so it is worth most when run in the bot's own pod. */
export async function checkSleep(clusters: Cluster[]): Promise<Finding[]> {
  const isOwnCluster = ownClusterFinder(readEnvironment(OWN_INSTANCE_VARIABLES), clusterAccess({}));
  const findings = clusters
    .filter(({ policy }) => policy.sleep)
    .map(async (cluster) => {
      const own = await isOwnCluster(cluster);
      if (!own) return [];
      const why =
        own === true
          ? 'the bot runs in it. Move the bot, or remove its sleep'
          : `the bot cannot tell whether it runs in it. ${own.problem} It needs that file, and eks:DescribeCluster from iam-policy`;
      return [warn(`${cluster.alias}: will not sleep, because ${why}.`)];
    });
  return (await Promise.all(findings)).flat();
}
