import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../src/config/file.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/core/duration.ts';
import { plainText } from '../../src/core/phrase.ts';
import { withoutWatching } from '../../src/core/timeline/end-timer.ts';
import { compareBounds, watchedBounds } from '../../src/core/watch/changed-since.ts';
import { afterAlertDelivery, alertDueAt, nextAlert } from '../../src/core/watch/delivery.ts';
import { afterPoll } from '../../src/core/watch/poll.ts';
import {
  pollScheduleOf,
  schedulePoll,
  spreadOverduePoll,
  wakeWatch,
  watchDueAt,
} from '../../src/core/watch/schedule.ts';
import { NEW_WATCH, ongoingFindings } from '../../src/core/watch/watch.ts';
import { readSizes } from '../../src/sandbox/aws/asg.ts';
import { groupAt } from '../support/groups.ts';
import { afterReadings, applied, atTime, clicked, NOW, requestFor } from '../support/requests.ts';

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
  Object.assign(group.ref, { name, label: name, asgName: name, id: name, instanceTypes: ['m6i.large'] });
  return { asgName: name, reading: { kind: 'found', group }, isRead: true, ...rest };
}

/**
 * One poll a minute, with `after: 2m`. Each is a row, a list of rows, or undefined for an unreadable cluster.
 * `kubernetes` is what every poll reads, or a list with one entry for each.
 */
function watched(polls, policy = {}, kubernetes?) {
  const config = configOf({ alerts: { channel: 'C0ALERTS', after: '2m', ignore: ['batch-*'] }, ...policy });
  const [cluster] = config.clusters;
  return polls.reduce((watch, rows, minute) => {
    const at = START + minute * MINUTE;
    const read = Array.isArray(kubernetes) ? kubernetes[minute] : kubernetes;
    const poll = rows
      ? { kind: 'seen', at, rows: [rows].flat(), timelines: [], kubernetes: read }
      : { kind: 'unreadable', at };
    const { state } = afterPoll(watch, cluster, pollScheduleOf(config, cluster), poll);
    return state.alerts.reduce(
      (next, one) => afterAlertDelivery(next, one, { kind: 'sent', ts: `${one.number}` }, at),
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
    ['growing', [2, 3, 4, 5].map((size) => row(`1/${size}/9`, { inService: size - 1 })), []],
    ['asked for ever more', [2, 3, 4].map((size) => row(`1/${size}/9`, { inService: 1 })), ['short']],
    ['min is max', thrice(row('2/2/2')), []],
    ['ignored', thrice(row('1/8/8', { name: 'batch-a' })), []],
    ['locked', thrice(locked(full)), []],
    ['just out of an update', [full, row('1/8/8', { status: 'UPDATING' }), full], []],
    ['locked by a drain', thrice({ ...locked(full), isDraining: true }), ['at its max']],
    ['over', [...thrice(full), well], []],
    ['over, but locked', [...thrice(full), locked(well)], ['at its max']],
    ['the cluster is unreadable', [...thrice(full), undefined], ['at its max']],
    ['the group is unreadable', [...thrice(full), { ...full, reading: { kind: 'unreadable' } }], ['at its max']],
    ['gone', [...thrice(full), { ...full, reading: { kind: 'gone' } }], []],
  ])('%s', (_, polls, troubles) =>
    expect(ongoingFindings(watched(polls)).map(({ trouble }) => trouble)).toEqual(troubles),
  );

  test.each([
    ['no pod waits', { kind: 'workloads', nodes: [], demand: { waiting: [], needs: [] } }, []],
    ['Kubernetes is unreadable', { kind: 'unreadable' }, ['at its max']],
  ])('at max while %s', (_, kubernetes, troubles) => {
    const withoutInstances = { ...full, reading: { kind: 'found', group: { ...full.reading.group, instances: [] } } };
    expect(ongoingFindings(watched(thrice(withoutInstances), {}, kubernetes)).map(({ trouble }) => trouble)).toEqual(
      troubles,
    );
  });

  test('an alert that never knew of pods ends by the sizes, although Kubernetes is still unreadable', () =>
    expect(ongoingFindings(watched([...thrice(full), well], {}, { kind: 'unreadable' }))).toEqual([]));

  test('an alert about nodes is not called over when Kubernetes leaves the config', () => {
    const noNodes = { kind: 'workloads', nodes: [], demand: { waiting: [], needs: [] } };
    const unjoined = row('1/1/8');
    unjoined.reading.group.instances = [{ id: 'i-1', state: 'in-service' }];
    const [{ findings }] = watched(Array(4).fill(unjoined), {}, thrice(noNodes)).alerts;
    expect(plainText(findings[0].headline)).toMatch(/had nodes that were not Ready.*cannot tell whether/);
  });

  test.each([
    [['g5.xlarge'], 'Groups with room: train (1 of 4).'],
    [['m6i.large'], 'Groups with room: cpu (1 of 9).'],
    [[], undefined],
  ])('a group of %j that cannot launch is offered only groups of its kind', (types, line) => {
    const shortage = { failure: { at: START, message: 'VcpuLimitExceeded', cause: 'vcpu-quota' } };
    const rows = [
      row('1/8/8', { inService: 1, shortage }),
      row('1/1/9', { name: 'cpu' }),
      row('1/1/4', { name: 'train' }),
    ];
    rows[0].reading.group.ref.instanceTypes = types;
    rows[2].reading.group.ref.instanceTypes = ['p4d.24xlarge'];
    const [{ details }] = ongoingFindings(watched(thrice(rows)));
    expect(details.map(plainText).find((one) => one.includes('room'))).toBe(line);
  });

  test('an alert that Slack refuses delays no other', () => {
    const [refused, other] = [1, 2].map((number) => ({ number, findings: [], isShown: false }));
    const delivery = { kind: 'limited', retryAfterMs: MINUTE };
    const watch = afterAlertDelivery({ ...NEW_WATCH, alerts: [refused, other] }, refused, delivery, 0);
    expect([watch.alerts.map((alert) => alertDueAt(alert, 0)), watchDueAt(watch, 0)]).toEqual([[MINUTE, 0], 0]);
    expect(nextAlert(watch, MINUTE)).toBe(other);
  });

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
  ])('the groups %s at one poll make messages of %j', (names, sizes) => {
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
    ['a post is retried', undefined, { kind: 'lasting' }, SECOND],
    ['a 429 is obeyed', undefined, { kind: 'limited', retryAfterMs: MINUTE }, MINUTE],
    ['an edit is retried', '1', { kind: 'passing' }, SECOND],
    ['the edit of a deleted message is not', '1', { kind: 'gone' }, undefined],
  ])('%s', (_, ts, failed, retryAt) => {
    const alert = { number: 1, ts, findings: [], isShown: false };
    const { alerts } = afterAlertDelivery({ ...NEW_WATCH, alerts: [alert] }, alert, failed, 0);
    expect([alerts[0].failing?.retryAt, alerts[0].isShown]).toEqual([retryAt, !retryAt]);
  });
});

describe('bounds', () => {
  const watchedIn = ({ tracks }, now = NOW + HOUR) => watchedBounds([{ resource: groupAt('1/3/5').ref, tracks }], now);
  const first = applied('1/3/5', { max: 9 }, { id: 'a' });
  /** The request b, which follows the first one. */
  const second = (from, max, facts) => applied(`1/3/${from}`, { max }, { id: 'b', tracks: first.tracks, ...facts });
  const forAnHour = { forMs: HOUR };

  /** The request b asks for a max of 12, and AWS does not accept the write. */
  function notAccepted(kind) {
    const { tracks } = first;
    const request = clicked(requestFor('1/3/9', { max: 12 }, { id: 'b', tracks })).state;
    const answerTo = () => ({ kind, code: 'Code', problem: 'No.' });
    const sent = afterReadings({ request, tracks }, ['1/3/9'], { answerTo });
    return afterReadings(sent, ['1/3/7'], { now: NOW + MINUTE });
  }

  /** The timer ends, and the bot reads each of these values of max in turn. */
  function afterEnd({ request, tracks }, ...values) {
    const now = NOW + HOUR;
    const readings = values.map((max) => `1/3/${max}`);
    return afterReadings({ request: atTime(request, now).state, tracks }, readings, { now });
  }

  test.each([
    ['one request', first, ['a 9']],
    ['a later one', second(9, 12), ['b 12']],
    ['a later one that failed', notAccepted('refused'), ['a 9']],
    ['a later one of unknown outcome', notAccepted('unanswered'), []],
    ['a restore', afterEnd(applied('1/3/5', { max: 9 }, forAnHour), 9, 5), []],
    ["a restore to an earlier request's value", afterEnd(second(9, 12, forAnHour), 12, 9), ['a 9']],
    ["a restore to someone else's value", afterEnd(second(7, 12, forAnHour), 12, 7), []],
    ['a restore that was skipped', afterEnd(second(9, 12, forAnHour), 15), []],
    ['an extension', second(9, 9, { forMs: DAY, tracks: applied('1/3/5', { max: 9 }, forAnHour).tracks }), ['b 9']],
    ['a report of an outside edit', { tracks: withoutWatching(second(9, 12).tracks, ['max']) }, []],
  ])('whose max is watched after %s', (_, after, wanted) =>
    expect(watchedIn(after).map(({ request, value }) => `${request} ${value}`)).toEqual(wanted),
  );

  test('a bound is watched for a week', () =>
    expect([0, SECOND].map((ms) => watchedIn(first, NOW + 7 * DAY + ms).length)).toEqual([1, 0]));

  test.each([
    [[5], 0],
    [[5, 5], 1],
    [[5, 6], 1],
    [[5, 9, 5], 0],
    [[5, undefined, 5], 0],
  ])('a max of 9 that is seen as %j makes %i reports', (seen, reports) => {
    const next = ({ state }, max) => compareBounds(state, watchedIn(first), max ? [groupAt(`1/3/${max}`)] : []);
    expect(seen.reduce(next, { state: NEW_WATCH }).effects).toHaveLength(reports);
  });
});

describe('the schedule of polls', () => {
  const schedule = { interval: MINUTE, offset: 10 * SECOND };
  test.each([
    ['2s', 5],
    ['20s', 20],
    ['5m', 60],
  ])('after: %s polls every %i s', (after, seconds) => {
    const config = configOf({ alerts: { channel: 'C0ALERTS', after } });
    expect(pollScheduleOf(config, config.clusters[0]).interval).toBe(seconds * SECOND);
  });

  test('sixty clusters that were polled together next get a second each', () => {
    const config = configOf(
      {},
      [...Array(60).keys()].map((index) => `c${index}`),
    );
    const times = config.clusters.map(
      (cluster) => schedulePoll(NEW_WATCH, pollScheduleOf(config, cluster), START).pollAt,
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
    expect(schedulePoll({ ...NEW_WATCH, throttled }, schedule, schedule.offset, isThrottled).pollAt).toBe(
      minutes * MINUTE + schedule.offset,
    ),
  );

  test.each([
    ['stays paused with nothing to watch', NEW_WATCH, undefined, undefined, false],
    ['wakes for alerts', NEW_WATCH, MINUTE, undefined, true],
    ['wakes for a change', NEW_WATCH, undefined, 1, true],
    ['stays paused if nothing has changed since', { pausedAfter: 1 }, undefined, 1, false],
    ['wakes for a change since it paused', { pausedAfter: 1 }, undefined, 2, true],
    ['keeps its next poll if it is awake', { pollAt: MINUTE }, MINUTE, 1, false],
    ['polls sooner once its interval is shorter', { pollAt: 5 * MINUTE }, MINUTE, 1, true],
    ['keeps backing off while AWS throttles', { pollAt: 5 * MINUTE, throttled: 3 }, MINUTE, 1, false],
  ])('a watch %s', (_, watch, afterMs, lastChangeAt, isWoken) =>
    expect(wakeWatch(watch, { ...schedule, afterMs }, lastChangeAt, 0)?.pollAt).toBe(
      isWoken ? schedule.offset : undefined,
    ),
  );

  test('after an outage a cluster waits for its own polling slot', () =>
    expect([SECOND, DAY].map((now) => spreadOverduePoll({ pollAt: 0 }, schedule, now)?.pollAt)).toEqual([
      0,
      DAY + schedule.offset,
    ]));
});
