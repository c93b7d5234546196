// The loop that every kind of record shares: take a lease, observe, decide, commit, wait for the store's replica, and only then act.
// A kind supplies those functions. The leases are taken, checked, renewed and freed here, and nowhere else.
import { SECOND } from '../../core/duration.ts';
import { groupBy } from '../../core/lists.ts';
import type { Checkpoint, Context } from '../ports.ts';
import type { Kind, Transaction } from './kind.ts';
import { edit, type Transacted, transact } from './transact.ts';

export const LEASE = 15 * SECOND;
const RENEW_EVERY = 5 * SECOND;
/** Every write to AWS or Kubernetes has a deadline, which is at most this long after its commit. */
const LATEST_DEADLINE = 10 * SECOND;

type Held = {
  /** Another process holds this lease. */
  isLeased(lease: string): boolean;
  /** The locks that an earlier try at this transaction found in other hands. */
  locks: string[];
};

/** What a kind of record does for one of its due indexes. The functions that get a transaction may run more than once. */
export type ReconcilerRules<T, Observation, Effect, Answer, Result = void> = {
  kind: Kind<T>;
  index: string;
  /** How many records a replica works on side by side. The default is any number. */
  mostAtOnce?: number;
  /** Set if the effects have no deadline, as messages to Slack do. They then go out as soon as a wait for the store's replica ends. */
  hasNoDeadlines?: true;
  /** The default is 15 s. */
  leaseMs?(record: T): number | undefined;
  /** Does whatever needs only the store. It runs without a lease. */
  prepare?(context: Context, record: T, transaction: Transaction, held: Held, id: string): Promise<void> | void;
  observe(context: Context, record: T, lease: string, id: string): Promise<Observation>;
  /** Saves the next state, and returns what is to be sent once that is committed. */
  decide(
    context: Context,
    record: T,
    observation: Observation,
    transaction: Transaction,
    id: string,
  ): Promise<Effect[]> | Effect[];
  /** The lease under which an effect is sent. The default is the lease under which it was decided. */
  leaseFor?(record: T, effect: Effect): string | undefined;
  act(context: Context, record: T, effects: Effect[]): Promise<Answer>;
  /** An answer is recorded even if the lease has passed to another process meanwhile. */
  takeAnswer(
    context: Context,
    record: T,
    answer: Answer,
    transaction: Transaction,
    turn: { id: string; hadLease: boolean },
  ): Promise<Result> | Result;
};

/** The slow part of a turn, which runs under the leases that its claim took. */
export type SlowWork = () => Promise<void>;

export type Reconciler = {
  index: string;
  key(id: string): string;
  mostAtOnce?: number;
  /** It is safe to call this at any time, from any replica, any number of times. */
  claim(context: Context, id: string): Promise<SlowWork | undefined>;
};

/**
 * One process's turn at one record. Its checkpoint is taken before the first read.
 * `isAwaited`: a caller gets the turn's result, and may tell someone of it.
 */
type Turn = { context: Context; id: string; token: string; checkpoint?: Checkpoint; isAwaited?: true };

const beginTurn = (context: Context, id: string): Turn => ({
  context,
  id,
  token: context.clock.uuid(),
  checkpoint: context.store.checkpoint(),
});

export function reconciler<T, Observation, Effect, Answer, Result = void>(
  rules: ReconcilerRules<T, Observation, Effect, Answer, Result>,
) {
  const { kind, index } = rules;

  const holds = (transaction: Transaction, { id, token }: Turn, lease: string) =>
    transaction.leases(kind, id)[lease]?.token === token;

  const take = (transaction: Transaction, { id, token }: Turn, record: T, lease: string) =>
    transaction.setLease(kind, id, lease, { token, until: transaction.now + (rules.leaseMs?.(record) ?? LEASE) });

  /** Renews the turn's leases every 5 s until `work` is done, so that a slow step still counts. */
  async function renewing(turn: Turn, work: Promise<unknown>) {
    const { context, id } = turn;
    const done = Promise.allSettled([work]);
    while (!(await Promise.race([done, context.clock.sleep(RENEW_EVERY)])))
      await edit(context, kind, id, (record, transaction) => {
        transaction.skipReplicaWait();
        for (const lease of Object.keys(transaction.leases(kind, id)))
          if (holds(transaction, turn, lease)) take(transaction, turn, record, lease);
      }).catch((error) => context.observer.fault(error, 'renewing a lease'));
  }

  /**
   * Waits until the store's replica has this turn's commit, and with it every commit that the turn has read.
   * A write that was held must not go out on its old read: the sizes may have moved, or a freeze or a stop may have come.
   * So its deadline is left to pass. Its sender then answers that nothing was sent, and it is planned again.
   */
  async function awaitReplica({ context: { clock } }: Turn, checkpoint: Checkpoint) {
    const expiresAt = clock.now() + LATEST_DEADLINE;
    const { wasHeld } = await checkpoint.replicated();
    if (wasHeld && !rules.hasNoDeadlines && clock.now() < expiresAt) await clock.sleep(expiresAt - clock.now());
  }

  async function act(turn: Turn, record: T, lease: string, effects: Effect[]) {
    const { context, id } = turn;
    const answer = await rules.act(context, record, effects);
    const { value } = await edit(context, kind, id, (latest, transaction) => {
      if (!turn.isAwaited) transaction.skipReplicaWait();
      const hadLease = holds(transaction, turn, lease);
      if (hadLease) transaction.setLease(kind, id, lease, undefined);
      return rules.takeAnswer(context, latest, answer, transaction, { id, hadLease });
    });
    return value;
  }

  async function observeDecideAct(turn: Turn, claimed: T, lease: string) {
    const { context, id, checkpoint } = turn;
    // While the replica is known to be silent, the wait comes before the reads, so that they are fresh when it ends.
    if (checkpoint?.isReplicaSilent) await checkpoint.replicated().catch(() => {});
    const observation = await rules.observe(context, claimed, lease, id);
    const { value: decided } = await edit(context, kind, id, async (latest, transaction) => {
      transaction.skipReplicaWait();
      if (!holds(transaction, turn, lease)) return undefined;
      // After a failover, what was observed in the store may be gone. Freeing the lease lets a new turn begin.
      if (checkpoint && !checkpoint.isCurrent()) return void transaction.setLease(kind, id, lease, undefined);
      const effects = await rules.decide(context, latest, observation, transaction, id);
      const record = (await transaction.open(kind, id)) ?? latest;
      const batches = groupBy(effects, (effect) => rules.leaseFor?.(record, effect) ?? lease);
      if (!batches.has(lease)) transaction.setLease(kind, id, lease, undefined);
      // Take each new lease. Renew this one only if the record is being saved anyway.
      for (const name of batches.keys()) if (name !== lease || record !== latest) take(transaction, turn, record, name);
      return { record, batches };
    });
    if (!decided?.batches.size) return;
    if (checkpoint) await awaitReplica(turn, checkpoint);
    // Only the process whose commit recorded these effects gets here with them.
    await Promise.all([...decided.batches].map(([name, effects]) => act(turn, decided.record, name, effects)));
  }

  async function takeDueLeases(turn: Turn, stored: T, transaction: Transaction, locks: string[]) {
    const { context, id } = turn;
    const isLeased = (lease: string) => (transaction.leases(kind, id)[lease]?.until ?? 0) > transaction.now;
    transaction.skipReplicaWait();
    transaction.reschedule(kind, id, index);
    await rules.prepare?.(context, stored, transaction, { isLeased, locks }, id);
    const record = (await transaction.open(kind, id)) ?? stored;
    const due =
      kind.due?.(record, transaction.now).filter((one) => one.index === index && one.at <= transaction.now) ?? [];
    const leases = [...new Set(due.map(({ lease }) => lease))].filter((lease) => !isLeased(lease));
    for (const lease of leases) take(transaction, turn, record, lease);
    return { record, leases };
  }

  async function claim(context: Context, id: string): Promise<SlowWork | undefined> {
    const turn = beginTurn(context, id);
    for (const locks: string[] = []; ; ) {
      const { value, lock } = await edit(context, kind, id, (stored, transaction) =>
        takeDueLeases(turn, stored, transaction, locks),
      );
      if (lock) locks.push(lock.name);
      else if (!value?.leases.length) return undefined;
      else
        return async () => {
          const results = Promise.allSettled(value.leases.map((lease) => observeDecideAct(turn, value.record, lease)));
          await renewing(turn, results);
          for (const result of await results) if (result.status === 'rejected') throw result.reason;
        };
    }
  }

  /** Stores a new record with a lease already taken, and sends an effect under that lease. `save` returns the record. */
  async function create(
    context: Context,
    id: string,
    lease: string,
    effect: Effect,
    save: (transaction: Transaction) => T,
  ): Promise<Transacted<Result | undefined>> {
    const turn: Turn = { ...beginTurn(context, id), isAwaited: true };
    const { value: record, lock } = await transact(context, (transaction) => {
      transaction.skipReplicaWait();
      const saved = save(transaction);
      take(transaction, turn, saved, lease);
      return saved;
    });
    if (lock) return { lock };
    if (turn.checkpoint) {
      const waiting = awaitReplica(turn, turn.checkpoint);
      await renewing(turn, waiting);
      await waiting;
    }
    return { value: await act(turn, record, lease, [effect]) };
  }

  return { index, key: kind.key, mostAtOnce: rules.mostAtOnce, claim, create };
}
