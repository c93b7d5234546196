import { MINUTE } from '../../src/core/duration.ts';
import { expect, test } from '../support/test.ts';

/** Lets the bot poll the group a few more times. */
async function watchOn(stage) {
  for (let i = 0; i < 3; i++) await stage.skip(MINUTE / 2);
}

test('the card counts what is in service, and is edited only when that changes', async ({ stage }) => {
  stage.cloud.behaviour.launchMs = 5 * MINUTE;
  stage.cloud.selfManagedGroup('prod/web', '1/3/9');
  const card = await stage.apply('scale prod/web desired=5');
  await card.says('⏳ Applied. 3 of 5 in service.');
  const edits = () => stage.calls('chat.update').length;
  await stage.idle();
  const before = edits();
  await watchOn(stage);
  expect(edits()).toBe(before);
  await stage.skip(5 * MINUTE);
  expect(await card.says('✅ Applied. 5 of 5 in service.')).not.toMatch(/ready/i);
});

test.for([
  ['InsufficientInstanceCapacity - We do not have sufficient g5.xlarge capacity', 'no capacity of this instance type'],
  ['VcpuLimitExceeded - You have requested more vCPU capacity than allowed', 'Waiting will not help'],
  ['Could not launch Spot Instances. MaxSpotInstanceCountExceeded - Max spot instance count', 'Spot quota'],
  ['Could not launch Spot Instances. InsufficientFreeAddressesInSubnet - Not enough in subnet-1', 'The subnet is full'],
  ['Could not launch Spot Instances. InvalidFleetConfiguration - Not supported', 'an instance. AWS says:'],
  ['The image id <ami-1> does not exist', 'an instance. AWS says:'],
])('a launch failure is explained once: %s', async ([launchError, meaning], { stage }) => {
  stage.cloud.selfManagedGroup('prod/gpu', '0/0/4', { launchError });
  const card = await stage.apply('scale prod/gpu min=2');
  await card.threadSays(meaning);
  await watchOn(stage);
  expect(card.replies).toHaveLength(1);
  expect(card.thread).toContain('@oncall');
  expect(card.thread).toContain(launchError);
  await stage.skip(15 * MINUTE);
  await card.says('0 of 2 in service. That is 2 short');
});

test('a launch failure from before the write is not blamed on it', async ({ stage }) => {
  stage.cloud.behaviour.launchMs = 5 * MINUTE;
  const web = stage.cloud.selfManagedGroup('prod/web', '0/0/4');
  web.launchFailures.push({ at: stage.now() - MINUTE, message: 'VcpuLimitExceeded' });
  const card = await stage.apply('scale prod/web min=2');
  await watchOn(stage);
  expect(card.replies).toEqual([]);
});

test('bounds that someone reverts are reported once, and not written again', async ({ stage }) => {
  stage.cloud.behaviour.launchMs = 5 * MINUTE;
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.apply('scale prod/web min=6 max=8');
  web.edit({ min: 1, max: 4 });
  await card.threadSays('is at 1/4/4, which differs from the 6/6/8');
  await card.says('I leave it as it is');
  expect(card.replies).toHaveLength(1);
  expect(web.writes).toHaveLength(1);
});
