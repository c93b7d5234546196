// When a cluster is looked at, and when its watch rests.
import type { Cluster, Config } from '../cluster/cluster.ts';
import { MINUTE, NEVER, SECOND } from '../duration.ts';
import { clamp } from '../sizes.ts';
import { NEW_WATCH, unsentAlerts, type Watch } from './watch.ts';

const MOST_DOUBLINGS = 3;

/** `offset` is the cluster's own moment within the interval, so that many clusters are not looked at together. */
export type PollSchedule = { interval: number; offset: number; afterMs?: number };

export function pollScheduleOf({ clusters }: Config, cluster: Cluster): PollSchedule {
  const afterMs = cluster.policy.alerts?.afterMs;
  const interval = clamp(afterMs ?? MINUTE, 5 * SECOND, MINUTE);
  return { interval, offset: Math.floor((interval * clusters.indexOf(cluster)) / clusters.length), afterMs };
}

export const deliveryDueAt = (watch: Watch, now: number) =>
  unsentAlerts(watch).length ? (watch.failing?.retryAt ?? now) : NEVER;

export const watchDueAt = (watch: Watch, now: number) =>
  Math.max(Math.min(watch.lookAt ?? NEVER, deliveryDueAt(watch, now)), watch.lease?.until ?? 0);

/** Sets the time of the look after one that began at `at`. */
export function schedulePoll(
  watch: Watch,
  { interval, offset, afterMs }: PollSchedule,
  at: number,
  isThrottled = false,
): Watch {
  const throttled = isThrottled ? watch.throttled + 1 : 0;
  const earliest = at + interval * (2 ** Math.min(throttled, MOST_DOUBLINGS) - 0.5);
  const slot = Math.ceil((earliest - offset) / interval) * interval + offset;
  // A look that came a moment before a trouble is old enough would put its alert off by a whole interval.
  const alertTimes = Object.values(watch.onsets)
    .flatMap(({ short = NEVER, atMax = NEVER }) => [short, atMax].map((since) => since + (afterMs ?? NEVER)))
    .filter((time) => time <= slot + interval / 5);
  return { ...watch, throttled, lookAt: Math.max(slot, ...alertTimes) };
}

/** Posted alerts are remembered, so that a config which has them again repeats none. */
export const pauseWatch = ({ alerts, alertCount, lease }: Watch, restedOn?: string): Watch => ({
  ...NEW_WATCH,
  restedOn,
  lease,
  alertCount,
  alerts: alerts.filter(({ ts }) => ts).map((alert) => ({ ...alert, isShown: true })),
});

/** Undefined if the watch is right as it is. `history` stands for the cluster's recent requests, if it has any. */
export function wakeWatch(stored: Watch | undefined, schedule: PollSchedule, history: string | undefined, now: number) {
  const watch = stored ?? NEW_WATCH;
  const isWanted =
    watch.lookAt === undefined
      ? schedule.afterMs !== undefined || (history !== undefined && history !== watch.restedOn)
      : // A new config has shortened the interval.
        !watch.throttled && watch.lookAt > now + 2 * schedule.interval;
  return isWanted ? { ...watch, lookAt: now + schedule.offset, restedOn: undefined } : undefined;
}

/** After an outage every cluster is overdue at once. Undefined if this one may be looked at now. */
export const spreadOverduePoll = (watch: Watch, { interval, offset }: PollSchedule, now: number): Watch | undefined =>
  offset && (watch.lookAt ?? NEVER) < now - interval ? { ...watch, lookAt: now + offset } : undefined;
