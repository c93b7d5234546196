// When a cluster is polled, and when its watch pauses.
import type { Cluster, Config } from '../cluster/cluster.ts';
import { MINUTE, NEVER, SECOND } from '../duration.ts';
import { clamp } from '../sizes.ts';
import { alertDueAt } from './delivery.ts';
import { onsetTimes } from './onsets.ts';
import { NEW_WATCH, type Watch } from './watch.ts';

/** A throttled poll doubles the interval, this many times at most. */
const MOST_DOUBLINGS = 3;

/** `offset` is the cluster's own moment within the interval, so that many clusters are not polled together. */
export type PollSchedule = { interval: number; offset: number; afterMs?: number };

export function pollScheduleOf({ clusters }: Config, cluster: Cluster): PollSchedule {
  const afterMs = cluster.policy.alerts?.afterMs;
  const interval = clamp(afterMs ?? MINUTE, 5 * SECOND, MINUTE);
  return { interval, offset: Math.floor((interval * clusters.indexOf(cluster)) / clusters.length), afterMs };
}

export const watchDueAt = (watch: Watch, now: number) =>
  Math.min(watch.pollAt ?? NEVER, ...watch.alerts.map((alert) => alertDueAt(alert, now)));

/** Sets the time of the poll after the one that began at `at`. */
export function schedulePoll(
  watch: Watch,
  { interval, offset, afterMs = NEVER }: PollSchedule,
  at: number,
  isThrottled = false,
): Watch {
  const throttled = isThrottled ? watch.throttled + 1 : 0;
  const earliest = at + interval * (2 ** Math.min(throttled, MOST_DOUBLINGS) - 0.5);
  const slot = Math.ceil((earliest - offset) / interval) * interval + offset;
  // A poll that came a moment before a trouble has lasted long enough would put its alert off by a whole interval.
  const alertTimes = Object.values(watch.onsets)
    .flatMap(onsetTimes)
    .map((since) => since + afterMs)
    .filter((time) => time <= slot + interval / 5);
  return { ...watch, throttled, pollAt: Math.max(slot, ...alertTimes) };
}

/** Posted alerts are remembered, so that none is repeated if the config turns alerts on again. */
export const pauseWatch = ({ alerts, alertCount }: Watch, lastChangeAt?: number): Watch => ({
  ...NEW_WATCH,
  pausedAfter: lastChangeAt,
  alertCount,
  alerts: alerts.filter(({ ts }) => ts).map((alert) => ({ ...alert, isShown: true, failing: undefined })),
});

/** `lastChangeAt` is when the bot last changed something in the cluster. Returns undefined if the watch is right as it is. */
export function wakeWatch(
  watch: Watch,
  { interval, offset, afterMs }: PollSchedule,
  lastChangeAt: number | undefined,
  now: number,
): Watch | undefined {
  const hasNews = afterMs !== undefined || (lastChangeAt !== undefined && lastChangeAt !== watch.pausedAfter);
  const hasShorterInterval = (pollAt: number) => !watch.throttled && pollAt > now + 2 * interval;
  const isWanted = watch.pollAt === undefined ? hasNews : hasShorterInterval(watch.pollAt);
  return isWanted ? { ...watch, pollAt: now + offset, pausedAfter: undefined } : undefined;
}

/** After an outage every cluster is overdue at once, so each is moved to its own moment again. */
export const spreadOverduePoll = (watch: Watch, { interval, offset }: PollSchedule, now: number): Watch =>
  offset && (watch.pollAt ?? NEVER) < now - interval ? { ...watch, pollAt: now + offset } : watch;
