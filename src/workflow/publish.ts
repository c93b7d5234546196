// Brings Slack up to date with a request. It has a lease of its own, so a slow Slack never holds up an AWS write.
import { backOff, DAY, SECOND } from '../core/duration.ts';
import { say } from '../core/phrase.ts';
import { cancelUnposted } from '../core/request/decisions.ts';
import { type Draft, whisper } from '../core/request/draft.ts';
import type { Notice, Request } from '../core/request/request.ts';
import { LEASE, slackDueAt } from '../core/request/schedule.ts';
import type { Context, Delivery } from './ports.ts';
import { edit } from './transact.ts';

/** An edit that may still be on its way could land on top of a newer one, so the card is drawn once more after this. */
const STRAGGLER_WAIT = 30 * SECOND;
const GIVE_UP_AFTER = DAY;
const MOST_NOTICES = 10;

/** Thread notices that wait together share one message: Slack takes about one a second in a channel. */
function nextNotices({ outbox }: Request): Notice[] {
  return outbox[0]?.only ? outbox.slice(0, 1) : outbox.filter(({ only }) => !only).slice(0, MOST_NOTICES);
}

function claim({ messenger }: Context, draft: Draft, token: string) {
  const { request, now } = draft;
  if (slackDueAt(request, messenger.digest(request), now) > now) return undefined;
  if (!request.card.ts && request.state === 'pending') {
    const why = {
      code: 'unposted',
      text: say`I could not finish posting the card, so the request is cancelled. Send the command again.`,
    };
    cancelUnposted(draft, why);
    whisper(draft, why, request.requester);
  }
  request.leases.slack = { token, until: now + LEASE };
  const digest = messenger.digest(request);
  const { ts, drawn, redrawAt = Number.POSITIVE_INFINITY } = request.card;
  return {
    request,
    digest,
    redraws: ts !== undefined && (drawn !== digest || redrawAt <= now),
    notices: nextNotices(request),
  };
}

export async function publish(context: Context, id: string): Promise<void> {
  const { messenger, clock } = context;
  const token = clock.uuid();
  const { value: claimed } = await edit(context, id, (draft) => claim(context, draft, token));
  if (!claimed) return;
  const { request, digest, redraws, notices } = claimed;
  const [drawing, posting] = await Promise.all([
    redraws ? messenger.updateCard(request) : undefined,
    notices.length ? messenger.postNotices(request, notices) : undefined,
  ]);

  await edit(context, id, ({ request: latest, now }) => {
    const { card, leases } = latest;
    const isHopeless = now - (card.failingSince ?? now) > GIVE_UP_AFTER;
    const isOver = (delivery?: Delivery) =>
      delivery && (delivery.kind === 'sent' || delivery.kind === 'lasting' || isHopeless);
    const keptLease = leases.slack?.token === token;
    if (keptLease) leases.slack = undefined;

    if (isOver(posting))
      latest.outbox = latest.outbox.filter(({ number }) => !notices.some((sent) => sent.number === number));
    if (drawing) card.drawn = isOver(drawing) ? digest : undefined;
    if (isOver(drawing) && (card.redrawAt ?? now) <= now) card.redrawAt = undefined;
    if (drawing && !isHopeless && (drawing.kind === 'unanswered' || !keptLease)) card.redrawAt = now + STRAGGLER_WAIT;

    const waits = [drawing, posting].flatMap((one) =>
      one && one.kind !== 'sent' && !isOver(one) ? [one.retryAfterMs ?? 0] : [],
    );
    card.failingSince = waits.length ? (card.failingSince ?? now) : undefined;
    card.retryAt = card.failingSince && Math.max(backOff(card.failingSince, now), now + Math.max(...waits));
  });
}
