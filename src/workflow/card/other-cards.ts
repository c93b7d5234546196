// Keeps what open cards say about freezes and about each other up to date.

import { liveWarningsOf } from '../../core/card/live-warnings.ts';
import { isOpen, type Request } from '../../core/request/request.ts';
import { loadAll, skipUnreadable } from '../engine/kind.ts';
import { edit } from '../engine/transact.ts';
import type { Context } from '../ports.ts';
import { loadFreezes } from '../records/freezes.ts';
import { indexes } from '../records/keys.ts';
import { listScheduled } from '../records/queries.ts';
import { REQUESTS, saveTransition } from '../records/requests.ts';

const MOST_A_RESOURCE = 10;

/** The requests that are open, or approved and waiting, on any of this request's resources. */
async function loadOthers(context: Context, { id, changes }: Request): Promise<Request[]> {
  const lists = changes.flatMap(({ resource }) => [
    context.store.latest(indexes.open(resource.id), MOST_A_RESOURCE),
    listScheduled(context, resource.id, MOST_A_RESOURCE),
  ]);
  return loadAll(
    context,
    REQUESTS,
    (await Promise.all(lists)).flat().filter(({ member }) => member !== id),
  );
}

export async function loadLiveWarnings(context: Context, request: Request) {
  const [freezes, others] = await Promise.all([loadFreezes(context), loadOthers(context, request)]);
  return liveWarningsOf(request, context.config, freezes, others);
}

/** Marks the other open cards as out of date, which has their live warnings loaded again. */
export async function refreshOtherCards(context: Context, request: Request) {
  const refresh = ({ id }: Request) =>
    edit(context, REQUESTS, id, (other, transaction) => {
      transaction.skipReplicaWait();
      if (isOpen(other)) saveTransition(transaction, context.config, { state: other });
    }).catch(skipUnreadable(context));
  await Promise.all((await loadOthers(context, request)).map(refresh));
}
