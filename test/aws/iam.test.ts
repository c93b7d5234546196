import { permissionPolicies } from '../../src/aws/iam.ts';
import { parseConfig } from '../../src/config/file.ts';
import { matchesGlob } from '../../src/core/names.ts';
import { runBin } from '../support/processes.ts';
import { expect, test } from '../support/test.ts';

const roleArn = 'arn:aws:iam::222222222222:role/nodegroup-bot';
const OTHER_ACCOUNT = { account: '222222222222', region: 'us-east-1' };
const clusters = {
  home: { region: 'eu-west-1', accountId: '111111111111', preflight: true },
  away: { name: 'main', region: 'us-east-1', roleArn, preflight: true },
};

const policyOf = async (environment, ...flags) =>
  JSON.parse((await runBin(['iam-policy', ...flags], environment)).stdout).Statement;

/** What IAM would be asked for a call: each resource that it touches, with the condition keys. */
function authorizationRequestsOf({ cloud }, call) {
  const { service, action, input, region, account } = call;
  const groups = cloud.clustersAt(call).flatMap((cluster) => cluster.groups);
  const cluster = `arn:aws:eks:${region}:${account}:cluster/${input.cluster}`;
  const nodegroup = groups.find(({ name }) => name === input.nodegroupName)?.arn;
  const asg = groups.find(({ asgName }) => asgName === input.AutoScalingGroupName);
  const resources = {
    AssumeRole: [input.RoleArn],
    ListNodegroups: [cluster],
    DescribeNodegroup: [nodegroup],
    UpdateNodegroupConfig: [nodegroup],
    DescribeUpdate: [cluster, nodegroup],
    UpdateAutoScalingGroup: [asg?.asgArn],
    TerminateInstanceInAutoScalingGroup: [asg?.asgArn],
    DescribeCluster: [cluster],
    GetServiceQuota: [`arn:aws:servicequotas:${region}:${account}:ec2/${call.json?.QuotaCode}`],
  }[action] ?? ['*'];
  const tags = Object.entries(asg?.traits.tags ?? {}).map(([key, value]) => [`aws:ResourceTag/${key}`, value]);
  return resources.map((resource) => ({
    action: `${service === 'monitoring' ? 'cloudwatch' : service}:${action}`,
    resource,
    keys: { 'aws:RequestedRegion': region, ...Object.fromEntries(tags) },
  }));
}

const covers = ({ Action, Resource, Condition = {} }, { action, resource, keys }) =>
  Action.includes(action) &&
  Resource.some((pattern) => matchesGlob(pattern, resource)) &&
  Object.entries(Condition.StringEquals ?? {}).every(([key, values]) => values.includes(keys[key])) &&
  Object.entries(Condition.Null ?? {}).every(([key, isNull]) => String(!(key in keys)) === isNull);

function allows(statements, question) {
  const effects = statements.filter((statement) => covers(statement, question)).map(({ Effect }) => Effect);
  return effects.includes('Allow') && !effects.includes('Deny');
}

test('the policies allow every call that the bot makes, and the bot makes every call that they allow', async ({
  empty: stage,
}) => {
  const environment = stage.environment({ clusters });
  await stage.start({ clusters });
  for (const [alias, name, place] of [
    ['home', 'home'],
    ['away', 'main', OTHER_ACCOUNT],
  ]) {
    stage.cloud.managedGroup(`${name}/web`, '1/2/4', {}, place);
    stage.cloud.selfManagedGroup(`${name}/gpu`, '0/0/4', { launchError: 'VcpuLimitExceeded' }, place);
    await stage.apply(`scale ${alias}/web max=5`);
    await (await stage.apply(`scale ${alias}/gpu min=1`)).threadSays('quota');
  }
  await runBin(
    ['doctor'],
    stage.environment({ clusters: { a: clusters.home, b: { ...clusters.away, name: 'typo' } } }),
  );

  for (const [role, flags] of [
    [undefined, ['--own']],
    [roleArn, ['--role', roleArn]],
  ]) {
    const statements = await policyOf(environment, ...flags);
    // GetCallerIdentity needs no permission, and the two wrong cluster names were there to make doctor list clusters.
    const calls = stage.aws.traffic.calls.filter(
      (call) =>
        call.role === role && call.action !== 'GetCallerIdentity' && !['a', 'typo'].includes(call.input.cluster),
    );
    const questions = calls.flatMap((call) => authorizationRequestsOf(stage, call));
    expect(questions.filter((question) => !allows(statements, question))).toEqual([]);

    const grants = statements
      .filter(({ Effect }) => Effect === 'Allow')
      .flatMap((statement) =>
        statement.Action.flatMap((action) =>
          statement.Resource.map((resource) => ({ ...statement, Action: [action], Resource: [resource] })),
        ),
      );
    const unused = grants.filter((grant) => !questions.some((question) => covers(grant, question)));
    // TagSession is no call of its own: AWS asks for it when Pod Identity's session tags pass through AssumeRole.
    expect(unused.flatMap(({ Action }) => Action)).toEqual(role ? [] : ['sts:TagSession']);
  }
});

test('each write is allowed on just the groups that the config calls for', async ({ empty: stage }) => {
  const region = 'eu-west-1';
  const config = {
    home: { region },
    drained: { region, kubernetes: 'drain' },
    quiet: { region, readOnly: true, kubernetes: 'drain' },
    seen: { region, kubernetes: 'read' },
  };
  const statements = await policyOf(stage.environment({ clusters: config }), '--own');
  const may = (service, action, input) =>
    allows(statements, authorizationRequestsOf(stage, { service, action, account: '111111111111', region, input })[0]);

  const { cloud } = stage;
  const copy = cloud.selfManagedGroup('home/copy', '1/1/1');
  copy.traits.tags['eks:nodegroup-name'] = 'copy';
  const groups = [
    copy,
    ...['home/a', 'drained/b'].map((path) => cloud.managedGroup(path, '1/1/1')),
    ...['home/eks-c', 'drained/d', 'other/e', 'quiet/f', 'seen/g'].map((path) => cloud.selfManagedGroup(path, '1/1/1')),
  ];
  const openTo = (action) =>
    groups
      .filter(({ asgName }) => may('autoscaling', action, { AutoScalingGroupName: asgName }))
      .map(({ name }) => name);
  expect(openTo('UpdateAutoScalingGroup')).toEqual(['copy', 'eks-c', 'd', 'g']);
  expect(openTo('TerminateInstanceInAutoScalingGroup')).toEqual(['b', 'd']);
  expect(Object.keys(config).filter((cluster) => may('eks', 'DescribeCluster', { cluster }))).toEqual([
    'drained',
    'quiet',
    'seen',
  ]);
});

const configOf = (clusters) => parseConfig(JSON.stringify({ defaults: { approvals: 0 }, clusters }), 'the test');

test.for([
  ['eu-west-1', 'aws'],
  ['cn-north-1', 'aws-cn'],
  ['us-gov-west-1', 'aws-us-gov'],
  ['us-isob-east-1', 'aws-iso-b'],
  ['eusc-de-east-1', 'aws-eusc'],
])('%s is in the partition %s', ([region, partition]) => {
  const text = JSON.stringify(permissionPolicies(configOf({ prod: { region } }).clusters));
  expect(new Set(text.match(/arn:[^:]+/g))).toEqual(new Set([`arn:${partition}`]));
});

test("a policy past IAM's limit is split, and its parts grant just what each cluster needs", async ({
  empty: stage,
}) => {
  const many = Object.fromEntries(
    Array.from({ length: 150 }, (_, i) => [
      `cluster-${i}`,
      { region: 'eu-west-1', preflight: true, ...(i >= 30 && { roleArn: `${roleArn}-${i}` }) },
    ]),
  );
  const { stdout, stderr } = await runBin(['iam-policy', '--own'], stage.environment({ clusters: many }));
  const parts = stdout.split(/^(?={)/m).map((part) => JSON.parse(part));
  expect(stderr).toContain(`part ${parts.length} of ${parts.length}`);
  expect(Math.max(...parts.map((part) => JSON.stringify(part).length))).toBeLessThanOrEqual(6144);

  const grantsOf = (documents) =>
    new Set(
      documents
        .flatMap(({ Statement }) => Statement)
        .flatMap((statement) => statement.Resource.map((Resource) => JSON.stringify({ ...statement, Resource }))),
    );
  expect(grantsOf(parts)).toEqual(
    grantsOf(configOf(many).clusters.flatMap((cluster) => permissionPolicies([cluster]))),
  );
});

test("a role's trust policy asks for its own external id", async ({ empty: stage }) => {
  const away = { ...clusters.away, externalId: 'tenant' };
  const environment = stage.environment({ clusters: { away, b: { region: 'us-east-1', roleArn: `${roleArn}-2` } } });
  const { stdout, stderr } = await runBin(['iam-policy', '--trust'], environment);
  expect(stderr).toMatch(/nodegroup-bot\..*\n.*nodegroup-bot-2\./);
  expect(stdout.split(/^(?={)/m).map((part) => JSON.parse(part).Statement[0].Condition)).toEqual([
    { StringEquals: { 'sts:ExternalId': ['tenant'] } },
    undefined,
  ]);
});

test("the trust policy names the bot's own role", async ({ empty: stage }) => {
  const principal = 'arn:aws:iam::111111111111:role/bot';
  expect(await policyOf(stage.environment({ clusters }), '--trust', '--principal', principal)).toEqual([
    { Effect: 'Allow', Principal: { AWS: principal }, Action: ['sts:AssumeRole', 'sts:TagSession'] },
  ]);
});

test('a principal that is no ARN is refused', async ({ empty: stage }) => {
  const printed = await runBin(['iam-policy', '--trust', '--principal', 'my-role'], stage.environment({ clusters }));
  expect(printed).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('takes an ARN') });
});
