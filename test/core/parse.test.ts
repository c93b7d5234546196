import fc from 'fast-check';
import { expect, test } from 'vitest';
import { absoluteSizes } from '../../src/core/command/command.ts';
import { parseCommand } from '../../src/core/command/parse.ts';
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { plainText, refusalText } from '../../src/core/phrase.ts';

const scale = (rest, names = ['web']) => ({
  verb: 'scale',
  target: { cluster: 'prod', names },
  sizes: { max: '5' },
  ...rest,
});

test.for([
  'scale prod/web max=5',
  '  Scale   prod/web   MAX = 5 ',
  'scale\u00a0prod/web\u00a0max=5',
  'scale prod/web\nmax=5\u200b',
  'scale *prod/web* max=*5*',
  'scale `prod/web` `max=5`',
  '`scale prod/web max=5`',
  '*scale prod/web max=5*',
  '/nodegroup scale prod/web max=5',
  'scale “prod/web” max=5.',
  'scale prod / web max: 5',
  'scale prod/web max 5',
  'scale max=5 prod/web',
  'scale <http://prod/web|prod/web> max=5',
  'scale --cluster prod --name web --nodes-max 5',
  'scale —cluster=prod –name=web —nodes-max=5',
  'eksctl scale nodegroup -c prod -n web -M 5 --wait',
  'scale ng web -c prod -M5',
])('%j means the same as the clean command', (typed) => {
  expect(parseCommand(typed, ['prod']).command).toEqual(scale());
});

test.for([
  ['scale prod/web min=+2, max=-1', scale({ sizes: { min: '+2', max: '-1' } })],
  ['scale prod/web min=+50%,max=-10%', scale({ sizes: { min: '+50%', max: '-10%' } })],
  ['scale prod/web max=−1', scale({ sizes: { max: '-1' } })],
  ['scale -c prod -n web -m 1 -N 2 -M 5', scale({ sizes: { min: '1', desired: '2', max: '5' } })],
  ['scale prod/web, api max=5', scale({}, ['web', 'api'])],
  ['scale prod/*web* max=5', scale({}, ['*web*'])],
  ['scale "prod/batch workers/a" max=5', scale({}, ['batch workers/a'])],
  ['scale prod/web max=5 for=1h30m', scale({ forMs: 90 * MINUTE })],
  ['scale prod/web for=2 hours max=5', scale({ forMs: 2 * HOUR })],
  ["scale prod/web max=5 reason=R&amp;D's *big* sale", scale({ reason: "R&D's *big* sale" })],
  ['scale prod/web reason=“was max=3” max=5', scale({ reason: 'was max=3' })],
  ['scale prod/web max=5 reason=see <https://example.com/a?b=1>', scale({ reason: 'see https://example.com/a?b=1' })],
  ['scale prod/web max=5 reason="sale" for 6h', scale({ reason: 'sale', forMs: 6 * HOUR })],
  ['scale prod/web max=5 reason="sale", `for=6h`', scale({ reason: 'sale', forMs: 6 * HOUR })],
  ['scale prod/web max=5 reason=waiting for 2 nodes', scale({ reason: 'waiting for 2 nodes' })],
  ['scale prod/web desired+=2 max -= 1', scale({ sizes: { desired: '+2', max: '-1' } })],
  ['status', { verb: 'status' }],
  ['history prod', { verb: 'history', target: { cluster: 'prod', names: [] } }],
  [
    'freeze prod for=2h reason=release',
    { verb: 'freeze', target: { cluster: 'prod', names: [] }, forMs: 2 * HOUR, reason: 'release' },
  ],
  [' ', { verb: 'form' }],
  ['scale --help', { verb: 'help' }],
])('%j is understood', ([typed, command]) => {
  expect(parseCommand(typed, ['prod']).command).toEqual(command);
});

test.for([
  ['sacle prod/web max=5', 'Did you mean scale prod/web max=5'],
  ['prod/web max=5', 'Did you mean scale prod/web max=5'],
  ['scale prod/web mx=5', 'Did you mean scale prod/web max=5'],
  ['scale prod web max=5', 'scale prod/web max=5'],
  ['scale prod/web 5', 'scale prod/web desired=5 or scale prod/web max=5'],
  ['scale prod/web', 'Say what to change'],
  ['scale web max=5', 'name a cluster and a group'],
  ['scale prod/web max=5 max=6', 'given twice'],
  ['scale prod/web max=2.5', 'not a whole number'],
  ['scale prod/web max=1,000', 'not a whole number'],
  ['scale prod/web max=50%', 'needs a sign'],
  ['scale prod/web max=1e3', 'not a whole number'],
  ['scale prod/web max=', 'not a whole number'],
  ['scale prod/web max=99999999999999999999', 'too large'],
  ['scale -c prod -n web -M +2', 'absolute size'],
  ['scale prod/web --drain', "I don't know the flag"],
  ['scale prod/web max=5 reason=sale for=6h', 'scale prod/web max=5 for=6h reason=sale'],
  ['scale prod/web reason=sale max=5', 'misplaced'],
  ...['`for=6h`', '*for=6h*', '(for=6h)'].map((timer) => [
    `scale prod/web max=5 reason=sale ${timer}`,
    'max=5 for=6h reason=sale',
  ]),
  ['scale prod/web max=5 reason=sale min:10', 'min:10 is misplaced'],
  ['scale prod/web max=5 for=6', 'with a unit'],
  ['scale prod/web max=5 for=0s', 'longer than zero'],
  ['scale prod/web max=5 for=15d', '14 days at most'],
  ['freeze prod', 'needs a reason'],
  ['freeze prod reason=…', 'needs a reason'],
  ['freeze prod release day', 'Free text goes after reason='],
  ['freeze prod 2h reason=x', 'Did you mean freeze prod for=2h reason=x'],
  ['scale prod/web max=5 6h', 'Did you mean scale prod/web max=5 for=6h'],
  ['scale up prod/web max=8', 'Did you mean scale prod/web max=8'],
  ['scale prod/web --max 8', 'Did you mean scale prod/web max=8'],
  ['scale prod/web --labels a=b', 'takes min= desired= max= cpu= memory= gpu= for='],
  ['undo prod/web -M 5', 'takes no sizes'],
  ['scale prod/web __proto__=1', 'know "__proto__="'],
  [`scale prod/web max=5 reason=${'x'.repeat(501)}`, 'the limit is 500'],
  ['x'.repeat(3001), 'the limit is 3000'],
])('refusal %#', ([typed, cause]) => {
  expect(plainText(refusalText(parseCommand(typed).refusal))).toContain(cause);
});

test('the parser never throws, and a refusal always has words', () => {
  const pieces =
    'scale freeze status undo prod/web max min for reason = = + - -- -M --name 5 1h " “ * ` _ , / < | > &amp; constructor'.split(
      ' ',
    );
  const near = fc
    .array(fc.constantFrom(...pieces, ' ', ' ', ' '), { maxLength: 30, size: 'max' })
    .map((parts) => parts.join(''));
  const typed = fc.tuple(
    fc.constantFrom('', 'scale ', 'scale prod/web '),
    fc.oneof(near, fc.string({ unit: 'binary' })),
  );
  const property = fc.property(typed, (parts) => {
    const { command, refusal } = parseCommand(parts.join(''));
    expect(command?.verb ?? plainText(refusal.text)).toMatch(/\w/);
  });
  fc.assert(property, { seed: 1, numRuns: 10_000 });
});

test.for([
  ['+50%', 10, 15],
  ['+50%', 3, 5],
  ['-50%', 3, 1],
  ['+7%', 100, 107],
  ['-100%', 4, 0],
  ['+50%', 0, 0],
])('%s of %i is %i', ([min, live, size]) => {
  expect(absoluteSizes({ min }, { min: live, desired: live, max: live })).toEqual({ min: size });
});
