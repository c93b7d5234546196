// The other tests are only as good as the sandbox is strict.
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EKS } from '@aws-sdk/client-eks';
import { breachOf } from '../../src/sandbox/slack/limits.ts';
import { expect, test } from '../support/test.ts';

const settings = ({ aws }) => ({ ...aws.override, region: 'eu-west-1', maxAttempts: 1 });
const WEB = { clusterName: 'prod', nodegroupName: 'web' };

test('EKS rejects, lags, updates later, and pushes its old copy', async ({ empty: stage }) => {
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
  expect(breachOf({ blocks })).toBe(breach);
});
