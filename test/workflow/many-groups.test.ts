import { HOUR } from '../../src/core/duration.ts';
import { awsError, hold } from '../support/faults.ts';
import { APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

const fleet = ({ cloud }) => [
  cloud.managedGroup('prod/web-a', '1/2/4'),
  cloud.selfManagedGroup('prod/web-b', '1/3/6'),
  cloud.managedGroup('prod/web-c', '1/2/9'),
];
const sizesOf = (groups) => groups.map(({ sizes }) => sizes).join(' ');

test('one approval changes groups of both kinds, as they were matched at preview', async ({ stage }) => {
  const groups = fleet(stage);
  const card = await stage.card('scale prod/web-* max=9');
  expect(card.text).toContain('web-c  1/2/9 unchanged');
  groups.push(stage.cloud.managedGroup('prod/web-late', '1/1/1'));
  await card.click(APPROVER, 'approve');
  await card.says('[Undo]');
  expect(sizesOf(groups)).toBe('1/2/9 1/3/9 1/2/9 1/1/1');
});

test('a group that fails is not rolled back with the others, and gets a ready command', async ({ stage }) => {
  const groups = fleet(stage);
  stage.aws.traffic.intercept('UpdateAutoScalingGroup', awsError('AccessDenied', 'no', 403));
  const card = await stage.apply('scale prod/web-a,web-b max=8');
  expect(card.text).toContain('`/nodegroup scale prod/web-b max=8`');
  expect(sizesOf(groups)).toBe('1/2/8 1/3/6 1/2/9');
});

test('the locks are taken all or none', async ({ stage }) => {
  const groups = fleet(stage);
  const [one, all] = [await stage.card('scale prod/web-b desired=4'), await stage.card('scale prod/web-* max=12')];
  const write = hold(stage.aws.traffic, 'UpdateAutoScalingGroup');
  await one.click(APPROVER, 'approve');
  await write.reached;
  expect((await all.answerTo(APPROVER, 'approve')).text).toContain('prod/web-b is locked');
  await stage.apply('scale prod/web-a max=5');
  write.release();
  await one.says('Applied');
  expect(sizesOf(groups)).toBe('1/2/5 1/4/6 1/2/9');
});

test('if one group has changed since the preview, no group is written', async ({ stage }) => {
  const groups = fleet(stage);
  const card = await stage.card('scale prod/web-* max=5');
  groups[2].autoscaleTo(8);
  await card.click(APPROVER, 'approve');
  await card.says('Removes 3 nodes');
  expect(groups.flatMap(({ writes }) => writes)).toEqual([]);
});

test('one group that policy refuses refuses the request, by name', async ({ empty: stage }) => {
  await stage.start({ policy: { protect: ['web-b'] } });
  fleet(stage);
  expect(await stage.privately('scale prod/web-* min=0')).toContain('prod/web-b is protected');
  expect(await stage.privately('scale prod/db-* min=0')).toContain('No group in prod matches "db-*"');
});

test("thirty groups with the longest names fit Slack's limits at every stage, and one more is refused", async ({
  stage,
}) => {
  const add = (i) =>
    stage.cloud.managedGroup(`prod/${`g${i}-`.padEnd(63, 'x')}`, '1/8/9', {
      suspended: ['Terminate'],
      tags: { 'crossplane-kind': 'x' },
    });
  const groups = Array.from({ length: 30 }, (_, i) => add(i));
  stage.aws.traffic.intercept('UpdateNodegroupConfig', awsError('AccessDeniedException', 'no '.repeat(300), 403), 15);
  const card = await stage.card(`scale prod/* min=0 max=5 for=1h reason=${'why '.repeat(120)}`);
  for (const { name } of groups) expect(card.text).toContain(name);
  await card.click(APPROVER, 'approve_removal');
  await card.says('15 failed, and 15 worked');
  await stage.skip(HOUR);
  await card.says(/(restored.*){15}/s);
  expect(groups.filter(({ sizes }) => sizes === '1/8/9')).toHaveLength(30);

  add(30);
  expect(await stage.privately('scale prod/* max=12')).toContain('matches 31 groups');
});

test('the card does not say that an asked desired is kept, and a refusal suggests a command that corrects every group', async ({
  stage,
}) => {
  fleet(stage);
  expect((await stage.card('scale prod/web-a,web-c desired=2 max=10')).text).toContain('Desired is set as asked');
  expect(await stage.privately('scale prod/web-* min=5')).toContain('`/nodegroup scale prod/web-* min=5 max=+1`');
});

test("a managed group's ASG that has lost its tag is not a second group", async ({ stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  web.traits.tags = { 'kubernetes.io/cluster/prod': 'owned' };
  expect((await stage.card(`scale prod/${web.asgName} max=6`)).text).toContain('prod/web\nmanaged');
  await stage.apply('scale prod/* max=5');
  expect(stage.aws.traffic.calls.flatMap(({ action }) => action.match(/^Update.*/) ?? [])).toEqual([
    'UpdateNodegroupConfig',
  ]);
});
