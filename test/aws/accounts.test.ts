import { setTimeout as sleep } from 'node:timers/promises';
import { awsAccess } from '../../src/aws/access.ts';
import { awsError, hold } from '../support/faults.ts';
import { runBin } from '../support/processes.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

const OTHER_ACCOUNT = { account: '222222222222', region: 'eu-west-1' };
const roleArn = 'arn:aws:iam::222222222222:role/nodegroup-bot';
const clusters = { home: { name: 'main', region: 'eu-west-1' }, away: { name: 'main', region: 'eu-west-1', roleArn } };

test('a write through a role names the requester and the request', async ({ empty: stage }) => {
  await stage.start({ clusters });
  const web = stage.cloud.managedGroup('main/web', '1/2/4', {}, OTHER_ACCOUNT);
  await stage.apply('scale away/web max=5');
  const [{ request }] = await stage.audit();
  const writes = stage.calls('UpdateNodegroupConfig');
  expect(writes).toMatchObject([{ role: roleArn, session: `${ONCALL}-${request}` }]);
  expect(web.sizes).toBe('1/2/5');
});

test('clusters of one name in two accounts share no lock, history or freeze', async ({ empty: stage }) => {
  await stage.start({ clusters });
  const groups = [
    stage.cloud.selfManagedGroup('main/web', '1/2/4'),
    stage.cloud.selfManagedGroup('main/web', '1/2/4', {}, OTHER_ACCOUNT),
  ];
  const card = await stage.card('scale home/web max=5');
  const write = hold(stage.aws.traffic, 'UpdateAutoScalingGroup');
  await card.click(APPROVER, 'approve');
  await write.reached;
  await stage.type(APPROVER, 'freeze home reason=release');
  await stage.apply('scale away/web max=7');
  write.release();
  await card.says('Applied');
  expect(groups.map(({ sizes }) => sizes)).toEqual(['1/2/5', '1/2/7']);
  const sizesIn = async (target) => (await stage.privately(`history ${target}`)).match(/1\/2\/[57]/g);
  expect([await sizesIn('home/web'), await sizesIn('away')]).toEqual([['1/2/5'], ['1/2/7']]);
  expect(await stage.privately('scale main/web max=9')).toContain('Several clusters are called main');
});

test("a role's credentials are reused while fresh, and renewed before they expire", async ({ open }) => {
  const assumed = async (sessionMs) => {
    const stage = await open({ sessionMs });
    await stage.start({ clusters });
    stage.cloud.managedGroup('main/web', '1/2/4', {}, OTHER_ACCOUNT);
    await stage.privately('status away');
    const count = () => stage.calls('AssumeRole').length;
    const before = count();
    await sleep(1100);
    expect(await stage.privately('status away')).toContain('1/2/4');
    return count() - before;
  };
  expect(await assumed(3_600_000)).toBe(0);
  expect(await assumed(301_000)).toBeGreaterThan(0);
});

test('a role that cannot be assumed is named as the cause', async ({ empty: stage }) => {
  await stage.start({ clusters });
  stage.aws.traffic.intercept(
    'AssumeRole',
    awsError('AccessDenied', 'not authorized to perform sts:AssumeRole', 403),
    Infinity,
  );
  expect(await stage.privately('scale away/web max=5')).toContain('sts:AssumeRole');
});

test('one request writes to each cluster through the role, region and external id of that cluster', async ({
  empty: stage,
}) => {
  const { writerFor } = awsAccess({ override: stage.aws.override });
  const places = [
    { roleArn, region: 'eu-west-1' },
    { roleArn, region: 'eu-west-1', externalId: 'tenant' },
    { roleArn, region: 'us-east-1' },
    { roleArn: `${roleArn}-2`, region: 'eu-west-1' },
  ];
  for (const place of [...places, ...places]) {
    const { config } = writerFor(place, { user: ONCALL, request: 'r1' }).eks;
    await config.credentials();
    expect(await config.region()).toBe(place.region);
  }
  expect(stage.calls('AssumeRole').map(({ input }) => [input.RoleArn, input.ExternalId])).toEqual(
    places.map((place) => [place.roleArn, place.externalId]),
  );
});

test("STS is called in the bot's own region, unless the cluster is in another partition", async ({ empty: stage }) => {
  const clusters = { a: { region: 'ap-east-1', roleArn }, b: { region: 'cn-north-1', roleArn } };
  await runBin(['doctor'], { ...stage.environment({ clusters }), AWS_REGION: 'eu-west-1' });
  for (const action of ['AssumeRole', 'GetCallerIdentity'])
    expect(
      stage
        .calls(action)
        .map(({ region }) => region)
        .sort(),
    ).toEqual(['cn-north-1', 'eu-west-1']);
});
