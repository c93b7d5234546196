import { DAY, HOUR, MINUTE } from '../../src/core/duration.ts';
import { awsError } from '../support/faults.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

test.for(['managedGroup', 'selfManagedGroup'])(
  'a boost ends without costing a node, and max follows once it fits: %s',
  async (kind, { stage }) => {
    const web = stage.cloud[kind]('prod/web', '2/4/12');
    const card = await stage.apply('scale prod/web min=10 max=30 for=6h');
    expect(await stage.privately('status prod')).toContain('prod/web is to be restored to min=2 max=12');
    web.autoscaleTo(22);
    await stage.skip(6 * HOUR);
    expect(await card.threadSays('I will put max back to 12 once desired is 12 or less')).toContain(
      'Desired stays at 22',
    );
    expect(web.sizes).toBe('2/22/30');
    expect(await stage.privately('status prod')).toContain('restored to max=12 once desired is 12 or less');

    web.autoscaleTo(9);
    await stage.skip(3 * MINUTE);
    await card.threadSays('max=12 restored');
    expect(web.sizes).toBe('2/9/12');
    expect(await stage.privately('status prod')).not.toContain('restored');
  },
);

test('a pending restore of max that never fits expires after a day, with a notice', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/4/12');
  const card = await stage.apply('scale prod/web max=30 for=10m');
  web.autoscaleTo(22);
  await stage.skip(11 * MINUTE);
  await card.threadSays('I will put max back');
  await stage.skip(DAY);
  await card.threadSays('I did not put max back to 12, because that did not fit');
  expect(web.sizes).toBe('2/22/30');
});

test('a group that was scaled to zero on a timer gets its nodes back', async ({ stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/3/5');
  const card = await stage.apply('scale prod/web min=0 desired=0 for=12h');
  expect(web.sizes).toBe('0/0/5');
  await stage.skip(12 * HOUR);
  await card.threadSays('desired=3 restored');
  expect(web.sizes).toBe('1/3/5');
  expect(await stage.privately('history')).toMatch(/in service at the time.*for 12h/s);
});

test("a colleague's edit is not overwritten", async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/4/12');
  const card = await stage.apply('scale prod/web min=4 max=30 for=1h');
  web.edit({ max: 40 });
  await stage.skip(HOUR);
  await card.threadSays('min=2 restored. I did not put max back to 12, because someone else');
  expect(web.sizes).toBe('2/4/40');
});

test('the reminder offers an extension, which adds to the end and keeps the original values', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/4/12');
  const card = await stage.apply('scale prod/web max=30 for=1h');
  await stage.skip(51 * MINUTE);
  await card.threadSays('[Extend]');
  const extension = await card.replies[0].answerTo(ONCALL, 'extend');
  expect(extension.text).toContain('This replaces the timer that ends');
  await extension.click(APPROVER, 'approve');
  await card.threadSays('took over');
  await extension.says('Goes back to max=12');

  await stage.skip(68 * MINUTE);
  expect(web.sizes).toBe('2/4/30');
  await stage.skip(2 * MINUTE);
  await extension.threadSays('max=12 restored');
  expect(web.writes.map(({ sizes }) => sizes.max)).toEqual([30, 12]);
});

test('the same sizes with a new for= are an extension, and an untimed change cancels the restore of its field', async ({
  stage,
}) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/4/12');
  await stage.apply('scale prod/web min=3 max=30 for=10m');
  const longer = await stage.apply('scale prod/web min=3 max=30 for=15m');
  await stage.apply('scale prod/web max=25');
  await longer.threadSays('cancelled this timer, so prod/web will not go back to max=12');
  await stage.skip(16 * MINUTE);
  await longer.threadSays('min=2 restored');
  expect(web.sizes).toBe('2/4/25');
});

test('a restore ignores protect, waits out a freeze, and retries after a refusal', async ({ empty: stage }) => {
  await stage.start({ policy: { protect: ['web'] } });
  const web = stage.cloud.selfManagedGroup('prod/web', '2/4/12');
  const card = await stage.apply('scale prod/web max=30 for=10m');
  await stage.type(APPROVER, 'freeze prod for=1h reason=release');
  await stage.skip(11 * MINUTE);
  await card.threadSays('has to wait');
  expect(web.sizes).toBe('2/4/30');

  stage.aws.traffic.intercept('UpdateAutoScalingGroup', awsError('ScalingActivityInProgress', 'busy'));
  await stage.skip(HOUR);
  await card.threadSays('failed');
  await stage.skip(3 * MINUTE);
  await card.threadSays('max=12 restored');
  expect(web.sizes).toBe('2/4/12');
});

test('a boost that ends before its nodes came gets no green tick', async ({ stage }) => {
  stage.cloud.behaviour.launchMs = HOUR;
  stage.cloud.selfManagedGroup('prod/web', '2/2/12');
  const card = await stage.apply('scale prod/web min=4 for=5m');
  await stage.skip(5 * MINUTE);
  expect(await card.says('min=2 restored')).toContain('⚠️ Applied. 2 of 4 in service at the time. The timer ended');
});

test.for([3, 7])(
  'an extension writes no desired, though the autoscaler goes to %i meanwhile',
  async (desired, { stage }) => {
    const web = stage.cloud.selfManagedGroup('prod/web', '1/8/10');
    const card = await stage.apply('scale prod/web desired=2 for=1h');
    web.autoscaleTo(5);
    const extension = await card.answerTo(ONCALL, 'extend');
    web.autoscaleTo(desired);
    await extension.click(APPROVER, 'approve');
    await extension.says('Goes back to desired=8');
    expect([web.live.desired, web.writes.length]).toEqual([desired, 1]);
  },
);

test('the 24-hour expiry of a pending restore of max does not run during a freeze', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/4/12');
  const card = await stage.apply('scale prod/web min=20 max=30 for=1h');
  await stage.type(APPROVER, 'freeze prod for=2d reason=holidays');
  await stage.skip(2 * DAY + MINUTE);
  await card.threadSays('I will put max back to 12 once desired is 12 or less');
  web.autoscaleTo(4);
  await stage.skip(3 * MINUTE);
  expect(web.sizes).toBe('2/4/12');
});

test('the card of a short timed change on top of a longer one says that it lasts until the longer one ends', async ({
  stage,
}) => {
  stage.cloud.selfManagedGroup('prod/web', '2/4/12');
  await stage.apply('scale prod/web max=30 for=2d');
  expect((await stage.card('scale prod/web max=90 for=10m')).text).toMatch(/Lasts until .*, not just 10m/);
});

test('a timer over a raised desired removes nothing, and suggests no undrained removal', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/4/12');
  const card = await stage.apply('scale prod/web desired=10 for=1h');
  await stage.skip(HOUR);
  expect(await card.threadSays('6 nodes more than before')).not.toContain('/nodegroup');
  expect(web.sizes).toBe('2/10/12');
});

test('a suggested command keeps the timer', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/gpu', '0/0/1');
  expect((await stage.card('scale prod/gpu max=4 for=2h')).text).toContain('min=1 max=4 for=2h`');
});

test('a pending restore is still listed and carried out after the cluster is given a role', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/4/12');
  await stage.apply('scale prod/web max=30 for=1h');
  await stage.start({ policy: { roleArn: 'arn:aws:iam::111111111111:role/bot' } });
  expect(await stage.privately('status prod')).toContain('to be restored to max=12');
  await stage.skip(HOUR);
  expect(web.sizes).toBe('2/4/12');
});

test('a card says so when a duration in the reason sets no timer', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '2/4/12');
  const textOf = async (rest) => (await stage.card(`scale prod/web max=30 ${rest}`)).text;
  expect(await textOf('reason=sale for 2 hours')).toContain('No timer is set: “for 2 hours”');
  expect(await textOf('reason=sale for2h')).toContain('No timer is set: “for2h”');
  expect(await textOf('reason=room for 2 more')).not.toContain('timer');
  expect(await textOf('for=1h reason=pending for 10m')).not.toContain('No timer');
});

test('a card promises no desired above the max that comes back with it', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/5');
  await stage.apply('scale prod/web max=10 for=1h');
  web.autoscaleTo(6);
  const card = await stage.card('scale prod/web max=4 for=2h');
  expect(card.text).toContain('Then back to desired=5 max=5');
  await card.click(APPROVER, 'approve_removal');
  await card.says('Applied');
  await stage.skip(2 * HOUR);
  expect(web.sizes).toBe('2/5/5');
});

test('a group gets its nodes back even if maxGroupSize has dropped below its old max meanwhile', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/20');
  const card = await stage.apply('scale prod/web min=0 desired=0 max=1 for=12h');
  await stage.start({ policy: { maxGroupSize: 10 } });
  await stage.skip(12 * HOUR + MINUTE);
  await card.threadSays('min=2 desired=5 restored');
  expect(web.sizes).toBe('2/5/10');
  await stage.skip(MINUTE);
  await card.threadSays(/max would rise to 20.*maxGroupSize/);

  await stage.start();
  await stage.skip(20 * MINUTE);
  await card.threadSays('max=20 restored');
  expect(web.sizes).toBe('2/5/20');
});

test('an undo that brings a timer back gets a reminder before that timer ends', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  await stage.apply('scale prod/web max=30 for=2h');
  await stage.apply('scale prod/web max=40');
  const undo = await stage.apply('undo prod/web');
  await stage.skip(111 * MINUTE);
  await undo.threadSays('Need it for longer?');
});
