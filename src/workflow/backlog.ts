// The state of the shared queue, for the gauges at /metrics.
import { SECOND } from '../core/duration.ts';
import { indexes, locks, locksOf } from './keys.ts';
import type { Context } from './ports.ts';
import { loadIndex } from './records.ts';

const GRACE = 5 * SECOND;
const MOST = 1000;

export type Backlog = { overdue: number; oldestLockMs: number; restoresOwed: number };

export async function backlog(context: Context): Promise<Backlog> {
  const { store, clock } = context;
  const now = clock.now();
  const [work, slack, locking, owing] = await Promise.all([
    store.upTo(indexes.due('work'), now - GRACE, MOST),
    store.upTo(indexes.due('slack'), now - GRACE, MOST),
    loadIndex(context, indexes.locking, MOST),
    loadIndex(context, indexes.owing(), MOST),
  ]);
  const names = locking.flatMap(locksOf).flatMap(({ name }) => (name.startsWith(locks.group('')) ? name : []));
  const held = await Promise.all(names.map((name) => store.lock(name)));
  return {
    overdue: work.length + slack.length,
    oldestLockMs: Math.max(0, ...held.map((lock) => now - (lock?.since ?? now))),
    restoresOwed: owing.flatMap(({ changes }) => changes).filter(({ restore }) => restore?.owed.length).length,
  };
}
