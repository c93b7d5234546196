// When a freeze begins or ends, open cards show that, the threads of approved starts hear, and whatever the freeze was holding goes on.

import pLimit from 'p-limit';
import { tellHeldStart } from '../../core/approval/held-starts.ts';
import { onFreezesChanged } from '../../core/execution/timers.ts';
import type { FreezeList } from '../../core/freeze/freeze.ts';
import { afterFreezeChange } from '../../core/sleep/held-wakes.ts';
import { skipUnreadable } from '../engine/kind.ts';
import { reconciler } from '../engine/reconciler.ts';
import { edit } from '../engine/transact.ts';
import type { Context } from '../ports.ts';
import { FREEZES, FREEZES_ID, loadFreezes } from '../records/freezes.ts';
import { due, indexes } from '../records/keys.ts';
import { listScheduled } from '../records/queries.ts';
import { REQUESTS, saveTransition } from '../records/requests.ts';
import { MOST_SLEEPS, SLEEPS, saveSleep } from '../records/sleeps.ts';

const MOST_REQUESTS = 1000;

async function tellRequests(context: Context) {
  const { store, config } = context;
  const freezes = await loadFreezes(context);
  const lists = await Promise.all([
    store.latest(indexes.timers(), MOST_REQUESTS),
    store.latest(indexes.open(), MOST_REQUESTS),
    listScheduled(context, undefined, MOST_REQUESTS),
  ]);
  await pLimit(16).map(new Set(lists.flat().map(({ member }) => member)), (id) =>
    edit(context, REQUESTS, id, (request, transaction) => {
      const next = tellHeldStart(request, config, freezes) ?? onFreezesChanged(request, transaction.now);
      if (next) saveTransition(transaction, config, next);
    }).catch(skipUnreadable(context)),
  );
}

async function tellSleeps(context: Context) {
  const freezes = await loadFreezes(context);
  await pLimit(16).map(await context.store.latest(indexes.sleeps, MOST_SLEEPS), ({ member }) =>
    edit(context, SLEEPS, member, (sleep, transaction) => {
      const state = afterFreezeChange(sleep, context.config, freezes, transaction.now);
      saveSleep(context, transaction, sleep, { state });
    }).catch(skipUnreadable(context)),
  );
}

export const FREEZE_CHANGES = reconciler<FreezeList, undefined, 'tell', { told: FreezeList; at: number }>({
  kind: FREEZES,
  index: due.freezes,
  observe: async () => undefined,
  decide: () => ['tell'],

  async act(context, told) {
    const at = context.clock.now();
    await Promise.all([tellRequests(context), tellSleeps(context)]);
    return { told, at };
  },

  takeAnswer(_, list, { told, at }, transaction) {
    // If the freezes were edited meanwhile, the record stays due.
    if (JSON.stringify(list) !== JSON.stringify(told)) return;
    const ends = list.freezes.flatMap(({ until = 0 }) => (until > at ? until : []));
    transaction.save(FREEZES, FREEZES_ID, { ...list, wakeAt: ends.length ? Math.min(...ends) : undefined });
  },
});
