// The one way to change records: save their next state, and commit it with the locks, indexes and due times that follow from it.

import type { AuditEvent } from '../../core/audit.ts';
import { NEVER } from '../../core/duration.ts';
import type { Commit, Context, Lock } from '../ports.ts';
import { type Decoded, encodeRecord, type Kind, type Leases, readRecord, type Transaction } from './kind.ts';

const MOST_TRIES = 50;

/** `lock` is set if another record holds a lock that the commit needed. Nothing was saved then. */
export type Transacted<T> = { value: T; lock?: undefined } | { value?: undefined; lock: Lock };

type Draft<T> = {
  kind: Kind<T>;
  id: string;
  version: number;
  stored?: Decoded<T>;
  record?: T;
  leases: Leases;
  events: AuditEvent[];
  /** The due indexes whose entry is to be written even if the record has not changed. */
  rescheduled: string[];
};

type Staged = Required<Commit> & { optionalLocks: string[]; isAnyDue: boolean; awaitsReplica: boolean };

/** By due index. Work whose lease is held is not due before that lease ends. */
function dueTimesOf<T>(kind: Kind<T>, { record, leases }: Decoded<T>, now: number): Map<string, number> {
  const times = new Map<string, number>();
  for (const { index, lease, at } of kind.due?.(record, now) ?? [])
    times.set(index, Math.min(times.get(index) ?? NEVER, Math.max(at, leases[lease]?.until ?? 0)));
  return times;
}

function stage<T>(
  commit: Staged,
  { kind, id, version, stored, record, leases, events, rescheduled }: Draft<T>,
  now: number,
) {
  commit.events.push(...events.map((event) => JSON.stringify(event)));
  // A record of an earlier format has none of today's index entries yet.
  const before = stored?.old ? undefined : stored;
  if (!record || (record === before?.record && leases === before.leases && !rescheduled.length)) return;
  commit.saves.push({ key: kind.key(id), version, body: encodeRecord(record, leases), ttlMs: kind.ttlMs?.(record) });

  const wasDue = before && dueTimesOf(kind, before, now);
  for (const [index, score] of dueTimesOf(kind, { record, leases }, now)) {
    if (Number.isFinite(score)) commit.add.push({ index, member: id, score });
    else if (Number.isFinite(wasDue?.get(index)) || rescheduled.includes(index))
      commit.remove.push({ index, member: id });
    commit.isAnyDue ||= score <= now;
  }

  const [held = [], wanted = []] = [stored?.record, record].map((one) => one && kind.locks?.(one));
  for (const { name, isOptional } of wanted.filter(({ name }) => !held.some((lock) => lock.name === name))) {
    commit.take.push({ name, owner: id, since: now });
    if (isOptional) commit.optionalLocks.push(name);
  }
  for (const { name } of held) if (!wanted.some((lock) => lock.name === name)) commit.free.push({ name, owner: id });

  const [listed = [], entries = []] = [before?.record, record].map((one) => one && kind.indexes?.(one));
  for (const entry of entries)
    if (!listed.some(({ index, score }) => index === entry.index && score === entry.score))
      commit.add.push({ ...entry, member: id });
  for (const { index } of listed)
    if (!entries.some((entry) => entry.index === index)) commit.remove.push({ index, member: id });
}

function begin(context: Context) {
  const drafts = new Map<string, Draft<unknown>>();
  const reads = new Map<string, Promise<void>>();
  const commit: Staged = {
    saves: [],
    take: [],
    free: [],
    add: [],
    remove: [],
    events: [],
    optionalLocks: [],
    isAnyDue: false,
    awaitsReplica: true,
  };
  let now: number | undefined;

  // A key belongs to one kind, so its draft is of that kind.
  const draftOf = <T>(kind: Kind<T>, id: string) => {
    const draft = drafts.get(kind.key(id)) ?? { kind, id, version: 0, leases: {}, events: [], rescheduled: [] };
    drafts.set(kind.key(id), draft);
    return draft as Draft<T>;
  };

  async function read<T>(kind: Kind<T>, id: string) {
    const stored = await readRecord(context, kind, id);
    if (!stored) return;
    Object.assign(draftOf(kind, id), { stored, version: stored.version, record: stored.record, leases: stored.leases });
    if (stored.old) await kind.afterMigration?.(context, transaction, id, stored.old);
  }

  const transaction: Transaction = {
    get now() {
      now ??= context.clock.now();
      return now;
    },
    async open(kind, id) {
      const draft = draftOf(kind, id);
      if (!reads.has(kind.key(id)) && !draft.record) reads.set(kind.key(id), read(kind, id));
      if (!draft.record) await reads.get(kind.key(id));
      return draft.record;
    },
    save(kind, id, record, events = []) {
      const draft = draftOf(kind, id);
      draft.record = record;
      draft.events.push(...events);
    },
    forget(id, { indexes, locks = [] }) {
      commit.remove.push(...indexes.map((index) => ({ index, member: id })));
      commit.free.push(...locks.map((name) => ({ name, owner: id })));
    },
    skipReplicaWait() {
      commit.awaitsReplica = false;
    },
    leases: (kind, id) => draftOf(kind, id).leases,
    setLease(kind, id, name, lease) {
      const draft = draftOf(kind, id);
      draft.leases = { ...draft.leases, [name]: lease };
    },
    reschedule: (kind, id, index) => void draftOf(kind, id).rescheduled.push(index),
  };
  return { transaction, drafts, commit };
}

async function commitWithoutTakenOptionalLocks({ store }: Context, staged: Staged) {
  const { optionalLocks, isAnyDue: _, awaitsReplica: __, ...commit } = staged;
  for (let { take } = commit; ; ) {
    const result = await store.commit({ ...commit, take });
    if (result.kind !== 'locked' || !optionalLocks.includes(result.lock.name)) return result;
    take = take.filter(({ name }) => name !== result.lock.name);
  }
}

/**
 * `work` runs again on fresh reads whenever another writer came first, so it must have no other effect.
 * It returns once the store's replica has the commit and whatever was read, so the caller may then say that it happened.
 */
export async function transact<T>(
  context: Context,
  work: (transaction: Transaction) => T | Promise<T>,
): Promise<Transacted<T>> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const { transaction, drafts, commit } = begin(context);
    const checkpoint = context.store.checkpoint();
    const value = await work(transaction);
    // After a failover, what was read may be gone. The versions would show that only for the records that are saved.
    if (checkpoint && !checkpoint.isCurrent()) continue;
    for (const draft of drafts.values()) stage(commit, draft, transaction.now);

    if (commit.saves.length || commit.events.length) {
      const result = await commitWithoutTakenOptionalLocks(context, commit);
      if (result.kind === 'locked') return { lock: result.lock };
      if (result.kind === 'stale') continue;
      for (const { kind, events, record } of drafts.values()) {
        if (events.length && kind.recorded) kind.recorded(context, events, record);
        else if (events.length) context.observer.recorded(events);
      }
      if (commit.isAnyDue) context.wake();
    }
    // An answer such as "that is cancelled already" saves nothing, but tells of an earlier commit.
    if (checkpoint && commit.awaitsReplica) await checkpoint.replicated();
    return { value };
  }
  throw new Error(`A commit lost to other writers ${MOST_TRIES} times running`);
}

/** A transaction on one record, which does nothing if that record is gone. */
export function edit<R, T>(
  context: Context,
  kind: Kind<R>,
  id: string,
  work: (record: R, transaction: Transaction) => T | Promise<T>,
) {
  return transact(context, async (transaction) => {
    const record = await transaction.open(kind, id);
    return record && work(record, transaction);
  });
}

/** Commits events that belong to no record, and waits until the store's replica has them. */
export async function commitEvents({ store, observer }: Context, events: AuditEvent[]) {
  const checkpoint = store.checkpoint();
  await store.commit({ events: events.map((event) => JSON.stringify(event)) });
  observer.recorded(events);
  await checkpoint?.replicated();
}
