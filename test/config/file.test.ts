import { expect, test } from 'vitest';
import { loadConfig, parseConfig } from '../../src/config/file.ts';
import { MINUTE } from '../../src/core/duration.ts';

const CLEAN = `defaults:
  approvers: [U0AAAAAAA, S0BBBBBBB]
clusters:
  prod:
    region: eu-west-1
    accountId: "012345678901"
`;
const parse = (source) => parseConfig(source, 'nodegroup.yml');

test('defaults are filled in, and a cluster replaces a key whole', () => {
  const [prod, dev] = parse(
    `${CLEAN}  dev: { region: us-east-1, name: main, approvers: [S0CCCCCCC], approvals: 2, expiresAfter: 1h30m }`,
  ).clusters;
  expect(prod).toEqual({
    alias: 'prod',
    name: 'prod',
    region: 'eu-west-1',
    accountId: '012345678901',
    preflight: true,
    policy: {
      approvers: ['U0AAAAAAA', 'S0BBBBBBB'],
      approvals: 1,
      removalApprovals: 1,
      protect: [],
      expiresAfterMs: 30 * MINUTE,
      readOnly: false,
      requireReason: false,
      remindAfterMs: 5 * MINUTE,
      kubernetes: 'off',
      drainTimeoutMs: 10 * MINUTE,
      watch: true,
      groups: [],
    },
  });
  expect(dev).toMatchObject({
    name: 'main',
    policy: { approvers: ['S0CCCCCCC'], removalApprovals: 2, expiresAfterMs: 90 * MINUTE },
  });
});

test.for([
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR alone', CLEAN.replaceAll('\n', '\r')],
  ['no-break spaces', CLEAN.replaceAll(' ', '\u00a0')],
  ['a BOM', `\ufeff${CLEAN}`],
  ['an unquoted account id with a leading zero', CLEAN.replaceAll('"', '')],
  ['document markers and comments', `---\n# ours\n${CLEAN}...\n`],
  [
    'an anchor and a merge',
    `defaults: &usual\n  approvers: [U0AAAAAAA, S0BBBBBBB]\n${CLEAN.slice(CLEAN.indexOf('clusters'))}    <<: *usual\n`,
  ],
  [
    'JSON',
    '{"defaults":{"approvers":["U0AAAAAAA","S0BBBBBBB"]},"clusters":{"prod":{"region":"eu-west-1","accountId":"012345678901"}}}',
  ],
])('a file with %s reads the same', ([, source]) => {
  expect(parse(source)).toEqual(parse(CLEAN));
});

test.for([
  [`${CLEAN}    aprovals: 2`, 'line 7: clusters.prod.aprovals is not a key here. Did you mean approvals?'],
  [`${CLEAN}    approvals: two`, 'line 7: clusters.prod.approvals must be a whole number'],
  [
    `${CLEAN}    approvals: 2\n    removalApprovals: 1`,
    'line 8: clusters.prod.removalApprovals is 1, below approvals (2)',
  ],
  [`${CLEAN}    expiresAfter: 30`, 'line 7: clusters.prod.expiresAfter must be a number with a unit'],
  [`${CLEAN}    requesters: ["@sre"]`, 'line 7: clusters.prod.requesters.0 must be a Slack user ID'],
  [`${CLEAN}    requesters: []`, 'line 7: clusters.prod.requesters is empty'],
  [`${CLEAN}    readOnly: yes`, 'line 7: clusters.prod.readOnly must be true or false'],
  [`${CLEAN}    protect: [*-system]`, 'line 7: *-system names no earlier anchor. If it is a glob, put it in quotes'],
  [`${CLEAN}    protect:\n      - system, ingress`, 'line 8: clusters.prod.protect.0 must be one group name'],
  [`${CLEAN}    region: us-east-1`, 'line 7: Map keys must be unique'],
  [`${CLEAN}\tapprovals: 1`, 'line 7: Tabs are not allowed'],
  [`${CLEAN}  again: { name: prod, region: eu-west-1 }`, 'line 7: clusters.again is the same cluster as prod'],
  [`${CLEAN}    approvers: [U0AAAAAAA]\n    approvals: 2`, 'lists 1, but a change can need 2'],
  ['clusters:\n  prod: { region: eu-west-1 }', 'line 2: clusters.prod.approvers is missing'],
  [`${CLEAN}    kubernetes: false`, 'line 7: clusters.prod.kubernetes must be off, read or drain'],
  [`${CLEAN}    alerts: { after: 1m }`, 'line 7: clusters.prod.alerts.channel must be a Slack channel ID'],
  [
    `${CLEAN}    alerts: { channel: C0DDDDDDD }\n    watch: false`,
    'line 8: clusters.prod.watch is false, so the alerts',
  ],
  [CLEAN.replace('\n', '\n  watch: false\n  alerts: { channel: C0DDDDDDD }\n'), 'line 2: defaults.watch is false'],
  [`${CLEAN}    externalId: tenant`, 'line 7: clusters.prod.externalId is used only to assume a role'],
  [`${CLEAN}    groups:\n      gpu-*: { max: 8 }`, 'line 8: clusters.prod.groups.gpu-*.max is not a key here'],
  [`${CLEAN}    groups:\n      *-gpu: { owner: pulumi }`, /line 8: \*-gpu.* If it is a glob, put it in quotes/],
  [`${CLEAN}    groups:\n      a,b: { owner: pulumi }`, 'line 8: clusters.prod.groups.a,b must be one group name'],
  [`${CLEAN}  dev:`, 'line 7: clusters.dev.region is missing'],
  [`x-a: &a\n  aprovals: 2\n${CLEAN}    <<: *a`, 'line 2: clusters.prod.aprovals is not a key here'],
  [`x-a: &a\n  - "@sre"\n${CLEAN}    requesters: *a`, 'line 2: clusters.prod.requesters.0 must be'],
  ['', 'clusters must name at least one cluster'],
  [Buffer.from(`\ufeff${CLEAN}`, 'utf16le').toString(), 'UTF-8'],
])('mistake %# names the line, the key and the fix', ([source, message]) => {
  expect(() => parse(source)).toThrow(message);
});

test('a missing file says where to start', () => {
  expect(() => loadConfig('no-such.yml')).toThrow(/no-such\.yml.*nodegroup\.example\.yml/);
});

test('nodePools needs Kubernetes, except under defaults for a cluster that turns that off', () => {
  const config = (prod) => `defaults: { region: eu-west-1, approvals: 0, nodePools: true }\nclusters:\n  prod: ${prod}`;
  expect(() => parse(config('{}'))).toThrow(/nodePools.*needs kubernetes/);
  const changesPools = (level) => parse(config(`{ kubernetes: ${level} }`)).clusters[0].policy.nodePools;
  expect([changesPools('read'), changesPools('off')]).toEqual([true, undefined]);
});
