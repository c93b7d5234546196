// The first post of a card. It is never repeated unless Slack certainly did not take it, or there could be two cards.

import { cancelUnseen } from '../approval/endings.ts';
import { MINUTE, SECOND } from '../duration.ts';
import { type Message, say } from '../phrase.ts';
import type { Request } from '../request/request.ts';
import { clamp } from '../sizes.ts';
import type { Transition } from '../transition.ts';

const LONGEST_QUEUE = 2 * MINUTE;

export type Undelivered = {
  /** `unanswered` may still land. `barred`: the bot is not let into the channel. `lasting` will fail again. */
  kind: 'limited' | 'unanswered' | 'passing' | 'barred' | 'gone' | 'lasting';
  error: string;
  retryAfterMs?: number;
  /** When a card that was `limited` is most likely to be taken, given the other cards that wait. */
  turnAt?: number;
};
export type Delivery = { kind: 'sent'; ts?: string } | Undelivered;

export const CARD_DELETED: Message = {
  code: 'card-deleted',
  text: say`Its card was deleted, so the request is cancelled.`,
};

export const isUnposted = ({ card, state }: Request) => !card.ts && state === 'pending';

/** The card's timestamp comes from the answer to its post, or from the first click if that is quicker. */
export const adoptCard = (request: Request, ts: string): Transition<Request> =>
  request.card.ts
    ? { state: request }
    : { state: { ...request, card: { ...request.card, ts } }, events: [{ event: 'card_posted' }] };

function whyUnposted({ kind, error }: Undelivered): Message {
  if (kind !== 'barred')
    return {
      code: 'unposted',
      text: say`Slack did not take the card (${error}), so the request is cancelled. Send the command again.`,
    };
  const text = say`I cannot post here, so the request is cancelled. Invite me with /invite, or use a channel that I am in, then send the command again.`;
  return { code: 'not-in-channel', text };
}

/** `why` is set if the request is cancelled. Only a 429 proves that nothing was posted, so only that is tried again. */
export function afterFirstPost(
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
  if (!isUnposted(request)) return { state: request };
  const [soonest, latest] = [now + Math.max(delivery.retryAfterMs ?? 0, SECOND), request.createdAt + LONGEST_QUEUE];
  if (delivery.kind === 'limited' && soonest <= latest)
    return {
      state: {
        ...request,
        card: { ...card, isQueued: true, retryAt: clamp(delivery.turnAt ?? soonest, soonest, latest) },
      },
    };
  const why = whyUnposted(delivery);
  return { ...cancelUnseen(request, why), why };
}

/** A process died while it was posting, so the card may or may not be there. */
export function cancelInterruptedPost(request: Request): Transition<Request> {
  const why: Message = {
    code: 'unposted',
    text: say`I could not finish posting the card, so the request is cancelled. Send the command again.`,
  };
  return { ...cancelUnseen(request, why), notices: [{ ...why, only: request.requester }] };
}
