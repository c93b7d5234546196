// Keeps what open cards say of freezes and of each other up to date.
import { asidesOf } from '../../core/request/asides.ts';
import { isOpen, type Request } from '../../core/request/request.ts';
import { skipUnreadable } from '../engine/kind.ts';
import { edit } from '../engine/transact.ts';
import { loadFreezes } from '../freezes/record.ts';
import type { Context } from '../ports.ts';
import { indexes } from './keys.ts';
import { loadAll, scheduledIn } from './queries.ts';
import { REQUESTS, saveTransition } from './record.ts';

const MOST_A_GROUP = 10;

/** The requests that are open, or approved and waiting, on any of its groups. */
async function loadNeighbours(context: Context, { id, changes }: Request): Promise<Request[]> {
  const lists = changes.flatMap(({ group }) => [
    context.store.latest(indexes.open(group.arn), MOST_A_GROUP),
    scheduledIn(context, group.arn, MOST_A_GROUP),
  ]);
  const others = (await Promise.all(lists)).flat().filter(({ member }) => member !== id);
  return loadAll(context, others);
}

export async function loadAsides(context: Context, request: Request) {
  const [freezes, neighbours] = await Promise.all([loadFreezes(context), loadNeighbours(context, request)]);
  return asidesOf(request, context.config, freezes, neighbours);
}

/** Has a card drawn afresh, which brings its asides up to date. */
const touchCard = (context: Context, id: string) =>
  edit(context, REQUESTS, id, (request, transaction) => {
    if (isOpen(request)) saveTransition(transaction, context.config, { state: request });
  }).catch(skipUnreadable(context));

export async function touchNeighbours(context: Context, request: Request) {
  await Promise.all((await loadNeighbours(context, request)).map(({ id }) => touchCard(context, id)));
}
