// The state of the shared queues, for the gauges at /metrics.
import { NEVER, SECOND } from '../../core/duration.ts';
import { holdsLock, pendingRestoresOf } from '../../core/request/change.ts';
import { startTimeOf } from '../../core/request/timing.ts';
import { drainStepOf } from '../../core/scale-down/choose.ts';
import type { Context } from '../ports.ts';
import { indexes, locks } from '../records/keys.ts';
import { loadIndex } from '../records/queries.ts';
import { loadTroubleCounts, type TroubleCount } from '../watch/trouble-counts.ts';
import { RECONCILERS } from './background.ts';

/** Work counts as overdue once it has been due for this long. */
const OVERDUE_AFTER = 5 * SECOND;
const MOST_COUNTED = 1000;

export type Backlog = {
  overdue: number;
  oldestLockMs: number;
  oldestPendingMs: number;
  overdueWakeMs: number;
  pendingRestores: number;
  undelivered: number;
  troubles: TroubleCount[];
};

export async function loadBacklog(context: Context): Promise<Backlog> {
  const { store, clock } = context;
  const now = clock.now();
  const [overdue, locking, timed, open, undelivered, watches, wakes] = await Promise.all([
    Promise.all(RECONCILERS.map(({ index }) => store.upTo(index, now - OVERDUE_AFTER, MOST_COUNTED))),
    loadIndex(context, indexes.locking, MOST_COUNTED),
    loadIndex(context, indexes.timers(), MOST_COUNTED),
    loadIndex(context, indexes.open(), MOST_COUNTED),
    store.latest(indexes.undelivered, MOST_COUNTED),
    loadTroubleCounts(context),
    store.upTo(indexes.wakes, now, 1),
  ]);
  // A drain may rightly hold its locks for hours, so their age counts from its last progress.
  const lockTimes = locking.flatMap(({ changes }) => {
    const progressAt = Math.max(0, ...changes.map((change) => drainStepOf(change)?.drain?.progressAt ?? 0));
    return changes
      .filter(holdsLock)
      .map(async ({ resource }) => Math.max((await store.lock(locks.resource(resource.id)))?.since ?? now, progressAt));
  });
  const ageOf = (times: number[]) => Math.max(now - Math.min(NEVER, ...times), 0);
  return {
    overdue: overdue.flat().length,
    oldestLockMs: ageOf(await Promise.all(lockTimes)),
    // A card with a start time is not late before that time.
    oldestPendingMs: ageOf(open.map((request) => startTimeOf(request) ?? request.createdAt)),
    overdueWakeMs: ageOf(wakes.map(({ score }) => score)),
    pendingRestores: timed.flatMap(({ changes }) => changes).filter((change) => pendingRestoresOf(change).length)
      .length,
    undelivered: undelivered.length + watches.undelivered,
    troubles: watches.troubles,
  };
}
