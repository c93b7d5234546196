import pLimit from 'p-limit';
import { clusterAccess } from '../../aws/cluster-access.ts';
import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Unreadable } from '../../core/kubernetes/objects.ts';
import { optionalFeatures, rightInWords, rightsNeeded } from '../../core/kubernetes/rights.ts';
import { plural } from '../../core/sizes.ts';
import { kubernetesApi } from '../../kubernetes/api.ts';
import type { Kubernetes } from '../../workflow/kubernetes-port.ts';
import { AWS_AUTH_ADVICE, accessEntryCommand } from '../rbac.ts';
import { applyRbac, type Finding, fail, ok, warn } from './finding.ts';
import { checkNodePools } from './node-pools.ts';

function failure(cluster: Cluster, { cause, problem }: Unreadable): Finding {
  const fixes = {
    aws: 'The bot needs eks:DescribeCluster: attach what nodegroup-bot iam-policy prints.',
    unreachable:
      'The endpoint is unreachable from here. A private one needs a route and a security group rule for port 443; a public one must allow this address. Check HTTPS_PROXY and NO_PROXY too.',
    unauthorized: `It needs an access entry. ${AWS_AUTH_ADVICE} To create the entry: ${accessEntryCommand(cluster)}`,
    forbidden: applyRbac(cluster),
    nonsense: 'Check that no proxy answers in its place.',
  };
  return fail(`${cluster.alias}: ${problem} ${fixes[cause]}`);
}

async function checkOptionalRights(kubernetes: Kubernetes, cluster: Cluster): Promise<Finding[]> {
  const { alias, policy } = cluster;
  if (policy.kubernetes === 'off') return [];
  const missing = await kubernetes.missingRights(cluster, 'optional');
  if (missing.kind === 'unreadable')
    return [warn(`${alias}: the optional rights cannot be checked. ${missing.problem} Try again.`)];
  return optionalFeatures(policy.kubernetes).flatMap(({ rights, without }) => {
    const lacking = rights.map(rightInWords).filter((right) => missing.value.includes(right));
    return lacking.length
      ? [warn(`${alias}: Kubernetes does not let the bot ${lacking.join(', ')}. ${without} ${applyRbac(cluster)}`)]
      : [];
  });
}

async function checkCluster(kubernetes: Kubernetes, cluster: Cluster): Promise<Finding[]> {
  const { alias, policy } = cluster;
  if (policy.kubernetes === 'off') return [];
  const missing = await kubernetes.missingRights(cluster, policy.kubernetes);
  if (missing.kind === 'unreadable') return [failure(cluster, missing)];
  if (missing.value.length) {
    const lacksAll = missing.value.length === rightsNeeded(policy.kubernetes).length;
    const hint = lacksAll ? ' (if that is done, its access entry lacks the group nodegroup-bot)' : '';
    return [
      fail(`${alias}: Kubernetes does not let the bot ${missing.value.join(', ')}. ${applyRbac(cluster)}${hint}`),
    ];
  }

  const [nodes, autoscaler] = await Promise.all([kubernetes.nodes(cluster), kubernetes.autoscaler(cluster)]);
  if (nodes.kind === 'unreadable') return [failure(cluster, nodes)];
  const rights = rightsNeeded(policy.kubernetes).map(rightInWords).join(', ');
  const findings = [
    ok(`${alias}: Kubernetes has ${plural(nodes.value.length, 'node')}, and lets the bot ${rights}`),
    ...(await checkOptionalRights(kubernetes, cluster)),
    ...(await checkNodePools(kubernetes, cluster)),
  ];
  if (autoscaler.kind === 'read') return findings;
  const fix = autoscaler.cause === 'forbidden' ? applyRbac(cluster) : 'Try again.';
  return [...findings, warn(`${alias}: the autoscaler's status cannot be read. ${autoscaler.problem} ${fix}`)];
}

export async function checkKubernetes(
  clusters: Cluster[],
  kubernetes = kubernetesApi({ access: clusterAccess({}) }),
): Promise<Finding[]> {
  return (await pLimit(4).map(clusters, (cluster) => checkCluster(kubernetes, cluster))).flat();
}
