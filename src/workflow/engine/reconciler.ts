// The loop that every kind of record shares: take a lease, observe, decide, commit, and only then act.
// A kind supplies those functions. The leases are taken, checked, renewed and freed here, and nowhere else.
import { SECOND } from '../../core/duration.ts';
import { groupBy } from '../../core/lists.ts';
import type { Context } from '../ports.ts';
import type { Kind, Transaction } from './kind.ts';
import { edit, type Transacted, transact } from './transact.ts';

export const LEASE = 15 * SECOND;
const RENEW_EVERY = 5 * SECOND;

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

/** One process's turn at one record. */
type Turn = { context: Context; id: string; token: string };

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
    const done = work.then(() => true);
    while (!(await Promise.race([done, context.clock.sleep(RENEW_EVERY)])))
      await edit(context, kind, id, (record, transaction) => {
        for (const lease of Object.keys(transaction.leases(kind, id)))
          if (holds(transaction, turn, lease)) take(transaction, turn, record, lease);
      }).catch((error) => context.observer.fault(error, 'renewing a lease'));
  }

  async function act(turn: Turn, record: T, lease: string, effects: Effect[]) {
    const { context, id } = turn;
    const answer = await rules.act(context, record, effects);
    const { value } = await edit(context, kind, id, (latest, transaction) => {
      const hadLease = holds(transaction, turn, lease);
      if (hadLease) transaction.setLease(kind, id, lease, undefined);
      return rules.takeAnswer(context, latest, answer, transaction, { id, hadLease });
    });
    return value;
  }

  async function observeDecideAct(turn: Turn, claimed: T, lease: string) {
    const { context, id } = turn;
    const observation = await rules.observe(context, claimed, lease, id);
    const { value: decided } = await edit(context, kind, id, async (latest, transaction) => {
      if (!holds(transaction, turn, lease)) return undefined;
      const effects = await rules.decide(context, latest, observation, transaction, id);
      const record = (await transaction.open(kind, id)) ?? latest;
      const batches = groupBy(effects, (effect) => rules.leaseFor?.(record, effect) ?? lease);
      if (!batches.has(lease)) transaction.setLease(kind, id, lease, undefined);
      // Take each new lease. Renew this one only if the record is being saved anyway.
      for (const name of batches.keys()) if (name !== lease || record !== latest) take(transaction, turn, record, name);
      return { record, batches };
    });
    // Only the process whose commit recorded these effects gets here with them.
    if (decided)
      await Promise.all([...decided.batches].map(([name, effects]) => act(turn, decided.record, name, effects)));
  }

  async function takeDueLeases(turn: Turn, stored: T, transaction: Transaction, locks: string[]) {
    const { context, id } = turn;
    const isLeased = (lease: string) => (transaction.leases(kind, id)[lease]?.until ?? 0) > transaction.now;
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
    const turn = { context, id, token: context.clock.uuid() };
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
    const turn = { context, id, token: context.clock.uuid() };
    const { value: record, lock } = await transact(context, (transaction) => {
      const saved = save(transaction);
      take(transaction, turn, saved, lease);
      return saved;
    });
    return lock ? { lock } : { value: await act(turn, record, lease, [effect]) };
  }

  return { index, key: kind.key, mostAtOnce: rules.mostAtOnce, claim, create };
}
