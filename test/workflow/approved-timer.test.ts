import { HOUR } from '../../src/core/duration.ts';
import { hold } from '../support/faults.ts';
import { APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

test.for([
  ['its end', 'max=10 for=14d', 'This would now last until'],
  ['the size that it goes back to', 'max=10', 'This would now go back to max=10, where the card showed max=5'],
])('a card is revised if another timer has changed %s', async ([, meanwhile, why], { stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/3/5');
  await stage.apply('scale prod/web max=10 for=5m');
  const card = await stage.card('scale prod/web max=30 for=10m');
  await stage.apply(`scale prod/web ${meanwhile}`);
  await card.click(APPROVER, 'approve');
  await card.threadSays(why);
  await card.says('revision 2');
  expect(web.sizes).toBe('1/3/10');
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
  expect(web.sizes).toBe('1/3/30');
});

test("a change to another timer that leaves the card's promise as it is needs no new approval", async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/3/5');
  await stage.apply('scale prod/web max=10 for=5m');
  const card = await stage.card('scale prod/web max=30 for=1h');
  await stage.apply('scale prod/web max=10 for=20m');
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
  expect(web.sizes).toBe('1/3/30');
});

test('a start is revised if the size that it goes back to has changed by the click', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/3/5');
  const at = new Date(stage.now() + 2 * HOUR).toISOString().replace(/\.\d+/, '');
  await stage.apply('scale prod/web max=10 for=1h');
  const card = await stage.card(`scale prod/web max=30 at=${at} for=1h`);
  await stage.apply('scale prod/web max=10');
  await card.click(APPROVER, 'approve');
  await card.says(/Then back to max=10.*revision 2/s);
  await card.click(APPROVER, 'approve');
  await card.says('Approved, to start');
});

test('scale and undo wait while AWS shows a write that is not yet confirmed', async ({ stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '2/6/6');
  await stage.apply('scale prod/web min=3');
  const card = await stage.card('scale prod/web max=12');
  const confirmation = hold(stage.aws.traffic, 'DescribeUpdate');
  await card.click(APPROVER, 'approve');
  await confirmation.reached;
  await until('the new max', () => web.sizes === '3/6/12');
  for (const text of ['undo prod/web', 'scale prod/web max=14'])
    expect(await stage.privately(text)).toContain('Wait until that card shows the result');
  confirmation.release();
  await card.says('Applied');
  await stage.apply('undo prod/web');
  expect(web.sizes).toBe('3/6/6');
});
