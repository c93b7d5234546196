// Stores a new request and posts its card, in that order: a card never exists without its request.
import { type Actor, actedBy, cancelUnseen } from '../../core/approval/endings.ts';
import { MINUTE, SECOND } from '../../core/duration.ts';
import { type Message, type Refused, refuse, say } from '../../core/phrase.ts';
import type { Request } from '../../core/request/request.ts';
import { clamp } from '../../core/sizes.ts';
import type { Transition } from '../../core/transition.ts';
import { skipUnreadable } from '../engine/kind.ts';
import { edit, transact } from '../engine/transact.ts';
import type { Context, Delivery, Undelivered } from '../ports.ts';
import { locks } from './keys.ts';
import { describeHolder, loadRequest } from './queries.ts';
import { REQUESTS, saveTransition } from './record.ts';

/** `isQueued`: Slack is limiting the channel, and the card follows. */
export type Opened = { kind: 'opened'; id: string; channel: string; isQueued: boolean };

/** Whoever finds it run out cancels the request, so it leaves room for a replica whose clock is ahead. */
export const POSTING_LEASE = 40 * SECOND;
const LONGEST_QUEUE = 2 * MINUTE;

export const CARD_DELETED = { code: 'card-deleted', text: say`Its card was deleted, so the request is cancelled.` };

function whyUnposted({ kind, error }: Undelivered): Message {
  return kind === 'barred'
    ? {
        code: 'not-in-channel',
        text: say`I cannot post here, so the request is cancelled. Invite me with /invite, or use a channel that I am in, then send the command again.`,
      }
    : {
        code: 'unposted',
        text: say`Slack did not take the card (${error}), so the request is cancelled. Send the command again.`,
      };
}

/** The card's timestamp comes from the post, or from the first click if that is quicker. */
export const adoptCard = (request: Request, ts: string): Transition<Request> =>
  request.card.ts
    ? { state: request }
    : { state: { ...request, card: { ...request.card, ts } }, events: [{ event: 'card_posted' }] };

/** Only a 429 proves that nothing was posted. Any other retry could make two cards. */
function afterPost(
  request: Request,
  delivery: Delivery,
  digest: string,
  now: number,
): Transition<Request> & { why?: Message } {
  const { card } = request;
  if (delivery.kind === 'sent')
    return adoptCard(
      { ...request, card: { ...card, shown: card.shown ?? digest, retryAt: undefined } },
      delivery.ts ?? '',
    );
  if (card.ts || request.state !== 'pending') return { state: request };
  const [soonest, latest] = [now + Math.max(delivery.retryAfterMs ?? 0, SECOND), request.createdAt + LONGEST_QUEUE];
  if (delivery.kind === 'limited' && soonest <= latest) {
    const retryAt = clamp(delivery.turnAt ?? soonest, soonest, latest);
    return { state: { ...request, card: { ...card, isQueued: true, retryAt } } };
  }
  const why = whyUnposted(delivery);
  return { ...cancelUnseen(request, why), why };
}

/** Posts the card of a request whose Slack lease `token` holds. With `whispers`, a failure is told through the outbox. */
export async function postCard(context: Context, request: Request, token: string, whispers = false) {
  const { messenger, clock, config } = context;
  const now = clock.now();
  const delivery = await messenger.postCard(request, now);
  const digest = messenger.digest(request, now);
  const { value: why } = await edit(context, REQUESTS, request.id, (latest, transaction) => {
    const leases = { ...latest.leases, slack: latest.leases.slack?.token === token ? undefined : latest.leases.slack };
    const { why, ...next } = afterPost({ ...latest, leases }, delivery, digest, transaction.now);
    saveTransition(transaction, config, {
      ...next,
      notices: why && whispers ? [{ ...why, only: latest.requester }] : [],
    });
    return why;
  });
  return { why, isQueued: delivery.kind === 'limited' };
}

/** The refusal for a request that is open already. One whose card has been deleted is cancelled, and is no obstacle. */
export async function twinRefusal(context: Context, fingerprint: string, user: string): Promise<Refused | undefined> {
  const lock = await context.store.lock(locks.twin(fingerprint));
  if (!lock) return undefined;
  const twin = await loadRequest(context, lock.owner).catch(skipUnreadable(context));
  const { channel = '', ts } = twin?.card ?? {};
  if (twin?.state === 'pending' && ts && (await context.messenger.isDeleted({ channel, ts }))) {
    await edit(context, REQUESTS, twin.id, (latest, transaction) => {
      if (latest.state === 'pending') saveTransition(transaction, context.config, cancelUnseen(latest, CARD_DELETED));
    });
    return undefined;
  }
  const head = twin && twin.requester !== user ? 'There is a card for this already.' : 'You already have this open.';
  return refuse('retyped', say`${head} It is ${await describeHolder(context, lock)}`);
}

export async function openRequest(context: Context, proposed: Request, requester: Actor): Promise<Opened | Refused> {
  const token = context.clock.uuid();
  for (;;) {
    const { value: request, lock } = await transact(context, (transaction) => {
      const state = { ...proposed, leases: { slack: { token, until: transaction.now + POSTING_LEASE } } };
      return saveTransition(transaction, context.config, {
        state,
        events: [{ event: 'requested', ...actedBy(requester) }],
      });
    });
    if (!lock) {
      const { why, isQueued } = await postCard(context, request, token);
      return why
        ? { kind: 'refused', refusal: why }
        : { kind: 'opened', id: request.id, channel: request.card.channel, isQueued };
    }
    const refused = await twinRefusal(context, proposed.fingerprint, requester.user);
    if (refused) return refused;
  }
}
