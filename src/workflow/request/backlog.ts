// The state of the shared queues, for the gauges at /metrics.
import { NEVER, SECOND } from '../../core/duration.ts';
import { drainOf } from '../../core/removal/removal.ts';
import type { Lane } from '../engine/kind.ts';
import type { Context } from '../ports.ts';
import { loadTroubleCounts, type TroubleCount } from '../watch/trouble-counts.ts';
import { indexes, locks } from './keys.ts';
import { loadIndex } from './queries.ts';
import { lockedChanges } from './record.ts';

const GRACE = 5 * SECOND;
const MOST = 1000;

export type Backlog = {
  overdue: number;
  oldestLockMs: number;
  oldestPendingMs: number;
  restoresOwed: number;
  undelivered: number;
  troubles: TroubleCount[];
};

export async function backlog(context: Context, lanes: Lane[]): Promise<Backlog> {
  const { store, clock } = context;
  const now = clock.now();
  const [overdue, locking, owing, open, undelivered, watches] = await Promise.all([
    Promise.all(lanes.map(({ index }) => store.upTo(index, now - GRACE, MOST))),
    loadIndex(context, indexes.locking, MOST),
    loadIndex(context, indexes.owing(), MOST),
    loadIndex(context, indexes.open(), MOST),
    store.latest(indexes.undelivered, MOST),
    loadTroubleCounts(context),
  ]);
  // A drain may rightly hold its locks for hours, so they count from its last progress.
  const sinces = locking.flatMap((request) => {
    const progressAt = Math.max(0, ...request.changes.map(({ removal }) => drainOf(removal)?.progressAt ?? 0));
    return lockedChanges(request).map(async ({ group }) =>
      Math.max((await store.lock(locks.group(group.arn)))?.since ?? now, progressAt),
    );
  });
  const lockedSince = await Promise.all(sinces);
  const ageOf = (times: number[]) => Math.max(now - Math.min(NEVER, ...times), 0);
  return {
    overdue: overdue.flat().length,
    oldestLockMs: ageOf(lockedSince),
    // A card with a start time is not late before that time.
    oldestPendingMs: ageOf(open.map(({ createdAt, startsAt }) => startsAt ?? createdAt)),
    restoresOwed: owing.flatMap(({ changes }) => changes).filter(({ restore }) => restore?.owed.length).length,
    undelivered: undelivered.length + watches.undelivered,
    troubles: watches.troubles,
  };
}
