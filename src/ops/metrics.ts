import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { AuditEvent } from '../core/audit.ts';
import { isUnderWay, outcomeOf } from '../core/request/change.ts';
import { beginsAt, type Request } from '../core/request/request.ts';
import type { Outcome } from '../core/resource/outcome.ts';
import type { Backlog } from '../workflow/background/backlog.ts';

const OUTCOMES = ['applied', 'partial', 'failed', 'unknown', 'skipped', 'rejected', 'cancelled', 'expired'] as const;

/** The request's outcome, if these very events decided it. */
function requestOutcomeOf(events: AuditEvent[], { changes }: Request): (typeof OUTCOMES)[number] | undefined {
  const decided = OUTCOMES.find((outcome) => events.some(({ event, restore }) => event === outcome && !restore));
  if (!decided || decided === 'rejected' || decided === 'cancelled' || decided === 'expired') return decided;
  const has = (kind: Outcome['kind']) => changes.some((change) => outcomeOf(change)?.kind === kind);
  if (changes.some(isUnderWay)) return undefined;
  if (has('unknown')) return 'unknown';
  if (has('partial') || has('failed')) return has('partial') || has('applied') ? 'partial' : 'failed';
  return has('applied') ? 'applied' : 'skipped';
}

export function createMetrics(isReplicaLost = () => false) {
  const registry = new Registry();
  const named = (name: string, help: string) => ({ name: `nodegroup_${name}`, help, registers: [registry] });

  const requests = new Counter({
    ...named('requests_total', 'Requests that ended, by outcome.'),
    labelNames: ['outcome'],
  });
  const toCard = new Histogram({
    ...named('time_to_card_seconds', 'From a command to its card.'),
    buckets: [0.1, 0.25, 0.5, 1, 2, 5, 10, 30],
  });
  const toApplied = new Histogram({
    ...named('time_to_applied_seconds', 'From the last approval to applied, for each change.'),
    buckets: [0.5, 1, 2, 5, 10, 30, 60, 300, 900, 3600],
  });
  const awsErrors = new Counter({ ...named('aws_errors_total', 'AWS calls that failed.'), labelNames: ['code'] });
  const slackErrors = new Counter({ ...named('slack_errors_total', 'Slack calls that failed.'), labelNames: ['code'] });
  const overdue = new Gauge(named('overdue_work', 'Steps that have been due for more than 5 seconds.'));
  const oldestLock = new Gauge(named('oldest_lock_seconds', 'Age of the oldest group lock.'));
  const pendingRestores = new Gauge(named('restores_owed', 'Changes whose restore has yet to finish.'));
  const oldestPending = new Gauge(named('oldest_pending_seconds', 'How long the oldest open card has waited.'));
  const overdueWake = new Gauge(
    named(
      'wake_overdue_seconds',
      'How long ago the oldest wake was due, of those whose groups lack their sizes or nodes.',
    ),
  );
  const undelivered = new Gauge(named('undelivered_messages', 'Cards, replies and alerts that Slack has yet to take.'));
  const inTrouble = new Gauge({
    ...named('groups_in_trouble', 'Groups of a watched cluster at its last look, each by its worst trouble.'),
    labelNames: ['cluster', 'kind'],
  });
  const replicaLost = new Gauge(
    named(
      'redis_replica_lost',
      "1 while this process goes on without Redis's replica, which has been silent for 45 s.",
    ),
  );
  let troubles: Backlog['troubles'] = [];
  for (const outcome of OUTCOMES) requests.inc({ outcome }, 0);

  return {
    contentType: registry.contentType,
    awsError: (code: string) => awsErrors.inc({ code }),
    slackError: (code: string) => slackErrors.inc({ code }),
    cardPosted: (ms: number) => toCard.observe(ms / 1000),

    recorded(events: AuditEvent[], request: Request) {
      const outcome = requestOutcomeOf(events, request);
      if (outcome) requests.inc({ outcome });
      for (const { event, restore, time } of events) {
        const from = beginsAt(request);
        if (event === 'applied' && !restore) toApplied.observe((Date.parse(time) - from) / 1000);
      }
    },

    /** Without a backlog, as when Redis is unreachable, the gauges read NaN: zero would say that all is well. */
    render(backlog?: Backlog) {
      replicaLost.set(Number(isReplicaLost()));
      overdue.set(backlog?.overdue ?? Number.NaN);
      oldestLock.set((backlog?.oldestLockMs ?? Number.NaN) / 1000);
      pendingRestores.set(backlog?.pendingRestores ?? Number.NaN);
      oldestPending.set((backlog?.oldestPendingMs ?? Number.NaN) / 1000);
      overdueWake.set((backlog?.overdueWakeMs ?? Number.NaN) / 1000);
      undelivered.set(backlog?.undelivered ?? Number.NaN);
      troubles = backlog?.troubles ?? troubles.map((one) => ({ ...one, groups: Number.NaN }));
      inTrouble.reset();
      for (const { groups, ...labels } of troubles) inTrouble.set(labels, groups);
      return registry.metrics();
    },
  };
}

export type Metrics = ReturnType<typeof createMetrics>;
