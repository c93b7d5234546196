// The one way to change a request: edit a draft, and commit it with all that follows from the edit.
import type { AuditEvent } from '../core/audit.ts';
import { DAY } from '../core/duration.ts';
import type { Draft } from '../core/request/draft.ts';
import { type Request, requestSchema } from '../core/request/request.ts';
import { slackDueAt, workDueAt } from '../core/request/schedule.ts';
import { indexes, indexesOf, locksOf, records } from './keys.ts';
import type { Commit, Context, Lock } from './ports.ts';
import { decode } from './records.ts';

const RETENTION = 90 * DAY;
const MOST_TRIES = 50;

export type Transaction = {
  open(id: string): Promise<Draft | undefined>;
  create(request: Request): Draft;
};
export type Outcome<T> = { value: T; lock?: undefined } | { value?: undefined; lock: Lock };

type Opened = { draft: Draft; version: number; body?: string; locks: string[]; indexes: string[] };

function stage({ messenger }: Context, commit: Required<Commit>, { draft, version, ...old }: Opened): boolean {
  const { request, now } = draft;
  const { id } = request;
  const body = JSON.stringify(request);
  commit.events.push(...draft.events.map((event) => JSON.stringify(event)));
  if (body === old.body) return false;

  const due = { work: workDueAt(request), slack: slackDueAt(request, messenger.digest(request), now) };
  for (const lane of ['work', 'slack'] as const) {
    const entry = { index: indexes.due(lane), member: id };
    if (Number.isFinite(due[lane])) commit.add.push({ ...entry, score: due[lane] });
    else commit.remove.push(entry);
  }
  commit.saves.push({
    key: records.request(id),
    version,
    body,
    ttlMs: Number.isFinite(due.work) ? undefined : RETENTION,
  });

  const held = locksOf(request);
  commit.take.push(
    ...held.filter(({ name }) => !old.locks.includes(name)).map((lock) => ({ ...lock, owner: id, since: now })),
  );
  commit.free.push(
    ...old.locks.filter((name) => !held.some((lock) => lock.name === name)).map((name) => ({ name, owner: id })),
  );

  const listed = indexesOf(request);
  commit.add.push(...listed.filter(({ index }) => !old.indexes.includes(index)));
  commit.remove.push(
    ...old.indexes
      .filter((index) => !listed.some((entry) => entry.index === index))
      .map((index) => ({ index, member: id })),
  );
  return due.slack <= now;
}

function begin({ store, clock }: Context, opened: Opened[]): Transaction {
  const loads = new Map<string, Promise<Draft | undefined>>();
  const load = async (id: string) => {
    const key = records.request(id);
    const stored = await store.read(key);
    if (!stored) return undefined;
    const request = decode(requestSchema, key, stored.body);
    const draft = { request, events: [], now: clock.now() };
    const locks = locksOf(request).map(({ name }) => name);
    opened.push({ draft, ...stored, locks, indexes: indexesOf(request).map(({ index }) => index) });
    return draft;
  };
  return {
    open(id) {
      const draft = loads.get(id) ?? load(id);
      loads.set(id, draft);
      return draft;
    },
    create(request) {
      const draft = { request, events: [], now: clock.now() };
      opened.push({ draft, version: 0, locks: [], indexes: [] });
      return draft;
    },
  };
}

/** `work` runs again on fresh drafts whenever another writer came first, so it must have no other effect. */
export async function transact<T>(
  context: Context,
  work: (transaction: Transaction) => T | Promise<T>,
): Promise<Outcome<T>> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const opened: Opened[] = [];
    const value = await work(begin(context, opened));
    const commit: Required<Commit> = { saves: [], take: [], free: [], add: [], remove: [], events: [] };
    const hasNews = opened.map((one) => stage(context, commit, one)).includes(true);
    if (!commit.saves.length && !commit.events.length) return { value };

    const result = await context.store.commit(commit);
    if (result.kind === 'locked') return { lock: result.lock };
    if (result.kind === 'stale') continue;
    for (const { draft } of opened) if (draft.events.length) context.observer.recorded(draft.events, draft.request);
    if (hasNews) context.wake();
    return { value };
  }
  throw new Error(`A commit lost to other writers ${MOST_TRIES} times running`);
}

/** A transaction on one request, which does nothing if that request is gone. */
export function edit<T>(
  context: Context,
  id: string,
  work: (draft: Draft, transaction: Transaction) => T | Promise<T>,
) {
  return transact(context, async (transaction) => {
    const draft = await transaction.open(id);
    return draft && work(draft, transaction);
  });
}

/** Commits events that belong to no request, with whatever else they record. */
export async function commitEvents(
  { store, observer }: Context,
  events: AuditEvent[],
  rest: Commit = {},
): Promise<boolean> {
  const { kind } = await store.commit({ ...rest, events: events.map((event) => JSON.stringify(event)) });
  if (kind === 'saved') observer.recorded(events);
  return kind === 'saved';
}
