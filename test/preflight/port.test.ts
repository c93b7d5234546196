// The preflight port and its caches, through the real SDK.
import { expect, onTestFinished, test } from 'vitest';
import { awsAccess } from '../../src/aws/access.ts';
import { awsFleet } from '../../src/aws/fleet.ts';
import { awsPreflight } from '../../src/aws/preflight/preflight.ts';
import { formatCost, hourlyCost } from '../../src/core/cost/cost.ts';
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { subnetIn } from '../../src/sandbox/aws/ec2-api.ts';
import { startAws } from '../../src/sandbox/aws/server.ts';
import { readPrices } from '../../src/workflow/cost/price.ts';
import { awsError } from '../support/faults.ts';
import { clusterWith } from '../support/groups.ts';

const STANDARD = 'L-1216C47A';
const prod = clusterWith();

async function sandbox() {
  const time = { now: Date.now() };
  const cloud = new Cloud(() => time.now);
  const aws = await startAws(cloud);
  onTestFinished(aws.stop);
  const options = { override: aws.override };
  const preflight = awsPreflight(awsAccess(options), cloud.now);
  const count = (action) => aws.traffic.calls.filter((call) => call.action === action).length;
  return { time, cloud, traffic: aws.traffic, preflight, count, fleet: awsFleet(options) };
}

/** Asks every question once. */
const askAll = (preflight, cluster = prod, asgName = 'web') =>
  Promise.all([
    preflight.instanceSize(cluster, 'm6i.large'),
    preflight.onDemandPrice(cluster, 'm6i.large', 'linux'),
    preflight.spotPrices(cluster, 'm6i.large', 'linux'),
    preflight.zonesOffering(cluster, 'm6i.large'),
    preflight.freeAddresses(cluster, subnetIn('a')),
    preflight.quotaUsage(cluster, STANDARD),
    preflight.desiredHistory(cluster, asgName),
  ]);
const NOTHING = Array(7).fill(undefined);

test.each([
  ['On-Demand', {}, 4, '$0.40'],
  ['Spot', { eks: { capacityType: 'SPOT' } }, 4, '$0.16'],
  ['Windows', { eks: { amiType: 'WINDOWS_CORE_2022_x86_64' } }, 4, '$0.80'],
  ['Windows Spot', { eks: { amiType: 'WINDOWS_CORE_2022_x86_64', capacityType: 'SPOT' } }, 4, '$0.56'],
  ['weighted', { weight: 4 }, 8, '$0.20'],
  ['vCPU', { capacityType: 'vcpu', weight: 2 }, 8, '$0.40'],
  ['memory', { capacityType: 'memory-mib', weight: 8192 }, 16384, '$0.20'],
  ['a Capacity Block', { eks: { capacityType: 'CAPACITY_BLOCK' } }, 4, undefined],
  ['a type without a price', { instanceType: 'q9.huge' }, 4, undefined],
])('the price of nodes: %s', async (_, traits, count, expected) => {
  const { cloud, preflight, fleet } = await sandbox();
  cloud.managedGroup('prod/web', '1/4/9', traits);
  const [{ group }] = await fleet.read(prod, [{ kind: 'managed', name: 'web', shortNames: [] }]);
  const { launch } = group.ref;
  const cost = hourlyCost(launch, { from: 0, to: count }, await readPrices({ preflight }, prod, launch));
  expect(cost && formatCost(cost)).toBe(expected);
});

test('every question is answered', async () => {
  const { cloud, preflight } = await sandbox();
  cloud.selfManagedGroup('prod/web', '1/3/9', { desiredHistory: [5, 3] });
  cloud.vcpuQuotas.set(STANDARD, 64);
  cloud.freeAddresses.set('eu-west-1a', 7);
  cloud.notOffered.add('m6i.large eu-west-1c');
  expect(await askAll(preflight)).toEqual([
    { vcpus: 2, memoryMib: 8192 },
    0.1,
    { 'eu-west-1a': 0.04, 'eu-west-1b': 0.04 },
    ['eu-west-1a', 'eu-west-1b'],
    7,
    { limit: 64, used: 6 },
    [...Array(22).fill(null), 5, 3],
  ]);
});

test('a default quota and a quota without usage are not known', async () => {
  const { cloud, preflight } = await sandbox();
  cloud.managedGroup('prod/web', '1/3/9');
  cloud.vcpuQuotas.set('L-DB2E81BA', 8);
  expect(await preflight.quotaUsage(prod, STANDARD)).toBeUndefined();
  expect(await preflight.quotaUsage(prod, 'L-DB2E81BA')).toBeUndefined();
});

test('prices and types are kept for 12 hours, quotas for 10 minutes, usage and subnets for one', async () => {
  const { time, cloud, preflight, count } = await sandbox();
  cloud.vcpuQuotas.set(STANDARD, 64);
  const start = time.now;
  const callsAfter = async (ms) => {
    time.now = start + ms;
    await Promise.all([askAll(preflight), askAll(preflight)]);
    return ['GetProducts', 'DescribeInstanceTypes', 'GetServiceQuota', 'DescribeSubnets', 'GetMetricStatistics'].map(
      count,
    );
  };
  expect(await callsAfter(0)).toEqual([1, 1, 1, 1, 2]);
  expect(await callsAfter(MINUTE - 1)).toEqual([1, 1, 1, 1, 2]);
  expect(await callsAfter(MINUTE)).toEqual([1, 1, 1, 2, 4]);
  expect(await callsAfter(10 * MINUTE)).toEqual([1, 1, 2, 3, 6]);
  expect(await callsAfter(12 * HOUR)).toEqual([2, 2, 3, 4, 8]);
});

test('many types take one call to EC2, and an unknown one spoils no other', async () => {
  const { preflight, count } = await sandbox();
  const sizes = await Promise.all(
    ['m6i.large', 'q9.huge', 'g5.xlarge'].map((type) => preflight.instanceSize(prod, type)),
  );
  expect([sizes.map((size) => size?.vcpus), count('DescribeInstanceTypes')]).toEqual([[2, undefined, 4], 1]);
});

test.each([
  ['DescribeInstanceTypes', 'UnauthorizedOperation', (preflight, type) => preflight.instanceSize(prod, type)],
  ['GetProducts', 'AccessDeniedException', (preflight, type) => preflight.onDemandPrice(prod, type, 'linux')],
])('a denied %s is not tried again for an hour', async (action, code, ask) => {
  const { time, traffic, preflight, count } = await sandbox();
  traffic.intercept(action, awsError(code, 'Not authorized', 403));
  expect(await ask(preflight, 'm6i.large')).toBeUndefined();
  time.now += HOUR - 1;
  expect([await ask(preflight, 'g5.xlarge'), count(action)]).toEqual([undefined, 1]);
  time.now += 1;
  expect(await ask(preflight, 'm6i.large')).toBeDefined();
});

test('a refused AssumeRole is no denial of the call', async () => {
  const { traffic, preflight } = await sandbox();
  const away = clusterWith({ roleArn: 'arn:aws:iam::222222222222:role/nodegroup-bot' });
  traffic.intercept('AssumeRole', awsError('AccessDenied', 'Not authorized', 403));
  expect(await preflight.instanceSize(away, 'm6i.large')).toBeUndefined();
  // The SDK itself repeats the refusal for a few seconds.
  await expect.poll(() => preflight.instanceSize(away, 'm6i.large'), { timeout: 30_000 }).toMatchObject({ vcpus: 2 });
});

test('a throttled call is tried again, and a failure is not kept', async () => {
  const { traffic, preflight } = await sandbox();
  traffic.intercept('GetProducts', awsError('ThrottlingException', 'Rate exceeded'));
  expect(await preflight.onDemandPrice(prod, 'm6i.large', 'linux')).toBe(0.1);
  traffic.intercept('GetProducts', awsError('InternalErrorException', 'Try later', 500));
  expect(await preflight.onDemandPrice(prod, 'g5.xlarge', 'linux')).toBeUndefined();
  expect(await preflight.onDemandPrice(prod, 'g5.xlarge', 'linux')).toBe(1.1);
});

test.each([
  '',
  '{}',
  '<html><body>Sign in to the proxy</body></html>',
  '{"PriceList":["{"],"Quota":{"Value":-1},"Datapoints":[{"Timestamp":1,"Maximum":"NaN"}]}',
])('the answer %j gives nothing', async (body) => {
  const { traffic, preflight } = await sandbox();
  await askAll(preflight, clusterWith({ region: 'us-east-2' }));
  for (const { action } of traffic.calls) traffic.intercept(action, () => ({ status: 200, body }));
  expect(await askAll(preflight)).toEqual(NOTHING);
});

test('a reply without a price list is not kept, and datapoints of another day are no history', async () => {
  const { traffic, preflight } = await sandbox();
  traffic.intercept('GetProducts', () => ({ status: 200, body: '{}' }));
  traffic.intercept('GetMetricStatistics', () => ({
    status: 200,
    body: '{"Datapoints":[{"Timestamp":1,"Maximum":5}]}',
  }));
  expect(await preflight.desiredHistory(prod, 'web')).toBeUndefined();
  expect(await preflight.onDemandPrice(prod, 'g5.xlarge', 'linux')).toBeUndefined();
  expect(await preflight.onDemandPrice(prod, 'g5.xlarge', 'linux')).toBe(1.1);
});

test('preflight: false makes no call', async () => {
  const { traffic, preflight } = await sandbox();
  expect([await askAll(preflight, clusterWith({ preflight: false })), traffic.calls]).toEqual([NOTHING, []]);
});

test.each([
  ['ap-southeast-2', ['ap-south-1'], 1],
  ['sa-east-1', ['us-east-1'], 1],
  ['us-gov-west-1', [], 1],
  ['cn-north-1', [], 0],
])('for %s, Pricing is asked in %j, and Spot prices %i times', async (region, regions, spotCalls) => {
  const { traffic, preflight, count } = await sandbox();
  await askAll(preflight, clusterWith({ region }));
  expect(traffic.calls.filter(({ service }) => service === 'pricing').map((call) => call.region)).toEqual(regions);
  expect(count('DescribeSpotPriceHistory')).toBe(spotCalls);
});
