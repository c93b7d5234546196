import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planGroupUndo } from '../../src/core/drivers/node-group/undo.ts';
import { HOUR } from '../../src/core/duration.ts';
import { addChange } from '../../src/core/timeline/add-change.ts';
import { withoutTimers, withRestoredValues } from '../../src/core/timeline/end-timer.ts';
import { pendingRestores, trackInForce, untouchedTrack, wantedAt } from '../../src/core/timeline/timeline.ts';
import { linkFor, listRestores, NOW, timedTrack } from '../support/requests.ts';

const hour = (hours) => NOW + hours * HOUR;
const planFor = (field, from, to) => ({ before: { [field]: from }, after: { [field]: to }, write: {}, removed: 0 });

/** Adds the request `new`, which takes one field from `from` to `to`. */
const add = (tracks, field, from, to, rest) =>
  addChange(tracks, { by: linkFor('new'), plan: planFor(field, from, to), named: [field], now: NOW, ...rest });

const start = (direction, max) => ({ start: { asked: { max }, directions: { max: direction } } });
const until = (hours) => ({ until: hour(hours) });

/** Each of these has a lasting max of 5, and a timer that ends in two hours. */
const RAISED = { max: timedTrack(5, 20, hour(2)) };
const LOWERED = { max: timedTrack(5, 2, hour(2)) };

// Each row ends with the wanted max now and after each of the next three hours, and then with the pending restores.
test.for([
  ['a lasting change stays', {}, 5, 9, {}, [9, 9, 9, 9], ''],
  ['a timed change goes back at its end', {}, 5, 9, until(1), [9, 5, 5, 5], 'max=5@1'],
  ['a lasting change cancels a timer', RAISED, 20, 9, {}, [9, 9, 9, 9], ''],
  ['asking for the timed value with no end keeps it', RAISED, 20, 20, {}, [20, 20, 20, 20], ''],
  ['a shorter timer lasts until the earlier one would have ended', RAISED, 20, 9, until(1), [9, 9, 5, 5], 'max=5@2'],
  ['a longer timer goes back to the first lasting value', RAISED, 20, 9, until(3), [9, 9, 9, 5], 'max=5@3'],
  ['a timed change to the lasting value leaves nothing to restore', RAISED, 20, 5, until(1), [5, 5, 5, 5], ''],
  ['after an outside edit, a timer goes back to the edited value', RAISED, 7, 9, until(1), [9, 7, 7, 7], 'max=7@1'],
  ['a lasting change that got no answer keeps the timer', RAISED, 20, 9, { isUnsure: true }, [20, 20, 5, 5], 'max=5@2'],
  [
    'a timed start under a higher timer holds once that ends',
    RAISED,
    20,
    20,
    { ...start('raise', 9), ...until(3) },
    [20, 20, 9, 5],
    'max=9@2 max=5@3',
  ],
  [
    'a timed start that ends under a higher timer needs no restore',
    RAISED,
    20,
    20,
    { ...start('raise', 9), ...until(1) },
    [20, 20, 5, 5],
    'max=5@2',
  ],
  [
    'a timed start above another timer keeps its own end',
    RAISED,
    20,
    30,
    { ...start('raise', 30), ...until(1) },
    [30, 20, 5, 5],
    'max=20@1 max=5@2',
  ],
  [
    'a timed start that lowers leaves a lower timer in force',
    LOWERED,
    2,
    2,
    { ...start('lower', 3), ...until(3) },
    [2, 2, 3, 5],
    'max=3@2 max=5@3',
  ],
  [
    'a lasting start under a higher timer is what that timer goes back to',
    RAISED,
    20,
    20,
    start('raise', 9),
    [20, 20, 9, 9],
    'max=9@2',
  ],
  ['a lasting start above a timer cancels it', RAISED, 20, 30, start('raise', 30), [30, 30, 30, 30], ''],
  ['an undo brings a timer back with its end', {}, 9, 20, { putsBack: RAISED }, [20, 20, 5, 5], 'max=5@2'],
])('%s', ([, before, from, to, rest, wanted, restores]) => {
  const { tracks } = add(before, 'max', from, to, rest);
  expect([0, 1, 2, 3].map((hours) => wantedAt(tracks.max, hour(hours)))).toEqual(wanted);
  expect(listRestores(pendingRestores(tracks))).toBe(restores);
});

test.for([
  ['raises a lowered desired back', 4, 0, 'desired=4@1'],
  ['never lowers a raised desired', 4, 8, ''],
])('the end of a timer %s', ([, from, to, restores]) => {
  expect(listRestores(pendingRestores(add({}, 'desired', from, to, until(1)).tracks))).toBe(restores);
});

test.for([
  ['a timed change takes over the restore of another request', until(3), '', 'max=5@3'],
  [
    'a timed start leaves each request a restore of its own',
    { ...start('raise', 30), ...until(1) },
    'max=5@2',
    'max=20@1',
  ],
])('%s', ([, rest, earlier, own]) => {
  const { tracks } = add(RAISED, 'max', 20, 30, rest);
  expect(['earlier', 'new'].map((id) => listRestores(pendingRestores(tracks, id)))).toEqual([earlier, own]);
});

test("a change of min leaves max's timer alone", () => {
  const plan = { ...planFor('min', 1, 2), before: { min: 1, max: 20 }, after: { min: 2, max: 20 } };
  const { tracks, replaced } = add(RAISED, 'min', 1, 2, { plan });
  expect([tracks.max, Object.keys(replaced)]).toEqual([RAISED.max, ['min']]);
});

/** Carries out each restore that is due by `time`, at its own time. */
function runTimers({ tracks, max }, time) {
  const [due] = pendingRestores(tracks).filter(({ at }) => at <= time);
  if (!due) return { tracks, max };
  const restored = withRestoredValues(tracks, { max: due.value }, due.at);
  const left = tracks.max.timed.reduce((rest, { request }) => withoutTimers(rest, request, ['max'], due.at), restored);
  return runTimers({ tracks: left, max: due.value }, time);
}

const anyChange = fc.record({
  value: fc.integer({ min: 1, max: 9 }),
  hoursLater: fc.nat(2),
  forHours: fc.option(fc.integer({ min: 1, max: 5 }), { nil: undefined }),
  isStart: fc.boolean(),
});

test('after any changes, max ends at the last lasting value, and an undo brings back the schedule from before its change', () => {
  const property = fc.property(fc.array(anyChange, { minLength: 1, maxLength: 8 }), (changes) => {
    let [group, lasting, now] = [{ tracks: {}, max: 5 }, 5, NOW];
    const scheduleOf = (state) => [0, 1, 2, 3, 4, 5].map((hours) => runTimers(state, now + hours * HOUR).max);

    for (const [index, { value, hoursLater, forHours, isStart }] of changes.entries()) {
      now += hoursLater * HOUR;
      const before = runTimers(group, now);
      const [direction, limit] = value < lasting ? ['lower', Math.min] : ['raise', Math.max];
      const max = isStart ? limit(before.max, value) : value;
      const { tracks, replaced } = add(before.tracks, 'max', before.max, max, {
        ...{ by: linkFor(`request-${index}`), until: forHours && now + forHours * HOUR, now },
        ...(isStart && start(direction, value)),
      });
      group = { tracks, max };
      if (!forHours) lasting = value;
      expect(wantedAt(trackInForce(tracks, 'max', max), now)).toBe(max);
      expect(scheduleOf(group).at(-1)).toBe(lasting);

      const live = { min: 0, desired: 0, max };
      const undo = planGroupUndo({ before: { ...live, max: before.max }, after: live }, replaced, live, now);
      const back = undo.asked?.max ?? max;
      const undone = undo.asked ? add(tracks, 'max', max, back, { putsBack: undo.putsBack, now }).tracks : tracks;
      expect(scheduleOf({ tracks: undone, max: back })).toEqual(scheduleOf(before));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a timer that ended while a start hid it is not restored after that start has ended too', () => {
  const timed = [
    { request: 'boost', how: 'set', value: 30, since: 0, until: 2 },
    { request: 'start', how: 'atLeast', value: 40, since: 1, until: 3 },
  ];
  const restored = withRestoredValues({ max: { ...untouchedTrack(10), timed } }, { max: 10 }, 3);
  expect(pendingRestores(withoutTimers(restored, 'start', ['max'], 3))).toEqual([]);
});
