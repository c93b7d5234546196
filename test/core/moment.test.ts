import { expect, test } from 'vitest';
import { formatMoment, needsZone, resolveTimes } from '../../src/core/command/moment.ts';
import { plainText } from '../../src/core/phrase.ts';

const BERLIN = 'Europe/Berlin';
/** A Wednesday, 13:00 in Berlin. */
const NOW = Date.parse('2027-01-06T12:00Z');
const resolve = (typed, now = NOW) => resolveTimes(typed, BERLIN, now);

test.for([
  ['06:00', '2027-01-07T05:00Z', BERLIN],
  ['13:00', '2027-01-07T12:00Z', BERLIN],
  ['6PM', '2027-01-06T17:00Z', BERLIN],
  ['12am', '2027-01-06T23:00Z', BERLIN],
  ['12:30 pm', '2027-01-07T11:30Z', BERLIN],
  ['FRIDAY 6:30pm', '2027-01-08T17:30Z', BERLIN],
  ['wed 14:00', '2027-01-06T13:00Z', BERLIN],
  ['wed 06:00', '2027-01-13T05:00Z', BERLIN],
  ['tomorrow 06:00 utc', '2027-01-07T06:00Z', 'UTC'],
  ['tomorrow 06:00 Pacific/Auckland', '2027-01-07T17:00Z', 'Pacific/Auckland'],
  ['2027-01-08 6am asia/tokyo', '2027-01-07T21:00Z', 'Asia/Tokyo'],
  ['2027-01-08T06:00', '2027-01-08T05:00Z', BERLIN],
  ['2027-01-08T06:00:07.5+05:30', '2027-01-08T00:30:07Z', undefined],
  ['20270108T060000Z', '2027-01-08T06:00Z', undefined],
])('at=%s is %s', ([at, instant, zone]) => {
  expect(resolve({ at })).toEqual({ kind: 'times', startsAt: Date.parse(instant), zone });
});

test.for([
  [{ until: '18:00' }, '2027-01-06T17:00Z', BERLIN],
  [{ at: 'fri 22:00', until: '06:00' }, '2027-01-09T05:00Z', BERLIN],
  [{ at: 'fri 06:00 Asia/Tokyo', until: '18:00' }, '2027-01-08T09:00Z', 'Asia/Tokyo'],
  [{ at: '2027-01-30T06:00Z', until: '18:00' }, '2027-01-30T18:00Z', 'UTC'],
  [{ at: 'tomorrow 06:00', until: 'tomorrow 18:00' }, '2027-01-07T17:00Z', BERLIN],
])('%j ends at %s', ([typed, instant, zone]) => {
  expect(resolve(typed)).toMatchObject({ endsAt: Date.parse(instant), zone });
});

test.for([
  ...['6', '25:00', '13pm', 'fri', '2027-02-30 06:00', '06:00 BST', '06:00 Europe/Berln', '06:00-08:00'].map((at) => [
    { at },
    'Write at=06:00',
  ]),
  [{ at: '2027-01-06 12:59' }, 'in the past'],
  [{ at: '2027-02-05 13:01' }, 'more than 30 days ahead'],
  [{ until: '2027-01-20 13:01' }, 'more than 14 days ahead'],
  [{ at: 'fri 06:00', until: '2027-01-22 06:01' }, 'more than 14 days after the start'],
  [{ at: 'fri 06:00', until: '2027-01-08 06:00' }, 'not after the start'],
  [{ at: 'sun 02:30' }, 'is skipped', '2027-03-26T12:00Z'],
  [{ until: '02:30' }, 'comes twice', '2027-10-30T12:00Z'],
  [{ until: '02:30' }, 'comes twice', '2027-10-31T00:45Z'],
])('%j is refused: %s', ([typed, cause, now]) => {
  const { text, field } = resolve(typed, now ? Date.parse(now) : NOW).refusal;
  expect([plainText(text), field]).toEqual([expect.stringContaining(cause), Object.keys(typed).at(-1)]);
});

test('a time that was skipped this morning means tomorrow', () => {
  expect(resolve({ at: '02:30' }, Date.parse('2027-03-28T01:10Z')).startsAt).toBe(Date.parse('2027-03-29T00:30Z'));
});

test("the requester's zone is needed only where the first time has none", () => {
  const typed = [
    {},
    { at: '6pm UTC', until: '7pm' },
    { until: formatMoment(NOW) },
    { at: '6pm', until: '7pm UTC' },
    { until: '7pm' },
  ];
  expect(typed.map(needsZone)).toEqual([false, false, false, true, true]);
});

test('a formatted time reads back to the same second', () => {
  expect(resolve({ at: formatMoment(NOW + 61_999) }).startsAt).toBe(NOW + 61_000);
});
