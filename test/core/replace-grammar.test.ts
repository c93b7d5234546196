import { expect, test } from 'vitest';
import { replaceCommand } from '../../src/core/command/command.ts';
import { parseCommand } from '../../src/core/command/parse.ts';
import { plainText, refusalText } from '../../src/core/phrase.ts';

const parse = (text) => parseCommand(text, ['prod', 'dev']);
const FULL = 'ip-10-0-1-5.eu-west-1.compute.internal';

test.each([
  ['replace ip-10-0-1-5', { nodes: ['ip-10-0-1-5'] }],
  [`Replace PROD/${FULL}, i-0abc i-0def`, { cluster: 'PROD', nodes: [FULL, 'i-0abc', 'i-0def'] }],
  ['replace prod/a,prod/b,a reason=bad disk', { cluster: 'prod', nodes: ['a', 'b'], reason: 'bad disk' }],
  [`replace node/<http://${FULL}|${FULL}>`, { nodes: [FULL] }],
  ['replace --cluster dev a', { cluster: 'dev', nodes: ['a'] }],
])('%s is a replacement, and is formatted so that it parses back', (text, fields) => {
  const command = { verb: 'replace', ...fields };
  expect(parse(text).command).toEqual(command);
  expect(parse(replaceCommand(fields.cluster, fields.nodes, fields.reason).command).command).toEqual(command);
});

test.each([
  ['drain prod/a b', { cluster: 'prod', nodes: ['a', 'b'] }],
  [`$ kubectl drain --ignore-daemonsets --grace-period 30 --timeout=5m ${FULL} --force`, { nodes: [FULL] }],
  ['kubectl --context arn:aws:eks:eu-west-1:1:cluster/prod drain node/a', { cluster: 'prod', nodes: ['a'] }],
  ['k cordon a && k drain a \\\n —ignore-daemonsets --context mine | tee log', { nodes: ['a'] }],
  [
    'aws --profile p autoscaling terminate-instance-in-auto-scaling-group --instance-id "i-0abc" --no-should-decrement-desired-capacity --region eu-west-1',
    { nodes: ['i-0abc'] },
  ],
])('%s is a drain', (text, fields) => expect(parse(text).command).toEqual({ verb: 'drain', ...fields }));

test.each([
  ['replace', /Name the nodes/],
  ['kubectl drain -l role=web', /Name the nodes/],
  ['replace a,b,c,d,e,f,g,h,i,j,k', /11 nodes.*10 at most/],
  ['replace a for=2h', /no for=: a terminated node/],
  ['replace a at=fri 06:00', /no at=: the nodes may be others/],
  ['replace a max=3', /no max=: it changes no size/],
  ['replace prod/a,dev/b', /different clusters/],
  ['replace prod/ip-*', /not a node's name/],
  ['replce prod/a reason=disk', /Did you mean replace prod\/a reason=disk$/],
])('%s is refused with the cause', (text, cause) => expect(plainText(refusalText(parse(text).refusal))).toMatch(cause));
