import { MINUTE } from '../../src/core/duration.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

test('undo brings back the bounds, and a desired that the change lowered', async ({ stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '2/8/10');
  const card = await stage.apply('scale prod/web max=4');
  const undo = await card.answerTo(ONCALL, 'undo');
  expect(web.sizes).toBe('2/4/4');
  await undo.click(APPROVER, 'approve');
  await undo.says('Applied');
  expect(web.sizes).toBe('2/8/10');
});

test('undo is planned against the live group: it shows a removal, and an edit made since', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/4/5');
  await stage.apply('scale prod/web max=10');
  web.edit({ desired: 9, max: 12 });
  const undo = await stage.card('undo prod/web');
  expect(undo.text).toMatch(/Removes 4 nodes.*Someone else has changed prod\/web since/s);
  expect(undo.buttons[0]).toBe('approve_removal');
});

test("an undo that returns to Terraform's sizes has nothing to commit", async ({ empty: stage }) => {
  await stage.start({ policy: { owner: 'terraform' } });
  stage.cloud.selfManagedGroup('prod/web', '1/3/5');
  expect((await stage.apply('scale prod/web max=9')).text).toContain('max_size = 9');
  expect((await stage.card('undo prod/web')).text).not.toContain('Terraform');
});

test('with nothing on record there is nothing to undo', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '2/4/5');
  expect(await stage.privately('undo prod/web')).toContain('nothing to undo');
});

test('among several groups, one with nothing to undo is left as it is', async ({ stage }) => {
  const groups = ['2/2/9', '1/2/9', '2/5/9'].map((sizes, i) => stage.cloud.selfManagedGroup(`prod/web-${i}`, sizes));
  await stage.apply('scale prod/web-* min=2 desired=5');
  await stage.apply('undo prod/web-*');
  expect(groups.map(({ sizes }) => sizes)).toEqual(['2/5/9', '1/5/9', '2/5/9']);
});

test('what an undo suggests loses neither the reason nor a timer', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/4/10');
  await stage.apply('scale prod/web desired=9');
  web.edit({ min: 5 });
  expect(await stage.privately('undo prod/web reason=over')).toContain(
    '`/nodegroup scale prod/web desired=5 reason=over`',
  );

  await stage.apply('scale prod/web max=30 for=2h');
  await stage.apply('scale prod/web max=40');
  web.autoscaleTo(35);
  const { text } = await stage.card('undo prod/web');
  expect(text).toMatch(/Removes 5 nodes.*brought desired down to 30.*The earlier timer comes back too/s);
  expect(text).not.toContain('/nodegroup scale');
});

test('an undo that brings a timer back expires with that timer, and so starts no node after it', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/4/30');
  await stage.apply('scale prod/web min=10 for=10m');
  const undone = await stage.apply('scale prod/web min=2');
  web.autoscaleTo(4);
  await stage.skip(8 * MINUTE);
  const card = await undone.answerTo(ONCALL, 'undo');
  expect(card.text).toContain('The earlier timer comes back too');
  await stage.skip(3 * MINUTE);
  await card.says('expired');
  expect(web.sizes).toBe('2/4/30');
});
