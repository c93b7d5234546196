import { expect, test } from 'vitest';
import { nearest, resolveGroups, shortNamesOf } from '../../src/core/names.ts';

const GENERAL = 'general-20260505082734383300000010';
const entries = [
  ['web'],
  ['Web'],
  ['web-20260505082734383300000011'],
  [GENERAL],
  ['gpu2026050508273438330000000a'],
  ['stack-Asg-1X', 'batch'],
].map(([name, tag]) => ({ kind: 'managed', name, shortNames: shortNamesOf(name, tag) }));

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
  const { groups, refusal } = resolveGroups('prod', entries, typed, String);
  expect(refusal?.code ?? groups.map(({ name }) => name)).toEqual(expected);
});

test('the label of each group leads back to it alone', () => {
  for (const { name, label } of resolveGroups('prod', entries, ['*'], String).groups) {
    expect(resolveGroups('prod', entries, [label], String).groups).toMatchObject([{ name }]);
  }
});

test('a typo gets a guess, and another short word gets none', () => {
  const guesses = ['prdo', 'dve', 'de', 'web'].map((typed) => nearest(typed, ['prod', 'dev']));
  expect(guesses).toEqual(['prod', 'dev', 'dev', undefined]);
});
