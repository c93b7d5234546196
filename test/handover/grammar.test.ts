import { expect, test } from 'vitest';
import { parseCommand } from '../../src/core/command/parse.ts';
import { DAY, HOUR } from '../../src/core/duration.ts';
import { plainText, refusalText } from '../../src/core/phrase.ts';

test.for([
  ['handover', undefined, undefined],
  ['Handover prod-*,!prod-eu since=12h', 'prod-*,!prod-eu', 12 * HOUR],
  ['handover since = 1 day prod', 'prod', DAY],
  ['handover since 12h.', undefined, 12 * HOUR],
  ['*handover prod*', 'prod', undefined],
])('%s', ([text, cluster, sinceMs]) => {
  const { command } = parseCommand(text, ['prod']);
  expect([command.verb, command.target?.cluster, command.sinceMs]).toEqual(['handover', cluster, sinceMs]);
});

test.for([
  ['handover 12h', 'Did you mean handover since=12h'],
  ['handovr prod sinse=12h', 'Did you mean handover prod since=12h'],
  ['handover since=15d', '14 days at most'],
  ['handover since=monday', 'must be a number with a unit'],
  ['handover prod/web', 'covers whole clusters'],
  ['status since=1h', 'I don\'t know "since="'],
])('%s is refused', ([text, words]) => {
  expect(plainText(refusalText(parseCommand(text, ['prod']).refusal))).toContain(words);
});
