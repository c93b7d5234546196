// When a cluster sleeps, as a function of its config and the time. A night is all the time between two `awake` windows,
// so a weekend is one night.
import { Temporal } from 'temporal-polyfill';
import type { SleepSchedule } from '../cluster/cluster.ts';
import { DAY } from '../duration.ts';
import { MINUTES_A_DAY } from './windows.ts';

/** `from` is part of the period, and `to` is not. */
export type Period = { from: number; to: number };

/** How many days to search on each side of a time. Most nights are found in the first search. */
const SEARCHED_DAYS = [4, 12, 400];
/** Windows from outside the searched days can reach this far into them. */
const MARGIN_DAYS = 3;

/** A time that a clock change skips gets its later reading, and one that it doubles gets its first. */
const instantAt = (date: Temporal.PlainDate, minutes: number, zone: string) =>
  date.toPlainDateTime().add({ minutes }).toZonedDateTime(zone, { disambiguation: 'compatible' }).epochMilliseconds;

/** The windows that begin on this date. */
function windowsOn({ awake, zone, holidays }: SleepSchedule, date: Temporal.PlainDate): Period[] {
  if (holidays.includes(date.toString())) return [];
  return awake
    .filter(({ days }) => days.includes(date.dayOfWeek))
    .map(({ start, end }) => ({
      from: instantAt(date, start, zone),
      to: instantAt(date, end > start ? end : end + MINUTES_A_DAY, zone),
    }))
    .filter(({ from, to }) => from < to);
}

function searchNight(schedule: SleepSchedule, time: number, days: number): Period | undefined {
  const today = Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(schedule.zone).toPlainDate();
  const windows = Array.from({ length: 2 * days + 1 }, (_, index) => today.add({ days: index - days }))
    .flatMap((date) => windowsOn(schedule, date))
    .sort((a, b) => a.from - b.from);
  const reach = (days - MARGIN_DAYS) * DAY;
  let awakeUntil = Number.NEGATIVE_INFINITY;
  for (const { from, to } of windows) {
    if (from > awakeUntil && from > time)
      return awakeUntil >= time - reach && from <= time + reach ? { from: awakeUntil, to: from } : undefined;
    awakeUntil = Math.max(awakeUntil, to);
  }
  return undefined;
}

/** Temporal is slow, and a schedule is asked about the same night many times. */
const lastFound = new WeakMap<SleepSchedule, { time: number; night: Period }>();

/** The night that includes `time`, or else the next one. Undefined if the windows leave none within a year. */
export function nextNight(schedule: SleepSchedule, time: number): Period | undefined {
  const last = lastFound.get(schedule);
  if (last && last.time <= time && time < last.night.to) return last.night;
  for (const days of SEARCHED_DAYS) {
    const night = searchNight(schedule, time, days);
    if (!night) continue;
    lastFound.set(schedule, { time, night });
    return night;
  }
  return undefined;
}

export const isNight = (schedule: SleepSchedule | undefined, time: number) =>
  ((schedule && nextNight(schedule, time))?.from ?? Infinity) <= time;

/** As in "Fri 2027-01-08 20:00", on the clocks of the schedule's zone. */
export function formatLocalTime({ zone }: SleepSchedule, time: number): string {
  const local = Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(zone).toPlainDateTime();
  const day = local.toLocaleString('en', { weekday: 'short' });
  return `${day} ${local.toString({ smallestUnit: 'minute' }).replace('T', ' ')}`;
}
