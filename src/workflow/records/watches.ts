// A cluster's watch as a kind of record. Its id is the cluster's.
import { DAY } from '../../core/duration.ts';
import { oldWatchSchema } from '../../core/migration/other-records.ts';
import { watchDueAt } from '../../core/watch/schedule.ts';
import { type Watch, watchSchema } from '../../core/watch/watch.ts';
import { decoder, type Kind, skipUnreadable } from '../engine/kind.ts';
import { due, oldIndexes } from './keys.ts';
import { REQUESTS } from './requests.ts';

const KEPT_WHILE_PAUSED = 30 * DAY;
const WATCH_LEASE = 'watch';

export const WATCHES: Kind<Watch> = {
  key: (clusterId) => `watch:${clusterId}`,
  decode: decoder(watchSchema, (stored) => {
    const { watch, lease } = oldWatchSchema.parse(stored);
    return { record: watch, leases: { [WATCH_LEASE]: lease } };
  }),
  due: (watch, now) => [{ index: due.watches, lease: WATCH_LEASE, at: watchDueAt(watch, now) }],
  ttlMs: ({ pollAt }) => (pollAt === undefined ? KEPT_WHILE_PAUSED : undefined),
  async afterMigration(context, transaction, id, stored) {
    transaction.forget(id, { indexes: [oldIndexes.dueWatches] });
    // Opening a request migrates it, which puts the bounds that it set on their timelines.
    for (const request of oldWatchSchema.parse(stored).requests)
      await transaction.open(REQUESTS, request).catch(skipUnreadable(context));
  },
};
