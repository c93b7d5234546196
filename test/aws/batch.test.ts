// When reads are combined into one AWS call, each group must still get its own result.
import { expect, test } from '../support/test.ts';

const emptying = (name) => ({ name, recurrence: '0 20 * * *', sizes: { max: 1 } });
const namesIn = (calls) => calls.map(({ input }) => input.AutoScalingGroupName);

test('one call reads the scheduled actions for a card, and each action is shown with its own group', async ({
  stage,
}) => {
  stage.cloud.selfManagedGroup('prod/web-a', '1/1/4');
  stage.cloud.selfManagedGroup('prod/web-b', '1/1/4', { scheduled: [emptying('nightly')] });
  stage.cloud.selfManagedGroup('prod/batch', '1/1/4', { scheduled: [emptying('unrelated')] });
  const { text } = await stage.card('scale prod/web-* max=9');
  expect(text.match(/"\w+" will overwrite \S+/g)).toEqual(['"nightly" will overwrite prod/web-b']);
  expect(namesIn(stage.calls('DescribeScheduledActions'))).toEqual([undefined]);
});

test('if a region has more than one page of scheduled actions, each group is queried by name', async ({ stage }) => {
  const many = Array.from({ length: 101 }, (_, i) => emptying(`unrelated${i}`));
  stage.cloud.selfManagedGroup('prod/batch', '1/1/4', { scheduled: many });
  stage.cloud.selfManagedGroup('prod/web-a', '1/1/4');
  stage.cloud.selfManagedGroup('prod/web-b', '1/1/4', { scheduled: [emptying('nightly')] });
  const { text } = await stage.card('scale prod/web-* max=9');
  expect(text.match(/"\w+" will overwrite \S+/g)).toEqual(['"nightly" will overwrite prod/web-b']);
  expect(namesIn(stage.calls('DescribeScheduledActions')).sort()).toEqual(['web-a', 'web-b', undefined]);
});

test('clusters share a call only within an account and a region', async ({ empty: stage }) => {
  const [region, account] = ['eu-west-1', '222222222222'];
  const roleArn = `arn:aws:iam::${account}:role/bot`;
  await stage.start({ clusters: { a: { region }, b: { region }, c: { region, roleArn } } });
  const groups = [
    stage.cloud.selfManagedGroup('a/web-a', '1/1/4'),
    stage.cloud.selfManagedGroup('b/web-b', '1/2/5'),
    stage.cloud.selfManagedGroup('c/web-a', '1/3/6', {}, { account, region }),
  ];
  await stage.card('scale a,b,c/web-* max=+1');
  const byName = stage
    .calls('DescribeAutoScalingGroups')
    .filter(({ input }) => input['AutoScalingGroupNames.member.1']);
  expect(byName.map((call) => call.account).sort()).toEqual(['111111111111', account]);
  await stage.apply('scale a,b,c/web-* max=+2');
  expect(groups.map(({ sizes }) => sizes)).toEqual(['1/1/6', '1/2/7', '1/3/8']);
});
