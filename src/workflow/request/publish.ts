// Brings Slack up to date with a request. It has a lease of its own, so a slow Slack never holds up an AWS write.
import { cancelUnseen } from '../../core/approval/endings.ts';
import { backOff, DAY, MINUTE, NEVER, SECOND } from '../../core/duration.ts';
import { say } from '../../core/phrase.ts';
import { leasedUntil } from '../../core/request/due.ts';
import { isOpen, type Notice, type Request } from '../../core/request/request.ts';
import type { Lane, Rest } from '../engine/kind.ts';
import { LEASE } from '../engine/lease.ts';
import { edit, type Transaction } from '../engine/transact.ts';
import type { Context, Delivery } from '../ports.ts';
import { loadAsides, touchNeighbours } from './asides.ts';
import { due } from './keys.ts';
import { CARD_DELETED, POSTING_LEASE, postCard } from './open.ts';
import { REQUESTS, saveTransition } from './record.ts';

/** An edit that may still be on its way could land on top of a newer one, so the card is drawn once more after this. */
const STRAGGLER_WAIT = 30 * SECOND;
const GIVE_UP_AFTER = 7 * DAY;
const LONGEST_PAUSE = 15 * MINUTE;
const MOST_NOTICES = 10;
/** A drain has news twice a second, and Slack takes 50 edits a minute in all. */
const DRAIN_PACE = 3 * SECOND;

const UNPOSTED = {
  code: 'unposted',
  text: say`I could not finish posting the card, so the request is cancelled. Send the command again.`,
};

/** What one turn sends. `digest` is set if the card is to be drawn. */
type Batch = { request: Request; at: number; digest?: string; notices: Notice[]; token: string };

/** Thread notices that wait together share one message: Slack takes about one a second in a channel. */
function nextNotices({ outbox }: Request): Notice[] {
  return outbox[0]?.only ? outbox.slice(0, 1) : outbox.filter(({ only }) => !only).slice(0, MOST_NOTICES);
}

/** Other cards speak of one that is open or waiting, so they hear when it begins or stops being either. */
const standingOf = (request: Request) => (isOpen(request) ? request.state : 'closed');
const hasNewStanding = (request: Request) => (request.card.advertised ?? 'pending') !== standingOf(request);

/** The command that a card offers for the groups that failed is of no use past the request's end. */
function goesStaleAt({ changes, endsAt = 0, forMs }: Request, now: number): number | undefined {
  return endsAt > now && !forMs && changes.some(({ attempt }) => attempt.state === 'failed') ? endsAt : undefined;
}

function afterDelivery(
  latest: Request,
  batch: Batch,
  drawing: Delivery | undefined,
  posting: Delivery | undefined,
  now: number,
): Request {
  const { card, leases } = latest;
  const isHopeless = now - (card.failingSince ?? now) > GIVE_UP_AFTER;
  const isOver = (delivery?: Delivery) =>
    delivery && (isHopeless || ['sent', 'lasting', 'gone'].includes(delivery.kind));
  // What is for one person's eyes is stale by the time the bot is let back in.
  const arePosted = isOver(posting) || (posting?.kind === 'barred' && batch.notices[0]?.only !== undefined);
  const keptLease = leases.slack?.token === batch.token;
  const isInBatch = ({ number }: Notice) => batch.notices.some((sent) => sent.number === number);
  // Another turn may have posted them meanwhile, and then nothing is left to fail or to retry.
  const areWaiting = !arePosted && latest.outbox.some(isInBatch);
  const failures = [isOver(drawing) ? undefined : drawing, areWaiting ? posting : undefined];
  const waits = failures.flatMap((one) => (one && one.kind !== 'sent' ? [one.retryAfterMs ?? 0] : []));
  const failingSince = waits.length ? (card.failingSince ?? now) : undefined;
  const pace =
    drawing && latest.changes.some(({ attempt }) => attempt.state === 'draining') ? now + DRAIN_PACE : undefined;
  const mayStraggle = drawing && !isHopeless && (drawing.kind === 'unanswered' || !keptLease);
  const redrawn = isOver(drawing) && (card.redrawAt ?? now) <= now ? undefined : card.redrawAt;
  return {
    ...latest,
    leases: { ...leases, slack: keptLease ? undefined : leases.slack },
    outbox: latest.outbox.filter((notice) => !arePosted || !isInBatch(notice)),
    card: {
      ...card,
      // Whether the request has moved on since, the next turn finds out.
      ...(drawing && { drawn: undefined, shown: isOver(drawing) ? batch.digest : undefined }),
      advertised: standingOf(batch.request),
      redrawAt: mayStraggle ? now + STRAGGLER_WAIT : redrawn,
      failingSince,
      retryAt: failingSince ? Math.max(backOff(failingSince, now, LONGEST_PAUSE), now + Math.max(...waits)) : pace,
    },
  };
}

async function deliver(context: Context, batch: Batch) {
  const { messenger } = context;
  const { request, at, digest, notices } = batch;
  const [drawing, posting] = await Promise.all([
    digest ? messenger.updateCard(request, at) : undefined,
    notices.length ? messenger.postNotices(request, notices) : undefined,
    hasNewStanding(request) && touchNeighbours(context, request),
  ]);
  await edit(context, REQUESTS, request.id, (latest, transaction) => {
    const next = afterDelivery(latest, batch, drawing, posting, transaction.now);
    if (drawing?.kind === 'gone' && next.state === 'pending')
      saveTransition(transaction, context.config, cancelUnseen(next, CARD_DELETED));
    else transaction.save(REQUESTS, next.id, next);
  });
}

async function plan(
  context: Context,
  stored: Request,
  transaction: Transaction,
  token: string,
): Promise<Rest | undefined> {
  const request = isOpen(stored)
    ? { ...stored, asides: await loadAsides(context, stored) }
    : { ...stored, asides: undefined };
  const { now } = transaction;
  const { id, card } = request;
  const leased = (ms: number) => ({ ...request.leases, slack: { token, until: now + ms } });
  if (!card.ts && request.state === 'pending' && card.isQueued) {
    const posting = { ...request, leases: leased(POSTING_LEASE), card: { ...card, isQueued: undefined } };
    transaction.save(REQUESTS, id, posting);
    return async () => void (await postCard(context, posting, token, true));
  }
  if (!card.ts && request.state === 'pending') {
    // A process died while it posted, so the card may or may not be there.
    const cancelled = cancelUnseen({ ...request, leases: {} }, UNPOSTED);
    saveTransition(transaction, context.config, { ...cancelled, notices: [{ ...UNPOSTED, only: request.requester }] });
    return undefined;
  }

  const digest = context.messenger.digest(request, now);
  const draws = card.ts !== undefined && ((card.drawn ?? card.shown) !== digest || (card.redrawAt ?? NEVER) <= now);
  const notices = nextNotices(request);
  const hasWork = draws || notices.length > 0 || hasNewStanding(request);
  const settled = {
    ...card,
    // A card that Slack never confirmed may be there all the same, and is drawn once a click has found it.
    drawn: card.ts === undefined ? undefined : digest,
    shown: undefined,
    redrawAt: card.ts === undefined ? undefined : (card.redrawAt ?? goesStaleAt(request, now)),
    ...(!hasWork && { retryAt: undefined, failingSince: undefined }),
  };
  transaction.save(REQUESTS, id, {
    ...request,
    card: draws ? card : settled,
    leases: hasWork ? leased(LEASE) : request.leases,
  });
  return hasWork
    ? () => deliver(context, { request, at: now, digest: draws ? digest : undefined, notices, token })
    : undefined;
}

async function claim(context: Context, id: string, lane: string): Promise<Rest | undefined> {
  const token = context.clock.uuid();
  const { value } = await edit(context, REQUESTS, id, (request, transaction) => {
    transaction.reschedule(REQUESTS, id, lane);
    const isFree = Math.max(leasedUntil(request, 'slack'), request.card.retryAt ?? 0) <= context.clock.now();
    return isFree ? plan(context, request, transaction, token) : undefined;
  });
  return value;
}

export const PUBLISH_LANES = [due.slack, due.cards].map(
  (index): Lane => ({ index, kind: REQUESTS, claim: (context, id) => claim(context, id, index), mostAtOnce: 32 }),
);
