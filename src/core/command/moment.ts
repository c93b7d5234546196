// Parses the values of at= and until=, and works out which instant each one means.

import { Temporal } from 'temporal-polyfill';
import { DAY, SECOND } from '../duration.ts';
import { clip, type Refused, refuse, say } from '../phrase.ts';
import type { ReasonCode } from '../reason-codes.ts';

const WEEKDAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];
const DAYS_AHEAD = { at: 30, until: 14 };
const MOMENT = new RegExp(
  [
    String.raw`^(?:(?<date>\d{4}-\d\d-\d\d)(?:t|,? )|(?<day>[a-z]{3,9})\.?(?:, ?| ))?`,
    String.raw`(?<hour>\d\d?)(?::(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,]\d+)?)?)?(?: ?(?<half>[ap])\.?m\.?)?`,
    String.raw`(?: ?(?<offset>z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?))?`,
    String.raw`(?: (?<zone>[a-z][\w/+-]*)|\[(?<bracketed>[a-z][\w/+-]*)\])?$`,
  ].join(''),
  'i',
);
/** ISO 8601 without its separators. */
const BASIC = /^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)?/i;

type Key = 'at' | 'until';
type Typed = Partial<Record<Key, string>>;
type Moment = {
  time: Temporal.PlainTime;
  date?: Temporal.PlainDate;
  /** Days after today. */
  inDays?: number;
  weekday?: number;
  offset?: string;
  zone?: string;
};

export type Times = { kind: 'times'; startsAt?: number; endsAt?: number; zone?: string };

/** Temporal throws a RangeError for a date, a time or a zone that does not exist. */
function ifValid<T>(make: () => T): T | undefined {
  try {
    return make();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

const zoneId = (zone: string) => ifValid(() => new Temporal.ZonedDateTime(0n, zone).timeZoneId);

/** Zone abbreviations are rejected: BST would be read as Bangladesh, and EST has no summer time. */
export const namedZone = (name: string) => (name.length > 4 || /^(utc|gmt)$/i.test(name) ? zoneId(name) : undefined);

function readDay(day: string): Pick<Moment, 'inDays' | 'weekday'> | undefined {
  const inDays = ['today', 'tomorrow'].indexOf(day);
  if (inDays >= 0) return { inDays };
  const weekday = WEEKDAYS.findIndex((name) => name.startsWith(day)) + 1;
  return weekday ? { weekday } : undefined;
}

function readMoment(text: string): Moment | undefined {
  const extended = text.replace(
    BASIC,
    (_, y, m, d, hour, minute, second = '00') => `${y}-${m}-${d}T${hour}:${minute}:${second}`,
  );
  const { date, day, hour, minute, second, half, offset, zone, bracketed } = MOMENT.exec(extended)?.groups ?? {};
  if (half ? Number(hour) < 1 || Number(hour) > 12 : !minute) return undefined;
  const isUtc = offset?.toLowerCase() === 'z';
  // Without a date, 06:00-08:00 is more likely a span than an offset.
  if (offset && !isUtc && !date) return undefined;

  const name = zone ?? bracketed;
  const [days, id] = [day ? readDay(day.toLowerCase()) : {}, name && namedZone(name)];
  if (!days || (name && !id)) return undefined;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hour);
  return ifValid(() => ({
    ...days,
    time: new Temporal.PlainTime(hours, Number(minute ?? 0), Number(second ?? 0)),
    date: date ? Temporal.PlainDate.from(date) : undefined,
    offset: isUtc ? 'UTC' : offset && zoneId(offset),
    zone: id,
  }));
}

export const isMoment = (text: string) => readMoment(text) !== undefined;

/**
 * Counts the leading words that form a time. A following word that looks like a zone is counted too, so that a wrong
 * zone is reported and not ignored.
 */
export function momentLength(words: string[]): number {
  const length =
    [4, 3, 2].find((count) =>
      isMoment(
        words
          .slice(0, count)
          .join(' ')
          .replace(/[.,;)]+$/, ''),
      ),
    ) ?? 1;
  return Math.min(words.length, /^(?:[A-Z]{2,4}\b|[A-Z]\w+\/[A-Z])/.test(words[length] ?? '') ? length + 1 : length);
}

export const unreadableTime = (key: Key, text: string) =>
  refuse(
    'bad-time',
    say`I cannot read ${key}=${clip(text, 60)} as a time. Write ${key}=06:00, ${key}=fri 6:30pm or ${key}=tomorrow 06:00 Europe/Berlin.`,
    key,
  );

/** Returns the local date and time that `moment` means. If it has no date, that is the first match after `from`. */
function nextOccurrence(moment: Moment, zone: string, from: number, now: number): Temporal.PlainDateTime {
  const clockAt = (ms: number) => Temporal.Instant.fromEpochMilliseconds(ms).toZonedDateTimeISO(zone).toPlainDateTime();
  const { time, date, inDays, weekday } = moment;
  if (date) return date.toPlainDateTime(time);
  if (inDays !== undefined) return clockAt(now).add({ days: inDays }).withPlainTime(time);

  const start = clockAt(from);
  const first = start.add({ days: weekday ? (weekday - start.dayOfWeek + 7) % 7 : 0 }).withPlainTime(time);
  const latest = first.toZonedDateTime(zone, { disambiguation: 'later' });
  // A local time that has passed occurs once more if the clocks are about to go back.
  const comesAgain = latest.epochMilliseconds > from && latest.toPlainDateTime().equals(first);
  return comesAgain || Temporal.PlainDateTime.compare(first, start) > 0 ? first : first.add({ days: weekday ? 7 : 1 });
}

type ResolvedTime = { kind: 'fixed'; ms: number; zone: string; hasOffset: boolean };

function resolveTime(key: Key, text: string, defaultZone: string, from: number, now: number): ResolvedTime | Refused {
  const moment = readMoment(text);
  if (!moment) return unreadableTime(key, text);
  const refuseTime = (code: ReasonCode, problem: string) => refuse(code, say`${key}=${text} ${problem}`, key);
  const zone = moment.offset ?? moment.zone ?? zoneId(defaultZone);
  if (!zone)
    return refuseTime(
      'bad-time',
      `needs a zone, since I do not know yours. Write ${key}=${text} UTC, or name another.`,
    );

  const clock = nextOccurrence(moment, zone, from, now);
  const earlier = clock.toZonedDateTime(zone, { disambiguation: 'earlier' });
  const later = clock.toZonedDateTime(zone, { disambiguation: 'later' });
  const ms = later.epochMilliseconds;
  const where = moment.offset ? '' : ` in ${zone}`;
  if (ms <= now)
    return refuseTime(
      'time-past',
      `is in the past${where}. Give a later time${key === 'at' ? ', or none to start now' : ''}.`,
    );
  if (!earlier.equals(later)) {
    const change = later.toPlainDateTime().equals(clock) ? 'comes twice' : 'is skipped';
    return refuseTime(
      'clock-change',
      `${change}${where} on ${clock.toPlainDate()}, when the clocks change. Give another time, or one in UTC.`,
    );
  }
  if (from > now && ms - from < SECOND) return refuseTime('time-order', 'is not after the start. Give a later time.');
  if (ms - from > DAYS_AHEAD[key] * DAY) {
    return refuseTime(
      'time-limit',
      `is more than ${DAYS_AHEAD[key]} days ${from > now ? 'after the start' : 'ahead'}. Give an earlier time.`,
    );
  }
  return { kind: 'fixed', ms, zone: moment.zone ?? zone, hasOffset: moment.offset !== undefined };
}

/** The result's `zone` is the time zone to show on the card. It is undefined if every time had its own offset. */
export function resolveTimes({ at, until }: Typed, defaultZone: string, now: number): Times | Refused {
  const start = at === undefined ? undefined : resolveTime('at', at, defaultZone, now, now);
  if (start?.kind === 'refused') return start;
  const end =
    until === undefined ? undefined : resolveTime('until', until, start?.zone ?? defaultZone, start?.ms ?? now, now);
  if (end?.kind === 'refused') return end;
  const zone = [start, end].find((time) => time && !time.hasOffset)?.zone;
  return { kind: 'times', startsAt: start?.ms, endsAt: end?.ms, zone };
}

/** Whether the requester's own zone would be used, and so has to be looked up. */
export function needsZone({ at, until }: Typed): boolean {
  const first = readMoment(at ?? until ?? '');
  return first !== undefined && !first.zone && !first.offset;
}

/** Writes a time for a person to read where Slack cannot convert it, as in "2026-03-01 06:00 Europe/Berlin". */
export function formatInZone(epochMs: number, zone = 'UTC'): string {
  const id = zoneId(zone) ?? 'UTC';
  const local = Temporal.Instant.fromEpochMilliseconds(epochMs).toZonedDateTimeISO(id).toPlainDateTime();
  return `${local.toString({ smallestUnit: 'minute' }).replace('T', ' ')} ${id}`;
}

export const formatMoment = (epochMs: number) =>
  Temporal.Instant.fromEpochMilliseconds(epochMs).toString({ smallestUnit: 'second' });
