// Does whatever a request has due on the AWS side: claim, observe, decide, commit, and only then act.
import { holdsLock } from '../../core/attempt/attempt.ts';
import { findCluster } from '../../core/cluster/cluster.ts';
import type { Termination } from '../../core/drain/input.ts';
import { type Answered, takeAnswers } from '../../core/request/answers.ts';
import { dueChanges, leaseOf } from '../../core/request/due.ts';
import type { Effect } from '../../core/request/effect.ts';
import { reconcile } from '../../core/request/reconcile.ts';
import { type Change, changeTo, homeOf, owedOn, type Request } from '../../core/request/request.ts';
import { fireTimers } from '../../core/request/timers.ts';
import { yieldTo } from '../../core/restore/handover.ts';
import type { Transition } from '../../core/transition.ts';
import { sendDrainEffects } from '../drain/act.ts';
import { type Lane, type Rest, skipUnreadable } from '../engine/kind.ts';
import { LEASE, renewing } from '../engine/lease.ts';
import { edit, type Transaction } from '../engine/transact.ts';
import { loadFreezes } from '../freezes/record.ts';
import type { Context } from '../ports.ts';
import { due, indexes, locks } from './keys.ts';
import { actorOf, clusterFor, observe } from './observe.ts';
import { loadSpent, MOST_DEBTORS } from './queries.ts';
import { recheck } from './recheck.ts';
import { REQUESTS, saveTransition } from './record.ts';

/** One process's turn at a request. */
type Turn = { context: Context; id: string; token: string };

/** Takes or keeps the leases in `hold`, and lets go of those in `free` that are still this turn's. */
function saveLeases(
  transaction: Transaction,
  request: Request,
  token: string,
  hold: string[],
  free: string[] = [],
): Request {
  const leases = Object.fromEntries([
    ...Object.entries(request.leases).filter(([name, lease]) => !free.includes(name) || lease?.token !== token),
    ...hold.map((name) => [name, { token, until: transaction.now + LEASE }] as const),
  ]);
  transaction.save(REQUESTS, request.id, { ...request, leases });
  return { ...request, leases };
}

const renew = ({ context, id, token }: Turn) =>
  edit(context, REQUESTS, id, (request, transaction) => {
    const held = Object.keys(request.leases).filter((name) => request.leases[name]?.token === token);
    if (held.length) saveLeases(transaction, request, token, held);
  });

/** The other requests that owe a restore on the groups which this one has locked. They are saved in the same commit. */
export async function openDebtors(context: Context, transaction: Transaction, { id, changes }: Request) {
  const arns = changes
    .filter(({ attempt, restore }) => holdsLock(attempt) || holdsLock(restore?.attempt))
    .map(({ group }) => group.arn);
  const entries = await Promise.all(arns.map((arn) => context.store.latest(indexes.owing(arn), MOST_DEBTORS)));
  const ids = [...new Set(entries.flat().map(({ member }) => member))].filter((other) => other !== id);
  const opened = await Promise.all(
    ids.map((other) => transaction.open(REQUESTS, other).catch(skipUnreadable(context))),
  );
  const debtors = opened.filter((request) => request !== undefined);
  return { debtors, waiting: new Map(arns.map((arn) => [arn, owedOn(debtors, arn)])) };
}

export function saveStep(
  { config }: Context,
  transaction: Transaction,
  step: Transition<Request, Effect>,
  debtors: Request[],
): Request {
  const request = saveTransition(transaction, config, step);
  for (let debtor of debtors) {
    for (const effect of step.effects ?? []) {
      const yielded = effect.kind === 'handover' && yieldTo(debtor, request, effect, transaction.now);
      if (yielded) debtor = saveTransition(transaction, config, yielded);
    }
  }
  return request;
}

type Deed = Exclude<Effect, { kind: 'handover' }>;

async function perform(context: Context, request: Request, deed: Deed): Promise<Answered[]> {
  const { config, fleet, kubernetes, clock } = context;
  const { arn } = deed.group;
  const change = changeTo(request, arn);
  const cluster = change && (deed.kind === 'write' ? findCluster(config, homeOf(change)) : clusterFor(context, change));
  if (!cluster) return [];
  const actor = actorOf(request);
  if (deed.kind === 'write')
    return [{ arn, write: deed.write, answer: await fleet.send(cluster, deed.group, deed.write, actor) }];
  const terminate = (termination: Termination) => fleet.terminate(cluster, termination, actor);
  return [
    {
      arn,
      drain: await sendDrainEffects({ kubernetes, terminate, now: clock.now }, cluster, request.id, deed.effects),
    },
  ];
}

async function act({ context, id, token }: Turn, request: Request, lease: string, deeds: Deed[]) {
  const { config } = context;
  const answers = (await Promise.all(deeds.map((deed) => perform(context, request, deed)))).flat();
  await edit(context, REQUESTS, id, async (latest, transaction) => {
    const { debtors, waiting } = await openDebtors(context, transaction, latest);
    const answered = takeAnswers(latest, answers, { config, waiting, now: transaction.now });
    saveLeases(transaction, saveStep(context, transaction, answered, debtors), token, [], [lease]);
  });
}

function byLease<T>(items: T[], leaseFor: (item: T) => string): [string, T[]][] {
  return [...new Set(items.map(leaseFor))].map((lease) => [lease, items.filter((item) => leaseFor(item) === lease)]);
}

async function step(turn: Turn, claimed: Request, lease: string, changes: Change[]) {
  const { context, id, token } = turn;
  const { config, clock } = context;
  const ready = changes.filter(({ attempt }) => attempt.state === 'ready');
  const [observations, doubts, spent] = await Promise.all([
    observe(context, claimed, changes),
    recheck(
      context,
      claimed,
      ready.map(({ place }) => place),
    ),
    ready.length ? loadSpent(context, claimed) : new Map(),
  ]);
  // Read last, so that a freeze which came during the reads still stops the write.
  const mayWrite = changes.some(({ attempt, restore }) => holdsLock(attempt) || holdsLock(restore?.attempt));
  const freezes = mayWrite ? await loadFreezes(context) : [];

  const { value } = await edit(context, REQUESTS, id, async (request, transaction) => {
    if (request.leases[lease]?.token !== token) return undefined;
    const { debtors, waiting } = await openDebtors(context, transaction, request);
    const next = reconcile(request, {
      config,
      freezes,
      observations,
      waiting,
      spent,
      doubts,
      newToken: clock.uuid,
      now: transaction.now,
    });
    const saved = saveStep(context, transaction, next, debtors);
    const writes = (next.effects ?? []).filter((effect) => effect.kind !== 'handover');
    const batches = byLease(writes, ({ group }) => leaseOf(saved, changeTo(saved, group.arn)));
    return {
      request: saveLeases(
        transaction,
        saved,
        token,
        batches.map(([name]) => name),
        [lease],
      ),
      batches,
    };
  });
  // Only the process whose commit recorded these effects gets here with them.
  if (value) await Promise.all(value.batches.map(([name, effects]) => act(turn, value.request, name, effects)));
}

/** Does what needs no AWS, and takes a lease for whatever is left. A group that is locked waits its turn. */
export async function claimWork(context: Context, id: string, lane?: string): Promise<Rest | undefined> {
  const turn = { context, id, token: context.clock.uuid() };
  const locked: string[] = [];
  for (;;) {
    const { value, lock } = await edit(context, REQUESTS, id, (stored, transaction) => {
      const fired = fireTimers(stored, locked, transaction.now);
      const request = fired ? saveTransition(transaction, context.config, fired) : stored;
      if (lane) transaction.reschedule(REQUESTS, id, lane);
      const shares = byLease(dueChanges(request, transaction.now), (change) => leaseOf(request, change));
      if (!shares.length) return undefined;
      return {
        request: saveLeases(
          transaction,
          request,
          turn.token,
          shares.map(([lease]) => lease),
        ),
        shares,
      };
    });
    if (lock) locked.push(lock.name.slice(locks.group('').length));
    else if (!value) return undefined;
    else {
      const steps = () =>
        Promise.allSettled(value.shares.map(([lease, changes]) => step(turn, value.request, lease, changes)));
      return async () => {
        const results = await renewing(context, () => renew(turn), steps());
        for (const result of results) if (result.status === 'rejected') throw result.reason;
      };
    }
  }
}

export const WORK_LANES = [due.work, due.timers].map(
  (index): Lane => ({ index, kind: REQUESTS, claim: (context, id) => claimWork(context, id, index) }),
);
