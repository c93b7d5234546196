// The lines on a card, from a plan and what was read.
import { expect, test } from 'vitest';
import { launchSpecOf } from '../../src/aws/launch-spec.ts';
import { afterPreflight, preflightDueAt, preflightLines } from '../../src/core/card/preflight.ts';
import { formatDollars } from '../../src/core/cost/cost.ts';
import { ALL_ON_DEMAND, ALL_SPOT } from '../../src/core/cost/launch.ts';
import { DAY, HOUR, MINUTE, NEVER } from '../../src/core/duration.ts';
import { plainText } from '../../src/core/phrase.ts';
import { averageNodeOf, launchOfNode } from '../../src/core/preflight/pool-cost.ts';
import { quotaOf } from '../../src/core/preflight/quota-codes.ts';
import { sparkline } from '../../src/core/preflight/sparkline.ts';
import { brokenLimitOf } from '../../src/sandbox/slack/limits.ts';
import { renderCard } from '../../src/slack/cards/card.ts';
import { liveAt, NOW, requestFor } from '../support/requests.ts';

const [STANDARD, STANDARD_SPOT, GPU] = ['L-1216C47A', 'L-34B43A08', 'L-DB2E81BA'];
const PRICES = {
  'm6i.large': { size: { vcpus: 2, memoryMib: 8192 }, onDemand: 0.1, spot: { a: 0.03, b: 0.04, elsewhere: 9 } },
  'm6i.xlarge': { size: { vcpus: 4, memoryMib: 16384 }, onDemand: 0.25, spot: {} },
  'g5.xlarge': { size: { vcpus: 4, memoryMib: 16384 }, onDemand: 1 },
};
const free = (vcpus, code = STANDARD) => ({ quotas: { [code]: { limit: 100, used: 100 - vcpus } } });

/** A live group. `types` are names, or a name with a weight, as in `m6i.large*2`. */
function group(sizes, { name = 'web', types = ['m6i.large'], account = '1', region = 'eu-west-1', ...rest } = {}) {
  const live = liveAt(sizes, { name });
  const launch = {
    types: types.map((type) => type.split('*')).map(([name, weight]) => ({ name, weight: weight && Number(weight) })),
    ...{ unit: 'nodes', onDemand: ALL_ON_DEMAND, os: 'linux', zones: ['a', 'b'], subnets: ['sub-a', 'sub-b'], ...rest },
  };
  return { ...live, ref: { ...live.ref, account, region, launch } };
}

const readingOf = (request, facts, at = NOW) => ({
  at,
  revision: request.revision,
  groups: Object.fromEntries(
    request.changes.map(({ resource, preview }) => [
      resource.id,
      { prices: PRICES, desired: preview.before.desired, ...facts },
    ]),
  ),
});

function checked(groups, asked, facts = {}, timing = {}) {
  const request = requestFor([groups].flat(), asked, timing);
  return afterPreflight(request, readingOf(request, facts)).state;
}
const textOf = (request, ...codes) =>
  preflightLines(request)
    .filter(({ code }) => codes.includes(code))
    .map(({ text }) => plainText(text))
    .join('\n');
const costOf = (...args) => textOf(checked(...args), 'cost');
const verdictOf = (...args) => textOf(checked(...args), 'obstacle', 'no-obstacle');

test.each([
  ['new nodes', {}, { min: 7 }, 'Costs $0.40 an hour, $292 a month (On-Demand list price).'],
  ['a higher max', {}, { max: 19 }, 'The higher max can add up to $1.00 an hour, $730 a month (On-Demand list price).'],
  ['both, with no node counted twice', {}, { min: 10, max: 12 }, /^Costs \$0.70 .* can add up to \$0.20 an hour/],
  ['a removal', {}, { desired: 1 }, 'Saves $0.20 an hour, $146 a month (On-Demand list price).'],
  ['a lower max that removes nothing', {}, { max: 5 }, /^$/],
  ['several types', { types: ['m6i.large', 'm6i.xlarge'] }, { min: 5 }, 'Costs $0.20–$0.50 an hour, $146–$365 a month'],
  ['a saving on several types', { types: ['m6i.large', 'm6i.xlarge'] }, { desired: 2 }, 'Saves $0.10–$0.25 an hour'],
  ["Spot in the group's zones", { onDemand: ALL_SPOT }, { min: 5 }, /^Costs \$0.06–\$0.08 .*\(current Spot price\)/],
  ['a type not sold as Spot', { onDemand: ALL_SPOT, types: ['m6i.large', 'm6i.xlarge'] }, { min: 4 }, '$0.03–$0.04'],
  ['a Spot price that is unread', { onDemand: ALL_SPOT, types: ['m6i.large', 'g5.xlarge'] }, { min: 4 }, /^$/],
  ['an On-Demand base, then Spot', { onDemand: { base: 4, percent: 0 } }, { min: 6 }, 'Costs $0.16–$0.18 an hour'],
  ['half On-Demand', { onDemand: { base: 0, percent: 50 } }, { min: 7 }, /\$0.26–\$0.28 .*list price and current Spot/],
  ['one type without a price', { types: ['m6i.large', 'q9.huge'] }, { min: 7 }, /^$/],
  ['no known type', { types: [] }, { min: 7 }, /^$/],
  ['weights', { unit: 'weighted', types: ['m6i.large*1', 'm6i.xlarge*3'] }, { min: 9 }, 'Costs $0.50–$0.60 an hour'],
  ['a weight that is not known', { unit: 'weighted' }, { min: 9 }, /^$/],
  ['vCPU units that the running instances cover', { unit: 'vcpu' }, { min: 4 }, /^$/],
  ['a Capacity Block', { isCapacityBlock: true }, { min: 7 }, /^$/],
])('the cost of %s', (_, launch, asked, expected) => {
  expect(costOf(group('1/3/9', launch), asked)).toMatch(expected);
});

test('a timed change has its cost in all, counted from its start', () => {
  const web = group('1/3/9');
  expect(costOf(web, { min: 8 }, {}, { forMs: 14 * HOUR })).toMatch('Costs $7.00 in all for 14h, at $0.50 an hour');
  const tomorrow = { startsAt: NOW + DAY, endsAt: NOW + DAY + 2 * HOUR };
  expect(costOf(web, { max: 19 }, {}, tomorrow)).toMatch('up to $2.00 in all for 2h');
});

test('a change that takes over a longer timer is priced until that end', () => {
  const request = checked(group('1/3/9'), { min: 8 }, {}, { forMs: HOUR });
  const [change] = request.changes;
  const promisedRestores = change.promisedRestores.map((restore) => ({ ...restore, at: NOW + 6 * HOUR }));
  expect(textOf({ ...request, changes: [{ ...change, promisedRestores }] }, 'cost')).toMatch('$3.00 in all for 6h');
});

test("a NodePool's higher limit is priced in its average nodes", () => {
  const node = (type, capacityType) => ({
    prices: PRICES,
    launch: launchOfNode({
      labels: {
        'node.kubernetes.io/instance-type': type,
        'karpenter.sh/capacity-type': capacityType,
        'topology.kubernetes.io/zone': 'a',
      },
    }),
  });
  const costWith = (nodes, cpu) => {
    const request = checked(group('1/3/9'), { min: 4 }, { averageNode: averageNodeOf(nodes) });
    const [change] = request.changes;
    const resource = { ...change.resource, kind: 'node-pool', nodeSize: { cpu: 3 } };
    const preview = { before: { cpu: 30 }, after: { cpu }, removed: 0 };
    return textOf({ ...request, changes: [{ ...change, resource, preview }] }, 'cost');
  };
  const nodes = [node('m6i.large', 'spot'), node('m6i.xlarge', 'on-demand')];
  expect(costWith(nodes, 60)).toMatch('The higher limit can add up to $1.40 an hour, $1,022 a month');
  const unpriced = [...nodes, node('q9.huge', 'on-demand')];
  expect([costWith(nodes, 9), costWith([], 60), costWith(unpriced, 60)]).toEqual(['', '', '']);
});

test('slots that never started save nothing', () => {
  const short = { ...group('0/6/9'), capacity: { inService: 3, started: 3, largestInstance: 1 } };
  expect(costOf(short, { desired: 2 })).toMatch('Saves $0.10 an hour');
});

test('several groups get one total, which names what it leaves out', () => {
  const groups = [group('1/3/9'), group('1/6/9', { name: 'api' }), group('1/1/9', { name: 'ml', types: ['q9.huge'] })];
  expect(costOf(groups, { desired: 5 })).toBe(
    'Costs $0.10 an hour, $73.00 a month (On-Demand list price). That leaves out prod/ml, for which I have no price.',
  );
});

test.each([
  [0.0042, '$0.0042'],
  [0.384, '$0.38'],
  [99.999, '$100'],
  [12345.6, '$12,346'],
])('%d dollars are %s', (amount, text) => expect(formatDollars(amount)).toBe(text));

test.each([
  ['im4gn.large', 'on-demand', STANDARD],
  ['t3.large', 'spot', STANDARD_SPOT],
  ['inf2.xlarge', 'on-demand', 'L-1945791B'],
  ['trn1.2xlarge', 'on-demand', 'L-2C3B7624'],
  ['u-6tb1.metal', 'on-demand', 'L-43DA4232'],
  ['hpc7g.4xlarge', 'spot', undefined],
  ['mac2.metal', 'on-demand', undefined],
])('%s as %s counts towards %s', (type, option, code) => expect(quotaOf(type, option)?.code).toBe(code));

const CLEAR = 'Checked: vCPU quota. AWS may still be out of capacity.';
const [LARGE_OR_XLARGE, CPU_OR_GPU] = [
  ['m6i.large', 'm6i.xlarge'],
  ['m6i.large', 'g5.xlarge'],
];

test.each([
  ['an exact fit', {}, { min: 7 }, free(8), CLEAR],
  [
    'one vCPU too few',
    {},
    { min: 7 },
    free(7),
    /^The new nodes need 8 vCPUs, .* Standard quota in eu-west-1 has 7 of 100 free/,
  ],
  ['a usage above the quota', {}, { min: 4 }, free(-20), 'has 0 of 100 free'],
  [
    'a max that cannot be reached',
    {},
    { min: 4, max: 10 },
    free(8),
    /^Reaching the new max needs 14 vCPUs[^.]*\.[^.]*\.$/,
  ],
  [
    'new nodes and a max that both miss',
    {},
    { min: 8, max: 10 },
    free(8),
    /^The new nodes need 10 vCPUs[^.]*\.[^.]*\.$/,
  ],
  ['no usage', {}, { min: 9 }, {}, /^$/],
  ['an unknown size', { types: ['m9.huge'] }, { min: 9 }, free(0), /^$/],
  ['Spot, which has its own quota', { onDemand: ALL_SPOT }, { min: 7 }, free(0), /^$/],
  ['a full Spot quota', { onDemand: ALL_SPOT }, { min: 7 }, free(0, STANDARD_SPOT), 'the Spot Standard quota'],
  ['types of which only the smaller fits', { types: LARGE_OR_XLARGE }, { min: 7 }, free(8), /^$/],
  ['types of which none fits', { types: LARGE_OR_XLARGE }, { min: 7 }, free(7), 'need at least 8 vCPUs'],
  ['types under different quotas', { types: CPU_OR_GPU }, { min: 7 }, free(0), /^$/],
  ['weights', { unit: 'weighted', types: ['m6i.xlarge*3'] }, { min: 9 }, free(7), 'need 8 vCPUs'],
  ['a Capacity Block', { isCapacityBlock: true }, { min: 7 }, free(0), /^$/],
  ['nodes that the autoscaler has started since', {}, { min: 7 }, { ...free(2), desired: 6 }, CLEAR],
  ['a group that could not be read again', {}, { min: 7 }, { ...free(0), desired: undefined }, /^$/],
  ['a removal', {}, { desired: 1 }, free(0), /^$/],
])('the quota, with %s', (_, launch, asked, facts, expected) => {
  expect(verdictOf(group('1/3/9', launch), asked, facts)).toMatch(expected);
});

test.each([
  ['the same quota', {}, /^The new nodes need 16 vCPUs/],
  ['another account', { account: '2' }, CLEAR],
  ['another region', { region: 'us-east-1' }, CLEAR],
  ['a quota that is not known', { types: ['g5.xlarge'] }, /^$/],
])('two groups that each fit, the second with %s', (_, second, expected) => {
  expect(verdictOf([group('1/3/9'), group('1/3/9', { name: 'api', ...second })], { min: 7 }, free(10))).toMatch(
    expected,
  );
});

test('the nodes that the same card removes make room', () => {
  const groups = [group('1/1/9'), group('1/7/9', { name: 'api' })];
  expect(verdictOf(groups, { desired: 5 }, free(4))).toBe('');
  expect(verdictOf(groups, { desired: 5 }, free(3))).toMatch('need 4 vCPUs more than this frees');
});

test.each([
  ['eu-west-1', 'https://eu-west-1.console.aws.amazon.com/servicequotas/home/services/ec2/quotas/L-DB2E81BA'],
  ['cn-north-1', 'https://cn-north-1.console.amazonaws.cn/'],
  ['us-iso-east-1', 'Raise quota L-DB2E81BA'],
])("the quota's page in %s", (region, expected) => {
  const request = checked(group('1/3/9', { region, types: ['g5.xlarge'] }), { min: 7 }, free(0, GPU));
  expect(JSON.stringify(preflightLines(request))).toContain(expected);
});

const addresses = (a, b) => ({ freeAddresses: { 'sub-a': a, 'sub-b': b } });

test.each([
  ['one full subnet beside one with room', {}, addresses(0, 4), /^Checked: subnet addresses\./],
  ['too few in all', {}, addresses(1, 2), 'need 4 addresses, but sub-a, sub-b have 3 free'],
  ['a subnet that is unread', {}, addresses(0, undefined), /^$/],
  ['a zone without the type', {}, { offerings: { 'm6i.large': ['a'] } }, /^b does not offer m6i.large, so prod\/web/],
  [
    'a type for each zone',
    { types: CPU_OR_GPU },
    { offerings: { 'm6i.large': ['a'], 'g5.xlarge': ['b'] } },
    'Checked: zones.',
  ],
  ['offerings that are partly unread', { types: CPU_OR_GPU }, { offerings: { 'm6i.large': ['a'] } }, /^$/],
  ['a type that EC2 does not know', { types: ['q9.huge'] }, { offerings: { 'q9.huge': [] } }, /^$/],
])('subnets and zones, with %s', (_, launch, facts, expected) => {
  expect(verdictOf(group('1/3/9', launch), { min: 7 }, facts)).toMatch(expected);
});

test('groups that share their subnets are added up', () => {
  const groups = [group('1/3/9'), group('1/3/9', { name: 'api', subnets: ['sub-a'] })];
  expect(verdictOf(groups, { min: 7 }, addresses(4, 3))).toMatch(
    /^The new nodes need 8 addresses, but sub-a, sub-b have 7/,
  );
});

test.each([1, 30])('%i groups with every obstacle get three lines, and their card fits', (count) => {
  const groups = Array.from({ length: count }, (_, i) =>
    group('1/3/9', { name: `g${i}`.padEnd(200, 'x'), account: `${i}`, subnets: ['sub-a'] }),
  );
  const facts = { ...free(0), ...addresses(0), offerings: { 'm6i.large': [] }, history: [1, 2] };
  const request = checked(groups, { min: 7, max: 20 }, facts);
  expect(preflightLines(request).map(({ code }) => code)).toEqual(['cost', 'obstacle', 'obstacle']);
  expect(brokenLimitOf(renderCard(request, { command: '/nodegroup', workspaceUrl: '' }, NOW))).toBeUndefined();
});

test.each([
  [[0, 1, 50, 100, null], '▁▂▅█· peak 100'],
  [[0, 0], '▁▁ peak 0'],
])('the sparkline of %j', (history, text) => expect(plainText(sparkline(history).text)).toContain(text));

test('an approved start is due a day and 15 minutes before, and a revised card at once', () => {
  const startsAt = NOW + 3 * DAY;
  const pending = { ...checked(group('1/3/9'), { min: 7 }, {}, { startsAt }), card: { channel: 'C', ts: '1' } };
  const dueAfter = (at) =>
    preflightDueAt(afterPreflight({ ...pending, state: 'scheduled' }, readingOf(pending, {}, at)).state, at);
  expect([NOW, startsAt - DAY, startsAt - 15 * MINUTE].map(dueAfter)).toEqual([
    startsAt - DAY,
    startsAt - 15 * MINUTE,
    NEVER,
  ]);
  expect(preflightDueAt(pending, NOW)).toBe(NEVER);
  expect(preflightDueAt({ ...pending, revision: 2 }, NOW)).toBe(NOW);
  expect(preflightDueAt({ ...pending, revision: 2, card: { channel: 'C' } }, NOW)).toBe(NEVER);
});

test.each([
  ['one that was on the card', [free(0), free(1)], [0]],
  ['a new one, once', [free(50), free(0), free(0)], [1, 0]],
  ['one that could not be checked in between', [free(0), {}, free(0)], [0, 0]],
  ['one that went and came back', [free(0), free(50), free(0)], [0, 1]],
  ['another kind beside a known one', [free(0), { ...free(0), ...addresses(0, 0) }], [1]],
])('what the thread of an approved start hears of %s', (_, [first, ...later], expected) => {
  let request = { ...checked(group('1/3/9'), { min: 7 }, first, { startsAt: NOW + 3 * DAY }), state: 'scheduled' };
  const heard = later.map((facts) => {
    const { state, notices = [] } = afterPreflight(request, readingOf(request, facts));
    request = state;
    return notices.length;
  });
  expect(heard).toEqual(expected);
});

test("a group's types come from its overrides, then its instances, then EKS", () => {
  const Instances = [{ InstanceType: 'old.large' }, { InstanceType: 'old.large' }];
  const MixedInstancesPolicy = { LaunchTemplate: { Overrides: [{ InstanceType: 'new.large' }] } };
  const typesOf = (asg) => launchSpecOf(asg, {}, { instanceTypes: ['eks.large'] }).types.map(({ name }) => name);
  expect([{ MixedInstancesPolicy, Instances }, { Instances }, {}].map(typesOf)).toEqual([
    ['new.large'],
    ['old.large'],
    ['eks.large'],
  ]);
});
