import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../src/config/file.ts';
import { DAY, MINUTE, SECOND } from '../../src/core/duration.ts';
import { plainText } from '../../src/core/phrase.ts';
import { standingBounds } from '../../src/core/watch/bounds.ts';
import { compareBounds } from '../../src/core/watch/changed-since.ts';
import { afterPosting } from '../../src/core/watch/delivery.ts';
import { afterPoll } from '../../src/core/watch/poll.ts';
import { pollScheduleOf, schedulePoll, spreadOverduePoll, wakeWatch } from '../../src/core/watch/schedule.ts';
import { NEW_WATCH, ongoingFindings } from '../../src/core/watch/watch.ts';
import { readSizes } from '../../src/sandbox/aws/asg.ts';
import { groupAt } from '../support/groups.ts';

const START = 1000 * DAY;
const configOf = (defaults, names = ['prod']) =>
  parseConfig(
    JSON.stringify({
      defaults: { approvers: ['U0APPROVER'], region: 'eu-west-1', ...defaults },
      clusters: Object.fromEntries(names.map((name) => [name, {}])),
    }),
    'the test',
  );

function row(sizes, { name = 'web', inService = readSizes(sizes).desired, status = 'ACTIVE', ...rest } = {}) {
  const group = groupAt(sizes, { status, capacity: { inService, started: inService, largestInstance: 1 } });
  Object.assign(group.ref, { name, label: name, asgName: name, arn: name });
  return { asgName: name, reading: { kind: 'found', group }, isRead: true, ...rest };
}

/** One look a minute, with `after: 2m`. Each is a row, a list of rows, or undefined for an unreadable cluster. */
function watched(looks, policy = {}) {
  const config = configOf({ alerts: { channel: 'C0ALERTS', after: '2m', ignore: ['batch-*'] }, ...policy });
  const [cluster] = config.clusters;
  return looks.reduce((watch, rows, minute) => {
    const at = START + minute * MINUTE;
    const look = rows ? { kind: 'seen', at, rows: [rows].flat(), requests: [] } : { kind: 'unreadable', at };
    const { state } = afterPoll(watch, cluster, pollScheduleOf(config, cluster), look);
    return state.alerts.reduce(
      (next, one) => afterPosting(next, one, { kind: 'sent', ts: `${one.number}` }, at),
      state,
    );
  }, NEW_WATCH);
}
const thrice = (rows) => [rows, rows, rows];

describe('alerts', () => {
  const [full, well, short] = [row('1/8/8'), row('1/5/8'), row('1/5/8', { inService: 2 })];
  const locked = (one) => ({ ...one, isLocked: true });
  test.each([
    ['at max for after', thrice(full), ['at its max']],
    ['not yet', [full, full], []],
    ['with a break', [full, full, well, full, full], []],
    ['short', thrice(short), ['short']],
    ['one trouble, then another', [full, full, short], []],
    ['min is max', thrice(row('2/2/2')), []],
    ['ignored', thrice(row('1/8/8', { name: 'batch-a' })), []],
    ['locked', thrice(locked(full)), []],
    ['just out of an update', [full, row('1/8/8', { status: 'UPDATING' }), full], []],
    ['no pod waits', thrice({ ...full, pods: 'none' }), []],
    ['Kubernetes is unreadable', thrice({ ...full, pods: 'unreadable' }), ['at its max']],
    ['over', [...thrice(full), well], []],
    ['over, but locked', [...thrice(full), locked(well)], ['at its max']],
    ['the cluster is unreadable', [...thrice(full), undefined], ['at its max']],
    ['the group is unreadable', [...thrice(full), { ...full, reading: { kind: 'unreadable' } }], ['at its max']],
    ['gone', [...thrice(full), { ...full, reading: { kind: 'gone' } }], []],
  ])('%s', (_, looks, troubles) =>
    expect(ongoingFindings(watched(looks)).map(({ trouble }) => trouble)).toEqual(troubles),
  );

  const failure = { at: START, message: 'No g5.xlarge', cause: 'no-capacity' };
  test.each([
    ['by a quarter', row('1/21/21'), undefined, 27, 'autoscaler'],
    ['by 2 at least', row('1/3/3'), undefined, 5, 'autoscaler'],
    ['within the ceiling', row('1/20/20'), 22, 22, 'autoscaler'],
    ['not at the ceiling', row('1/20/20'), 20, undefined, 'maxGroupSize'],
    [
      'not while launches fail',
      row('1/8/8', { inService: 1, shortage: { failure } }),
      20,
      undefined,
      /g5.*api \(1 of 4/,
    ],
  ])('raise: %s', (_, one, maxGroupSize, max, words) => {
    const [{ raise, details }] = ongoingFindings(
      watched(thrice([one, row('1/1/4', { name: 'api' })]), { maxGroupSize }),
    );
    expect([raise?.max, plainText(details.flat()).replaceAll('\n', ' ')]).toEqual([max, expect.stringMatching(words)]);
  });

  test.each([
    ['abc', [1, 1, 1]],
    ['abcd', [4]],
  ])('the groups %s at one look make messages of %j', (names, sizes) => {
    const { alerts } = watched(thrice([...names].map((name) => row('1/8/8', { name }))));
    expect(alerts.map(({ findings }) => findings.length)).toEqual(sizes);
  });

  test.each([
    [60, '1'],
    [61, undefined],
  ])('back after %i minutes, its thread is %s', (minutes, threadTs) => {
    const { alerts } = watched([...thrice(full), ...Array(minutes).fill(well), ...thrice(full)]);
    expect(alerts.at(-1)).toMatchObject({ number: 2, threadTs });
  });

  test.each([
    ['a post is retried', undefined, { isFinal: true }, SECOND],
    ['a 429 is obeyed', undefined, { retryAfterMs: MINUTE }, MINUTE],
    ['an edit is retried', '1', { isFinal: false }, SECOND],
    ['the edit of a deleted message is not', '1', { isFinal: true }, undefined],
  ])('%s', (_, ts, failed, retryAt) => {
    const alert = { number: 1, ts, findings: [], isShown: false };
    const { failing, alerts } = afterPosting(
      { ...NEW_WATCH, alerts: [alert] },
      alert,
      { kind: 'failed', ...failed },
      0,
    );
    expect([failing?.retryAt, alerts[0].isShown]).toEqual([retryAt, !retryAt]);
  });
});

describe('bounds', () => {
  const { ref } = groupAt('1/3/5');
  /** A request that took max from `from` to `to`. */
  function request(id, from, to, { state = 'settled', closed, ago = 0, ...rest } = {}) {
    const plan = { before: { min: 1, desired: 3, max: from }, after: { min: 1, desired: 3, max: to } };
    const attempt = { state, write: { plan, sentAt: START - ago + id.charCodeAt(0) } };
    const restore = closed && { owed: [], closed: [{ field: 'max', value: from, outcome: closed }] };
    return { id, changes: [{ place: 'p', group: ref, asked: { max: to }, touches: [], attempt, restore, ...rest }] };
  }
  const first = request('a', 5, 9);
  test.each([
    ['one request', [first], ['a 9']],
    ['a later one', [request('b', 9, 12), first], ['b 12']],
    ['a later one that failed', [first, request('b', 9, 12, { state: 'failed' })], ['a 9']],
    ['a later one of unknown outcome', [first, request('b', 9, 12, { state: 'unknown' })], []],
    ['restored', [request('a', 5, 9, { closed: 'restored' })], []],
    ['restored to an earlier one', [first, request('b', 9, 12, { closed: 'restored' })], ['a 9']],
    ["restored to someone else's", [first, request('b', 7, 12, { closed: 'restored' })], []],
    ['a restore that was skipped', [first, request('b', 9, 12, { closed: 'skipped' })], []],
    ['an extension', [first, request('b', 9, 9, { touches: [{ field: 'max' }] })], ['b 9']],
    ['reported', [first, request('b', 9, 12, { changedSince: { bounds: ['max'] } })], []],
    ['older than a week', [request('a', 5, 9, { ago: 7 * DAY + SECOND })], []],
  ])('%s', (_, requests, standing) =>
    expect(standingBounds(requests, 'p', START).map((one) => `${one.request} ${one.value}`)).toEqual(standing),
  );

  test.each([
    [[5], 0],
    [[5, 5], 1],
    [[5, 6], 1],
    [[5, 9, 5], 0],
    [[5, undefined, 5], 0],
  ])('a max of 9 that is seen as %j makes %i reports', (seen, reports) => {
    const standing = standingBounds([first], 'p', START);
    const next = ({ state }, max) => compareBounds(state, standing, max ? [groupAt(`1/3/${max}`)] : []);
    expect(seen.reduce(next, { state: NEW_WATCH }).effects).toHaveLength(reports);
  });
});

describe('pace', () => {
  const pace = { interval: MINUTE, offset: 10 * SECOND };
  test.each([
    ['2s', 5],
    ['20s', 20],
    ['5m', 60],
  ])('after: %s looks every %i s', (after, seconds) => {
    const config = configOf({ alerts: { channel: 'C0ALERTS', after } });
    expect(pollScheduleOf(config, config.clusters[0]).interval).toBe(seconds * SECOND);
  });

  test('sixty clusters that were looked at together next get a second each', () => {
    const config = configOf(
      {},
      [...Array(60).keys()].map((index) => `c${index}`),
    );
    const times = config.clusters.map(
      (cluster) => schedulePoll(NEW_WATCH, pollScheduleOf(config, cluster), START).lookAt,
    );
    expect(new Set(times.map((time) => Math.floor((time % MINUTE) / SECOND))).size).toBe(60);
  });

  test.each([
    [0, false, 1],
    [0, true, 2],
    [1, true, 4],
    [9, true, 8],
    [9, false, 1],
  ])('throttled %i times, and now %s: %i minutes', (throttled, isThrottled, minutes) =>
    expect(schedulePoll({ ...NEW_WATCH, throttled }, pace, pace.offset, isThrottled).lookAt).toBe(
      minutes * MINUTE + pace.offset,
    ),
  );

  test.each([
    ['nothing to watch', undefined, undefined, undefined, false],
    ['alerts', undefined, MINUTE, undefined, true],
    ['a request', undefined, undefined, 'x', true],
    ['the requests that it rested on', { restedOn: 'x' }, undefined, 'x', false],
    ['a new one', { restedOn: 'x' }, undefined, 'y', true],
    ['awake', { lookAt: MINUTE }, MINUTE, 'x', false],
    ['a shorter interval', { lookAt: 5 * MINUTE }, MINUTE, 'x', true],
    ['backing off', { lookAt: 5 * MINUTE, throttled: 3 }, MINUTE, 'x', false],
  ])('rousing: %s', (_, watch, afterMs, history, isRoused) =>
    expect(wakeWatch(watch, { ...pace, afterMs }, history, 0)?.lookAt).toBe(isRoused ? pace.offset : undefined),
  );

  test('after an outage a cluster waits for its own moment', () =>
    expect([SECOND, DAY].map((now) => spreadOverduePoll({ lookAt: 0 }, pace, now)?.lookAt)).toEqual([
      undefined,
      DAY + pace.offset,
    ]));
});
