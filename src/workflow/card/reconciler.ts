// Brings Slack up to date with a request: posts its card, draws it again, and posts its notices.

import {
  afterDelivery,
  compareCard,
  type Delivered,
  hasNewsForOtherCards,
  needsDrawing,
  nextNotices,
} from '../../core/card/delivery.ts';
import { afterFirstPost, cancelInterruptedPost, type Delivery, isUnposted } from '../../core/card/first-post.ts';
import { SECOND } from '../../core/duration.ts';
import type { Message } from '../../core/phrase.ts';
import { isOpen, type Request } from '../../core/request/request.ts';
import { reconciler } from '../engine/reconciler.ts';
import type { Context } from '../ports.ts';
import { due } from '../records/keys.ts';
import { REQUESTS, SLACK_LEASE, saveTransition } from '../records/requests.ts';
import { loadLiveWarnings, refreshOtherCards } from './other-cards.ts';

/** Whoever finds the first post's lease run out cancels the request, so that lease leaves room for a replica whose clock is ahead. */
export const FIRST_POST_LEASE = 40 * SECOND;

/** `isAwaited`: the person who typed the command is waiting for the result, and needs no notice of a failure. */
type Sending = { kind: 'first-post'; isAwaited: boolean } | { kind: 'update' };
type Sent =
  | { kind: 'first-post'; isAwaited: boolean; delivery: Delivery; digest: string }
  | ({ kind: 'update' } & Omit<Delivered, 'hadLease'>);

/** `why` is set if the request was cancelled. `isQueued`: Slack is limiting the channel, and the card follows. */
type Posted = { why?: Message; isQueued: boolean };

async function sendUpdate(context: Context, request: Request): Promise<Sent> {
  const { messenger } = context;
  const now = context.clock.now();
  const notices = nextNotices(request);
  const digest = needsDrawing(request, now) && messenger.digest(request, now);
  const [drawing, posting] = await Promise.all([
    digest ? messenger.updateCard(request, now).then((delivery) => ({ ...delivery, digest })) : undefined,
    notices.length ? messenger.postNotices(request, notices).then((delivery) => ({ ...delivery, notices })) : undefined,
    hasNewsForOtherCards(request) && refreshOtherCards(context, request),
  ]);
  return { kind: 'update', sent: request, drawing, posting };
}

export const MESSAGES = reconciler<Request, undefined, Sending, Sent, Posted | undefined>({
  kind: REQUESTS,
  index: due.messages,
  mostAtOnce: 32,
  hasNoDeadlines: true,
  leaseMs: (request) => (isUnposted(request) ? FIRST_POST_LEASE : undefined),

  async prepare(context, stored, transaction, { isLeased }) {
    const liveWarnings = isOpen(stored) ? await loadLiveWarnings(context, stored) : undefined;
    const { now } = transaction;
    if (isLeased(SLACK_LEASE) || (stored.card.retryAt ?? 0) > now) return;
    const request = { ...stored, liveWarnings };
    if (isUnposted(request) && !request.card.isQueued)
      saveTransition(transaction, context.config, cancelInterruptedPost(request));
    else transaction.save(REQUESTS, request.id, compareCard(request, context.messenger.digest(request, now), now));
  },

  observe: async () => undefined,

  decide(_, request, __, transaction) {
    if (!isUnposted(request)) return [{ kind: 'update' }];
    transaction.save(REQUESTS, request.id, { ...request, card: { ...request.card, isQueued: undefined } });
    return [{ kind: 'first-post', isAwaited: false }];
  },

  async act(context, request, [sending]) {
    if (sending?.kind !== 'first-post') return sendUpdate(context, request);
    const { messenger, clock } = context;
    const now = clock.now();
    return { ...sending, delivery: await messenger.postCard(request, now), digest: messenger.digest(request, now) };
  },

  takeAnswer({ config }, request, sent, transaction, { hadLease }) {
    if (sent.kind === 'update') {
      const next = afterDelivery(request, { ...sent, hadLease }, transaction.now);
      if (next.events) saveTransition(transaction, config, next);
      else transaction.save(REQUESTS, request.id, next.state);
      return undefined;
    }
    const { why, ...next } = afterFirstPost(request, sent.delivery, sent.digest, transaction.now);
    saveTransition(transaction, config, {
      ...next,
      notices: why && !sent.isAwaited ? [{ ...why, only: request.requester }] : [],
    });
    return { why, isQueued: sent.delivery.kind === 'limited' };
  },
});
