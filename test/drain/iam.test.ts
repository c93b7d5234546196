import { matchesGlob } from '../../src/core/names.ts';
import { success } from '../../src/sandbox/aws/wire.ts';
import { awsError, loseRequest } from '../support/faults.ts';
import { runBin } from '../support/processes.ts';
import { ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { setUpCluster, startDrain } from './helpers.ts';

const OWN_ROLE = 'arn:aws:iam::111111111111:role/sandbox';
const SIMULATE = 'SimulatePrincipalPolicy';

test.for(['managedGroup', 'selfManagedGroup'])(
  "a draining cluster's policy allows every action of a drain: %s",
  async (kind, { empty: stage }) => {
    const { web } = await setUpCluster(stage, { kind, sizes: '4/4/6' });
    await (await startDrain(stage, 'scale prod/web min=1 max=3')).laterSays('✅');
    const { stdout } = await runBin(['iam-policy'], stage.environment({ policy: { kubernetes: 'drain' } }));

    const resources = [web.arn, web.asgArn, 'arn:aws:eks:eu-west-1:111111111111:cluster/prod', OWN_ROLE];
    const granted = JSON.parse(stdout)
      .Statement.filter(({ Effect }) => Effect === 'Allow')
      .filter(({ Resource }) => Resource.some((pattern) => resources.some((arn) => matchesGlob(pattern, arn))))
      .flatMap(({ Action }) => Action);
    const made = new Set(stage.aws.traffic.calls.map(({ service, action }) => `${service}:${action}`));
    expect(made).toContain('autoscaling:TerminateInstanceInAutoScalingGroup');
    // GetCallerIdentity needs no permission.
    expect([...made].filter((action) => ![...granted, 'sts:GetCallerIdentity'].includes(action))).toEqual([]);
  },
);

test("IAM is asked about the bot's own role and the group, with its tags", async ({ empty: stage }) => {
  const { web } = await setUpCluster(stage);
  expect((await stage.card('scale prod/web desired=3')).text).not.toContain('let me terminate');
  const [{ input }] = stage.calls(SIMULATE);
  expect(input).toMatchObject({
    PolicySourceArn: OWN_ROLE,
    'ActionNames.member.1': 'autoscaling:TerminateInstanceInAutoScalingGroup',
    'ResourceArns.member.1': web.asgArn,
  });
  expect(Object.values(input)).toContain('aws:ResourceTag/kubernetes.io/cluster/prod');

  for (const text of ['max=9', 'desired=3 drain=no']) await stage.card(`scale prod/web ${text}`);
  expect(stage.calls(SIMULATE)).toHaveLength(1);
});

const denial = (more) => (_, call) => success(call, { EvaluationResults: [{ EvalDecision: 'implicitDeny', ...more }] });
const lacking = (key) => denial({ ResourceSpecificResults: [{ MissingContextValues: [key] }] });
const [REFUSED, WARNED] = [
  /I cannot drain: AWS does not let me.*iam-policy.*drain=no/s,
  /AWS may not let me.*iam-policy/s,
];

test.for([
  ['denies it', denial(), REFUSED, 'FAIL'],
  [
    "denies it, for want of another cluster's tag",
    lacking('aws:ResourceTag/kubernetes.io/cluster/dev'),
    REFUSED,
    'FAIL',
  ],
  ['denies it, for want of a key that only a real call has', lacking('aws:SourceVpc'), WARNED, 'warn'],
  [
    'blames the organization',
    denial({ OrganizationsDecisionDetail: { AllowedByOrganizations: false } }),
    WARNED,
    'warn',
  ],
  ['may not be asked', awsError('AccessDenied', 'not authorized', 403), WARNED, 'warn'],
  ['cannot be reached', loseRequest, /^(?!.*let me terminate)/s, 'warn'],
])('when IAM %s, that is known before approval and to doctor', async ([, fault, wanted, level], { empty: stage }) => {
  const { model } = await setUpCluster(stage);
  stage.aws.traffic.intercept(SIMULATE, fault, Infinity);
  const answer = await stage.type(ONCALL, 'scale prod/web desired=3');
  expect(answer.text).toMatch(wanted);
  expect(answer.buttons.includes('approve_removal')).toBe(wanted !== REFUSED);
  expect(model.evictions).toEqual([]);

  const { stdout } = await runBin(['doctor'], stage.environment({ policy: { kubernetes: 'drain' } }));
  expect(stdout).toMatch(new RegExp(`^${level} +prod: .*a drain terminate instances`, 'm'));
});

test('--principal narrows whom the bot may ask IAM about', async ({ empty: stage }) => {
  const environment = stage.environment({ policy: { kubernetes: 'drain' } });
  const { stdout } = await runBin(['iam-policy', '--own', '--principal', OWN_ROLE], environment);
  expect(JSON.parse(stdout).Statement.filter(({ Action }) => Action.includes(`iam:${SIMULATE}`))).toMatchObject([
    { Resource: [OWN_ROLE] },
  ]);
});
