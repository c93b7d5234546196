import { expect, test } from 'vitest';
import { say } from '../../src/core/phrase.ts';
import { bold, markup, nameShortener, shorten } from '../../src/slack/text.ts';

const STYLE = { command: '/nodegroup', workspaceUrl: 'https://sandbox.invalid/' };

test.for([
  ['<!channel> & <https://a.invalid|b>', '&lt;!channel&gt; &amp; &lt;https://a.invalid|b&gt;'],
  ['a *big* and _odd one_ ~too~', 'a `*big*` and `_odd` one_ `~too~`'],
  ['web-*,api-*', '`web-*,api-*`'],
  ['web-* and not_in_channel', 'web-* and not_in_channel'],
  ['a ` tick', "a ' tick"],
])('%s stays text', ([text, expected]) => {
  expect(markup(say`${text}`, STYLE)).toBe(expected);
});

test('a glob or a schedule keeps its stars', () => {
  expect([bold('prod/web-*'), markup(say`${{ literal: '0 20 * * *' }}`, STYLE)]).toEqual([
    '`prod/web-*`',
    '`0 20 * * *`',
  ]);
});

test('shortening never leaves half a mention or entity', () => {
  expect([shorten('ask <@U0APPROVER>', 10), shorten('a &amp; b', 6)]).toEqual(['ask …', 'a …']);
});

test('long names keep every part in which they differ', () => {
  const names = ['a-1', 'a-2', 'b-1', 'b-2'].map((parts) => 'x'.repeat(60) + parts.replace('-', 'y'.repeat(90)));
  const short = names.map(nameShortener(names));
  expect(short.map((name) => name.replace(/[xy…]/g, ''))).toEqual(['a1', 'a2', 'b1', 'b2']);
  expect(Math.max(...short.map(({ length }) => length))).toBeLessThanOrEqual(63);
});
