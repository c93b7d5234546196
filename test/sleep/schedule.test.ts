import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY, MINUTE } from '../../src/core/duration.ts';
import { isNight, nextNight } from '../../src/core/sleep/schedule.ts';
import { parseWindow } from '../../src/core/sleep/windows.ts';

const scheduleOf = (awake, zone = 'Europe/Berlin', holidays = []) => ({
  awake: [awake].flat().map(parseWindow),
  zone,
  holidays,
});
const minuteOf = (time) => new Date(time).toISOString().slice(5, 16);

test.each([
  ['mon-fri 07:00-20:00', { days: [1, 2, 3, 4, 5], start: 420, end: 1200 }],
  [' Monday – Friday  7:00 – 20:00 ', { days: [1, 2, 3, 4, 5], start: 420, end: 1200 }],
  ['fri-mon 22:00-02:00', { days: [1, 5, 6, 7], start: 1320, end: 120 }],
  ['mon, wed,sat-sun 00:00-24:00', { days: [1, 3, 6, 7], start: 0, end: 1440 }],
])('reads the window "%s"', (text, window) => expect(parseWindow(text)).toEqual(window));

test.each([
  ['mon-fry 07:00-20:00', '"mon-fry"'],
  ['mon-wed-fri 07:00-20:00', '"mon-wed-fri"'],
  ['07:00-20:00', 'days and hours'],
  ['daily 7-20', 'days and hours'],
  ['daily 07:60-20:00', 'does not exist'],
  ['daily 24:00-07:00', 'does not exist'],
  ['daily 07:00-24:01', 'does not exist'],
  ['daily 07:00-07:00', 'same time'],
])('refuses the window "%s"', (text, problem) => expect(parseWindow(text).problem).toContain(problem));

// Berlin's clocks go from 02:00 to 03:00 on 28 March 2027, and from 03:00 to 02:00 on 31 October. The times are UTC.
test.each([
  ['an evening', 'mon-fri 07:00-20:00', [], '01-05T12:00', '01-05T19:00', '01-06T06:00'],
  ['a weekend', 'mon-fri 07:00-20:00', [], '01-10T12:00', '01-08T19:00', '01-11T06:00'],
  ['the minute of the wake', 'mon-fri 07:00-20:00', [], '01-06T06:00', '01-06T19:00', '01-07T06:00'],
  ['a holiday', 'mon-fri 07:00-20:00', ['2027-01-11'], '01-08T12:00', '01-08T19:00', '01-12T06:00'],
  [
    'a window that runs into a holiday',
    'daily 22:00-02:00',
    ['2027-01-06'],
    '01-05T22:00',
    '01-06T01:00',
    '01-07T21:00',
  ],
  ['whole days', 'mon-fri 00:00-24:00', [], '01-04T12:00', '01-08T23:00', '01-10T23:00'],
  ['overlapping windows', ['daily 07:00-15:00', 'daily 12:00-20:00'], [], '01-05T08:00', '01-05T19:00', '01-06T06:00'],
  ['a distant holiday alone', 'daily 00:00-24:00', ['2027-08-01'], '01-05T08:00', '07-31T22:00', '08-01T22:00'],
  ['a skipped time', 'daily 02:30-20:00', [], '03-27T20:00', '03-27T19:00', '03-28T01:30'],
  ['a skipped window', 'daily 02:30-03:00', [], '03-27T20:00', '03-27T02:00', '03-29T00:30'],
  ['a doubled time', 'daily 02:30-20:00', [], '10-30T20:00', '10-30T18:00', '10-31T00:30'],
])('finds the night around %s', (_, awake, holidays, time, from, to) => {
  const night = nextNight(scheduleOf(awake, 'Europe/Berlin', holidays), Date.parse(`2027-${time}Z`));
  expect([minuteOf(night.from), minuteOf(night.to)]).toEqual([from, to]);
});

test('a cluster that is always awake has no night', () => {
  expect(nextNight(scheduleOf('daily 00:00-24:00'), Date.parse('2027-03-27'))).toBeUndefined();
});

const STEP = 30 * MINUTE;
const CLOCK_CHANGES = {
  'Europe/Berlin': ['2027-03-28', '2027-10-31'],
  'America/Santiago': ['2027-04-04', '2027-09-05'],
  'Australia/Lord_Howe': ['2027-04-03', '2027-10-02'],
  'Asia/Kolkata': ['2027-01-01'],
};

/** Works a schedule out without Temporal, from what the zone's clocks show every half hour. */
function windowsByReadingClocks({ awake, zone, holidays }, around) {
  const format = new Intl.DateTimeFormat('sv', { timeZone: zone, dateStyle: 'short', timeStyle: 'short' });
  const readings = Array.from({ length: 20 * 48 }, (_, index) => around - 10 * DAY + index * STEP).map((time) => ({
    time,
    shown: Date.parse(`${format.format(time).replace(' ', 'T')}Z`),
  }));
  function instantOf(shown) {
    const before = readings.findLast((reading) => reading.shown < shown);
    return readings.find((reading) => reading.shown === shown)?.time ?? before.time + shown - before.shown;
  }
  return Array.from({ length: 15 }, (_, index) => around + (index - 8) * DAY)
    .filter((date) => !holidays.includes(new Date(date).toISOString().slice(0, 10)))
    .flatMap((date) =>
      awake
        .filter(({ days }) => days.includes(new Date(date).getUTCDay() || 7))
        .map(({ start, end }) =>
          [start, end > start ? end : end + 1440].map((minutes) => instantOf(date + minutes * MINUTE)),
        ),
    );
}

const halfHours = (most) => fc.oneof(fc.nat(7), fc.nat(most)).map((count) => count * 30);
const anyWindow = fc
  .record({ days: fc.subarray([1, 2, 3, 4, 5, 6, 7], { minLength: 1 }), start: halfHours(47), end: halfHours(48) })
  .filter(({ start, end }) => start !== end);
const anyCase = fc.record({
  awake: fc.array(anyWindow, { minLength: 1, maxLength: 3 }),
  change: fc.constantFrom(
    ...Object.entries(CLOCK_CHANGES).flatMap(([zone, dates]) => dates.map((date) => ({ zone, date }))),
  ),
  holidays: fc.subarray([-2, -1, 0, 1]),
});

test('it is night exactly when no window is open, through clock changes in both directions', () => {
  fc.assert(
    fc.property(anyCase, ({ awake, change: { zone, date }, holidays: offsets }) => {
      const around = Date.parse(date);
      const holidays = offsets.map((days) => new Date(around + days * DAY).toISOString().slice(0, 10));
      const schedule = { awake, zone, holidays };
      const windows = windowsByReadingClocks(schedule, around);
      const times = Array.from({ length: 6 * 48 }, (_, index) => around - 3 * DAY + index * STEP).flatMap((time) => [
        time - 1,
        time,
      ]);
      const wrong = times.filter(
        (time) => isNight(schedule, time) === windows.some(([from, to]) => from <= time && time < to),
      );
      expect(wrong.map(minuteOf)).toEqual([]);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('a night is the same whenever it is asked for, and awake time follows it', () => {
  fc.assert(
    fc.property(anyCase, fc.integer({ min: -3 * DAY, max: 3 * DAY }), ({ awake, change: { zone, date } }, offset) => {
      const ask = (time) => nextNight({ awake, zone, holidays: [] }, time);
      const night = ask(Date.parse(date) + offset);
      fc.pre(night !== undefined);
      expect([ask(night.from - 1), ask(night.from), ask(night.to - 1)]).toEqual([night, night, night]);
      expect(ask(night.to).from).toBeGreaterThan(night.to);
    }),
    { seed: 1, numRuns: 100 },
  );
});
