// A cluster's sleep as a kind of record, whose id is the cluster's, and the message that clusters share as another.
import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import { DAY, NEVER } from '../../core/duration.ts';
import { messageDueAt, type SleepMessage, sleepMessageSchema } from '../../core/sleep/message.ts';
import { applySleepTransition, type SleepTransition } from '../../core/sleep/reconcile.ts';
import { clusterOfSleep, type Sleep, sleepDueAt, sleepSchema, wakeDueAt } from '../../core/sleep/sleep.ts';
import { decoder, type Kind, loadAll, type Transaction } from '../engine/kind.ts';
import type { Context } from '../ports.ts';
import { due, indexes, locks } from './keys.ts';

const RETENTION = 90 * DAY;
export const MOST_SLEEPS = 10_000;
export const GROUPS_LEASE = 'groups';

/** The record has a schedule to follow, or sizes to wake to. */
const isInUse = (sleep: Sleep) => sleepDueAt(sleep) < NEVER || sleep.groups.some(({ saved }) => saved);

export const SLEEPS: Kind<Sleep> = {
  key: (clusterId) => `sleep:${clusterId}`,
  decode: decoder(sleepSchema),
  locks: ({ groups }) => groups.filter(({ attempt }) => attempt).map(({ ref }) => ({ name: locks.resource(ref.id) })),
  indexes(sleep) {
    const wakeAt = wakeDueAt(sleep);
    return [
      ...(isInUse(sleep) ? [{ index: indexes.sleeps, score: 0 }] : []),
      ...(wakeAt === undefined ? [] : [{ index: indexes.wakes, score: wakeAt }]),
    ];
  },
  due: (sleep, now) => [
    { index: due.sleeps, lease: GROUPS_LEASE, at: sleepDueAt(sleep) },
    { index: due.sleepReports, lease: 'report', at: sleep.isReported ? NEVER : now },
  ],
  ttlMs: (sleep) => (isInUse(sleep) ? undefined : RETENTION),
};

export const SLEEP_MESSAGES: Kind<SleepMessage> = {
  key: (id) => `sleep-message:${id}`,
  decode: decoder(sleepMessageSchema),
  indexes: ({ failing }) => (failing ? [{ index: indexes.undelivered, score: failing.since }] : []),
  due: (message) => [{ index: due.sleepMessages, lease: 'slack', at: messageDueAt(message) }],
  ttlMs: () => RETENTION,
};

/** Saves what a decision made of `stored`, and returns the record as it then is. */
export function saveSleep(
  { config }: Context,
  transaction: Transaction,
  stored: Sleep,
  transition: SleepTransition,
): Sleep {
  const input = { cluster: clusterOfSleep(config, stored), now: transaction.now };
  const { record, events } = applySleepTransition(stored, transition, input);
  if (!events.length && JSON.stringify(record) === JSON.stringify(stored)) return stored;
  transaction.save(SLEEPS, record.clusterId, record, events);
  return record;
}

/** The records of these clusters. A cluster that has never slept has none. */
export const loadSleeps = (context: Context, clusterIds: string[]) =>
  loadAll(
    context,
    SLEEPS,
    clusterIds.map((member) => ({ member })),
  );

/** For lists. Without `clusters`, it includes those that have left the config while they slept. */
export async function listSleeps(context: Context, clusters?: Cluster[]): Promise<Sleep[]> {
  const ids = (await context.store.latest(indexes.sleeps, MOST_SLEEPS)).map(({ member }) => member);
  const wanted = clusters && new Set(clusters.map(clusterIdOf));
  return loadSleeps(context, wanted ? ids.filter((id) => wanted.has(id)) : ids);
}
