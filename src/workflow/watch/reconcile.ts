// A watch's step, under one lease: a look if one is due, then the alerts that Slack has yet to show.
import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import { NEVER } from '../../core/duration.ts';
import { reportChanged } from '../../core/watch/changed-since.ts';
import { afterPosting, afterRound, type Posting } from '../../core/watch/delivery.ts';
import { afterPoll, withoutLook } from '../../core/watch/poll.ts';
import { deliveryDueAt, pauseWatch, pollScheduleOf, spreadOverduePoll, watchDueAt } from '../../core/watch/schedule.ts';
import { unsentAlerts, type Watch } from '../../core/watch/watch.ts';
import type { Lane, Rest } from '../engine/kind.ts';
import { LEASE, renewing } from '../engine/lease.ts';
import { edit, type Transaction } from '../engine/transact.ts';
import type { Context, Delivery } from '../ports.ts';
import { REQUESTS, saveTransition } from '../request/record.ts';
import { loadWatched } from './history.ts';
import { pollCluster } from './poll.ts';
import { DUE_WATCHES, WATCHES } from './record.ts';

/** Saves the next state and returns it, unless another replica has taken the lease. */
type Advance = (next: (watch: Watch, transaction: Transaction) => Watch | Promise<Watch>) => Promise<Watch | undefined>;

const advancer =
  (context: Context, place: string, token: string): Advance =>
  async (next) => {
    const { value } = await edit(context, WATCHES, place, async (latest, transaction) => {
      if (latest.lease?.token !== token) return undefined;
      const watch = await next(latest, transaction);
      transaction.save(WATCHES, place, watch);
      return watch;
    });
    return value;
  };

async function look(context: Context, cluster: Cluster, watch: Watch, advance: Advance) {
  const { config, clock } = context;
  const { requests, digest } = await loadWatched(context, cluster, watch);
  const idle = (one: Watch) => withoutLook(one, cluster, requests, digest, clock.now());
  if (idle(watch)) return advance((latest) => idle(latest) ?? latest);
  const seen = await pollCluster(context, cluster, watch, requests);
  return advance(async (latest, transaction) => {
    const { state, effects: differences = [] } = afterPoll(latest, cluster, pollScheduleOf(config, cluster), seen);
    for (const id of new Set(differences.map(({ request }) => request))) {
      const request = await transaction.open(REQUESTS, id);
      const reported = request && reportChanged(request, differences, transaction.now);
      if (reported) saveTransition(transaction, config, reported);
    }
    return state;
  });
}

const postingOf = (delivery: Delivery): Posting =>
  delivery.kind === 'sent'
    ? delivery
    : { ...delivery, kind: 'failed', isFinal: delivery.kind === 'gone' || delivery.kind === 'lasting' };

async function deliver(context: Context, place: string, watch: Watch, advance: Advance) {
  for (const alert of unsentAlerts(watch)) {
    const delivery = await context.messenger.showAlert(alert);
    // A post is recorded whoever has the lease by now, or it would be made again.
    await edit(context, WATCHES, place, (latest, transaction) =>
      transaction.save(WATCHES, place, afterPosting(latest, alert, postingOf(delivery), transaction.now)),
    );
    if (delivery.kind === 'limited' || !(await advance((latest) => latest))) return;
  }
}

async function step(context: Context, cluster: Cluster, claimed: Watch, advance: Advance) {
  const { clock } = context;
  const watch = (claimed.lookAt ?? NEVER) <= clock.now() ? await look(context, cluster, claimed, advance) : claimed;
  if (watch && deliveryDueAt(watch, 0) <= clock.now()) await deliver(context, clusterIdOf(cluster), watch, advance);
  await advance((latest) => ({ ...afterRound(latest), lease: undefined }));
}

async function claim(context: Context, place: string): Promise<Rest | undefined> {
  const { config, clock } = context;
  const cluster = config.clusters.find((one) => one.policy.watch && clusterIdOf(one) === place);
  const token = clock.uuid();
  const { value: claimed } = await edit(context, WATCHES, place, (watch, transaction) => {
    const { now } = transaction;
    transaction.reschedule(WATCHES, place, DUE_WATCHES);
    if (watchDueAt(watch, now) > now) return undefined;
    const free = { ...watch, lease: undefined };
    const instead = cluster ? spreadOverduePoll(free, pollScheduleOf(config, cluster), now) : pauseWatch(free);
    transaction.save(WATCHES, place, instead ?? { ...watch, lease: { token, until: now + LEASE } });
    return instead ? undefined : watch;
  });
  if (!claimed || !cluster) return undefined;
  const advance = advancer(context, place, token);
  const renew = () => advance((watch, { now }) => ({ ...watch, lease: { token, until: now + LEASE } }));
  return () => renewing(context, renew, step(context, cluster, claimed, advance));
}

export const WATCH_LANE: Lane = { index: DUE_WATCHES, kind: WATCHES, claim };
