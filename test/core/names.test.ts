import { expect, test } from 'vitest';
import { nearest, shortNamesOf } from '../../src/core/names.ts';
import { resolveMembers } from '../../src/core/target/members.ts';

const GENERAL = 'general-20260505082734383300000010';
const entries = [
  ['web'],
  ['Web'],
  ['web-20260505082734383300000011'],
  [GENERAL],
  ['gpu2026050508273438330000000a'],
  ['stack-Asg-1X', 'batch'],
].map(([name, tag]) => ({ kind: 'managed', name, shortNames: shortNamesOf(name, tag) }));

function resolve(names) {
  const { members, refusal } = resolveMembers(
    [{ cluster: { alias: 'prod' }, entries }],
    { cluster: 'prod', names },
    String,
  );
  return { groups: members?.map(({ locator }) => locator), refusal };
}

test.for([
  [['web'], ['web']],
  [['Web'], ['Web']],
  [['WEB'], 'ambiguous-group'],
  [['general'], [GENERAL]],
  [['GENERAL'], [GENERAL]],
  [['gpu'], ['gpu2026050508273438330000000a']],
  [
    ['batch', 'prod/web', 'batch'],
    ['stack-Asg-1X', 'web'],
  ],
  [['*ral'], [GENERAL]],
  [['gen'], 'unknown-group'],
  [['w.b'], 'unknown-group'],
])('%j resolves to %j', ([typed, expected]) => {
  const { groups, refusal } = resolve(typed);
  expect(refusal?.code ?? groups.map(({ name }) => name)).toEqual(expected);
});

test('the label of each group leads back to it alone', () => {
  for (const { name, label } of resolve(['*']).groups) {
    expect(resolve([label]).groups).toMatchObject([{ name }]);
  }
});

test('a typo gets a guess, and another short word gets none', () => {
  const guesses = ['prdo', 'dve', 'de', 'web'].map((typed) => nearest(typed, ['prod', 'dev']));
  expect(guesses).toEqual(['prod', 'dev', 'dev', undefined]);
});
