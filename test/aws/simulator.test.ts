// The traps in IAM's policy simulator, and the right to terminate.
import { awsFleet } from '../../src/aws/fleet.ts';
import { success } from '../../src/sandbox/aws/wire.ts';
import { runBin } from '../support/processes.ts';
import { expect, test } from '../support/test.ts';

const boundary = (AllowedByPermissionsBoundary) => ({
  PermissionsBoundaryDecisionDetail: { AllowedByPermissionsBoundary },
});

test.for([
  ['implicitDeny', 'doubted', boundary(false)],
  ['implicitDeny', 'doubted', { ResourceSpecificResults: [boundary(false)] }],
  ['implicitDeny', 'denied', boundary(true)],
  ['explicitDeny', 'denied', boundary(false)],
])('%s counts as %s with %j', async ([EvalDecision, kind, more], { empty: stage }) => {
  const { asgName } = stage.cloud.managedGroup('prod/web', '1/2/4');
  stage.aws.traffic.intercept('SimulatePrincipalPolicy', (_, call) =>
    success(call, { EvaluationResults: [{ EvalDecision, ...more }] }),
  );
  const fleet = awsFleet({ override: stage.aws.override });
  expect(await fleet.terminationRight({ name: 'prod', region: 'eu-west-1' }, asgName)).toMatchObject({ kind });
});

test("iam-policy takes a session for its role, and allows any termination in the cluster's groups", async ({
  empty: stage,
}) => {
  const environment = stage.environment({ policy: { kubernetes: 'drain' } });
  const print = (flag) =>
    runBin(['iam-policy', flag, '--principal', 'arn:aws:sts::111111111111:assumed-role/bot/eks-pod-1'], environment);
  const [own, trust] = await Promise.all([print('--own'), print('--trust')]);
  const role = 'arn:aws:iam::111111111111:role/bot';
  const about = (action) => JSON.parse(own.stdout).Statement.filter(({ Action }) => Action.includes(action));
  expect(about('iam:SimulatePrincipalPolicy')).toMatchObject([{ Resource: [role] }]);
  expect(JSON.parse(trust.stdout).Statement).toMatchObject([{ Principal: { AWS: role } }]);
  expect(own.stderr).toContain('If the role has a path');
  expect(
    about('autoscaling:TerminateInstanceInAutoScalingGroup').map(({ Effect, Condition }) => [Effect, Condition]),
  ).toEqual([['Allow', { Null: { 'aws:ResourceTag/kubernetes.io/cluster/prod': 'false' } }]]);
});
