import { expect, test } from 'vitest';
import { raiseForPods } from '../../src/core/buttons/raise.ts';
import { MINUTE } from '../../src/core/duration.ts';
import { budgetsCovering } from '../../src/core/kubernetes/budgets.ts';
import { countPending } from '../../src/core/kubernetes/pending.ts';
import { plainText } from '../../src/core/phrase.ts';
import { autoscalerRemarks } from '../../src/core/workloads/autoscaler.ts';
import { podsAtRisk } from '../../src/core/workloads/pods-at-risk.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { KubernetesModel } from '../../src/sandbox/kubernetes/model.ts';
import { podTemplate } from '../../src/sandbox/kubernetes/specs.ts';
import { podLines } from '../../src/slack/views/pods.ts';
import { demandOf, PROD, seen } from '../support/kubernetes-rig.ts';
import { pendingIn } from '../support/pending-pods.ts';

/** Groups by name, as sizes or as [sizes, traits]. A node has 2 CPUs, and time stands still. */
function cluster(described) {
  const cloud = new Cloud(() => 0);
  const groups = Object.entries(described).map(([name, group]) =>
    cloud.managedGroup(`prod/${name}`, ...[group].flat()),
  );
  const model = new KubernetesModel(cloud.cluster('prod'), cloud.now);
  const demand = () =>
    demandOf(
      groups.map((group) => ({ group: seen(group) })),
      model.nodes(),
      model.pods(),
      model.volumes(),
    );
  const needs = () =>
    demand().needs.map(
      ({ group, nodes, isHeldByMax, sizeNeeded }) => `${group.ref.name} +${nodes} ${isHeldByMax ? sizeNeeded : '-'}`,
    );
  return { groups, model, demand, needs };
}

const TAINT = { key: 'dedicated', value: 'ml', effect: 'NoSchedule' };
const ML = { labels: { pool: 'ml' }, taints: [TAINT] };
const FOR_ML = { nodeSelector: { pool: 'ml' }, tolerations: [TAINT] };
const GPU = { requests: { 'nvidia.com/gpu': 1 } };
const WINDOWS = { 'kubernetes.io/os': 'windows' };
const ZONE_C = { nodeSelector: { 'topology.kubernetes.io/zone': 'eu-west-1c' } };

test.for([
  ['at max', { web: '1/2/2' }, { replicas: 14 }, ['web +5 7']],
  ['with room', { web: '1/2/3' }, { replicas: 14 }, ['web +5 -']],
  ['one of two has room', { web: '1/1/1', spare: '0/1/2' }, { replicas: 14 }, ['spare +5 -']],
  ['both at max: one raise, not of the fixed group', { system: '1/1/1', web: '0/1/1' }, { replicas: 14 }, ['web +5 6']],
  [
    'room that cannot be used',
    { web: '0/1/1', stuck: ['0/1/9', { suspended: ['Launch'] }] },
    { replicas: 6 },
    ['web +1 2'],
  ],
  ['nodes yet to join suffice', { web: ['1/4/4', { joinLimit: 2 }] }, { replicas: 8 }, ['web +2 -']],
  ['nodes yet to join do not', { web: ['1/4/4', { joinLimit: 2 }] }, { replicas: 10 }, ['web +3 5']],
  ['one to a node', { web: '1/2/2' }, { replicas: 6, cpu: 100, apartBy: 'kubernetes.io/hostname' }, ['web +4 6']],
  ['one to a host port', { web: '1/2/2' }, { replicas: 5, cpu: 100, hostPort: 80 }, ['web +3 5']],
  [
    'spread over zones',
    { a: ['0/1/9', { zones: ['eu-west-1a'] }], b: ['0/1/1', { zones: ['eu-west-1b'] }] },
    { replicas: 6, cpu: 1500, spreadBy: 'topology.kubernetes.io/zone' },
    ['a +2 -', 'b +2 3'],
  ],
  [
    'a Windows group is no room for Linux pods',
    { web: '0/1/1', desktops: ['0/0/4', { labels: WINDOWS }] },
    { replicas: 4 },
    ['web +1 2'],
  ],
  ['of equal groups, the first by name', { b: '0/0/4', a: '0/0/4' }, { replicas: 1 }, ['a +1 -']],
  [
    'a group without GPUs before one with them',
    { gpu: ['0/0/4', { instanceType: 'g5.xlarge' }], web: '0/0/4' },
    { replicas: 1 },
    ['web +1 -'],
  ],
  ['placeholders', { web: '1/2/2' }, { replicas: 14, priority: -5 }, []],
  ['too large', { web: '1/2/2', empty: '0/0/9' }, { replicas: 1, cpu: 3000 }, []],
  ['by labels and taints', { web: '1/2/9', ml: ['0/1/1', ML] }, { replicas: 4, cpu: 1500, ...FOR_ML }, ['ml +3 4']],
  ['intolerant', { ml: ['0/1/1', ML] }, { replicas: 1, nodeSelector: { pool: 'ml' } }, []],
  ['a zone that has no node yet', { web: '0/1/1' }, { replicas: 1, ...ZONE_C }, ['web +1 2']],
  [
    'by GPUs',
    { web: '1/1/9', gpu: ['0/1/1', { allocatable: GPU.requests }] },
    { replicas: 3, cpu: 1, ...GPU },
    ['gpu +2 3'],
  ],
  [
    'at zero, sized by a node of its type',
    { web: '1/1/1', ml: ['0/0/0', ML] },
    { replicas: 4, ...FOR_ML },
    ['ml +2 2'],
  ],
  ['at zero, of unknown size', { ml: ['0/0/0', ML] }, { replicas: 40, ...FOR_ML }, ['ml +1 1']],
  [
    'at zero, GPUs by family',
    { web: '0/0/9', gpu: ['0/0/4', { instanceType: 'g5.xlarge' }] },
    { replicas: 1, ...GPU },
    ['gpu +1 -'],
  ],
])('%s', ([, groups, workload, expected]) => {
  const { model, needs } = cluster(groups);
  model.workload('checkout', { cpu: 900, ...workload });
  expect(needs()).toEqual(expected);
});

test("a new node has the group's DaemonSets, and not the state of an old one", () => {
  const { model, needs } = cluster({ web: '0/1/1' });
  model.daemonSet('logs', { cpu: 300 });
  const taints = [{ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }];
  model.editNode(model.nodes()[0].name, { isCordoned: true, taints });
  model.workload('checkout', { replicas: 3, cpu: 900 });
  expect(needs()).toEqual(['web +3 4']);
});

test.for([
  ['is starting', undefined, 1],
  ['has failed', true, 0],
])('a node that %s', ([, hasFailed, coming]) => {
  const { model, demand } = cluster({ web: '1/1/9' });
  model.editNode(model.nodes()[0].name, { isReady: false, hasFailed });
  model.workload('checkout', { replicas: 1 });
  expect(demand().needs).toMatchObject([{ coming, sizeNeeded: 2 - coming }]);
});

test('a raise for more workloads than its button can name still follows all their pods', () => {
  const { model, demand } = cluster({ web: '0/0/0' });
  for (let index = 0; index < 300; index++) model.workload(`pipeline-run-${index}`, { replicas: 1 });
  const raise = raiseForPods(PROD, demand().needs[0], false);
  expect(JSON.stringify(raise).length).toBeLessThan(2000);
  expect(countPending(pendingIn(model.pods()), raise.workloads)).toBe(300);
});

test("a pod goes to the group in its volume's zone, and to none if that zone cannot be read", () => {
  const { model, groups } = cluster({
    a: ['0/1/5', { zones: ['eu-west-1a'] }],
    b: ['0/1/1', { zones: ['eu-west-1b'] }],
  });
  model.workload('ledger', { on: [groups[1].machines[0].host], cpu: 1500, hasVolume: true });
  const [running] = model.pods();
  const waiting = { ...running, node: undefined, unschedulable: '1 node(s) had volume node affinity conflict' };
  const all = groups.map((group) => ({ group: seen(group) }));
  const needed = (volumes?) =>
    demandOf(all, model.nodes(), [waiting], volumes).needs.map(({ group }) => group.ref.name);
  expect([needed(model.volumes()), needed()]).toEqual([['b'], []]);
});

test.for([
  ['0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims.', 0],
  ['0/2 nodes are available: 2 Insufficient cpu.', 1],
])('a pod with a claim of which the scheduler says "%s" needs %i groups', ([unschedulable, count]) => {
  const { model, groups } = cluster({ web: '1/2/2' });
  const pod = { ...podTemplate('gallery', { hasVolume: true }), unschedulable };
  const { needs, waiting } = demandOf([{ group: seen(groups[0]) }], model.nodes(), [pod], []);
  expect([needs.length, waiting.map(({ name }) => name)]).toEqual([count, ['gallery']]);
});

test.for([
  ['equal pods', () => podTemplate('batch', { cpu: 500 }), 5000, true],
  ['bare pods', (index) => podTemplate(`run-${index}`, { cpu: 500 }), 5000, true],
  ['pods that each need a node', () => podTemplate('agent', { apartBy: 'kubernetes.io/hostname' }), 1000, false],
])('20,000 %s are all counted, and the nodes are exact or called a lower bound', ([, podOf, least, isSized]) => {
  const { model, groups } = cluster({ web: '1/2/2' });
  const pods = Array.from({ length: 20_000 }, (_, index) => ({ ...podOf(index), unschedulable: 'Insufficient cpu' }));
  const [need] = demandOf([{ group: seen(groups[0]) }], model.nodes(), pods).needs;
  expect(need).toMatchObject({ pods: 20_000, isSized, ...(isSized && { nodes: least }) });
  expect(need.nodes).toBeGreaterThanOrEqual(least);
});

test('the lines name workloads, groups and reasons', () => {
  const { model, demand, groups } = cluster({ web: '1/2/2', ml: ['0/1/2', ML] });
  model.workload('checkout', { replicas: 14, cpu: 900 });
  model.workload('trainer', { replicas: 4, cpu: 1500, ...FOR_ML });
  model.workload('<!here>', { replicas: 1, cpu: 3000, namespace: 'search' });
  model.editNode(groups[1].machines[0].host, { labels: { pool: 'ml', 'karpenter.sh/nodepool': 'default' } });
  expect(podLines(demand())).toEqual([
    '*14 pods Pending*',
    '• checkout: 10 pods, likely to fit web.',
    '• trainer: 3 pods, likely to fit ml.',
    '• search/&lt;!here&gt;: 1 pod, likely to fit no group. The scheduler says: 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient cpu.',
    '*web* needs about 5 more nodes. It is at its max of 2, and would need 7.',
    '*ml* needs about 3 more nodes. Its max of 2 leaves room for 1.',
    '1 node of Karpenter or Auto Mode: not mine to resize.',
  ]);
  expect(podLines(demand(), [groups[1]]).join()).not.toMatch(/checkout|web/);

  for (let index = 0; index < 200; index++) model.workload(`job-${index}`, { replicas: 1, cpu: 3000 });
  const text = podLines(demand()).join('\n');
  expect(text).toMatch(/^\*214 pods Pending[\s\S]*…and \d+ pods of \d+ more workloads/);
  expect(text.length).toBeLessThan(2000);
});

test("a removal exposes the group's movable pods, and the budgets over them", () => {
  const { model, groups } = cluster({ web: '1/2/2', other: '1/1/1' });
  const [web, other] = groups.map(({ machines }) => machines.map(({ host }) => host));
  model.daemonSet('logs');
  model.barePod('done', web[0], { isFinished: true });
  model.workload('checkout', { on: web });
  model.workload('search', { on: other });
  for (const name of ['checkout', 'search', 'logs']) model.budget(name, name, { minAvailable: 1 });
  expect(podsAtRisk(seen(groups[0]), model.nodes(), model.pods(), model.budgets())).toEqual({
    pods: 2,
    budgets: ['default/checkout'],
  });

  const budgets = [
    { namespace: 'default', selector: [] },
    { namespace: 'default' },
    { namespace: 'other', selector: [] },
  ];
  expect(budgetsCovering(model.pods()[0], budgets)).toEqual([budgets[0]]);
});

test("the autoscaler's back-off and bounds count only while its status is fresh", () => {
  const web = seen(cluster({ web: '1/2/9' }).groups[0]);
  const status = (rest) => ({ at: 0, groups: [{ asgName: web.ref.asgName, min: 1, ...rest }] });
  const { backOff, seesBounds, unseenBounds } = autoscalerRemarks(
    status({ max: 5, backOff: 'no capacity' }),
    web,
    MINUTE,
  );
  expect([plainText(backOff), seesBounds, plainText(unseenBounds)]).toEqual([
    expect.stringMatching(/back-off for prod\/web.*no capacity/),
    false,
    expect.stringContaining('still sees min=1 max=5'),
  ]);
  expect(autoscalerRemarks(status({ max: 9 }), web, MINUTE)).toEqual({ seesBounds: true });
  expect(autoscalerRemarks(status({ max: 5, backOff: 'x' }), web, 11 * MINUTE)).toEqual({});
});
