import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { checkPrincipal, setUpFor } from '../../src/cli/rbac.ts';
import { PROD } from '../support/kubernetes-rig.ts';

const DEV = {
  ...PROD,
  alias: 'dev',
  name: 'dev-1',
  roleArn: 'arn:aws:iam::222222222222:role/scaler',
  policy: { kubernetes: 'read' },
};
const READ = ['list nodes', 'list pods', 'list poddisruptionbudgets', 'get configmaps cluster-autoscaler-status'];

const OPTIONAL = [
  'list persistentvolumes',
  'list nodepools',
  'get replicasets/scale',
  'get statefulsets/scale',
  'get replicationcontrollers/scale',
];

test("a session's ARN is refused, with the command that gives its role's ARN", () => {
  expect(() => checkPrincipal('arn:aws:sts::111111111111:assumed-role/bot/i-0123')).toThrow(
    /STS session.*get-role --role-name bot /,
  );
  expect(() => checkPrincipal('arn:aws:iam::111111111111:role/team/bot')).not.toThrow();
});

const rightsIn = (text) =>
  parseAllDocuments(text)
    .flatMap((document) => document.toJS().rules ?? [])
    .map(({ verbs, resources, resourceNames = [] }) => [...verbs, ...resources, ...resourceNames].join(' '));

test('a cluster that drains gets the rights to drain, the optional ones, and the command that creates the access entry', () => {
  const { yaml } = setUpFor([PROD], 'arn:aws:iam::111111111111:role/bot');
  expect(rightsIn(yaml).sort()).toEqual([...READ, 'patch nodes', 'create pods/eviction', ...OPTIONAL].sort());
  expect(yaml).toMatch(/aws-auth.*without its path/);
  expect(yaml).toContain(
    '--cluster-name prod --principal-arn arn:aws:iam::111111111111:role/bot --kubernetes-groups nodegroup-bot',
  );
});

test('if any cluster is at level read, the rights to drain are printed only with --cluster', () => {
  const { yaml, leftOut } = setUpFor([PROD, DEV]);
  expect(rightsIn(yaml).sort()).toEqual([...READ, 'list persistentvolumes', 'list nodepools'].sort());
  expect(yaml).toContain(`--cluster-name dev-1 --principal-arn ${DEV.roleArn}`);
  expect(leftOut).toEqual([expect.stringContaining('rbac --cluster prod')]);
});

test('patching NodePools is granted only where every cluster has nodePools, and only after its admission policy', () => {
  const withPools = { ...DEV, policy: { kubernetes: 'read', nodePools: true } };
  const { yaml } = setUpFor([withPools]);
  expect(rightsIn(yaml)).toContain('patch nodepools');
  expect(
    parseAllDocuments(yaml)
      .map((document) => document.get('kind'))
      .slice(0, 3),
  ).toEqual(['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding', 'ClusterRole']);
  const mixed = setUpFor([PROD, withPools]);
  expect(mixed.yaml).not.toMatch(/patch|Validating/);
  expect(mixed.leftOut).toEqual([
    expect.stringContaining('prod, which drains'),
    expect.stringContaining('dev, which changes NodePools'),
  ]);
});
