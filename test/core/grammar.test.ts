import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatCommand } from '../../src/core/command/command.ts';
import { parseCommand } from '../../src/core/command/parse.ts';
import { DECODINGS, oneLine } from '../../src/core/command/text.ts';
import { TIDYINGS } from '../../src/core/command/tidy.ts';
import { isReason } from '../../src/core/command/values.ts';
import { HOUR } from '../../src/core/duration.ts';
import { plainText } from '../../src/core/phrase.ts';

const parse = (typed) => parseCommand(typed, ['prod', 'dev']);
const format = ({ verb, target, sizes, ...extras }) => formatCommand(verb, target, sizes, extras);

test.for(DECODINGS)('decoding $name', ({ example: [typed, text], apply }) => {
  expect(apply(typed)).toBe(text);
});

test.for(TIDYINGS)('tidying $name', ({ example: [typed, ...tokens], apply }) => {
  expect(apply(typed.split(' '), ['prod'])).toEqual(tokens);
});

const EKS = 'aws eks update-nodegroup-config --cluster-name prod --nodegroup-name web';
const SIZED = 'scale prod/web min=1 desired=3 max=8';

test.for([
  [
    'eksctl scale nodegroup \\\n --cluster prod \\\n --name web\\\n --nodes 3 -r eu-west-1',
    'scale prod/web --region eu-west-1 desired=3',
  ],
  ['$ eksctl scale ng -v 5 --cluster prod -N 3 -n web --profile=ops', 'scale prod/web desired=3'],
  ['AWS_PROFILE=ops ./eksctl -v 4 scale ng web -c prod -M 3', 'scale prod/web max=3'],
  ['eksctl get nodegroup --cluster prod -o json', 'status prod'],
  ['/nodegroup eksctl get ng --cluster=prod --name=web', 'status prod/web'],
  ['scale prod/web minSize=1,maxSize=8,desiredSize=3', SIZED],
  [`${EKS} --scaling-config minSize=1,maxSize=8,desiredSize=3`, SIZED],
  [`${EKS} --scaling-config '{ "minSize": 1, "maxSize": 8, "desiredSize": 3 }' --profile ops`, SIZED],
  [`${EKS} --scaling-config="{\\"minSize\\":1,\\"maxSize\\":8,\\"desiredSize\\":3}"`, SIZED],
  [
    'aws --region eu-west-1 autoscaling set-desired-capacity --auto-scaling-group-name "ci a" --desired-capacity 3',
    'scale "*/ci a" --region eu-west-1 desired=3',
  ],
  [
    'aws autoscaling update-auto-scaling-group --auto-scaling-group-name ci --min-size 1 --max-size=4',
    'scale */ci min=1 max=4',
  ],
  ['scale prod-*, !prod-ap/web-*, !web-canary max=+5', 'scale prod-*,!prod-ap/web-*,!web-canary max=+5'],
  ['scale *prod/web* max=5', 'scale prod/web max=5'],
  ['scale *-eu/web* *max=5*', 'scale "*-eu/web*" max=5'],
  ['status */*', 'status "*/*"'],
  ['scale prod/web at = Fri, 6:30 pm Europe/Berlin, max=5', 'scale prod/web max=5 at=Fri 6:30 pm Europe/Berlin'],
  ['scale until=tomorrow 06:00 prod/web max=5', 'scale prod/web max=5 until=tomorrow 06:00'],
  ['scale prod/web max=5 at 06:00 until: 18:00.', 'scale prod/web max=5 at=06:00 until=18:00'],
  ['scale prod/web remove=ip-10-0-1-5, i-0abc', 'scale prod/web remove=ip-10-0-1-5,i-0abc'],
  ['scale prod/web desired=0 drain=yes', 'scale prod/web desired=0'],
  ['undo prod/web Drain=NO', 'undo prod/web drain=no'],
  ['freeze prod reason="sale" until=6pm', 'freeze prod until=6pm reason=sale'],
])('%j means %j', ([typed, clean]) => {
  expect(format(parse(typed).command)).toBe(clean);
});

test.for([
  ['scale prod/web max=5 for=2h until=18:00', 'both set the end'],
  ['scale prod/web remove=a desired=2', 'does not go with desired='],
  ['scale prod/web remove=a drain=no', 'does not go with drain=no'],
  ['scale prod/web remove=a at=06:00', 'does not go with at='],
  ['scale prod/web remove=', 'needs the names'],
  ['scale prod/web max=5 drain=maybe', 'drain=yes or drain=no'],
  ['scale prod/web max=5 at=25:00', 'cannot read at=25:00'],
  ['scale prod/web max=5 at=06:00 PST', 'cannot read at=06:00 PST'],
  ['scale prod/web max=5 reason=sale at=06:00 PST', 'cannot read at=06:00 PST'],
  ['freeze prod at=06:00 reason=x', 'know "at="'],
  ['scale prod/web mx=2.5', 'not a whole number'],
  ['scale prod/web max=5 tomorrow', 'understand "tomorrow"'],
  ['scale prod/web by 2', 'understand "by"'],
  ['scale prod/web 2 8', 'understand "2 8"'],
  ['scale prod/web spot max=5', 'understand "spot"'],
  ['scale prod/web max=5 two hours', 'understand "two hours"'],
  ['scale prod/web max=5 6pm', 'understand "6pm"'],
  ['status the prod/web', 'understand "the"'],
  ['scale prod/web max=1 0', 'understand "0"'],
  ['scale prod/web up 2 hours', 'understand "hours"'],
  ['scale prod/web max=8 reason=sale max=10', 'given twice'],
  ['scale prod/web maxUnavailable=2', 'know "maxunavailable="'],
  ['scale prod/web max=5 on=friday', 'know "on="'],
  ["freeze prod web isn't ready", 'Free text goes after reason='],
  [`${EKS} --scaling-config maxSize=8 --taints x`, 'the flag --taints'],
])('%j is refused with nothing to offer', ([typed, cause]) => {
  const { text, offer } = parse(typed).refusal;
  expect([plainText(text), offer]).toEqual([expect.stringContaining(cause), undefined]);
});

test.for([
  ['scale prod web 8', 'scale prod/web desired=8', 'scale prod/web max=8', 'scale prod/web min=8'],
  ['scale prod/web to 8 nodes', 'scale prod/web desired=8', 'scale prod/web max=8', 'scale prod/web min=8'],
  ['scale prod web,api 1/3/8 2h', 'scale prod/web,api min=1 desired=3 max=8 for=2h'],
  ['scale prod/web* max=5 !web-canary', 'scale prod/web*,!web-canary max=5'],
  ['scale prod/web max=5 at fri 06:00', 'scale prod/web max=5 at=fri 06:00'],
  ['scale prod/web mix=3', 'scale prod/web min=3', 'scale prod/web max=3'],
  ['scale up prod/api 2', 'scale prod/api desired=+2'],
  ['add 2 nodes to prod/api for=1h', 'scale prod/api desired=+2 for=1h'],
  ['scale prod api down by 1 node', 'scale prod/api desired=-1'],
  ['scale-down prod/api to 2', 'scale prod/api desired=2'],
  ['scale up +2 prod/api max=12', 'scale prod/api desired=+2 max=12'],
  ['scale up api 50%', 'scale api desired=+50%'],
  ['scale prod/web max=8 for2h', 'scale prod/web max=8 for=2h'],
  ['scale prod/web min=3 max12', 'scale prod/web min=3 max=12'],
  ['scale prod/web -max 12', 'scale prod/web max=12'],
  ['scale prod *,!system max=9', 'scale prod/*,!system max=9'],
  ['scale prod/wbe maxx=11 reason="raise to max=11"', 'scale prod/wbe max=11 reason="raise to max=11"'],
  ["sacle prod/web max=5 untill=fri 6pm resaon=it's Friday", "scale prod/web max=5 until=fri 6pm reason=it's Friday"],
  [
    'scale prod/web max=5 reason=sale at=fri 06:00 Europe/Berlin for=2 hours today',
    'scale prod/web max=5 at=fri 06:00 Europe/Berlin for=2h reason=sale today',
  ],
  ['scale prod/web reason=bad disks remove=a, b', 'scale prod/web remove=a,b reason=bad disks'],
  ['undo prod/web reason=stuck drain=no', 'undo prod/web drain=no reason=stuck'],
  ['scale prod/web max=8 reason=max=5 was too low', 'scale prod/web max=8 reason="max=5 was too low"'],
  ['scale ng -c prod -n web -M +2 -r eu-west-1', 'scale prod/web --region eu-west-1 max=+2'],
])('%j gets an offer', ([typed, ...commands]) => {
  const { text, offer } = parse(typed).refusal;
  expect(offer.commands).toEqual(commands);
  expect(text.filter((part) => part.command)).toEqual([]);
});

test('dots and blanks are no reason', () => {
  expect(['…', '...', ' \n', '', undefined, 'x'].map(isReason)).toEqual([false, false, false, false, false, true]);
});

const madeOf = (pieces) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 8 }).map((all) => all.join(''));
const AWKWARD = [
  ...'a5 "\'“”`*_=,;:./\\–<>&',
  ' ',
  'max',
  'for',
  ' at=',
  'reason',
  '&amp;',
  '\\u0060',
  '<http://a|b>',
  ' -M 5',
];
const sometimes = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

const commands = (name, reason) =>
  fc
    .record({
      verb: fc.constant('scale'),
      target: fc.record({
        cluster: fc.constantFrom('prod', 'prod,dev', '*', '*prod', 'prod-*,!prod-ap'),
        names: fc.array(name, { minLength: 1, maxLength: 3 }),
        region: sometimes(fc.constant('eu-west-1')),
      }),
      sizes: fc.record({ min: sometimes(fc.constantFrom('0', '-1')), max: fc.constantFrom('8', '+2') }),
      more: fc.constantFrom(
        {},
        { forMs: 2 * HOUR },
        { until: '6pm' },
        { at: 'fri 6:30pm Europe/Berlin', drain: false },
        { remove: ['a.b', 'i-0'] },
      ),
      reason: sometimes(reason.map(oneLine).filter(isReason)),
    })
    .map(({ more, ...command }) => ({ ...command, ...more }));

test('a formatted command parses back to itself, and can be shown as code', () => {
  const property = fc.property(commands(madeOf(AWKWARD), madeOf(AWKWARD)), (command) => {
    const text = format(command);
    expect(text).not.toContain('`');
    expect(parse(text).command, text).toEqual(command);
    expect(parse(`\`/nodegroup ${text}\``).command, text).toEqual(command);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

const SLIPS = [
  (text) => text.replace('scale', 'sacle'),
  (text) => text.replace(/^(\w+ [^/"]+)\//, '$1 '),
  (text) => text.replace(' max=', ' maxx='),
  (text) => text.replace(' for=2h', ' 2h'),
  (text) => text.replace(' until=', ' untill='),
  (text) => text.replace(' reason=', ' resaon='),
  (text) => text.replace(/( (?:at=.*Berlin|remove=\S+))(.* reason=[^"]*)$/, '$2$1'),
];

test('whatever is offered parses, and is what was meant', () => {
  const meant = commands(
    fc.constantFrom('web', 'web-*', '!system', 'gpu_1'),
    fc.constantFrom('sale', "it's `down`", 'was max=3'),
  );
  const property = fc.property(meant, fc.shuffledSubarray(SLIPS, { minLength: 1 }), (command, slips) => {
    const typed = slips.reduce((text, slip) => slip(text), format(command));
    fc.pre(typed !== format(command) && !/ \*.*\* /.test(typed));
    expect(
      parse(typed).refusal.offer?.commands.map((offered) => parse(offered).command),
      typed,
    ).toEqual([command]);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
