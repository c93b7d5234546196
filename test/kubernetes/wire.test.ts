import { expect, test } from 'vitest';
import { autoscalerSchema } from '../../src/kubernetes/wire/autoscaler.ts';
import { budgetSchema } from '../../src/kubernetes/wire/budget.ts';
import { resourcesSchema } from '../../src/kubernetes/wire/common.ts';
import { podSchema } from '../../src/kubernetes/wire/pod.ts';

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
