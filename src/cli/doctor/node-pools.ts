// Whether the bot may patch NodePools, and whether something holds it to their limits. Every patch here is a dry run.

import type { Cluster } from '../../core/cluster/cluster.ts';
import { NO_CHANGE } from '../../core/node-pool/plan.ts';
import { isBuiltIn } from '../../core/node-pool/pool.ts';
import type { JsonPatch } from '../../core/plan.ts';
import type { Kubernetes } from '../../workflow/kubernetes-port.ts';
import { LIMITS_POLICY } from '../rbac/admission-policy.ts';
import type { Finding } from './finding.ts';
import { applyRbac, fail, ok, warn } from './finding.ts';

const DRY_RUN = { isDryRun: true };
/** A change outside the limits, which would harm nothing even if it were stored. */
const OUTSIDE_LIMITS: JsonPatch = [{ op: 'add', path: '/metadata/generateName', value: 'nodegroup-bot-doctor-' }];

export async function checkNodePools(kubernetes: Kubernetes, cluster: Cluster): Promise<Finding[]> {
  const { alias, policy } = cluster;
  const listed = await kubernetes.nodePools(cluster);
  if (listed.kind === 'unreadable') {
    const fix = listed.cause === 'forbidden' ? applyRbac(cluster) : 'Try again.';
    return policy.nodePools
      ? [fail(`${alias}: nodePools is on, but the NodePools cannot be listed. ${listed.problem} ${fix}`)]
      : [];
  }
  const pool = listed.value.find((one) => !isBuiltIn(one));
  if (!pool)
    return policy.nodePools
      ? [warn(`${alias}: nodePools is on, but there is no NodePool to change. Run doctor again once there is one.`)]
      : [];

  const [plain, outside] = await Promise.all([
    kubernetes.patchNodePool(cluster, pool.name, NO_CHANGE, DRY_RUN),
    kubernetes.patchNodePool(cluster, pool.name, OUTSIDE_LIMITS, DRY_RUN),
  ]);
  if (outside.kind === 'patched')
    return [
      fail(
        `${alias}: the bot may patch any part of a NodePool, which could roll every node: the ValidatingAdmissionPolicy ${LIMITS_POLICY} does not hold it to the limits. ${applyRbac(cluster)}`,
      ),
    ];
  if (!policy.nodePools) return [];
  if (plain.kind === 'denied')
    return [
      fail(`${alias}: the bot cannot patch ${pool.name}. ${plain.problem} Exempt the group nodegroup-bot there.`),
    ];
  if (plain.kind === 'unreadable' && plain.cause === 'forbidden')
    return [fail(`${alias}: nodePools is on, but ${plain.problem} ${applyRbac(cluster)}`)];
  return plain.kind === 'patched' && outside.kind === 'denied'
    ? [ok(`${alias}: the bot may change the limits of NodePools, and an admission policy holds it to them`)]
    : [warn(`${alias}: a dry run on the NodePool ${pool.name} gave no clear answer. Try again.`)];
}
