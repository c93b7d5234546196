import { awsError, hold } from '../support/faults.ts';
import { APPROVER, GUEST } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

test('one unreachable cluster does not hide the others', async ({ empty: stage }) => {
  await stage.start({
    clusters: { prod: { region: 'eu-west-1' }, lost: { region: 'us-east-1' }, auto: { region: 'eu-west-1' } },
  });
  stage.cloud.managedGroup('prod/web', '1/4/4');
  stage.cloud.cluster('auto');
  expect(await stage.privately('status auto')).toContain('Karpenter, Auto Mode or Fargate');
  expect(await stage.privately('status')).toMatch(
    /lost {2}🔴 unreadable.*No cluster found.*prod · eu-west-1 · 1 group {2}🔴 1 at max/s,
  );
  expect(await stage.privately('status', GUEST)).toContain('full members');
});

test('of 300 groups those in trouble come first, the rest are counted, and no ASG is read alone', async ({ stage }) => {
  for (let i = 0; i < 298; i++)
    stage.cloud[i % 2 ? 'managedGroup' : 'selfManagedGroup'](`prod/${`g${i}-`.padEnd(63, 'x')}`, '1/2/9');
  stage.cloud.selfManagedGroup('prod/z-full', '1/9/9');
  stage.cloud.managedGroup('prod/z-short', '1/2/9', { launchError: 'VcpuLimitExceeded' }).autoscaleTo(3);
  const text = await stage.privately('status prod');
  expect(text).toMatch(/300 groups.*\nz-short {2}🔴 .*\nz-full {2}🔴 at max\n.*\ng\d+-/s);
  expect(text).toMatch(/270 more left out.*`\/nodegroup status prod\/\S+\*`/);
  expect(stage.calls('DescribeAutoScalingGroups').length).toBeLessThanOrEqual(3 + 6);
  expect(stage.aws.traffic.calls.length).toBeLessThanOrEqual(50);
  expect(await stage.privately('status prod/z-*')).toContain('2 groups');
});

test("a group's status has its warnings, its lock and its open cards", async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4', { suspended: ['Launch'] });
  await stage.card('scale prod/web max=7');
  const card = await stage.card('scale prod/web max=5');
  expect(card.text).toContain('has another open card');
  const write = hold(stage.aws.traffic, 'UpdateAutoScalingGroup');
  await card.click(APPROVER, 'approve');
  await write.reached;
  expect(await stage.privately('status prod/web')).toMatch(/Launch is suspended.*Locked by @oncall.*asks for max=7/s);
  write.release();
});

test('a failed look-up for a warning does not block the card', async ({ stage }) => {
  stage.cloud.managedGroup('prod/web', '1/2/4');
  stage.aws.traffic.intercept('DescribeScheduledActions', awsError('AccessDenied', 'no', 403));
  expect((await stage.card('scale prod/web max=5')).text).toContain("could not read prod/web's scheduled actions");
});

test.for([{ weight: 4 }, { weight: 4, capacityType: 'vcpu' }, { capacityType: 'memory-mib' }])(
  'sizes in other units are never called nodes: %j',
  async (traits, { stage }) => {
    stage.cloud.selfManagedGroup('prod/web', '0/16/32', traits);
    const texts = [await stage.privately('status prod/web')];
    for (const sizes of ['max=8', 'desired=20', 'max=40 for=1h'])
      texts.push((await stage.card(`scale prod/web ${sizes}`)).text);
    expect(texts.join()).toContain('units');
    expect(texts.join()).not.toMatch(/\bnodes?\b/);
  },
);
