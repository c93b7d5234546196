// Puts a cluster's groups to sleep and wakes them. It never calls Slack, so Slack cannot hold up a wake.
import { followClock } from '../../core/sleep/night.ts';
import {
  beginTries,
  reconcileSleep,
  type SentWrite,
  type SleepObservation,
  type SleepTransition,
  takeSleepAnswers,
} from '../../core/sleep/reconcile.ts';
import { clusterOfSleep, type Sleep } from '../../core/sleep/sleep.ts';
import { withSleep } from '../../core/timeline/timeline.ts';
import type { WriteEffect } from '../../core/write/send.ts';
import { driverIoOf } from '../drivers/drivers.ts';
import { skipUnreadable, type Transaction } from '../engine/kind.ts';
import { reconciler } from '../engine/reconciler.ts';
import type { Context } from '../ports.ts';
import { due, locks } from '../records/keys.ts';
import { GROUPS_LEASE, SLEEPS, saveSleep } from '../records/sleeps.ts';
import { openTracks, TIMELINES } from '../records/timelines.ts';
import { observeSleep, SCHEDULE } from './observe.ts';

/** Many clusters share a time. Taking a few at once leaves the process free for approved changes. */
const CLUSTERS_AT_ONCE = 16;

/** Saves the record with the timeline of each group that was written, and returns the writes that are to be sent. */
async function save(
  context: Context,
  transaction: Transaction,
  stored: Sleep,
  next: SleepTransition,
): Promise<WriteEffect[]> {
  const { clusterId } = saveSleep(context, transaction, stored, next);
  const { effects = [] } = next;
  const { now } = transaction;
  for (const { resource, slept } of effects.filter((effect) => effect.kind === 'written')) {
    // A timeline that cannot be read is left alone, and must not keep a group from waking.
    await transaction.open(TIMELINES, resource.id).then((timeline) => {
      const tracks = withSleep(timeline?.tracks ?? {}, slept, now);
      transaction.save(TIMELINES, resource.id, { resource, clusterId, tracks, changedAt: now });
    }, skipUnreadable(context));
  }
  return effects.filter((effect) => effect.kind === 'write');
}

export const SLEEP = reconciler<Sleep, SleepObservation, WriteEffect, SentWrite[]>({
  kind: SLEEPS,
  index: due.sleeps,
  mostAtOnce: CLUSTERS_AT_ONCE,

  prepare(context, stored, transaction, held) {
    if (held.isLeased(GROUPS_LEASE)) return;
    const sleep = followClock(stored, clusterOfSleep(context.config, stored), transaction.now);
    const next = beginTries(sleep, ({ id }) => held.locks.includes(locks.resource(id)), transaction.now);
    saveSleep(context, transaction, stored, next);
  },

  observe: observeSleep,

  async decide(context, sleep, observed, transaction) {
    const sleeping = observed.survey ? sleep.groups.filter(({ attempt }) => attempt?.state === 'ready') : [];
    const timelines = await openTracks(
      transaction,
      sleeping.map(({ ref }) => ({ resource: ref })),
    );
    const cluster = clusterOfSleep(context.config, sleep);
    const input = { cluster, timelines, newToken: context.clock.uuid, now: transaction.now };
    return save(context, transaction, sleep, reconcileSleep(sleep, observed, input));
  },

  async act(context, sleep, writes) {
    const cluster = clusterOfSleep(context.config, sleep);
    if (!cluster) return [];
    return Promise.all(
      writes.map(async (write) => ({
        ...write,
        answer: await driverIoOf(write.resource).send(context, cluster, write, SCHEDULE),
      })),
    );
  },

  async takeAnswer(context, sleep, sent, transaction) {
    await save(context, transaction, sleep, takeSleepAnswers(sleep, sent, transaction.now));
  },
});
