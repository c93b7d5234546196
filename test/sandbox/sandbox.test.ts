// Checks that the sandbox is as strict as the real services, since the other tests rely on that.
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EKS } from '@aws-sdk/client-eks';
import { brokenLimitOf } from '../../src/sandbox/slack/limits.ts';
import { expect, test } from '../support/test.ts';

const settings = ({ aws }) => ({ ...aws.override, region: 'eu-west-1', maxAttempts: 1 });
const WEB = { clusterName: 'prod', nodegroupName: 'web' };

test('EKS rejects bad sizes, reports stale ones, updates later, and writes its stale sizes to the ASG', async ({
  empty: stage,
}) => {
  stage.cloud.behaviour.updateMs = 60_000;
  const web = stage.cloud.managedGroup('prod/web', '1/2/9');
  const eks = new EKS(settings(stage));
  const update = (scalingConfig) => eks.updateNodegroupConfig({ ...WEB, scalingConfig });
  web.autoscaleTo(7);
  expect((await eks.describeNodegroup(WEB)).nodegroup.scalingConfig.desiredSize).toBe(2);
  await expect(update({ minSize: 5 })).rejects.toMatchObject({ name: 'InvalidParameterException' });

  const updateId = (await update({ maxSize: 10 })).update.id;
  await expect(update({ maxSize: 11 })).rejects.toMatchObject({ name: 'ResourceInUseException' });
  expect(web.sizes).toBe('1/7/9');
  await stage.connect();
  await stage.skip(60_000);
  expect((await eks.describeUpdate({ name: 'prod', nodegroupName: 'web', updateId })).update.status).toBe('Successful');
  expect(web.sizes).toBe('1/2/10');
});

test('an ASG clamps silently, and an empty list of names returns a page of everything', async ({ empty: stage }) => {
  const [web] = Array.from({ length: 60 }, (_, i) => stage.cloud.selfManagedGroup(`prod/a & b/${i}`, '1/7/9'));
  const autoScaling = new AutoScaling(settings(stage));
  await autoScaling.updateAutoScalingGroup({ AutoScalingGroupName: web.name, MaxSize: 5 });
  const { AutoScalingGroups, NextToken } = await autoScaling.describeAutoScalingGroups({ AutoScalingGroupNames: [] });
  expect([AutoScalingGroups.length, NextToken]).toEqual([50, '50']);
  expect(AutoScalingGroups[0]).toMatchObject({ AutoScalingGroupName: 'a & b/0', DesiredCapacity: 5 });
});

test.for([
  [true, '1/1/9'],
  [false, '1/2/9'],
])('a termination takes that instance, and a repeat lowers desired again: %s', async ([repeats, sizes], { empty }) => {
  Object.assign(empty.cloud.behaviour, { terminateMs: 60_000, repeatLowersDesired: repeats });
  const web = empty.cloud.managedGroup('prod/web', '1/3/9', { standby: 1 });
  const autoScaling = new AutoScaling(settings(empty));
  const terminate = (InstanceId) =>
    autoScaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: true });
  const [first, second] = web.machines;
  await terminate(second.id);
  const [{ Instances }] = (await autoScaling.describeAutoScalingGroups({})).AutoScalingGroups;
  expect(Instances.map((each) => `${each.AvailabilityZone} ${each.LifecycleState}`)).toEqual([
    'eu-west-1a InService',
    'eu-west-1b Terminating',
    'eu-west-1c InService',
    'eu-west-1a Standby',
  ]);
  await terminate(second.id);
  expect([web.sizes, web.copy.desired]).toEqual([sizes, 3]);

  web.edit({ min: web.live.desired });
  for (const id of [first.id, 'i-gone']) await expect(terminate(id)).rejects.toMatchObject({ name: 'ValidationError' });
});

test('scale-in spares protected instances, and activities show launches of both outcomes', async ({ empty: stage }) => {
  stage.cloud.behaviour.launchMs = 0;
  const web = stage.cloud.selfManagedGroup('prod/web', '0/2/9');
  const { id } = web.machines[1];
  web.protect(id);
  web.autoscaleTo(0);
  expect(web.machines.filter(({ state }) => state === 'InService')).toMatchObject([{ id }]);
  web.autoscaleTo(2);
  web.traits.launchError = 'VcpuLimitExceeded';
  web.autoscaleTo(3);
  const { Activities } = await new AutoScaling(settings(stage)).describeScalingActivities({
    AutoScalingGroupName: 'web',
  });
  expect(Activities.map(({ StatusCode }) => StatusCode)).toEqual(['Failed', 'Successful']);
});

const text = (length) => ({ type: 'plain_text', text: 'x'.repeat(length) });
const section = (length) => ({ type: 'section', text: text(length) });
const actions = (...buttons) => ({
  type: 'actions',
  elements: buttons.map((rest) => ({ type: 'button', action_id: 'a', text: text(1), ...rest })),
});

test.for([
  [Array(50).fill(section(180)), undefined],
  [Array(3).fill(section(3000)), undefined],
  [[...Array(3).fill(section(3000)), actions({})], 'too long a message'],
  [Array(51).fill(section(1)), 'too many blocks'],
  [[section(3001)], 'too long a text'],
  [[section(0)], 'an empty text'],
  [[actions({ text: text(76) })], 'too long a text'],
  [[actions({}, {})], 'a repeated id'],
  [[actions()], 'too many or no elements'],
  [[actions({ confirm: { text: text(301) } })], 'too long a confirm dialog'],
  [[actions({ confirm: { text: text(1), confirm: text(30), deny: text(30) } })], undefined],
  [[actions({ confirm: { text: text(1), confirm: text(1) } })], 'a missing or too long label in a confirm dialog'],
  [
    [actions({ confirm: { text: text(1), confirm: text(31), deny: text(1) } })],
    'a missing or too long label in a confirm dialog',
  ],
])('Block Kit limit %#', ([blocks, breach]) => {
  expect(brokenLimitOf({ blocks })).toBe(breach);
});
