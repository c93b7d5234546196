// A cluster's watch as a kind of record. Its id is the cluster's place.
import { DAY } from '../../core/duration.ts';
import { watchDueAt } from '../../core/watch/schedule.ts';
import { type Watch, watchSchema } from '../../core/watch/watch.ts';
import type { Kind } from '../engine/kind.ts';

export const DUE_WATCHES = 'due:watches';
const KEPT_AT_REST = 30 * DAY;

export const WATCHES: Kind<Watch> = {
  key: (place) => `watch:${place}`,
  decode(body) {
    // The stored object is used, and not zod's copy, so that the fields of a later release survive the next save.
    const watch: Watch = JSON.parse(body);
    watchSchema.parse(watch);
    return watch;
  },
  encode: (watch) => JSON.stringify(watch),
  due: (watch, now) => ({ [DUE_WATCHES]: watchDueAt(watch, now) }),
  ttlMs: ({ lookAt }) => (lookAt === undefined ? KEPT_AT_REST : undefined),
};
