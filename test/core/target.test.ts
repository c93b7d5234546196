import { expect, test } from 'vitest';
import { formatCommand } from '../../src/core/command/command.ts';
import { parseCommand } from '../../src/core/command/parse.ts';
import { resolveClusters } from '../../src/core/target/clusters.ts';
import { resolveMembers, withoutCluster } from '../../src/core/target/members.ts';
import { namesOneGroup } from '../../src/core/target/target.ts';

const listing = (alias, name, region, ...groups) => ({
  cluster: { alias, name, region },
  entries: groups.map((name) => ({ kind: 'managed', name, shortNames: [], asgName: `eks-${name}-${region}` })),
});
const LISTINGS = [
  listing('prod-eu', 'main', 'eu-west-1', 'web', 'web-canary', 'system'),
  listing('prod-us', 'main', 'us-east-1', 'web', 'gpu'),
  listing('dev', 'sandbox', 'eu-west-1'),
];
const config = { clusters: LISTINGS.map(({ cluster }) => cluster) };
const targetOf = (typed) => parseCommand(`status ${typed}`).command.target;
const retype = (target) => formatCommand('', target);

/** The members and, in brackets, the clusters without any; or a refusal's code and its offer. */
function resolve(typed) {
  const target = targetOf(typed);
  const { clusters, refusal: first } = resolveClusters(config, target, retype);
  const listings = LISTINGS.filter(({ cluster }) => clusters?.includes(cluster));
  const { members, unmatched, refusal } = first ? { refusal: first } : resolveMembers(listings, target, retype);
  if (refusal) return [refusal.code, ...(refusal.offer?.commands ?? [])].join(' ');
  const names = members.map(({ cluster, locator }) => `${cluster.alias}/${locator.label}`);
  return [...names, ...unmatched.map(({ alias }) => `(${alias})`)].join(' ');
}

test.for([
  ['PROD-US', 'prod-us/web prod-us/gpu'],
  ['main/web -r us-east-1', 'prod-us/web'],
  ['prod-*/web*,!web-canary', 'prod-eu/web prod-us/web'],
  ['*,!dev/gpu,system', 'prod-eu/system prod-us/gpu'],
  ['*/gpu', 'prod-us/gpu (prod-eu) (dev)'],
  ['*/web -r eu-west-1', 'prod-eu/web (dev)'],
  ['prod-eu/web,prod-eu/system', 'prod-eu/web prod-eu/system'],
  ['*/eks-web-us-east-1', 'prod-us/web (prod-eu) (dev)'],
  ['*/eks-web-*', 'unknown-group'],
  ['prod-eu/system,prod-us/web', 'unknown-group prod-eu,prod-us/prod-eu/system,prod-us/web'],
  ['prod-eu/wbe,sytem,!web-canry', 'unknown-group prod-eu/web,system,!web-canary'],
  ['prod-eu/!system', 'only-exclusions prod-eu/*,!system'],
  ['prod-eu/web,!web', 'all-excluded'],
  ['dev', 'no-groups'],
  ['main/web', 'ambiguous-cluster'],
  ['prod-eu/web -r us-east-1', 'wrong-region'],
  ['prod-*,dve,!prod-uss/web', 'unknown-cluster prod-*,dev,!prod-us/web'],
  ['stage-*/web', 'unknown-cluster'],
  ['!dev/web', 'only-exclusions *,!dev/web'],
  ['dev,!dev/web', 'all-excluded'],
])('%s resolves to %s', ([typed, expected]) => {
  expect(resolve(typed)).toBe(expected);
});

test.for([
  ['prod-*/web', 'prod-*,!prod-us/web'],
  ['prod-eu,prod-us/web', 'prod-eu/web'],
  ['prod-*/web,gpu', 'prod-*,!prod-us/web'],
  ['prod-*/gpu', 'prod-*,!prod-us/gpu'],
])('%s without prod-us is %s', ([typed, expected]) => {
  expect(retype(withoutCluster(targetOf(typed), LISTINGS[1].cluster, LISTINGS))).toBe(expected);
});

test('only one plain name in one plain cluster is single', () => {
  const typed = ['dev/web', 'dev', 'dev/a,b', 'dev/a*', 'dev/!a', 'a,b/web', 'd*/web'];
  expect(typed.filter((one) => namesOneGroup(targetOf(one)))).toEqual(['dev/web']);
});
