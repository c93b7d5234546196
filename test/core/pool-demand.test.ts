// Which pool Pending pods wait for, and the raise that would hold them. A node has 2 CPUs and 7 GiB.
import { expect, test } from 'vitest';
import { raiseForPool } from '../../src/core/buttons/raise-pool.ts';
import { poolOf } from '../../src/core/node-pool/pool.ts';
import { plainText } from '../../src/core/phrase.ts';
import { assignments } from '../../src/core/sizes.ts';
import { planDemand } from '../../src/core/workloads/plan-demand.ts';
import { nodePoolSchema } from '../../src/kubernetes/wire/node-pool.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { KubernetesModel } from '../../src/sandbox/kubernetes/model.ts';
import { PROD, seen } from '../support/kubernetes-rig.ts';
import { pendingIn } from '../support/pending-pods.ts';

/** Every node that exists is full. Returns, for each pool or group that pods wait for, what would be offered. */
function offers({ pools, groups = {}, pods, policy = {} }) {
  const cloud = new Cloud(() => 0, { launchMs: 0 });
  const made = Object.entries(groups).map(([name, sizes]) => cloud.managedGroup(`prod/${name}`, sizes));
  const model = new KubernetesModel(cloud.cluster('prod'), cloud.now);
  for (const [name, [limits, spec]] of Object.entries(pools)) model.nodePool(name, limits, { nodes: 2, ...spec });
  model.workload('resident', { on: model.nodes().map(({ name }) => name), cpu: 2000 });
  model.workload('shop', { replicas: 6, cpu: 1500, ...pods });
  const cluster = { ...PROD, policy: { ...PROD.policy, nodePools: true, ...policy } };
  const planning = planDemand({
    groups: made.map((group) => ({ group: seen(group) })),
    pools: model.nodePools().map((pool) => ({ pool: poolOf(cluster, nodePoolSchema.parse(pool.manifest())) })),
    nodes: model.nodes(),
    pending: pendingIn(model.pods()),
    running: [],
  });
  let step = planning.next();
  while (!step.done) step = planning.next();
  const offerFor = (need) => {
    const { raise, why } = raiseForPool(cluster, need, false);
    return raise ? assignments(raise.limits) : plainText(why);
  };
  return [
    ...step.value.poolNeeds.map((need) => `${need.pool.ref.name}: ${need.isAtLimit ? offerFor(need) : 'room'}`),
    ...step.value.needs.map(({ group }) => group.ref.name),
  ];
}

const FULL = [{ cpu: '5' }];
const TAINT = { key: 'dedicated', value: 'ml', effect: 'NoSchedule' };
const GPU = { replicas: 2, requests: { 'nvidia.com/gpu': 1 } };

test.for([
  ['only the limit that is in the way', { pools: { a: [{ cpu: '5', memory: '1000Gi' }] } }, ['a: cpu=16']],
  [
    'also one that would be next',
    { pools: { a: [{ cpu: '5', memory: '30Gi', nodes: 4 }] } },
    ['a: cpu=16 memory=56Gi nodes=8'],
  ],
  ['room for one node', { pools: { a: [{ cpu: '6' }] } }, ['a: room']],
  ['no limits', { pools: { a: [undefined] } }, ['a: room']],
  ['a pod larger than the room', { pools: { a: [{ cpu: '8' }] }, pods: { replicas: 1, cpu: 5000 } }, ['a: cpu=12']],
  ['small pods share a node', { pools: { a: FULL }, pods: { cpu: 500 } }, ['a: cpu=8']],
  ['another pool has room', { pools: { a: FULL, b: [{ cpu: '100' }] } }, ['b: room']],
  ['a group has room', { pools: { a: FULL }, groups: { web: '1/1/9' } }, ['web']],
  ['a group is full too', { pools: { a: FULL }, groups: { web: '1/2/2' } }, ['a: cpu=16']],
  ['the other pool is tainted', { pools: { a: FULL, b: [{}, { taints: [TAINT] }] } }, ['a: cpu=16']],
  ['the other pool is static', { pools: { a: FULL, b: [{}, { replicas: 2 }] } }, ['a: cpu=16']],
  ['the other pool is not Ready', { pools: { a: FULL, b: [{}, { isReady: false }] } }, ['a: cpu=16']],
  [
    'pods select the pool',
    { pools: { a: FULL, b: [{}] }, pods: { nodeSelector: { 'karpenter.sh/nodepool': 'a' } } },
    ['a: cpu=16'],
  ],
  ['pods select a label that it lacks', { pools: { a: FULL }, pods: { nodeSelector: { team: 'ml' } } }, []],
  ['no GPU is limited or running', { pools: { a: FULL }, pods: GPU }, []],
  ['GPUs are limited', { pools: { a: [{ 'nvidia.com/gpu': 0 }] }, pods: GPU }, ['a: gpu=2']],
  ['a cluster with no node', { pools: { a: [{ cpu: 0 }, { nodes: 0 }] } }, ['a: cpu=12']],
  ['maxGroupSize cuts the raise', { pools: { a: FULL }, policy: { maxGroupSize: 5 } }, ['a: cpu=10']],
  [
    'maxGroupSize leaves none',
    { pools: { a: FULL }, policy: { maxGroupSize: 2 } },
    [expect.stringContaining('maxGroupSize')],
  ],
  ['nodePools is off', { pools: { a: FULL }, policy: { nodePools: false } }, [expect.stringContaining('(nodePools)')]],
  ['a limit that has no key', { pools: { a: [{ pods: 10 }] } }, [expect.stringContaining('limit on pods')]],
])('%s', ([, cluster, expected]) => {
  expect(offers(cluster)).toEqual(expected);
});
