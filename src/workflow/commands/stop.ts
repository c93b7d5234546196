// The Stop button of a drain.
import { findCluster } from '../../core/cluster/cluster.ts';
import { type Refused, refuse, say } from '../../core/phrase.ts';
import { canStop } from '../../core/removal/turns.ts';
import { stopDrains } from '../../core/request/answers.ts';
import { isStarted, type Request } from '../../core/request/request.ts';
import { edit } from '../engine/transact.ts';
import type { Context } from '../ports.ts';
import { loadRequest, UNKNOWN_REQUEST } from '../request/queries.ts';
import { openDebtors, saveStep } from '../request/reconcile.ts';
import { REQUESTS, saveTransition } from '../request/record.ts';
import { admitApprover, admitMember, admitResponder } from '../roles.ts';
import { deny } from './decide.ts';

async function refusalOf(context: Context, { requester, terms }: Request, user: string): Promise<Refused | undefined> {
  const clusters = terms.flatMap((one) => findCluster(context.config, one) ?? []);
  const standings = await Promise.all(
    user === requester
      ? [admitMember(context, user)]
      : clusters.flatMap((cluster) => [admitApprover(context, cluster, user), admitResponder(context, cluster, user)]),
  );
  if (standings.some(({ kind }) => kind === 'admitted')) return undefined;
  const unchecked = standings
    .filter((one) => one.kind === 'refused')
    .find(({ refusal }) => refusal.code === 'lookup-failed');
  return (
    unchecked ??
    refuse('not-approver', say`Only ${{ person: requester }}, an approver or an emergency responder can stop this.`)
  );
}

/** Returns why the click did not count, if it did not. */
export async function stopRequest(context: Context, id: string, user: string): Promise<Refused | undefined> {
  const request = await loadRequest(context, id);
  if (!request) return UNKNOWN_REQUEST;
  const barred = await refusalOf(context, request, user);
  const { value } = await edit(context, REQUESTS, id, async (latest, transaction) => {
    const { config } = context;
    const isRunning = isStarted(latest) && latest.changes.some(canStop);
    const refused =
      barred ?? (isRunning ? undefined : refuse('closed', say`This drain has already stopped or finished.`));
    if (refused) saveTransition(transaction, config, deny(latest, { user, action: 'stop' }, refused.refusal));
    else {
      const { debtors, waiting } = await openDebtors(context, transaction, latest);
      saveStep(context, transaction, stopDrains(latest, user, { config, waiting, now: transaction.now }), debtors);
    }
    return refused;
  });
  return value;
}
