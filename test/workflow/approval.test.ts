import { MINUTE } from '../../src/core/duration.ts';
import { hold } from '../support/faults.ts';
import { APPROVER, MEMBER, ONCALL, SECOND_APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

test('many clicks at once make one write', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  const { frozen } = card;
  await Promise.all([APPROVER, SECOND_APPROVER].flatMap((user) => [1, 2, 3].map(() => frozen.click(user, 'approve'))));
  await card.says('Applied');
  await until('five denials', async () => (await stage.audit()).filter(({ event }) => event === 'denied').length === 5);
  expect(web.writes).toHaveLength(1);
});

test('a removal that has grown is shown again, and the old card counts for nothing', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/6/10');
  const card = await stage.card('scale prod/web max=5');
  const old = card.frozen;
  web.autoscaleTo(9);
  await card.click(APPROVER, 'approve_removal');
  expect(await card.threadSays('would now remove 4 nodes, not 1')).toContain('@oncall @approver');
  await card.says('(asks: Remove 4 nodes?)');
  expect((await old.answerTo(APPROVER, 'approve_removal')).text).toContain('The numbers have changed');
  expect(web.writes).toEqual([]);

  web.autoscaleTo(8);
  await card.click(APPROVER, 'approve_removal');
  await card.says('Applied');
  expect(web.sizes).toBe('1/5/5');
});

test('a harmless change that has become a removal needs the removal button', async ({ stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/3/10');
  const card = await stage.card('scale prod/web max=5');
  web.autoscaleTo(7);
  await card.click(APPROVER, 'approve');
  await card.says('Removes 2 nodes');
  expect(card.buttons).toEqual(['approve_removal', 'reject', 'cancel']);
  expect(web.writes).toEqual([]);
});

test('bounds edited in the console make a revision', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/3/10');
  const card = await stage.card('scale prod/web max=12');
  web.edit({ max: 30 });
  await card.click(APPROVER, 'approve');
  await card.threadSays('moved from 1/3/10 to 1/3/30');
  await card.says('revision 2');
  expect(web.writes).toEqual([]);
});

test.for([
  ['gone', ({ cloud }, web) => cloud.remove(web), 'no longer exists'],
  [
    'replaced',
    ({ cloud }, web) => [cloud.remove(web), cloud.managedGroup('prod/web', '1/2/4')],
    'replaced by a new one',
  ],
  ['already there', (_, web) => web.edit({ max: 5 }), 'already at 1/2/5'],
])('a group that is %s ends the request without a write', async ([, change, reason], { stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  change(stage, web);
  await card.click(APPROVER, 'approve');
  await card.says(reason);
  expect(card.buttons).toEqual([]);
  expect(stage.cloud.cluster('prod').groups.flatMap(({ writes }) => writes)).toEqual([]);
});

test('a locked group names the holder, and the card works once it is free', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const first = await stage.card('scale prod/web desired=3');
  const second = await stage.type(MEMBER, 'scale prod/web max=6');
  const write = hold(stage.aws.traffic, 'UpdateAutoScalingGroup');
  await first.click(APPROVER, 'approve');
  await write.reached;
  expect((await second.answerTo(APPROVER, 'approve')).text).toMatch(
    /locked by @oncall's request, since .*open the card/,
  );

  write.release();
  await first.says('Applied');
  await second.click(APPROVER, 'approve');
  await second.says('Applied');
  expect(web.sizes).toBe('1/3/6');
});

test('during a version upgrade the click is not counted, and the card stays open', async ({ stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  web.condition = 'UPDATING';
  expect((await card.answerTo(APPROVER, 'approve')).text).toContain('Your click was not counted');
  web.condition = undefined;
  await card.says('[Approve]');
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
});

test.for([
  ['rejected', (card) => card.click(APPROVER, 'reject')],
  ['cancelled', (card) => card.click(ONCALL, 'cancel')],
  ['expired', (card) => card.stage.skip(31 * MINUTE)],
])('a card that is %s can no longer be approved', async ([ending, end], { stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  const old = card.frozen;
  await end(card);
  await card.says(ending);
  if (ending !== 'cancelled') expect(await card.threadSays(ending)).toContain('@oncall');
  expect((await old.answerTo(APPROVER, 'approve')).text).toContain(ending);
  expect(web.writes).toEqual([]);
});
