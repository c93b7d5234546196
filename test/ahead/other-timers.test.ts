// A start time beside the timers of other requests.
import { DAY, HOUR, MINUTE } from '../../src/core/duration.ts';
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
])('a raise that a higher timer already meets, and %s', async ([, theirs, ours, expected], { stage }) => {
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
});

test('a raise for good that a higher timer already meets is where that timer goes back to', async ({ stage }) => {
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

test.for([
  ['max=30', 'max=8', '2/5/8'],
  ['min=0 desired=0 max=1', 'min=8', '8/8/10'],
  ['min=0 desired=0', 'desired=3', '2/3/10'],
])('when %s ends at its very start, %s goes ahead', async ([theirs, ours, expected], { stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const at = timeIn(stage, HOUR);
  await stage.apply(`scale prod/web ${theirs} until=${at}`);
  await approved(stage, `scale prod/web ${ours} at=${at}`);
  // The start then has the first turn.
  await stage.redis.zadd(`${stage.prefix}due:timers`, Date.parse(at) + 20_000, (await stage.audit())[0].request);
  expect(await sizesAfter(stage, web, [at])).toEqual([expected]);
});

test('a lowered desired that another timer already meets is held once that ends', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '0/6/10');
  const [at, theirs, ours] = [1, 3, 6].map((hours) => timeIn(stage, hours * HOUR));
  await stage.apply(`scale prod/web desired=0 until=${theirs}`);
  const card = await approved(stage, `scale prod/web desired=3 at=${at} until=${ours}`);
  expect(card.text).toContain('If that ends first, this holds it until its own end');
  expect(await sizesAfter(stage, web, [at, theirs, ours])).toEqual(['0/0/10', '0/3/10', '0/6/10']);
});

test('nodes that a timer brings back before the start are nodes on the card, and no shortage', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '0/6/10');
  await (await stage.apply('scale prod/web desired=0 for=1h')).says('✅');
  const { text } = await stage.card(`scale prod/web desired=2 at=${timeIn(stage, 2 * HOUR)}`);
  expect(text).toContain('Removes 4 nodes.');
  expect(text).not.toMatch(/slot|short/);
});

test('a slot that is empty today may be a node by the start', async ({ stage }) => {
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
