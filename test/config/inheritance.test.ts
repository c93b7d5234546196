import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/file.ts';
import { MINUTE } from '../../src/core/duration.ts';

const roleArn = 'arn:aws:iam::111111111111:role/bot';
const clustersOf = (defaults, clusters, before = '') =>
  parseConfig(
    `${before}\ndefaults: { approvers: [S0BBBBBBB], region: eu-west-1, ${defaults} }\nclusters:\n  ${clusters.join('\n  ')}`,
    'nodegroup.yml',
  ).clusters;

test('a cluster with no keys takes everything from defaults', () => {
  const defaults = `roleArn: "${roleArn}", externalId: 0041, kubernetes: drain, drainTimeout: 2m, remindAfter: 1m,
    requireReason: true, owner: terraform, alerts: { channel: C0DDDDDDD, ignore: [007] }`;
  const inherited = {
    region: 'eu-west-1',
    roleArn,
    externalId: '0041',
    policy: {
      kubernetes: 'drain',
      drainTimeoutMs: 2 * MINUTE,
      remindAfterMs: MINUTE,
      requireReason: true,
      owner: 'terraform',
      alerts: { channel: 'C0DDDDDDD', afterMs: 5 * MINUTE, ignore: ['007'] },
    },
  };
  expect(clustersOf(defaults, ['a:', 'b: {}', 'c: { region: us-east-1, kubernetes: off }'])).toMatchObject([
    inherited,
    inherited,
    { region: 'us-east-1', policy: { kubernetes: 'off' } },
  ]);
});

test.for([
  ['alerts: { channel: C0DDDDDDD }', 'watch: false', [false, undefined]],
  ['alerts: { channel: C0DDDDDDD }', 'watch: true', [true, 'C0DDDDDDD']],
  ['watch: false', 'alerts: { channel: C0EEEEEEE }', [true, 'C0EEEEEEE']],
  ['watch: false', '', [false, undefined]],
])('under defaults of %s, a cluster with "%s" has the watch and alerts %j', ([defaults, own, expected]) => {
  const [{ policy }] = clustersOf(defaults, [`prod: { ${own} }`]);
  expect([policy.watch, policy.alerts?.channel]).toEqual(expected);
});

test("patterns keep the file's order, also as numbers, behind an anchor and under defaults", () => {
  const anchor = 'x-groups: &groups { "2*": { owner: a }, 2024: { maxGroupSize: 8 }, x-*: { owner: b }, 7: {} }';
  const groups = [
    { pattern: '2*', owner: 'a' },
    { pattern: '2024', maxGroupSize: 8 },
    { pattern: 'x-*', owner: 'b' },
    { pattern: '7' },
  ];
  const clusters = clustersOf('groups: *groups', ['a:', 'b: { <<: { groups: *groups } }', 'c: { groups: {} }'], anchor);
  expect(clusters.map(({ policy }) => policy.groups)).toEqual([groups, groups, []]);
});

test('an x- key is ignored in a block, and is still a name under clusters', () => {
  expect(clustersOf('x-note: 1', ['x-ray: { x-note: [1] }']).map(({ alias }) => alias)).toEqual(['x-ray']);
});
