// What the bot reads about instances and new nodes, and how it terminates, through the real SDK.
import { expect, onTestFinished, test } from 'vitest';
import { capacityOf, instancesOf } from '../../src/aws/asg.ts';
import { awsFleet } from '../../src/aws/fleet.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { startAws } from '../../src/sandbox/aws/server.ts';

const cluster = { alias: 'prod', name: 'prod', region: 'eu-west-1' };

async function managedGroup(sizes, traits = {}) {
  const cloud = new Cloud(Date.now, { terminateMs: 60_000 });
  const group = cloud.managedGroup('prod/web', sizes, traits);
  const aws = await startAws(cloud);
  onTestFinished(aws.stop);
  const fleet = awsFleet({ override: aws.override });
  const read = async () => (await fleet.read(cluster, [{ kind: 'managed', name: 'web', shortNames: [] }]))[0].group;
  return { group, fleet, read };
}

test.each([
  ['Pending:Wait', 'launching', 1],
  ['InService', 'in-service', 1],
  ['ReplacingRootVolume:Wait', 'unknown', 1],
  ['Quarantined', 'unknown', 1],
  ['NotInventedYet', 'unknown', 1],
  ['EnteringStandby', 'standby', 0],
  ['Terminating:Wait', 'leaving', 0],
  ['Detached', 'leaving', 0],
  ['Warmed:Pending', 'leaving', 0],
])('an instance in %s is %s, and fills %i slots', (LifecycleState, state, started) => {
  const asg = { Instances: [{ InstanceId: 'i-1', LifecycleState }] };
  expect([instancesOf(asg)[0].state, capacityOf(asg).started]).toEqual([state, started]);
});

test('an instance whose root volume is being replaced is no empty slot', async () => {
  const { group, read } = await managedGroup('1/3/5');
  group.replaceRootVolume(group.machines[0].id);
  expect((await read()).capacity).toMatchObject({ inService: 2, started: 3 });
});

test('a termination that keeps desired works at min, and a new instance starts in the emptiest zone', async () => {
  const { group, fleet } = await managedGroup('3/3/3');
  const { id, zone } = group.machines[1];
  const terminate = (more) =>
    fleet.terminate(cluster, { instance: id, deadline: Date.now() + 10_000, ...more }, { user: 'U1', request: 'r' });
  expect(await terminate({})).toMatchObject({ kind: 'refused' });
  expect(await terminate({ keepsDesired: true })).toMatchObject({ kind: 'accepted' });
  expect([group.sizes, group.machines[1].state]).toEqual(['3/3/3', 'Terminating']);
  expect(group.launches).toMatchObject([{ zone }]);
});

test.each([
  ['AL2023_ARM_64_STANDARD', 'linux', 'arm64'],
  ['BOTTLEROCKET_x86_64_NVIDIA', 'linux', 'amd64'],
  ['WINDOWS_CORE_2022_x86_64', 'windows', 'amd64'],
  ['CUSTOM', undefined, undefined],
])('a group of %s declares %s and %s', async (amiType, os, arch) => {
  const { read } = await managedGroup('0/0/3', { eks: { amiType, capacityType: 'SPOT' } });
  expect((await read()).declared.labels).toEqual({
    'kubernetes.io/os': os,
    'kubernetes.io/arch': arch,
    'eks.amazonaws.com/capacityType': 'SPOT',
  });
});
