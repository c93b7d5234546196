// When a freeze begins or ends, open cards show it, and what it was holding goes on.
import pLimit from 'p-limit';
import { onFreezeLifted } from '../../core/freeze/thaw.ts';
import { type Lane, skipUnreadable } from '../engine/kind.ts';
import { LEASE } from '../engine/lease.ts';
import { edit } from '../engine/transact.ts';
import type { Context } from '../ports.ts';
import { indexes } from '../request/keys.ts';
import { REQUESTS, saveTransition } from '../request/record.ts';
import { DUE_FREEZES, FREEZES, FREEZES_ID } from './record.ts';

const MOST = 1000;

async function wakeRequests(context: Context) {
  const { store, config } = context;
  const lists = await Promise.all([
    store.latest(indexes.owing(), MOST),
    store.latest(indexes.open(), MOST),
    store.upTo(indexes.scheduled(), Number.MAX_SAFE_INTEGER, MOST),
  ]);
  await pLimit(16).map(new Set(lists.flat().map(({ member }) => member)), (id) =>
    edit(context, REQUESTS, id, (request, transaction) => {
      const thawed = onFreezeLifted(request, transaction.now);
      if (thawed) saveTransition(transaction, config, thawed);
    }).catch(skipUnreadable(context)),
  );
}

export const FREEZE_LANE: Lane = {
  index: DUE_FREEZES,
  kind: FREEZES,
  async claim(context) {
    // Waking twice does no harm, so a later due time serves as the lease.
    const { value: claimed } = await edit(context, FREEZES, FREEZES_ID, (list, transaction) => {
      const { now } = transaction;
      transaction.reschedule(FREEZES, FREEZES_ID, DUE_FREEZES);
      if (list.wakeAt === undefined || list.wakeAt > now) return undefined;
      transaction.save(FREEZES, FREEZES_ID, { ...list, wakeAt: now + LEASE });
      return now;
    });
    if (claimed === undefined) return undefined;
    return async () => {
      await wakeRequests(context);
      await edit(context, FREEZES, FREEZES_ID, (list, transaction) => {
        const ends = list.freezes.flatMap(({ until }) => (until !== undefined && until > claimed ? until : []));
        if (list.wakeAt === claimed + LEASE)
          transaction.save(FREEZES, FREEZES_ID, { ...list, wakeAt: ends.length ? Math.min(...ends) : undefined });
      });
    };
  },
};
