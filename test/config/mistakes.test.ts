import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/file.ts';

const PROD = 'defaults: { approvers: [S0AAAAAAA] }\nclusters:\n  prod:\n    region: eu-west-1\n';
const parse = (source) => parseConfig(source, 'nodegroup.yml');
const clusters = (count, block) => Array.from({ length: count }, (_, c) => `  c${c}: ${block}`).join('\n');

function linesOf(source) {
  try {
    return parse(source);
  } catch (error) {
    return error.message.split('\n');
  }
}

test('numbers and flags may be in quotes, as templates write them', () => {
  const quoted = `maxGroupSize: "100"\n    approvals: '0'\n    readOnly: "false"\n    requireReason: "true"\n    groups: { gpu: { maxGroupSize: "8" } }`;
  expect(parse(`${PROD}    ${quoted}`)).toEqual(parse(`${PROD}    ${quoted.replace(/["']/g, '')}`));
});

test.for(['""', '"0"', '0', '"1.5"', '"-1"', '"1e3"', '"99999999999999999999"'])(
  'maxGroupSize: %s is refused',
  (value) => {
    expect(linesOf(`${PROD}    maxGroupSize: ${value}`)).toEqual([
      'nodegroup.yml, line 5: clusters.prod.maxGroupSize must be a whole number, 1 or more',
    ]);
  },
);

test.for(['*shared', '{ <<: *shared }'])('a typo that 1,000 clusters share through %s is one line', (block) => {
  expect(linesOf(`x-shared: &shared\n  aprovals: 2\nclusters:\n${clusters(1000, block)}`)).toEqual([
    expect.stringMatching(/line 2: clusters.c0.aprovals .* Did you mean approvals\? \(also in 999 other places/),
  ]);
});

test('a long list of mistakes is cut, and says by how many', () => {
  const lines = linesOf(`${PROD}${clusters(60, '{}')}`);
  expect([lines.length, lines.at(-1)]).toEqual([51, 'And 10 more mistakes.']);
});

test.for([
  ['brackets', `${PROD}x-deep: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /line 5: this is nested more than 100/],
  ['lists', `${PROD}x-deep:\n  ${'- '.repeat(20_000)}a`, /line 6: this is nested more than 100/],
  ['an anchor in itself', `${PROD}x-loop: &loop { <<: *loop }`, /an anchor includes itself/],
])('deep nesting of %s is named', ([, source, message]) => {
  expect(() => parse(source)).toThrow(message);
});
