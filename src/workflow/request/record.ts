// The request as a kind of record: what it locks, where it is listed, and when it is due.
import { createHash } from 'node:crypto';
import { EMERGENCY_WINDOW, spendsEmergency } from '../../core/approval/emergency.ts';
import { holdsLock } from '../../core/attempt/attempt.ts';
import type { AuditEvent } from '../../core/audit.ts';
import type { Config } from '../../core/cluster/cluster.ts';
import { DAY, NEVER } from '../../core/duration.ts';
import { decodeRequest, encodeRequest, formatOf } from '../../core/request/codec.ts';
import { slackDueAt, timersDueAt, workDueAt } from '../../core/request/due.ts';
import { anySent, approvedAt, isOpen, isStarted, type Request } from '../../core/request/request.ts';
import { applyTransition } from '../../core/request/transition.ts';
import type { Transition } from '../../core/transition.ts';
import type { IndexEntry, Kind, LockClaim } from '../engine/kind.ts';
import type { Transaction } from '../engine/transact.ts';
import { due, indexes, locks } from './keys.ts';

const RETENTION = 90 * DAY;
export const HISTORY_LENGTH = 100;

export const lockedChanges = (request: Request) =>
  isStarted(request)
    ? request.changes.filter(({ attempt, restore }) => holdsLock(attempt) || holdsLock(restore?.attempt))
    : [];

function locksOf(request: Request): LockClaim[] {
  const { state, changes, card } = request;
  // Until something is sent the request can return to its card, so it keeps its claim to being the open one.
  const isTwin = isOpen(request) || (state === 'applying' && !anySent(request));
  // The budget decides among this release's emergencies. The lock is for release 0.1, which allows one an hour.
  const emergencies = spendsEmergency(request) ? changes : [];
  // Two drains in a cluster would each count on the room that the other is taking away.
  const drain = lockedChanges(request).find(({ removal, attempt }) => removal && holdsLock(attempt));
  return [
    ...lockedChanges(request).map(({ group }) => ({ name: locks.group(group.arn) })),
    ...(drain ? [{ name: locks.drain(drain.place) }] : []),
    ...(isTwin ? [{ name: locks.twin(request.fingerprint), isOptional: card.ts !== undefined }] : []),
    ...emergencies.map(({ group }) => ({
      name: locks.emergency(group.arn),
      ttlMs: EMERGENCY_WINDOW,
      isOptional: true,
    })),
  ];
}

function indexesOf(request: Request): IndexEntry[] {
  const { changes, createdAt, state, startsAt = 0, card } = request;
  const entries: IndexEntry[] = [];
  const put = (names: string[], score: number, keep?: number) =>
    entries.push(...[...new Set(names)].map((index) => ({ index, score, keep })));

  put([indexes.by(request.requester)], createdAt, HISTORY_LENGTH);
  if (state === 'pending') put([indexes.open(), ...changes.map(({ group }) => indexes.open(group.arn))], createdAt);
  const waiting = changes.filter(
    ({ attempt }) => state === 'scheduled' || (state === 'applying' && attempt.state === 'waiting'),
  );
  if (waiting.length)
    put(
      [indexes.scheduled(), ...waiting.flatMap(({ group, place }) => [group.arn, place].map(indexes.scheduled))],
      startsAt,
    );
  if (anySent(request)) {
    const own = changes.flatMap(({ group, place }) => [indexes.history(place), indexes.history(place, group.name)]);
    put([indexes.history(), ...own], Math.max(approvedAt(request), startsAt), HISTORY_LENGTH);
  }
  const owing = changes.filter(({ restore }) => restore?.owed.length).map(({ group }) => indexes.owing(group.arn));
  if (owing.length) put([indexes.owing(), ...owing], createdAt);
  if (lockedChanges(request).length) put([indexes.locking], createdAt);
  if (card.failingSince) put([indexes.undelivered], card.failingSince);
  return entries;
}

function dueOf(request: Request, now: number) {
  const [work, slack, timers] = [workDueAt(request), slackDueAt(request, now), timersDueAt(request)];
  return formatOf(request) === 1
    ? { [due.work]: work, [due.slack]: slack, [due.timers]: timers, [due.cards]: NEVER }
    : { [due.work]: NEVER, [due.slack]: NEVER, [due.timers]: Math.min(work, timers), [due.cards]: slack };
}

export const REQUESTS: Kind<Request> = {
  key: (id) => `request:${id}`,
  decode: decodeRequest,
  encode: encodeRequest,
  locks: locksOf,
  indexes: indexesOf,
  due: dueOf,
  ttlMs: (request) => (Number.isFinite(workDueAt(request)) ? undefined : RETENTION),
  recorded: ({ observer }, events, request) => observer.recorded(events, request),
};

/** An auditor can tell from the hash whether two requests were judged by the same rules. */
function withPolicy({ clusters }: Config, event: AuditEvent): AuditEvent {
  const policy =
    /^(requested|approved|emergency)$/.test(event.event) &&
    clusters.find(({ alias }) => alias === event.cluster)?.policy;
  if (!policy) return event;
  const sorted = Object.entries(policy).sort(([a], [b]) => (a < b ? -1 : 1));
  return { ...event, policy: createHash('sha256').update(JSON.stringify(sorted)).digest('hex').slice(0, 12) };
}

/** Saves what a transition decided, and returns the request as it then is. */
export function saveTransition(
  transaction: Transaction,
  config: Config,
  transition: Transition<Request, unknown>,
): Request {
  const { record, events } = applyTransition(transition, transaction.now);
  transaction.save(
    REQUESTS,
    record.id,
    record,
    events.map((event) => withPolicy(config, event)),
  );
  return record;
}
