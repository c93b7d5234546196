import { expect, test } from 'vitest';
import { autoscalerSchema } from '../../src/kubernetes/wire/autoscaler.ts';
import { budgetSchema } from '../../src/kubernetes/wire/budget.ts';
import { resourcesSchema } from '../../src/kubernetes/wire/common.ts';
import { nodeSchema } from '../../src/kubernetes/wire/node.ts';
import { nodePoolSchema } from '../../src/kubernetes/wire/node-pool.ts';
import { podSchema } from '../../src/kubernetes/wire/pod.ts';
import { volumeSchema } from '../../src/kubernetes/wire/volume.ts';

test.for([
  ['cpu', '2', 2000],
  ['cpu', '1.1', 1100],
  ['cpu', '250m', 250],
  ['cpu', '100u', 1],
  ['memory', '1.5Gi', 1610612736],
  ['memory', '129M', 129e6],
  ['memory', '129e6', 129e6],
  ['memory', '1E', 1e18],
  ['memory', '1288490188800m', 1288490189],
])('%s %s is %d', ([name, quantity, amount]) => {
  expect(resourcesSchema.parse({ [name]: quantity })).toEqual({ [name]: amount });
});

const podWith = (spec, metadata = {}) =>
  podSchema.parse({
    metadata: { uid: 'u', namespace: 'n', name: 'p', ...metadata },
    spec: { containers: [], ...spec },
    status: {},
  });
const asks = (cpu, restartPolicy?) => ({ resources: { requests: { cpu } }, restartPolicy });

test.for([
  [{ containers: [asks('1'), asks('2'), {}] }, 3000],
  [{ containers: [asks('1')], initContainers: [asks('3'), asks('1', 'Always')] }, 3000],
  [{ containers: [asks('1')], initContainers: [asks('1', 'Always'), asks('3')] }, 4000],
  [{ containers: [asks('1')], overhead: { cpu: '250m' } }, 1250],
  [{ containers: [asks('1')], ...asks('2') }, 2000],
])('requests %#', ([spec, cpu]) => {
  expect(podWith(spec).requests).toEqual({ cpu });
});

test('a mirror pod is known by its annotation, and named after itself', () => {
  const ownerReferences = [{ uid: 'o', kind: 'Node', name: 'ip-1', controller: true }];
  const pod = podWith({}, { ownerReferences, annotations: { 'kubernetes.io/config.mirror': 'x', secret: 'canary' } });
  expect(pod).toMatchObject({ isMirror: true, workload: 'p' });
  expect(JSON.stringify(pod)).not.toContain('canary');
});

test('an empty selector is not a missing one', () => {
  const selectorOf = (spec) => budgetSchema.parse({ metadata: { namespace: 'n', name: 'b' }, spec }).selector;
  expect([selectorOf({ selector: {} }), selectorOf({})]).toEqual([[], undefined]);
});

const CURRENT = `time: 2026-12-01 09:30:00.123456789 +0100 CET
nodeGroups:
- name: eks-web
  health: { minSize: 1, maxSize: 5 }
  scaleUp:
    status: Backoff
    backoffInfo: { errorCode: OutOfResource, errorMessage: no capacity }`;

test.for([
  [
    CURRENT,
    {
      at: Date.parse('2026-12-01T08:30:00.123Z'),
      groups: [{ asgName: 'eks-web', min: 1, max: 5, backOff: 'OutOfResource: no capacity' }],
    },
  ],
  [
    'Cluster-autoscaler status at 2023-01-01:\nCluster-wide:\n  Health: Healthy (ready=3)\n     LastProbeTime: x',
    undefined,
  ],
  ['', undefined],
])("the autoscaler's status %#", ([status, read]) => {
  expect(autoscalerSchema.parse({ kind: 'ConfigMap', data: { status } })).toEqual(read);
});

test.for([
  ['true', undefined],
  ['false', 'safe-to-evict'],
  ['False', 'safe-to-evict'],
  ['', 'safe-to-evict'],
])('safe-to-evict: "%s" pins the pod by %s', ([value, pinnedBy]) => {
  const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': value };
  expect(podWith({}, { annotations })).toMatchObject({ pinnedBy, isSafeToEvict: !pinnedBy });
});

test("an ephemeral volume's claim is named after its pod", () => {
  const volumes = [
    { name: 'tmp', ephemeral: {} },
    { name: 'data', persistentVolumeClaim: { claimName: 'db' } },
  ];
  expect(podWith({ volumes })).toMatchObject({ claims: ['db', 'p-tmp'], ephemeralClaims: ['p-tmp'] });
});

test('a custom StatefulSet is not taken for a built-in one', () => {
  const kindOf = (apiVersion) =>
    podWith({}, { ownerReferences: [{ apiVersion, uid: 'o', kind: 'StatefulSet', name: 'db', controller: true }] })
      .controller.kind;
  expect([kindOf('apps/v1'), kindOf('apps.kruise.io/v1beta1')]).toEqual(['StatefulSet', 'StatefulSet.apps.kruise.io']);
});

test("a volume has the standard zone label in place of the EBS driver's, and a released one belongs to no claim", () => {
  const zone = { key: 'topology.ebs.csi.aws.com/zone', operator: 'In', values: ['eu-west-1a'] };
  const spec = {
    claimRef: { namespace: 'n', name: 'db' },
    awsElasticBlockStore: { volumeID: 'aws://eu-west-1a/vol-1' },
    nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [zone] }] } },
  };
  const nodeTerms = [[{ ...zone, key: 'topology.kubernetes.io/zone' }]];
  expect(volumeSchema.parse({ spec })).toEqual({ claim: 'n/db', handle: 'vol-1', nodeTerms });
  expect(volumeSchema.parse({ spec, status: { phase: 'Released' } })).toBeUndefined();
});

test.for([
  ['False', '09:00:02', undefined],
  ['False', '11:00:00', true],
  ['Unknown', '09:00:50', true],
  ['True', '11:00:00', undefined],
])('a node from 09:00 whose Ready is %s since %s has failed: %s', ([status, since, hasFailed]) => {
  const metadata = { name: 'n', resourceVersion: '1', creationTimestamp: '2027-01-04T09:00:00Z' };
  const conditions = [{ type: 'Ready', status, lastTransitionTime: `2027-01-04T${since}Z` }];
  expect(nodeSchema.parse({ metadata, spec: {}, status: { conditions } }).hasFailed).toBe(hasFailed);
});

test("a NodePool's limits may be numbers, negative or missing", () => {
  const limitsOf = (limits) =>
    nodePoolSchema.parse({ metadata: { name: 'p', uid: 'u', generation: 1 }, spec: { limits, template: { spec: {} } } })
      .limits;
  expect([limitsOf({ cpu: 100, memory: '-5' }), limitsOf(undefined)]).toEqual([{ cpu: 100_000, memory: 0 }, {}]);
});
