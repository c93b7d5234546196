import { deny } from '../../core/approval/clicks.ts';
import { rolesThatMayStop, stopRefusal } from '../../core/approval/permissions.ts';
import { findCluster } from '../../core/cluster/cluster.ts';
import { stopChanges } from '../../core/execution/reconcile.ts';
import type { Refused } from '../../core/phrase.ts';
import { edit } from '../engine/transact.ts';
import { decideOn } from '../execution/reconciler.ts';
import type { Context } from '../ports.ts';
import { loadRequest, UNKNOWN_REQUEST } from '../records/queries.ts';
import { REQUESTS } from '../records/requests.ts';
import { admitAs, admitMember } from '../roles.ts';

/** The Stop button of a drain. Returns why the click did not count, if it did not. */
export async function stopRequest(context: Context, id: string, user: string): Promise<Refused | undefined> {
  const request = await loadRequest(context, id);
  if (!request) return UNKNOWN_REQUEST;
  const clusters = request.approvalRules.flatMap((rules) => findCluster(context.config, rules) ?? []);
  const admissions = await Promise.all(
    rolesThatMayStop(request, user).flatMap((role) =>
      role === 'member' ? admitMember(context, user) : clusters.map((cluster) => admitAs(context, role, cluster, user)),
    ),
  );
  const { value: refusal } = await edit(context, REQUESTS, id, async (latest, transaction) => {
    const refusal = stopRefusal(latest, admissions);
    await decideOn(context, transaction, latest, (input) =>
      refusal ? deny(latest, { user, action: 'stop' }, refusal) : stopChanges(latest, user, input),
    );
    return refusal;
  });
  return refusal && { kind: 'refused', refusal };
}
