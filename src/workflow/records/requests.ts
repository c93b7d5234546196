// The request as a kind of record: what it locks, where it is listed, and when it is due.
import type { AuditEvent } from '../../core/audit.ts';
import { deliveryDueAt } from '../../core/card/delivery.ts';
import { preflightDueAt } from '../../core/card/preflight.ts';
import type { Config } from '../../core/cluster/cluster.ts';
import { DAY, NEVER } from '../../core/duration.ts';
import { workDueTimes } from '../../core/execution/due.ts';
import { onTimelineChanged } from '../../core/execution/record-change.ts';
import { oldRequestSchema } from '../../core/migration/old-formats.ts';
import { migrateRequest } from '../../core/migration/request.ts';
import { joinTimeline, withJoinedRestores } from '../../core/migration/timeline.ts';
import { awaitsStart } from '../../core/preview/start.ts';
import { type Change, hasExclusiveStep, holdsLock, isUnderWay, pendingRestoresOf } from '../../core/request/change.ts';
import { anySent, beginsAt, changeTo, isOpen, type Request, requestSchema } from '../../core/request/request.ts';
import { isTimed, startTimeOf } from '../../core/request/timing.ts';
import { applyTransition } from '../../core/request/transition.ts';
import type { TimelineEffect } from '../../core/restore/try.ts';
import { requestsWithTimers } from '../../core/timeline/timeline.ts';
import type { Transition } from '../../core/transition.ts';
import {
  decoder,
  type IndexEntry,
  type Kind,
  type LockClaim,
  skipUnreadable,
  type Transaction,
} from '../engine/kind.ts';
import type { Context } from '../ports.ts';
import { due, indexes, locks, oldIndexes } from './keys.ts';
import { policyHashOf } from './policies.ts';
import { TIMELINES } from './timelines.ts';

const RETENTION = 90 * DAY;
export const HISTORY_LENGTH = 100;

/** The lease for a request's messages. It is apart from those for its changes, so a slow Slack never holds up a write. */
export const SLACK_LEASE = 'slack';

function locksOf(request: Request): LockClaim[] {
  const locked = request.changes.filter(holdsLock);
  // Two drains in a cluster would each count on the room that the other is taking away.
  const exclusive = locked.filter((change) => isUnderWay(change) && hasExclusiveStep(change));
  // Until something is sent the request can return to its card, so it is still the open one.
  const mayBeRetyped = isOpen(request) || (request.state === 'applying' && !anySent(request));
  return [
    ...locked.map(({ resource }) => ({ name: locks.resource(resource.id) })),
    ...exclusive.map(({ clusterId }) => ({ name: locks.exclusive(clusterId) })),
    ...(mayBeRetyped
      ? [{ name: locks.duplicate(request.fingerprint), isOptional: request.card.ts !== undefined }]
      : []),
  ];
}

function indexesOf(request: Request): IndexEntry[] {
  const { changes, createdAt, card } = request;
  const listed = (
    some: Change[],
    indexOf: (scope?: string) => string,
    scopesOf = ({ resource }: Change) => [resource.id],
  ) => (some.length ? [indexOf(), ...some.flatMap(scopesOf).map(indexOf)] : []);
  const entries = (names: string[], score: number, keep?: number) =>
    [...new Set(names)].map((index) => ({ index, score, keep }));
  const histories = changes.flatMap(({ resource, clusterId }) => [
    indexes.history(clusterId),
    indexes.history(clusterId, resource.name),
  ]);
  const starting = changes.filter((change) => awaitsStart(request, change));
  return [
    ...entries([indexes.by(request.requester)], createdAt, HISTORY_LENGTH),
    ...entries(listed(request.state === 'pending' ? changes : [], indexes.open), createdAt),
    ...entries(
      listed(starting, indexes.scheduled, ({ resource, clusterId }) => [resource.id, clusterId]),
      startTimeOf(request) ?? 0,
    ),
    ...entries(anySent(request) ? [indexes.history(), ...histories] : [], beginsAt(request), HISTORY_LENGTH),
    ...entries(
      listed(
        changes.filter((change) => pendingRestoresOf(change).length),
        indexes.timers,
      ),
      createdAt,
    ),
    ...entries(changes.some(holdsLock) ? [indexes.locking] : [], createdAt),
    ...entries(card.failingSince ? [indexes.undelivered] : [], card.failingSince ?? 0),
  ];
}

/** The changes of a request that was stored in an earlier format join their timelines, as if they had been made by this release. */
async function joinTimelines(context: Context, transaction: Transaction, id: string, stored: unknown) {
  const old = oldRequestSchema.parse(stored);
  const resourceIds = old.changes.map(({ group }) => group.id);
  transaction.forget(id, {
    indexes: [...oldIndexes.dueRequests, oldIndexes.owing(), ...resourceIds.map(oldIndexes.owing)],
  });
  for (const oldChange of old.changes) {
    const request = await transaction.open(REQUESTS, id);
    const change = request && changeTo(request, oldChange.group.id);
    if (!request || !change) continue;
    const before = (await transaction.open(TIMELINES, change.resource.id))?.tracks ?? {};
    const tracks = joinTimeline(before, request, change, oldChange);
    if (JSON.stringify(tracks) === JSON.stringify(before)) continue;
    await saveTimeline(context, transaction, request, {
      kind: 'timeline',
      resource: change.resource,
      tracks,
      cause: isTimed(request) ? 'timed-change' : 'lasting-change',
    });
    transaction.save(REQUESTS, id, withJoinedRestores(request, change, tracks));
  }
}

export const REQUESTS: Kind<Request> = {
  key: (id) => `request:${id}`,
  decode: decoder(requestSchema, (stored) => {
    const old = oldRequestSchema.parse(stored);
    return { record: migrateRequest(old), leases: old.leases };
  }),
  locks: locksOf,
  indexes: indexesOf,
  due: (request, now) => [
    ...workDueTimes(request).map((time) => ({ ...time, index: due.changes })),
    { index: due.messages, lease: SLACK_LEASE, at: deliveryDueAt(request, now) },
    { index: due.preflight, lease: 'preflight', at: preflightDueAt(request, now) },
  ],
  ttlMs: (request) => (workDueTimes(request).some(({ at }) => at < NEVER) ? undefined : RETENTION),
  afterMigration: joinTimelines,
  recorded: ({ observer }, events, request) => observer.recorded(events, request),
};

function withPolicyHash({ clusters }: Config, event: AuditEvent): AuditEvent {
  const policy =
    /^(requested|approved|emergency)$/.test(event.event) &&
    clusters.find(({ alias }) => alias === event.cluster)?.policy;
  return policy ? { ...event, policy: policyHashOf(policy) } : event;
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
    events.map((event) => withPolicyHash(config, event)),
  );
  return record;
}

/** Saves a timeline that the request `by` has changed, and updates the other requests that have or had a timer on it. */
export async function saveTimeline(context: Context, transaction: Transaction, by: Request, effect: TimelineEffect) {
  const { resource, tracks } = effect;
  const before = await transaction.open(TIMELINES, resource.id);
  const clusterId = changeTo(by, resource.id)?.clusterId ?? '';
  transaction.save(TIMELINES, resource.id, { resource, clusterId, tracks, changedAt: transaction.now });
  for (const id of new Set([before?.tracks ?? {}, tracks].flatMap(requestsWithTimers))) {
    const other = id === by.id ? undefined : await transaction.open(REQUESTS, id).catch(skipUnreadable(context));
    const updated = other && onTimelineChanged(other, effect, by, transaction.now);
    if (updated) saveTransition(transaction, context.config, updated);
  }
}
