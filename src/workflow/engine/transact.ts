// The one way to change records: save their next state, and commit it with the locks, indexes and due times that follow.
import type { AuditEvent } from '../../core/audit.ts';
import type { Commit, Context, Lock } from '../ports.ts';
import { decoded, type Kind } from './kind.ts';

const MOST_TRIES = 50;

export type Transaction = {
  /** Fixed when it is first asked for, which should be after the reads. */
  readonly now: number;
  /** The record as this transaction has it by now. */
  open<T>(kind: Kind<T>, id: string): Promise<T | undefined>;
  /** One that was not opened must be new. */
  save<T>(kind: Kind<T>, id: string, record: T, events?: AuditEvent[]): void;
  /** Makes a lane's entry for an opened record right, whoever wrote it, so that nothing stays due with nothing to do. */
  reschedule(kind: Pick<Kind<never>, 'key'>, id: string, lane: string): void;
};
export type Outcome<T> = { value: T; lock?: undefined } | { value?: undefined; lock: Lock };

type Draft<T> = {
  kind: Kind<T>;
  id: string;
  version: number;
  stored?: T;
  record?: T;
  events: AuditEvent[];
  lanes: string[];
};
type Staged = Required<Commit> & { optional: string[]; isDue: boolean };

function stage<T>(commit: Staged, { kind, id, version, stored, record, events, lanes }: Draft<T>, now: number) {
  commit.events.push(...events.map((event) => JSON.stringify(event)));
  if (!record || (record === stored && !lanes.length)) return;
  commit.saves.push({ key: kind.key(id), version, body: kind.encode(record), ttlMs: kind.ttlMs?.(record) });

  // An entry that this record did not call for may be another release's, and is its lane's to remove.
  const wasDue = stored ? kind.due(stored, now) : {};
  for (const [index, score] of Object.entries(kind.due(record, now))) {
    if (Number.isFinite(score)) commit.add.push({ index, member: id, score });
    else if (Number.isFinite(wasDue[index]) || lanes.includes(index)) commit.remove.push({ index, member: id });
    commit.isDue ||= score <= now;
  }

  const [had = [], locks = []] = [stored, record].map((one) => one && kind.locks?.(one));
  for (const { name, ttlMs, isOptional } of locks.filter(({ name }) => !had.some((lock) => lock.name === name))) {
    commit.take.push({ name, ttlMs, owner: id, since: now });
    if (isOptional) commit.optional.push(name);
  }
  commit.free.push(
    ...had.filter(({ name }) => !locks.some((lock) => lock.name === name)).map(({ name }) => ({ name, owner: id })),
  );

  const [listed = [], entries = []] = [stored, record].map((one) => one && kind.indexes?.(one));
  commit.add.push(
    ...entries
      .filter(({ index }) => !listed.some((old) => old.index === index))
      .map((entry) => ({ ...entry, member: id })),
  );
  commit.remove.push(
    ...listed
      .filter(({ index }) => !entries.some((entry) => entry.index === index))
      .map(({ index }) => ({ index, member: id })),
  );
}

function begin({ store, clock }: Context) {
  const drafts = new Map<string, Draft<unknown>>();
  const reads = new Map<string, Promise<void>>();
  let now: number | undefined;
  // A key belongs to one kind, so its draft is of that kind.
  const draftOf = <T>(kind: Kind<T>, id: string) => {
    const draft = drafts.get(kind.key(id)) ?? { kind, id, version: 0, events: [], lanes: [] };
    drafts.set(kind.key(id), draft);
    return draft as Draft<T>;
  };
  async function read<T>(kind: Kind<T>, id: string) {
    const found = await store.read(kind.key(id));
    const record = found && decoded(kind, id, found.body);
    Object.assign(draftOf(kind, id), { version: found?.version ?? 0, stored: record, record });
  }
  const transaction: Transaction = {
    get now() {
      now ??= clock.now();
      return now;
    },
    async open(kind, id) {
      const reading = reads.get(kind.key(id)) ?? read(kind, id);
      reads.set(kind.key(id), reading);
      await reading;
      return draftOf(kind, id).record;
    },
    save(kind, id, record, events = []) {
      const draft = draftOf(kind, id);
      draft.record = record;
      draft.events.push(...events);
    },
    reschedule: (kind, id, lane) => void drafts.get(kind.key(id))?.lanes.push(lane),
  };
  return { transaction, drafts };
}

async function commitLeavingOutOptional({ store }: Context, { optional, isDue: _, ...commit }: Staged) {
  for (let { take } = commit; ; ) {
    const result = await store.commit({ ...commit, take });
    if (result.kind !== 'locked' || !optional.includes(result.lock.name)) return result;
    take = take.filter(({ name }) => name !== result.lock.name);
  }
}

/** `work` runs again on fresh reads whenever another writer came first, so it must have no other effect. */
export async function transact<T>(
  context: Context,
  work: (transaction: Transaction) => T | Promise<T>,
): Promise<Outcome<T>> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const { transaction, drafts } = begin(context);
    const value = await work(transaction);
    const commit: Staged = {
      saves: [],
      take: [],
      free: [],
      add: [],
      remove: [],
      events: [],
      optional: [],
      isDue: false,
    };
    for (const draft of drafts.values()) stage(commit, draft, transaction.now);
    if (!commit.saves.length && !commit.events.length) return { value };

    const result = await commitLeavingOutOptional(context, commit);
    if (result.kind === 'locked') return { lock: result.lock };
    if (result.kind === 'stale') continue;
    for (const { kind, events, record } of drafts.values()) {
      if (events.length && kind.recorded) kind.recorded(context, events, record);
      else if (events.length) context.observer.recorded(events);
    }
    if (commit.isDue) context.wake();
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

/** Commits events that belong to no record. */
export async function commitEvents({ store, observer }: Context, events: AuditEvent[]) {
  await store.commit({ events: events.map((event) => JSON.stringify(event)) });
  observer.recorded(events);
}
