// Finds out before approval whether Kubernetes would let the bot patch a pool.

import type { Cluster } from '../../core/cluster/cluster.ts';
import { SECOND } from '../../core/duration.ts';
import { NO_CHANGE } from '../../core/node-pool/plan.ts';
import type { Refusal } from '../../core/phrase.ts';
import { say } from '../../core/phrase.ts';
import type { Context } from '../ports.ts';

/** Only a refusal counts. If Kubernetes does not answer, the card is posted, and the write itself will tell. */
export async function patchRefusal(
  { kubernetes }: Context,
  cluster: Cluster,
  name: string,
): Promise<Refusal | undefined> {
  if (!cluster.policy.nodePools) return undefined;
  const answer = await kubernetes.patchNodePool(cluster, name, NO_CHANGE, { isDryRun: true, timeoutMs: 3 * SECOND });
  if (answer.kind === 'denied')
    return { code: 'forbidden', text: say`I cannot change ${cluster.alias}/${name}. ${answer.problem}` };
  if (answer.kind !== 'unreadable' || answer.cause !== 'forbidden') return undefined;
  const grant = { literal: `nodegroup-bot rbac --cluster ${cluster.alias}` };
  return {
    code: 'kubernetes-rights',
    text: say`I cannot change ${cluster.alias}/${name}. ${answer.problem} ${grant} prints the role that I need.`,
  };
}
