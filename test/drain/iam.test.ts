import { matchesGlob } from '../../src/core/names.ts';
import { runBin } from '../support/processes.ts';
import { expect, test } from '../support/test.ts';
import { begun, scene } from './scene.ts';

test.for(['managedGroup', 'selfManagedGroup'])(
  "a draining cluster's policy allows every action of a drain: %s",
  async (kind, { empty: stage }) => {
    const { web } = await scene(stage, { kind, sizes: '4/4/6' });
    await (await begun(stage, 'scale prod/web min=1 max=3')).says('✅');
    const { stdout } = await runBin(['iam-policy'], stage.environment({ policy: { kubernetes: 'drain' } }));

    const resources = [web.arn, web.asgArn, 'arn:aws:eks:eu-west-1:111111111111:cluster/prod'];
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
