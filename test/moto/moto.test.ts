// Tests self-managed groups, AssumeRole and the preflight's EC2 calls against moto, an independent simulator of AWS.
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { EC2 } from '@aws-sdk/client-ec2';
import { EKS } from '@aws-sdk/client-eks';
import { fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import { afterAll } from 'vitest';
import { awsAccess } from '../../src/aws/access.ts';
import { awsPreflight } from '../../src/aws/preflight/preflight.ts';
import { HOUR } from '../../src/core/duration.ts';
import { clusterWith } from '../support/groups.ts';
import { isInstalled } from '../support/install-redis.ts';
import { freePort, launch, runBin } from '../support/processes.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

if (!isInstalled('moto_server'))
  throw new Error('Put moto_server on the PATH: conda-forge has moto, flask and flask-cors.');

const port = await freePort();
const endpoint = `http://127.0.0.1:${port}`;
const moto = launch('moto_server', ['--host', '127.0.0.1', '--port', String(port)]);
afterAll(() => moto.end());
await until('moto', () => moto.stderr.includes('Running on'), 60_000);

const region = 'eu-west-1';
const masterCredentials = { accessKeyId: 'sandbox', secretAccessKey: 'sandbox' };

async function seed(cluster, names, RoleArn) {
  const credentials = RoleArn
    ? fromTemporaryCredentials({ params: { RoleArn }, masterCredentials, clientConfig: { endpoint, region } })
    : masterCredentials;
  const settings = { endpoint, region, credentials };
  const autoScaling = new AutoScaling(settings);
  await new EKS(settings).createCluster({
    name: cluster,
    roleArn: 'arn:aws:iam::123456789012:role/eks',
    resourcesVpcConfig: {},
  });
  await autoScaling.createLaunchConfiguration({
    LaunchConfigurationName: cluster,
    ImageId: 'ami-12c6146b',
    InstanceType: 'm5.large',
  });
  for (const AutoScalingGroupName of names) {
    await autoScaling.createAutoScalingGroup({
      AutoScalingGroupName,
      LaunchConfigurationName: cluster,
      MinSize: 0,
      DesiredCapacity: 0,
      MaxSize: 6,
      AvailabilityZones: [`${region}a`],
      Tags: [{ Key: `kubernetes.io/cluster/${cluster}`, Value: 'owned' }],
    });
  }
  return {
    autoscale: (AutoScalingGroupName, DesiredCapacity) =>
      autoScaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity }),
    async sizesOf(name) {
      const [asg] = (await autoScaling.describeAutoScalingGroups({ AutoScalingGroupNames: [name] })).AutoScalingGroups;
      return `${asg.MinSize}/${asg.DesiredCapacity}/${asg.MaxSize}`;
    },
  };
}

test('tag filters, paging, a kept desired, clamping and a restore', async ({ empty: stage }) => {
  await seed('other', ['stranger']);
  const aws = await seed('prod', [...Array.from({ length: 105 }, (_, i) => `filler-${i}`), 'web & more']);
  await stage.replica({}, { AWS_ENDPOINT_URL: endpoint });
  expect(await stage.privately('status prod')).toContain('106 groups');

  await aws.autoscale('web & more', 5);
  await stage.apply('scale "prod/web & more" max=9');
  expect(await aws.sizesOf('web & more')).toBe('0/5/9');
  await stage.apply('scale "prod/web & more" max=3');
  expect(await aws.sizesOf('web & more')).toBe('0/3/3');

  const boost = await stage.apply('scale "prod/web & more" min=4 max=8 for=3s');
  await boost.says('4 of 4 in service');
  await boost.threadSays('I will put max back to 3 once');
  expect(await aws.sizesOf('web & more')).toBe('0/4/8');
});

test('instance types, offerings, subnets, Spot prices and the last day', async () => {
  const override = { endpoint, credentials: masterCredentials };
  const [ec2, cloudWatch] = [new EC2({ ...override, region }), new CloudWatch({ ...override, region })];
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.9.0.0/16' })).Vpc;
  const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: '10.9.0.0/28' })).Subnet;
  const Dimensions = [{ Name: 'AutoScalingGroupName', Value: 'web' }];
  const metric = {
    MetricName: 'GroupDesiredCapacity',
    Dimensions,
    Value: 7,
    Timestamp: new Date(Date.now() - 1.5 * HOUR),
  };
  await cloudWatch.putMetricData({ Namespace: 'AWS/AutoScaling', MetricData: [metric] });

  const [preflight, prod] = [awsPreflight(awsAccess({ override }), Date.now), clusterWith()];
  const ask = (question, ...names) => Promise.all(names.map((name) => preflight[question](prod, name, 'linux')));
  expect(await ask('instanceSize', 'g5.xlarge', 'q9.huge')).toEqual([{ vcpus: 4, memoryMib: 16384 }, undefined]);
  expect(await ask('zonesOffering', 'm5.large', 'q9.huge')).toEqual([expect.arrayContaining([`${region}a`]), []]);
  // AWS keeps five addresses of each subnet for itself.
  expect(await ask('freeAddresses', SubnetId, 'subnet-00000000000000000')).toEqual([11, undefined]);
  expect((await preflight.spotPrices(prod, 'm5.large', 'linux'))[`${region}a`]).toBeGreaterThan(0);
  expect((await preflight.desiredHistory(prod, 'web')).slice(-3)).toEqual([null, 7, null]);
});

test('a role reaches another account, and leaves the group of the same name in this account alone', async ({
  empty: stage,
}) => {
  const roleArn = 'arn:aws:iam::222222222222:role/nodegroup-bot';
  const [here, there] = [await seed('main', ['api']), await seed('main', ['api'], roleArn)];
  const config = { policy: { name: 'main', roleArn, accountId: '222222222222' } };
  await stage.replica(config, { AWS_ENDPOINT_URL: endpoint });
  await stage.apply('scale prod/api min=2');
  expect([await here.sizesOf('api'), await there.sizesOf('api')]).toEqual(['0/0/6', '2/2/6']);

  const { stdout } = await runBin(['doctor'], { ...stage.environment(config), AWS_ENDPOINT_URL: endpoint });
  expect(stdout).toMatch(/in account 222222222222\n.*1 group: api\n.*every kind of read is allowed/);
});
