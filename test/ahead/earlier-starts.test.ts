// A start time beside other approved starts on the same group.

import { HOUR, MINUTE, SECOND } from '../../src/core/duration.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { approved, skipTo, timeIn } from './times.ts';

const hours = (stage, ...counts) => counts.map((count) => timeIn(stage, count * HOUR));

async function sizesAfterEach(stage, group, times) {
  const seen = [];
  for (const time of times) {
    await skipTo(stage, time, MINUTE);
    await stage.skip(MINUTE);
    seen.push(group.sizes);
  }
  return seen;
}

test.for([
  ['max=40', 'max=20', /max +40 +→ +20/, ['2/5/40', '2/5/20']],
  ['min=0 desired=0', 'min=2 desired=5', /desired +0 +→ +5/, ['0/0/10', '2/5/10']],
])(
  'after an approved start for %s, a later start for %s is planned on top of it',
  async ([first, second, shown, expected], { stage }) => {
    const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
    const times = hours(stage, 1, 3);
    await approved(stage, `scale prod/web ${first} at=${times[0]}`);
    expect((await approved(stage, `scale prod/web ${second} at=${times[1]}`)).text).toMatch(shown);
    expect(await sizesAfterEach(stage, web, times)).toEqual(expected);
  },
);

test('a card that showed a raise is revised if an earlier start has turned it into a lowering', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const times = hours(stage, 1, 3);
  const later = await stage.card(`scale prod/web max=20 at=${times[1]}`);
  await approved(stage, `scale prod/web max=40 at=${times[0]}`);
  await later.click(APPROVER, 'approve');
  await later.says(/max +40 +→ +20.*revision 2/s);
  await later.click(APPROVER, 'approve');
  await later.says('Approved by');
  expect(await sizesAfterEach(stage, web, times)).toEqual(['2/5/40', '2/5/20']);
});

test("an approved start's thread hears when an earlier start changes its outcome, and when that is called off", async ({
  stage,
}) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const times = hours(stage, 1, 2, 3);
  const later = await approved(stage, `scale prod/web max=20 at=${times[2]}`);
  await approved(stage, `scale prod/web max=15 at=${times[0]}`);
  expect(later.thread).toBe('');

  const earlier = await approved(stage, `scale prod/web max=40 at=${times[1]}`);
  await later.threadSays('prod/web will have max=40 after this start, not max=20');
  await earlier.click(ONCALL, 'cancel');
  await later.threadSays('prod/web will have max=20 after this start, not max=40');
  expect(await sizesAfterEach(stage, web, times)).toEqual(['2/5/15', '2/5/15', '2/5/20']);
});

test('scheduled changes that a freeze delayed still start in order', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const [first, second] = [60, 70].map((minutes) => timeIn(stage, minutes * MINUTE));
  await approved(stage, `scale prod/web max=40 at=${first}`);
  await approved(stage, `scale prod/web max=20 at=${second}`);
  await stage.type(APPROVER, 'freeze prod for=80m reason=release');
  const [afterFreeze, deadline] = [81, 90].map((minutes) => timeIn(stage, minutes * MINUTE));
  await sizesAfterEach(stage, web, [first, second]);
  expect(web.writes).toEqual([]);
  // This jump makes both starts due at once. If the later start gets the lock, the earlier start waits for its next try.
  await skipTo(stage, afterFreeze);
  // Steps of 7 s do not divide the starts' retry intervals, so their next tries do not fall together again.
  await stage.passUntil(() => web.writes.length === 2, 7 * SECOND);
  expect(stage.now()).toBeLessThan(Date.parse(deadline));
  await skipTo(stage, deadline, 2 * MINUTE);
  expect(web.writes.map(({ sizes }) => sizes.max)).toEqual([40, 20]);
});

test('a start and an end at the same time are two different requests', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const [time] = hours(stage, 1);
  await stage.card(`scale prod/web max=20 at=${time}`);
  expect((await stage.card(`scale prod/web max=20 until=${time}`)).text).toContain('Lasts until');
  expect(await stage.privately(`scale prod/web max=20 at=${time}`)).toContain('already have this open');
});

test('a permanent scheduled change whose size a timed change had already set can be undone', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const [at, end] = hours(stage, 1, 3);
  await stage.apply(`scale prod/web max=30 until=${end}`);
  const start = await approved(stage, `scale prod/web max=20 at=${at}`);
  expect(await sizesAfterEach(stage, web, [at, end])).toEqual(['2/5/30', '2/5/20']);
  const undo = await start.answerTo(ONCALL, 'undo');
  await undo.click(APPROVER, 'approve');
  await undo.says('Applied');
  expect(web.sizes).toBe('2/5/10');
});
