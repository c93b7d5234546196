import { LRUCache } from 'lru-cache';
import { MINUTE } from '../core/duration.ts';
import { type Observer, StoreUnavailable } from '../workflow/ports.ts';
import type { Log } from './log.ts';

/** An outage of Redis fails every due item on every try. So each kind of its errors is logged once a minute, with no stack. */
export function faultLogger(log: Log): Observer['fault'] {
  const logged = new LRUCache<string, true>({ max: 20, ttl: MINUTE });
  return (err, doing) => {
    if (!(err instanceof StoreUnavailable)) return log.error({ err }, `Failed while ${doing}`);
    const kind = err.message.replace(/\d+/g, '');
    if (logged.has(kind)) return;
    logged.set(kind, true);
    log.error({ err: err.message }, `Failed while ${doing}. This error is logged once a minute at most`);
  };
}
