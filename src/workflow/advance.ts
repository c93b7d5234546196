// Does whatever a request has due, on the AWS side. Safe to call at any time, from any replica, any number of times.
import { type Cluster, clusterOf } from '../core/cluster.ts';
import { expire } from '../core/request/decisions.ts';
import type { Draft } from '../core/request/draft.ts';
import { holdsLock, type Request } from '../core/request/request.ts';
import { beginRestore, postponeRestore, remind } from '../core/request/restore.ts';
import { reportTimeUp } from '../core/request/restore-ledger.ts';
import { LEASE, liveRuns, reminderAt, restoreDueAt, workDueAt } from '../core/request/schedule.ts';
import { type Order, recordAnswer, step } from '../core/request/step.ts';
import { indexes, locks } from './keys.ts';
import { actorOf, observe } from './observe.ts';
import type { Context } from './ports.ts';
import { loadFreezes, MOST_DEBTORS, skipUnreadable } from './records.ts';
import { edit, type Transaction } from './transact.ts';

const dueRuns = ({ request, now }: Draft) => liveRuns(request).filter(({ run }) => run.dueAt <= now);

/** Does what needs no AWS, and takes the lease if anything is left. A restore whose group is locked waits its turn. */
async function claim(context: Context, id: string, token: string): Promise<Draft | undefined> {
  const taken: string[] = [];
  for (;;) {
    const { value, lock } = await edit(context, id, (draft) => {
      const { request, now } = draft;
      if (workDueAt(request) > now) return undefined;
      if (request.state === 'pending') return void expire(draft);
      if (reminderAt(request) <= now) remind(draft);
      for (const change of request.changes) {
        if (change.timeUpAt !== undefined && change.timeUpAt <= now) reportTimeUp(draft, change);
        if (!change.restore || restoreDueAt(change) > now) continue;
        if (taken.includes(locks.group(change.group.arn))) postponeRestore(draft, change.restore);
        else beginRestore(draft, change, change.restore);
      }
      request.leases.work = dueRuns(draft).length ? { token, until: now + LEASE } : undefined;
      return request.leases.work && draft;
    });
    if (!lock) return value;
    taken.push(lock.name);
  }
}

/** The other requests whose restores a change under way may take over. They are saved in the same commit. */
async function openDebtors(context: Context, { open }: Transaction, { id, changes }: Request): Promise<Draft[]> {
  const arns = changes.filter(({ run }) => holdsLock(run)).map(({ group }) => group.arn);
  const entries = await Promise.all(arns.map((arn) => context.store.latest(indexes.owing(arn), MOST_DEBTORS)));
  const ids = [...new Set(entries.flat().map(({ member }) => member))].filter((other) => other !== id);
  const drafts = await Promise.all(ids.map((other) => open(other).catch(skipUnreadable(context))));
  return drafts.filter((draft) => draft !== undefined);
}

async function send(context: Context, cluster: Cluster, request: Request, orders: Order[], token: string) {
  const actor = actorOf(request);
  const answered = await Promise.all(
    orders.map(async (order) => ({
      order,
      answer: await context.fleet.send(cluster, order.group, order.write, actor),
    })),
  );
  await edit(context, request.id, async (draft, transaction) => {
    const earlier = await openDebtors(context, transaction, draft.request);
    for (const { order, answer } of answered) recordAnswer(draft, order, answer, earlier);
    if (draft.request.leases.work?.token === token) draft.request.leases.work = undefined;
  });
  context.wake();
}

export async function advance(context: Context, id: string): Promise<void> {
  const { clock, config } = context;
  const token = clock.uuid();
  const claimed = await claim(context, id, token);
  if (!claimed) return;

  const { request } = claimed;
  const cluster = clusterOf(config, request);
  const due = dueRuns(claimed);
  const sights = await observe(context, cluster, request, due);
  const freezes = cluster && due.some(({ run }) => run.state === 'ready') ? await loadFreezes(context, cluster) : [];

  const { value: orders } = await edit(context, id, async (draft, transaction) => {
    const { leases } = draft.request;
    if (leases.work?.token !== token) return [];
    const earlier = await openDebtors(context, transaction, draft.request);
    const toSend = step(draft, { cluster, freezes, sights, earlier, newToken: () => clock.uuid() });
    leases.work = toSend.length ? { token, until: draft.now + LEASE } : undefined;
    return toSend;
  });
  // Only the process whose commit recorded these writes gets here with them.
  if (cluster && orders?.length) await send(context, cluster, request, orders, token);
}
