import { matchesGlob } from '../../src/core/names.ts';
import { runBin } from '../support/processes.ts';
import { expect, test } from '../support/test.ts';

const roleArn = 'arn:aws:iam::222222222222:role/nodegroup-bot';
const AWAY = { account: '222222222222', region: 'us-east-1' };
const clusters = {
  home: { region: 'eu-west-1', accountId: '111111111111' },
  away: { name: 'main', region: 'us-east-1', roleArn },
};

const policyOf = async (environment, ...flags) =>
  JSON.parse((await runBin(['iam-policy', ...flags], environment)).stdout).Statement;

/** What IAM would be asked for a call: each resource that it touches, with the condition keys. */
function questionsOf({ cloud }, call) {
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
  }[action] ?? ['*'];
  const tags = Object.entries(asg?.traits.tags ?? {}).map(([key, value]) => [`aws:ResourceTag/${key}`, value]);
  return resources.map((resource) => ({
    action: `${service}:${action}`,
    resource,
    keys: { 'aws:RequestedRegion': region, ...Object.fromEntries(tags) },
  }));
}

const allows = ({ Action, Resource, Condition = {} }, { action, resource, keys }) =>
  Action.includes(action) &&
  Resource.some((pattern) => matchesGlob(pattern, resource)) &&
  Object.entries(Condition.StringEquals ?? {}).every(([key, values]) => values.includes(keys[key])) &&
  Object.entries(Condition.Null ?? {}).every(([key, isNull]) => String(!(key in keys)) === isNull);

test('the policies allow every call that the bot makes, and the bot makes every call that they allow', async ({
  empty: stage,
}) => {
  const environment = stage.environment({ clusters });
  await stage.start({ clusters });
  for (const [alias, name, place] of [
    ['home', 'home'],
    ['away', 'main', AWAY],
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
    const questions = calls.flatMap((call) => questionsOf(stage, call));
    expect(questions.filter((question) => !statements.some((statement) => allows(statement, question)))).toEqual([]);

    const grants = statements.flatMap((statement) =>
      statement.Action.flatMap((action) =>
        statement.Resource.map((resource) => ({ ...statement, Action: [action], Resource: [resource] })),
      ),
    );
    const unused = grants.filter((grant) => !questions.some((question) => allows(grant, question)));
    // TagSession is no call of its own: AWS asks for it when Pod Identity's session tags pass through AssumeRole.
    expect(unused.flatMap(({ Action }) => Action)).toEqual(role ? [] : ['sts:TagSession']);
  }
});

test("it allows no write to a managed group's ASG, another cluster or a read-only one", async ({ empty: stage }) => {
  const statements = await policyOf(
    stage.environment({ clusters: { home: clusters.home, quiet: { region: 'eu-west-1', readOnly: true } } }),
    '--own',
  );
  const mayWrite = ({ asgName }) => {
    const call = {
      service: 'autoscaling',
      action: 'UpdateAutoScalingGroup',
      account: '111111111111',
      region: 'eu-west-1',
      input: { AutoScalingGroupName: asgName },
    };
    return statements.some((statement) => allows(statement, questionsOf(stage, call)[0]));
  };
  const { cloud } = stage;
  const groups = [
    cloud.managedGroup('home/a', '1/1/1'),
    ...['home/b', 'other/c', 'quiet/d'].map((path) => cloud.selfManagedGroup(path, '1/1/1')),
  ];
  expect(groups.map(mayWrite)).toEqual([false, true, false, false]);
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
