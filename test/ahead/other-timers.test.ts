// How a change with a start time and the timers of other requests affect each other.
import { DAY, HOUR, MINUTE, SECOND } from '../../src/core/duration.ts';
import { due } from '../../src/workflow/records/keys.ts';
import { ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { approved, skipTo, timeIn } from './times.ts';

/** The group's sizes a little after each time. */
async function sizesAfter(stage, group, times) {
  const seen = [];
  for (const time of times) {
    await skipTo(stage, time);
    await stage.skip(MINUTE);
    await stage.skip(MINUTE);
    seen.push(group.sizes);
  }
  return seen;
}

test.for([
  ['outlasts it', 3, 6, [30, 20, 10]],
  ['ends first', 6, 3, [30, 30, 10]],
])(
  'a scheduled raise finds a higher timed max in place, and the raise %s',
  async ([, theirs, ours, expected], { stage }) => {
    const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
    const [at, third, sixth] = [1, 3, 6].map((hours) => timeIn(stage, hours * HOUR));
    const ends = { 3: third, 6: sixth };
    await stage.apply(`scale prod/web max=30 until=${ends[theirs]}`);
    await approved(stage, `scale prod/web max=20 at=${at} until=${ends[ours]}`);
    const seen = [];
    for (const time of [at, third, sixth]) {
      await skipTo(stage, time, MINUTE);
      await stage.skip(MINUTE);
      seen.push(web.live.max);
    }
    expect(seen).toEqual(expected);
  },
);

test('if a lasting raise starts under a higher timed max, that timer goes back to the raised size', async ({
  stage,
}) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const [at, end] = [timeIn(stage, HOUR), timeIn(stage, 3 * HOUR)];
  await stage.apply(`scale prod/web max=30 until=${end}`);
  await approved(stage, `scale prod/web max=20 at=${at}`);
  await skipTo(stage, at, MINUTE);
  expect(web.live.max).toBe(30);
  await skipTo(stage, end, MINUTE);
  await stage.skip(HOUR);
  expect(web.live.max).toBe(20);
});

test.for([
  ['max=40', 'max=12', ['2/5/40', '2/5/12', '2/5/10']],
  ['min=0 desired=0', 'desired=4', ['0/0/10', '2/4/10', '2/5/10']],
])('%s keeps its own end, though %s has since got a longer timer', async ([ours, theirs, expected], { stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const times = [HOUR, 3 * HOUR, 3 * DAY].map((ms) => timeIn(stage, ms));
  await approved(stage, `scale prod/web ${ours} at=${times[0]} until=${times[1]}`);
  await stage.apply(`scale prod/web ${theirs} until=${times[2]}`);
  expect(await sizesAfter(stage, web, times)).toEqual(expected);
});

test('a third timer takes over both, and goes back to the size before either', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const [at, end, last] = [HOUR, 3 * HOUR, 6 * HOUR].map((ms) => timeIn(stage, ms));
  await approved(stage, `scale prod/web max=40 at=${at} until=${end}`);
  await stage.apply(`scale prod/web max=12 until=${last}`);
  await skipTo(stage, at, MINUTE);
  await stage.apply('scale prod/web max=50 for=10m');
  expect(await sizesAfter(stage, web, [end, last])).toEqual(['2/5/50', '2/5/10']);
});

/** When the request is next due for a turn. */
const dueAt = async (stage, id) => (await stage.store.latest(due.changes, 9)).find(({ member }) => member === id).score;

/** A timer ends at the very moment that another change starts. Runs up to that moment, with the start handled first. */
async function startBeforeTimer(stage, timed, scheduled) {
  const time = timeIn(stage, HOUR);
  const at = Date.parse(time);
  await stage.apply(`scale prod/web ${timed} until=${time}`);
  await approved(stage, `scale prod/web ${scheduled} at=${time}`);
  const [timer, start] = (await stage.eventsOf('requested')).map(({ request }) => request);
  // Until the reminders have been posted, the requests are due for those.
  await skipTo(stage, time, -MINUTE);
  expect([await dueAt(stage, timer), await dueAt(stage, start)]).toEqual([at, at]);
  await stage.store.commit({ add: [{ index: due.changes, member: timer, score: at + 20 * SECOND }] });
  await skipTo(stage, time);
  return { timer, start, at };
}

test.for([
  ['max=30', 'max=8', '2/5/8'],
  ['min=0 desired=0 max=1', 'min=8', '8/8/10'],
])(
  'if a timer on %s ends just as %s starts, the start waits for the restore',
  async ([timed, scheduled, expected], { stage }) => {
    const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
    const { timer, start, at } = await startBeforeTimer(stage, timed, scheduled);
    // The start has had a turn and has written nothing. The timer has had none.
    expect(await dueAt(stage, start)).toBeGreaterThan(at);
    expect([await dueAt(stage, timer), web.writes.length]).toEqual([at + 20 * SECOND, 1]);

    // Both need the group's lock, so one of them may need a further turn.
    for (let turn = 0; turn < 5; turn++) await stage.skip(MINUTE);
    expect((await stage.eventsOf('applied')).map(({ request }) => request)).toEqual([timer, timer, start]);
    expect(web.sizes).toBe(expected);
  },
);

test('if a timer on desired=0 ends just after desired=3 starts, it restores desired only to 3', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const { timer, start } = await startBeforeTimer(stage, 'min=0 desired=0', 'desired=3');
  await stage.skip(MINUTE);
  await stage.skip(MINUTE);
  expect((await stage.eventsOf('applied')).map(({ request }) => request)).toEqual([timer, start, timer]);
  expect(web.sizes).toBe('2/3/10');
});

test('a scheduled desired=3 that finds a timed desired=0 takes effect when that timer ends', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '0/6/10');
  const [at, theirs, ours] = [1, 3, 6].map((hours) => timeIn(stage, hours * HOUR));
  await stage.apply(`scale prod/web desired=0 until=${theirs}`);
  const card = await approved(stage, `scale prod/web desired=3 at=${at} until=${ours}`);
  expect(card.text).toContain('If that timer ends first, this change keeps the size until its own end');
  expect(await sizesAfter(stage, web, [at, theirs, ours])).toEqual(['0/0/10', '0/3/10', '0/6/10']);
});

test('the card counts the nodes that a timer will bring back before the start, and reports no shortage', async ({
  stage,
}) => {
  stage.cloud.selfManagedGroup('prod/web', '0/6/10');
  await (await stage.apply('scale prod/web desired=0 for=1h')).says('✅');
  const { text } = await stage.card(`scale prod/web desired=2 at=${timeIn(stage, 2 * HOUR)}`);
  expect(text).toContain('Removes 4 nodes.');
  expect(text).not.toMatch(/slot|short/);
});

test('the card counts nodes that have not launched yet as removed, since they may be running by the start', async ({
  stage,
}) => {
  stage.cloud.selfManagedGroup('prod/web', '0/2/10', { launchError: 'InsufficientInstanceCapacity' }).autoscaleTo(6);
  const { text } = await stage.card(`scale prod/web desired=2 at=${timeIn(stage, HOUR)}`);
  expect(text).toMatch(/Removes 4 nodes\..*is short.*2 of 6 in service/s);
});

test('after its end, Extend asks for its own size, not the higher one that met it', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const [at, theirs, ours] = [1, 3, 6].map((hours) => timeIn(stage, hours * HOUR));
  await stage.apply(`scale prod/web max=30 until=${theirs}`);
  const card = await approved(stage, `scale prod/web max=20 at=${at} until=${ours}`);
  await sizesAfter(stage, web, [at, theirs]);
  const earlier = card.frozen;
  await sizesAfter(stage, web, [ours]);
  expect((await earlier.answerTo(ONCALL, 'extend')).text).toMatch(/max +10 +→ +20/);
});

test.for([
  [50, [40, 50, 50, 12, 10]],
  [30, [40, 40, 30, 12, 10]],
  [11, [40, 40, 12, 12, 10]],
])(
  'with two timers on max, a start for %i holds its own size until its own end',
  async ([max, expected], { stage }) => {
    const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
    const times = [1, 2, 3, 5, 9].map((hours) => timeIn(stage, hours * HOUR));
    await approved(stage, `scale prod/web max=40 at=${times[0]} until=${times[2]}`);
    const card = await approved(stage, `scale prod/web max=${max} at=${times[1]} until=${times[3]}`);
    await stage.apply(`scale prod/web max=12 until=${times[4]}`);
    expect(await sizesAfter(stage, web, times)).toEqual(expected.map((size) => `2/5/${size}`));
    expect(card.thread).not.toContain('no longer');
  },
);

test('a start that wrote nothing shows no change', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const [at, ours, theirs] = [1, 3, 6].map((hours) => timeIn(stage, hours * HOUR));
  const card = await approved(stage, `scale prod/web max=20 at=${at} until=${ours}`);
  await stage.apply(`scale prod/web max=30 until=${theirs}`);
  await skipTo(stage, at);
  await card.says(/max +30 +30.*It was met already/s);
});
