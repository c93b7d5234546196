// A watch's turn: a poll if one is due, and then one alert that Slack has yet to show.

import type { Delivery } from '../../core/card/first-post.ts';
import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { NEVER } from '../../core/duration.ts';
import { groupBy } from '../../core/lists.ts';
import { sleepingAsgs } from '../../core/sleep/refusal.ts';
import { withoutWatching } from '../../core/timeline/end-timer.ts';
import { canReport, type Difference, reportDifferences } from '../../core/watch/changed-since.ts';
import { afterAlertDelivery, nextAlert, openMessagesOf, withDeletedAlerts } from '../../core/watch/delivery.ts';
import { afterPoll, hasSomethingToWatch, type Poll } from '../../core/watch/poll.ts';
import { pauseWatch, pollScheduleOf, spreadOverduePoll } from '../../core/watch/schedule.ts';
import type { Alert, Watch } from '../../core/watch/watch.ts';
import { FIRST_POST_LEASE } from '../card/reconciler.ts';
import type { Transaction } from '../engine/kind.ts';
import { reconciler } from '../engine/reconciler.ts';
import type { Context } from '../ports.ts';
import { due } from '../records/keys.ts';
import { REQUESTS, saveTransition } from '../records/requests.ts';
import { loadSleeps } from '../records/sleeps.ts';
import { TIMELINES } from '../records/timelines.ts';
import { WATCHES } from '../records/watches.ts';
import { loadWatchedTimelines, pollCluster } from './poll.ts';

const watchedCluster = ({ config }: Context, id: string) =>
  config.clusters.find((one) => one.policy.watch && clusterIdOf(one) === id);

/** `deleted` has the timestamps of the open alerts that are no longer in Slack. */
type Seen = (Poll & { deleted: string[]; asleep: string[] }) | { kind: 'nothing-to-watch'; lastChangeAt?: number };

async function findDeletedAlerts({ messenger }: Context, watch: Watch): Promise<string[]> {
  const messages = openMessagesOf(watch);
  const areDeleted = await Promise.all(messages.map((message) => messenger.isDeleted(message)));
  return messages.filter((_, index) => areDeleted[index]).map(({ ts }) => ts);
}

/** Tells each request that a bound of its own no longer holds, and stops watching that bound. */
async function report(context: Context, transaction: Transaction, differences: Difference[], polledAt: number) {
  for (const [id, own] of groupBy(differences, ({ request }) => request)) {
    const request = await transaction.open(REQUESTS, id);
    const reported: Difference[] = [];
    for (const difference of own.filter((one) => canReport(request, one))) {
      const timeline = await transaction.open(TIMELINES, difference.resource.id);
      if (!timeline || timeline.changedAt >= polledAt) continue;
      transaction.save(TIMELINES, difference.resource.id, {
        ...timeline,
        tracks: withoutWatching(timeline.tracks, [difference.field]),
      });
      reported.push(difference);
    }
    if (request && reported.length)
      saveTransition(transaction, context.config, reportDifferences(request, reported, transaction.now));
  }
}

export const WATCH = reconciler<Watch, Seen | undefined, Alert, [Alert, Delivery][]>({
  kind: WATCHES,
  index: due.watches,
  // Whoever finds this lease run out posts the alert again, so it leaves room for a replica whose clock is ahead.
  leaseMs: ({ alerts }) => (alerts.some(({ ts }) => !ts) ? FIRST_POST_LEASE : undefined),

  prepare(context, watch, transaction, _, id) {
    const cluster = watchedCluster(context, id);
    transaction.save(
      WATCHES,
      id,
      cluster ? spreadOverduePoll(watch, pollScheduleOf(context.config, cluster), transaction.now) : pauseWatch(watch),
    );
  },

  async observe(context, watch, _, id) {
    const cluster = watchedCluster(context, id);
    if (!cluster || (watch.pollAt ?? NEVER) > context.clock.now()) return undefined;
    const timelines = await loadWatchedTimelines(context, cluster);
    if (!hasSomethingToWatch(watch, cluster, timelines, context.clock.now()))
      return { kind: 'nothing-to-watch', lastChangeAt: timelines[0]?.changedAt };
    // A group that goes to sleep or wakes during the poll is locked, or has a newer timeline, so it is not judged either.
    const asleep = sleepingAsgs(await loadSleeps(context, [id]));
    const [poll, deleted] = await Promise.all([
      pollCluster(context, cluster, watch, timelines),
      cluster.policy.alerts ? findDeletedAlerts(context, watch) : [],
    ]);
    return { ...poll, deleted, asleep };
  },

  async decide(context, stored, seen, transaction, id) {
    const cluster = watchedCluster(context, id);
    let watch = seen?.kind === 'nothing-to-watch' ? pauseWatch(stored, seen.lastChangeAt) : stored;
    if (cluster && seen && seen.kind !== 'nothing-to-watch') {
      const schedule = pollScheduleOf(context.config, cluster);
      const { state, effects = [] } = afterPoll(stored, cluster, schedule, seen, seen.asleep);
      await report(context, transaction, effects, seen.at);
      watch = withDeletedAlerts(state, seen.deleted);
    }
    transaction.save(WATCHES, id, watch);
    // One alert a turn, so that each post is on record before the next is made.
    const alert = nextAlert(watch, transaction.now);
    return alert ? [alert] : [];
  },

  act: ({ messenger }, _, alerts) =>
    Promise.all(alerts.map(async (alert): Promise<[Alert, Delivery]> => [alert, await messenger.showAlert(alert)])),

  takeAnswer: (_, watch, deliveries, transaction, { id }) =>
    transaction.save(
      WATCHES,
      id,
      deliveries.reduce(
        (state, [alert, delivery]) => afterAlertDelivery(state, alert, delivery, transaction.now),
        watch,
      ),
    ),
});
