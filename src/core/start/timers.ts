// From the last approval to the start.
import { HOUR, MINUTE, SECOND } from '../duration.ts';
import { say } from '../phrase.ts';
import { approvedAt, enter, type Request } from '../request/request.ts';
import type { Transition } from '../transition.ts';

const NOTICE_LEAD = 15 * MINUTE;
const PATIENCE = HOUR;
/** Many changes may share a start, and all their writes go before any card is drawn. */
const CARD_DELAY = 2 * SECOND;

/** Until when each group waits out whatever is in its way. An approval after the start is a start of its own. */
export const lastChanceAt = (request: Request) =>
  Math.min(Math.max(request.startsAt ?? 0, approvedAt(request)) + PATIENCE, request.endsAt ?? Number.POSITIVE_INFINITY);

export function schedule(request: Request, startsAt: number, now: number): Transition<Request> {
  const remindAt = startsAt - NOTICE_LEAD > now ? startsAt - NOTICE_LEAD : undefined;
  return { state: enter(request, { state: 'scheduled', remindAt }), events: [{ event: 'scheduled' }] };
}

export function announceStart(request: Request, startsAt: number, now: number): Transition<Request> {
  const text = say`This starts ${{ time: startsAt }}. To call it off, use Cancel or Reject on the card.`;
  return { state: enter(request, { state: 'scheduled' }), notices: startsAt > now ? [{ code: 'starting', text }] : [] };
}

export function start(request: Request, now: number): Transition<Request> {
  const changes = request.changes.map((change) => ({
    ...change,
    attempt: { state: 'waiting' as const, since: now, dueAt: now },
  }));
  const card = { ...request.card, retryAt: Math.max(request.card.retryAt ?? 0, now + CARD_DELAY) };
  return { state: enter({ ...request, changes, card }, { state: 'applying' }) };
}
