// Stores a new request and posts its card, in that order: a card never exists without its request.
import { SECOND } from '../core/duration.ts';
import { type Refused, refuse, say } from '../core/phrase.ts';
import { cancelUnposted } from '../core/request/decisions.ts';
import { type Draft, record } from '../core/request/draft.ts';
import type { Request } from '../core/request/request.ts';
import { LEASE } from '../core/request/schedule.ts';
import { describeHolder } from './lookup.ts';
import type { Context, Delivery, Undelivered } from './ports.ts';
import { edit, transact } from './transact.ts';

export type Opened = { kind: 'opened'; id: string };

/** Within the lease, with time left for the last try. */
const PATIENCE = 9 * SECOND;

async function post({ messenger, clock }: Context, request: Request): Promise<Delivery> {
  const giveUpAt = clock.now() + PATIENCE;
  for (;;) {
    const delivery = await messenger.postCard(request);
    // Only a 429 proves that nothing was posted. Any other retry could make two cards.
    if (delivery.kind !== 'limited') return delivery;
    const pause = Math.max(delivery.retryAfterMs ?? 0, SECOND);
    if (clock.now() + pause > giveUpAt) return delivery;
    await clock.sleep(pause);
  }
}

function whyUnposted({ error }: Undelivered): Refused {
  return ['not_in_channel', 'channel_not_found'].includes(error)
    ? refuse(
        'not-in-channel',
        say`I cannot post here, so the request is cancelled. Invite me with /invite, or use a channel that I am in, then send the command again.`,
      )
    : refuse(
        'unposted',
        say`Slack did not take the card (${error}), so the request is cancelled. Send the command again.`,
      );
}

/** The card's timestamp comes from the post, or from the first click if that is quicker. */
export function adoptCard(draft: Draft, ts: string) {
  if (draft.request.card.ts) return;
  draft.request.card.ts = ts;
  record(draft, 'card_posted');
}

export async function openRequest(context: Context, request: Request): Promise<Opened | Refused> {
  const token = context.clock.uuid();
  request.leases.slack = { token, until: context.clock.now() + LEASE };
  const { lock } = await transact(context, ({ create }) =>
    record(create(request), 'requested', { user: request.requester }),
  );
  if (lock) return refuse('retyped', say`You already have this open. It is ${await describeHolder(context, lock)}`);

  const delivery = await post(context, request);
  await edit(context, request.id, (draft) => {
    const { card, leases } = draft.request;
    if (leases.slack?.token === token) leases.slack = undefined;
    if (delivery.kind === 'sent' && delivery.ts) {
      adoptCard(draft, delivery.ts);
      card.drawn ??= context.messenger.digest(request);
    } else if (delivery.kind !== 'sent' && !card.ts) {
      cancelUnposted(draft, whyUnposted(delivery).refusal);
    }
  });
  return delivery.kind === 'sent' ? { kind: 'opened', id: request.id } : whyUnposted(delivery);
}
