// When a request's card is drawn again and its notices are posted, and what follows from Slack's answers.

import { cancelUnseen } from '../approval/endings.ts';
import { backOff, DAY, MINUTE, NEVER, SECOND } from '../duration.ts';
import { hasExclusiveStep, isUnderWay, outcomeOf } from '../request/change.ts';
import type { Notice, Request } from '../request/request.ts';
import { durationOf, endTimeOf } from '../request/timing.ts';
import type { Transition } from '../transition.ts';
import { CARD_DELETED, type Delivery, isUnposted } from './first-post.ts';

/** An edit that may still be on its way could land on top of a newer one, so the card is drawn once more after this long. */
const LATE_EDIT_WAIT = 30 * SECOND;
const GIVE_UP_AFTER = 7 * DAY;
const LONGEST_PAUSE = 15 * MINUTE;
const MOST_NOTICES = 10;
/** A drain has news twice a second, and Slack takes 50 edits a minute in all. */
const PAUSE_WHILE_DRAINING = 3 * SECOND;

/** Other cards speak of a request that is open or waiting for its start, so they must hear when that changes. */
const advertisedStateOf = ({ state }: Request) => (state === 'pending' || state === 'scheduled' ? state : 'closed');
export const hasNewsForOtherCards = (request: Request) =>
  (request.card.advertised ?? 'pending') !== advertisedStateOf(request);

export const needsDrawing = ({ card }: Request, now: number) =>
  card.ts !== undefined && (!card.isCurrent || (card.redrawAt ?? NEVER) <= now);

export function deliveryDueAt(request: Request, now: number): number {
  const { card, outbox } = request;
  const isBehind =
    outbox.length > 0 || isUnposted(request) || needsDrawing(request, now) || hasNewsForOtherCards(request);
  // A card that Slack never confirmed may be there all the same. It is drawn once a click has found it.
  return Math.max(isBehind ? now : (card.ts && card.redrawAt) || NEVER, card.retryAt ?? 0);
}

/** The command that a card offers for the changes that failed is of no use after the request's end. */
function goesStaleAt(request: Request, now: number): number | undefined {
  const endsAt = endTimeOf(request) ?? 0;
  return endsAt > now && !durationOf(request) && request.changes.some((change) => outcomeOf(change)?.kind === 'failed')
    ? endsAt
    : undefined;
}

/** Marks the card as current if Slack shows it as it would be drawn now. `digest` is of that drawing. */
export function compareCard(request: Request, digest: string, now: number): Request {
  const isCurrent = request.card.shown === digest || undefined;
  const compared = {
    ...request,
    card: { ...request.card, isCurrent, redrawAt: request.card.redrawAt ?? goesStaleAt(request, now) },
  };
  return deliveryDueAt({ ...compared, card: { ...compared.card, retryAt: undefined } }, now) <= now
    ? compared
    : { ...compared, card: { ...compared.card, retryAt: undefined, failingSince: undefined } };
}

/** Notices that wait together share one message, because Slack takes about one message a second in a channel. */
export const nextNotices = ({ outbox }: Request): Notice[] =>
  outbox[0]?.only ? outbox.slice(0, 1) : outbox.filter(({ only }) => !only).slice(0, MOST_NOTICES);

export type Delivered = {
  /** The request as it was when this was sent. */
  sent: Request;
  drawing?: Delivery & { digest: string };
  posting?: Delivery & { notices: Notice[] };
  /** False if another process may have drawn the card meanwhile. */
  hadLease: boolean;
};

export function afterDelivery(
  request: Request,
  { sent, drawing, posting, hadLease }: Delivered,
  now: number,
): Transition<Request> {
  const { card, outbox } = request;
  const isHopeless = now - (card.failingSince ?? now) > GIVE_UP_AFTER;
  const isOver = (delivery?: Delivery) =>
    delivery !== undefined && (isHopeless || ['sent', 'lasting', 'gone'].includes(delivery.kind));
  // A notice for one person is stale by the time the bot is let back into the channel.
  const arePosted = isOver(posting) || (posting?.kind === 'barred' && posting.notices[0]?.only !== undefined);
  const wasInPost = ({ number }: Notice) => posting?.notices.some((notice) => notice.number === number);
  // Another process may have posted the notices meanwhile. Then there is nothing left to retry.
  const failures = [isOver(drawing) ? undefined : drawing, !arePosted && outbox.some(wasInPost) ? posting : undefined];
  const waits = failures.flatMap((one) => (one && one.kind !== 'sent' ? [one.retryAfterMs ?? 0] : []));
  const failingSince = waits.length ? (card.failingSince ?? now) : undefined;
  const isDraining = request.changes.some((change) => isUnderWay(change) && hasExclusiveStep(change));
  const pause = drawing && isDraining ? now + PAUSE_WHILE_DRAINING : undefined;
  const mayLandLate = drawing && !isHopeless && (drawing.kind === 'unanswered' || !hadLease);
  const redrawAt = isOver(drawing) && (card.redrawAt ?? now) <= now ? undefined : card.redrawAt;
  const next: Request = {
    ...request,
    outbox: outbox.filter((notice) => !arePosted || !wasInPost(notice)),
    card: {
      ...card,
      ...(drawing && { isCurrent: undefined, shown: isOver(drawing) ? drawing.digest : undefined }),
      advertised: advertisedStateOf(sent),
      redrawAt: mayLandLate ? now + LATE_EDIT_WAIT : redrawAt,
      failingSince,
      retryAt: failingSince ? Math.max(backOff(failingSince, now, LONGEST_PAUSE), now + Math.max(...waits)) : pause,
    },
  };
  return drawing?.kind === 'gone' && next.state === 'pending' ? cancelUnseen(next, CARD_DELETED) : { state: next };
}
