// Stores a new request and then posts its card. In that order, a card never exists without its request.

import { type Actor, actedBy, cancelUnseen } from '../../core/approval/endings.ts';
import { CARD_DELETED } from '../../core/card/first-post.ts';
import { withPreflight } from '../../core/card/preflight.ts';
import { type Refused, refuse, say } from '../../core/phrase.ts';
import type { Request } from '../../core/request/request.ts';
import { skipUnreadable } from '../engine/kind.ts';
import { edit } from '../engine/transact.ts';
import type { Context } from '../ports.ts';
import { locks } from '../records/keys.ts';
import { describeHolder, loadRequest } from '../records/queries.ts';
import { REQUESTS, SLACK_LEASE, saveTransition } from '../records/requests.ts';
import { MESSAGES } from './reconciler.ts';

/** `isQueued`: Slack is limiting the channel, and the card follows. */
export type Opened = { kind: 'opened'; id: string; channel: string; isQueued: boolean };

/** Refuses a request that is open already. If that one's card has been deleted, it is cancelled instead. */
export async function duplicateRefusal(
  context: Context,
  fingerprint: string,
  user: string,
): Promise<Refused | undefined> {
  const checkpoint = context.store.checkpoint();
  const lock = await context.store.lock(locks.duplicate(fingerprint));
  if (!lock) return undefined;
  await checkpoint?.replicated();
  const open = await loadRequest(context, lock.owner).catch(skipUnreadable(context));
  const { channel = '', ts } = open?.card ?? {};
  if (open?.state === 'pending' && ts && (await context.messenger.isDeleted({ channel, ts }))) {
    await edit(context, REQUESTS, open.id, (latest, transaction) => {
      if (latest.state === 'pending') saveTransition(transaction, context.config, cancelUnseen(latest, CARD_DELETED));
    });
    return undefined;
  }
  const head = open && open.requester !== user ? 'There is a card for this already.' : 'You already have this open.';
  return refuse('retyped', say`${head} It is ${await describeHolder(context, lock)}`);
}

export async function openRequest(context: Context, request: Request, requester: Actor): Promise<Opened | Refused> {
  const { id, card, fingerprint } = request;
  for (;;) {
    const { value, lock } = await MESSAGES.create(
      context,
      id,
      SLACK_LEASE,
      { kind: 'first-post', isAwaited: true },
      (transaction) =>
        saveTransition(transaction, context.config, {
          state: withPreflight(request, context.config),
          events: [{ event: 'requested', ...actedBy(requester) }],
        }),
    );
    if (value?.why) return { kind: 'refused', refusal: value.why };
    if (!lock) return { kind: 'opened', id, channel: card.channel, isQueued: value?.isQueued ?? false };
    const refused = await duplicateRefusal(context, fingerprint, requester.user);
    if (refused) return refused;
  }
}
