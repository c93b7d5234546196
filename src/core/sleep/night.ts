// Compares a cluster's record with its schedule and the clock. Nothing depends on the bot having run at a certain minute.
import type { Cluster, SleepSchedule } from '../cluster/cluster.ts';
import { DAY, SECOND } from '../duration.ts';
import { asSizes } from '../node-group/plan.ts';
import { nextNight, type Period } from './schedule.ts';
import {
  highestOf,
  isSleeping,
  type Night,
  type Sleep,
  type SleepGroup,
  scheduleOf,
  settingsOf,
  taskOf,
  tryNow,
  wakingGroups,
} from './sleep.ts';
import { sparedByConfig } from './stays-awake.ts';

/** A notice is begun this much early, so that it can run in full and the sleep is still on time. */
const TIME_TO_POST = 10 * SECOND;
/** How often a schedule that has no night within a year is looked at again. */
const RECHECK_AFTER = 30 * DAY;

export const isKeptAwake = ({ keptAwake }: Sleep, now: number) => keptAwake !== undefined && keptAwake.until > now;

/** When the groups go to sleep, if the notice is or gets posted by `now`. */
export const sleepTimeOf = (night: Pick<Night, 'sleepAt' | 'noticedAt' | 'noticeMs'>, now: number) =>
  Math.max(night.sleepAt, (night.noticedAt ?? now) + night.noticeMs);

type PlannedSleep = Period & { noticeAt: number; sleepAt: number };

/** The first night in which there is still time for a full notice. */
function planSleep(schedule: SleepSchedule, sleep: Sleep, now: number): PlannedSleep | undefined {
  const awakeUntil = sleep.keptAwake?.until ?? 0;
  const night = nextNight(schedule, Math.max(now, awakeUntil) + schedule.noticeMs);
  if (!night) return undefined;
  return {
    ...night,
    noticeAt: Math.max(night.from - schedule.noticeMs - TIME_TO_POST, awakeUntil),
    sleepAt: Math.max(night.from, awakeUntil + schedule.noticeMs),
  };
}

const restart = (group: SleepGroup, now: number) => ({ ...tryNow(group, now), told: [] });

function endNight(sleep: Sleep, night: Night, now: number): Sleep {
  const isAsleep = night.stage === 'asleep';
  return {
    ...sleep,
    night: { ...night, stage: isAsleep ? 'waking' : 'ended', survey: undefined, endedAt: Math.min(now, night.to) },
    groups: isAsleep ? sleep.groups.map((group) => restart(group, now)) : sleep.groups,
  };
}

function beginSleeping(sleep: Sleep, night: Night, now: number): Sleep {
  return {
    ...sleep,
    night: { ...night, stage: 'asleep', survey: { since: now, dueAt: now } },
    groups: sleep.groups.map((group) => ({ ...restart(group, now), state: 'awake', count: undefined })),
  };
}

/** For a night that has not ended. */
function followSchedule(sleep: Sleep, night: Night, schedule: SleepSchedule | undefined, now: number): Sleep {
  const isAsleep = night.stage === 'asleep';
  const current = schedule && nextNight(schedule, isAsleep ? now : Math.max(now, night.from));
  if (!current || isKeptAwake(sleep, now)) return endNight(sleep, night, now);
  if (isAsleep ? current.from > now : current.from !== night.from) return endNight(sleep, night, now);
  // The bot was away for a whole window. What sleeps stays asleep, but the rest has had no notice of this night.
  const isAnotherNight = current.from >= night.to;
  const groups = isAnotherNight ? sleep.groups.filter(isSleeping) : sleep.groups;
  const latest = { ...night, to: current.to, survey: isAnotherNight ? undefined : night.survey };
  const isTime = night.stage === 'announced' && night.noticedAt !== undefined && sleepTimeOf(night, now) <= now;
  return isTime ? beginSleeping(sleep, latest, now) : { ...sleep, groups, night: latest };
}

/** A wake that is not through goes on until the new night's sleep begins. */
function beginNextNight(sleep: Sleep, schedule: SleepSchedule, planned: PlannedSleep, now: number): Sleep {
  const { from, to, sleepAt } = planned;
  const { channel, noticeMs } = schedule;
  return {
    ...sleep,
    night: { stage: 'new', createdAt: now, from, to, sleepAt, noticeMs, channel, survey: { since: now, dueAt: now } },
    groups: sleep.groups.filter((group) => taskOf(sleep, group)).map((group) => ({ ...group, spared: undefined })),
  };
}

const isOver = (night?: Night) => !night || night.stage === 'waking' || night.stage === 'ended';

function withNextCheck(sleep: Sleep, schedule: SleepSchedule | undefined, now: number): Sleep {
  const { night } = sleep;
  if (night && !isOver(night)) {
    const isNoticed = night.stage === 'announced' && night.noticedAt !== undefined;
    return { ...sleep, checkAt: isNoticed ? Math.min(sleepTimeOf(night, now), night.to) : night.to };
  }
  const planned = schedule && planSleep(schedule, sleep, now);
  return { ...sleep, checkAt: schedule && (planned?.noticeAt ?? now + RECHECK_AFTER) };
}

/** The bot cannot reach a cluster that has left the config. It frees the locks, and keeps the sizes in case the cluster returns. */
function withoutCluster(sleep: Sleep, now: number): Sleep {
  const groups = sleep.groups.filter(isSleeping).map(({ attempt, sending, ...group }): SleepGroup => {
    const before = attempt && attempt.state !== 'ready' && sending === 'sleep' && attempt.write.plan.before;
    return { ...group, saved: before ? highestOf(asSizes(before), group.saved) : group.saved };
  });
  const { night } = sleep;
  const ended = night && { ...night, stage: 'ended' as const, survey: undefined, endedAt: night.endedAt ?? now };
  return { ...sleep, settings: undefined, checkAt: undefined, night: ended, groups };
}

function withSparedGroups(sleep: Sleep, cluster: Cluster, now: number): Sleep {
  const groups = sleep.groups.map((group) => {
    const spared = group.spared ? undefined : sparedByConfig(cluster, group.ref);
    return spared ? { ...tryNow(group, now), spared } : group;
  });
  return { ...sleep, groups };
}

/** Moves the record to the stage that the clock calls for. `cluster` is missing if it has left the config. */
export function followClock(stored: Sleep, cluster: Cluster | undefined, now: number): Sleep {
  if (!cluster) return withoutCluster(stored, now);
  const schedule = scheduleOf(cluster, stored);
  const settings = settingsOf(cluster, stored);
  let sleep: Sleep = { ...stored, cluster: cluster.alias, settings };
  if (settings !== stored.settings) sleep.groups = sleep.groups.map((group) => ({ ...group, retryAt: now }));

  if (sleep.night && !isOver(sleep.night))
    sleep = withSparedGroups(followSchedule(sleep, sleep.night, schedule, now), cluster, now);
  if (sleep.night?.stage === 'waking' && !wakingGroups(sleep).length)
    sleep = { ...sleep, night: { ...sleep.night, stage: 'ended' } };

  const planned = schedule && isOver(sleep.night) ? planSleep(schedule, sleep, now) : undefined;
  if (!schedule || !planned || planned.noticeAt > now) return withNextCheck(sleep, schedule, now);
  // A night is replaced only once its message has heard how it ended.
  const hasEndBeenReported = !stored.night || (stored.night.stage === 'ended' && stored.isReported);
  if (hasEndBeenReported) return withNextCheck(beginNextNight(sleep, schedule, planned, now), schedule, now);
  return { ...sleep, night: sleep.night && { ...sleep.night, stage: 'ended' }, checkAt: now + SECOND };
}
