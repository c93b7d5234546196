import { DAY, HOUR, MINUTE } from '../../src/core/duration.ts';
import { due } from '../../src/workflow/records/keys.ts';
import { approved, skipTo, timeIn } from '../ahead/times.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { looks } from './scene.ts';

async function raised(stage, extras = '') {
  const web = stage.cloud.managedGroup('prod/web', '1/3/5');
  const card = await stage.apply(`scale prod/web max=9 ${extras}`);
  await card.says('✅');
  await looks(stage, 1);
  return { web, card };
}
const isResting = async (stage) => !(await stage.store.latest(due.watches, 1)).length;

test('a reverted change is reported once, loses its tick, and can be reapplied', async ({ stage }) => {
  const { web, card } = await raised(stage);
  web.edit({ max: 5 });
  await looks(stage, 1);
  expect(card.replies).toEqual([]);
  await looks(stage, 3);
  expect(card.replies.map(({ text }) => text)).toEqual([expect.stringMatching(/@oncall.*max=9.*1\/3\/5/s)]);
  for (const text of [card.text, await stage.privately('history prod/web')]) {
    expect(text).toContain('max=9 no longer holds');
    expect(text).not.toContain('✅');
  }
  expect(card.buttons).toEqual([]);
  expect([web.writes.length, await isResting(stage)]).toEqual([1, true]);
  expect((await stage.audit()).filter(({ event }) => event === 'changed_since')).toHaveLength(1);

  const again = await card.replies[0].answerTo(ONCALL, 'reapply');
  await again.click(APPROVER, 'approve');
  await again.says('✅');
  expect(web.sizes).toBe('1/3/9');
  web.edit({ max: 5 });
  await looks(stage, 3);
  expect([card.replies.length, again.replies.length]).toEqual([1, 1]);
});

test('a timed change is reapplied with its own end', async ({ stage }) => {
  const { web, card } = await raised(stage, 'for=1h');
  web.edit({ max: 5 });
  await looks(stage, 2);
  await stage.skip(20 * MINUTE);
  const again = await card.replies[0].answerTo(ONCALL, 'reapply');
  await again.click(APPROVER, 'approve');
  await again.says('Applied');
  await stage.skip(33 * MINUTE);
  expect(web.sizes).toBe('1/3/9');
  await stage.skip(4 * MINUTE);
  await until('the restore', () => web.sizes === '1/3/5');
});

test('a reverted timed change gets no reminder to extend, and cannot be reapplied after its end', async ({ stage }) => {
  const { web, card } = await raised(stage, 'for=1h');
  web.edit({ max: 5 });
  await looks(stage, 2);
  await stage.skip(50 * MINUTE);
  expect(card.replies).toHaveLength(1);
  await stage.skip(HOUR);
  expect((await card.replies[0].answerTo(ONCALL, 'reapply')).text).toContain('which has passed');
});

test('a boost and its restore cause no report, and the change that they went back to is still watched', async ({
  stage,
}) => {
  const { web, card } = await raised(stage);
  const boost = await stage.apply('scale prod/web max=12 for=5m');
  await looks(stage, 7);
  expect([web.sizes, card.replies]).toEqual(['1/3/9', []]);
  web.edit({ max: 5 });
  await looks(stage, 3);
  expect([card.thread, boost.thread].map((thread) => thread.includes('Reapply'))).toEqual([true, false]);
});

test('what follow-through has reported is not said again', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/3/5', { suspended: ['Launch'] });
  const card = await stage.apply('scale prod/web min=4');
  web.edit({ min: 1, desired: 3 });
  await looks(stage, 4);
  expect(card.replies.map(({ text }) => text)).toEqual([expect.stringContaining('which differs')]);
  expect(card.text).toContain('min=4 no longer holds');
  expect(card.buttons).toContain('reapply');
});

test('a restart finds the bounds that were set while nothing watched, until they are a week old', async ({
  empty: stage,
}) => {
  await stage.start({ policy: { watch: false } });
  const [web, api] = ['web', 'api'].map((name) => stage.cloud.managedGroup(`prod/${name}`, '1/3/5'));
  const card = await stage.apply('scale prod/web,api max=9');
  await stage.skip(MINUTE);
  await stage.idle();
  expect(await isResting(stage)).toBe(true);
  web.edit({ max: 5 });
  await stage.start();
  await looks(stage, 2);
  expect(card.thread).toContain('prod/web no longer');
  await stage.skip(7 * DAY);
  api.edit({ max: 5 });
  expect(await isResting(stage)).toBe(true);
});

test('a change of desired alone starts no polls', async ({ stage }) => {
  stage.cloud.managedGroup('prod/web', '1/3/5');
  await (await stage.apply('scale prod/web desired=4')).says('✅');
  await stage.skip(2 * MINUTE);
  const listings = stage
    .calls('DescribeAutoScalingGroups')
    .filter(({ input }) => JSON.stringify(input).includes('Filters'));
  expect([listings.length, await isResting(stage)]).toEqual([1, true]);
});

test('the watch stops polling once the group is gone', async ({ stage }) => {
  const { web, card } = await raised(stage);
  stage.cloud.remove(web);
  await looks(stage, 2);
  expect([card.replies, await isResting(stage)]).toEqual([[], true]);
});

for (const [owner, line] of [
  ['terraform', 'max_size = 9'],
  ['pulumi', 'maxSize: 9'],
  ['eksctl', 'maxSize: 9'],
  ['Ansible', 'commit max=9'],
])
  test(`a lasting change to a group of ${owner} keeps the line to commit`, async ({ empty: stage }) => {
    await stage.start({ policy: { owner } });
    stage.cloud.managedGroup('prod/web', '1/3/5');
    expect((await stage.card('scale prod/web max=9 for=1h')).text).not.toContain('commit');
    expect((await stage.apply('scale prod/web max=9')).text).toContain(line);
  });

test('a card that waits reminds its approvers once', async ({ stage }) => {
  stage.cloud.managedGroup('prod/web', '1/3/5');
  const card = await stage.card('scale prod/web max=9');
  await stage.skip(4 * MINUTE);
  expect(card.replies).toEqual([]);
  for (const _ of [1, 2]) await stage.skip(5 * MINUTE);
  expect(card.replies.map(({ text }) => text)).toEqual([expect.stringContaining('@sre')]);
});

test('a bound whose timer an undo brought back is reapplied with that end', async ({ stage }) => {
  const { web, card } = await raised(stage, 'for=1h');
  const undo = await (await stage.apply('scale prod/web min=6')).answerTo(ONCALL, 'undo');
  await undo.click(APPROVER, 'approve');
  await undo.says('✅');
  web.edit({ max: 7 });
  await looks(stage, 3);
  expect(card.thread).not.toContain('Reapply');
  expect((await undo.replies[0].answerTo(ONCALL, 'reapply')).text).toMatch(/Lasts until.*back to max=7/s);
});

test('the restore of a bound that someone else has changed is no longer promised outright', async ({ stage }) => {
  const { web, card } = await raised(stage, 'for=1h');
  const texts = async (pattern = /to max=5.*only if it has max=9 again/) =>
    [card.text, await stage.privately('status prod/web')].map((text) => pattern.test(text));
  expect(await texts(/to max=5/)).toEqual([true, true]);
  expect(await texts()).toEqual([false, false]);
  web.edit({ max: 7 });
  await looks(stage, 3);
  expect(await texts()).toEqual([true, true]);
});

test('an old Reapply does not undo a later request', async ({ stage }) => {
  const { web, card } = await raised(stage);
  web.edit({ max: 5 });
  await looks(stage, 3);
  await stage.apply('scale prod/web max=20');
  const { text } = await card.replies[0].answerTo(ONCALL, 'reapply');
  expect(text).toContain("nothing to reapply: prod/web's max has since been set to 20, by @oncall");
});

test('an outside edit back to an earlier size is not attributed to the earlier request, which stays watched', async ({
  stage,
}) => {
  const { web, card } = await raised(stage);
  const boost = await stage.apply('scale prod/web max=30 for=2h');
  await boost.says('✅');
  web.edit({ max: 9 });
  await stage.skip(2 * HOUR + MINUTE);
  expect(await boost.threadSays('had already put max back to 9')).not.toMatch(/another request|'s request/);
  expect(card.thread).toBe('');

  web.edit({ max: 5 });
  await looks(stage, 3);
  await card.threadSays('no longer has max=9');
});

test('a permanent scheduled change whose size a timed change had already set is watched once that timer has ended', async ({
  stage,
}) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const [at, end] = [timeIn(stage, HOUR), timeIn(stage, 3 * HOUR)];
  await stage.apply(`scale prod/web max=30 until=${end}`);
  const start = await approved(stage, `scale prod/web max=20 at=${at}`);
  for (const time of [at, end]) await skipTo(stage, time, MINUTE);
  await looks(stage, 1);
  web.edit({ max: 10 });
  await looks(stage, 3);
  await start.threadSays('no longer has max=20');
});
