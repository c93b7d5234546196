// Where the pods of a drained node would go. The clusters come from the sandbox, and are read as a drain reads them.
import { expect, test } from 'vitest';
import { findPlaces } from '../../src/core/drain/places.ts';
import { groupSources, growableGroups, poolSources } from '../../src/core/workloads/node-sources.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { KubernetesModel } from '../../src/sandbox/kubernetes/model.ts';
import { podTemplate } from '../../src/sandbox/kubernetes/specs.ts';
import { seen } from '../support/kubernetes-rig.ts';

const [HOSTNAME, ZONE] = ['kubernetes.io/hostname', 'topology.kubernetes.io/zone'];
const [A, B] = ['eu-west-1a', 'eu-west-1b'];

/** The group web, whose nodes alternate between two zones. */
function cluster(size = 3) {
  const cloud = new Cloud(() => 0, { launchMs: 0, terminateMs: 0 });
  const hosts = cloud.managedGroup('prod/web', `0/${size}/${size}`, { zones: [A, B] }).machines.map(({ host }) => host);
  const model = new KubernetesModel(cloud.cluster('prod'), cloud.now);
  function places(going, more = {}) {
    const survey = { nodes: model.nodes(), pods: model.pods(), budgets: [], volumes: model.volumes() };
    const { stranded, afterTermination, newNodesFrom } = findPlaces({ ...survey, going, lowered: [], ...more });
    const names = (pods) => pods.map(({ workload }) => workload);
    return { stranded: names(stranded), later: names(afterTermination), from: newNodesFrom };
  }
  function spare(sizes, traits = {}) {
    const group = seen(cloud.managedGroup('prod/spare', sizes, { zones: [A, B], ...traits }));
    return groupSources([{ group }], [{ asgName: group.ref.asgName }]);
  }
  return { model, hosts, places, spare };
}
const FINE = { stranded: [], later: [], from: [] };

test("a pod is stranded if no other node is in its volume's zone, also when volumes cannot be read", () => {
  const { model, hosts, places } = cluster();
  model.workload('db', { kind: 'StatefulSet', on: [hosts[0], hosts[1]], hasVolume: true });
  for (const more of [{}, { volumes: undefined }]) {
    expect(places([hosts[0]], more)).toEqual(FINE);
    expect(places([hosts[1]], more).stranded).toEqual(['db']);
  }
  const regional = model.volumes().map((volume) => ({ ...volume, nodeTerms: [[]] }));
  expect(places([hosts[1]], { volumes: regional })).toEqual(FINE);
});

test.for([{ apartBy: HOSTNAME }, { hostPort: 80 }, { cpu: 1500 }])(
  'a pod on every node with %o has no place',
  (spec) => {
    const { model, hosts, places } = cluster();
    model.workload('edge', { ...spec, on: hosts });
    expect(places([hosts[0]]).stranded).toEqual(['edge']);
    expect(places([hosts[0]], { zoneOfNewNode: () => A })).toEqual({ ...FINE, later: ['edge'] });
    expect(places(hosts, { zoneOfNewNode: () => A })).toEqual({ ...FINE, later: ['edge', 'edge', 'edge'] });
  },
);

test('a spread pod waits for the termination, but only one of a workload does', () => {
  const { model, hosts, places } = cluster();
  model.workload('one-each', { spreadBy: HOSTNAME, on: hosts });
  model.workload('two-each', { spreadBy: HOSTNAME, on: [...hosts, ...hosts] });
  expect(places([hosts[0]])).toEqual({ stranded: ['two-each'], later: ['one-each', 'two-each'], from: [] });
});

test("a workload's last Ready pod never waits for the new node", () => {
  const { model, hosts, places } = cluster(1);
  model.workload('solo', { on: hosts });
  expect(places(hosts, { zoneOfNewNode: () => A }).stranded).toEqual(['solo']);
});

test('placeholders take no room, and neither they nor Jobs need any', () => {
  const { model, hosts, places } = cluster(2);
  model.workload('reserve', { priority: -1, cpu: 1900, on: hosts });
  model.workload('report', { kind: 'Job', cpu: 1900, on: [hosts[0]] });
  model.workload('shop', { cpu: 1900, on: [hosts[0]] });
  expect(places([hosts[0]])).toEqual(FINE);
  model.cordon(model.node(hosts[0]), 'r1');
  model.evict(model.pods().find(({ workload }) => workload === 'shop'));
  expect(model.pods({ node: hosts[1] }).map(({ workload }) => workload)).toEqual(['shop']);
});

test('a pod that tolerates the cordon needs a place on another node', () => {
  const { model, hosts, places } = cluster(2);
  model.workload('operator', { tolerations: [{ operator: 'Exists' }], cpu: 1500, on: [hosts[0]] });
  expect(places([hosts[0]])).toEqual(FINE);
  model.workload('shop', { cpu: 1500, on: [hosts[1]] });
  expect(places([hosts[0]]).stranded).toEqual(['operator']);
});

test('the pods of other nodes that go take the room first', () => {
  const { model, hosts, places } = cluster();
  model.workload('mine', { cpu: 1500, on: [hosts[0]] });
  model.workload('theirs', { cpu: 1500, on: [hosts[1]] });
  expect(places([hosts[0]], { alsoGoing: [hosts[1]] }).stranded).toEqual(['mine']);
});

test('another group gives as many nodes as its max allows, less DaemonSets, unless the card lowers it', () => {
  const { model, hosts, places, spare } = cluster();
  model.daemonSet('logs', { cpu: 300 });
  model.workload('shop', { cpu: 900, on: hosts });
  const sources = spare('0/0/1');
  expect(places([hosts[0]], { sources })).toEqual({ ...FINE, from: ['spare'] });
  expect(places(hosts.slice(0, 2), { sources }).stranded).toEqual(['shop']);
  expect(places([hosts[0]], { sources, lowered: [sources[0].group.ref.asgName] }).stranded).toEqual(['shop']);
});

test.for([
  [[B], []],
  [[A], ['db']],
  [[B, A], ['db']],
])('a group in the zones %j strands %j, since AWS picks the zone', ([zones, stranded]) => {
  const { model, hosts, places, spare } = cluster();
  model.workload('db', { kind: 'StatefulSet', on: [hosts[1]], hasVolume: true });
  expect(places([hosts[1]], { sources: spare('0/0/5', { zones }) }).stranded).toEqual(stranded);
});

test('a stale status, or a back-off, gives no group', () => {
  const status = { at: 0, groups: [{ asgName: 'a' }, { asgName: 'b', backOff: 'no capacity' }] };
  expect([growableGroups(status, 60_000), growableGroups(status, 3_600_000)]).toEqual([[{ asgName: 'a' }], []]);
});

const POOL = { name: 'general', isReady: true, labels: {}, taints: [], requirements: [], limits: {}, used: {} };
test.for([
  [{}, true],
  [{ isReady: false }, false],
  [{ limits: { cpu: 10_000 }, used: { cpu: 8000 } }, true],
  [{ limits: { cpu: 10_000 }, used: { cpu: 9000 } }, false],
  [{ limits: { nodes: 2 }, used: { nodes: 2 } }, false],
  [{ taints: [{ key: 'gpu', effect: 'NoSchedule' }] }, false],
  [{ requirements: [{ key: ZONE, operator: 'In', values: [A] }] }, false],
  [{ requirements: [{ key: 'kubernetes.io/arch', operator: 'In', values: ['arm64'] }] }, false],
])('a NodePool with %j is a place: %s', ([pool, isPlace]) => {
  const { model, hosts, places } = cluster();
  model.workload('db', { on: [hosts[1]], hasVolume: true, nodeSelector: { 'kubernetes.io/arch': 'amd64' } });
  const found = places([hosts[1]], { sources: poolSources([{ ...POOL, ...pool }]) });
  expect(found).toEqual(isPlace ? { ...FINE, from: ['general'] } : { ...FINE, stranded: ['db'] });
});

test('half of 500 nodes with 5,000 pods are judged in seconds', () => {
  const { model, hosts } = cluster(500);
  const rules = [{}, { apartBy: HOSTNAME }, { spreadBy: ZONE }, { hasVolume: true }];
  const pods = Array.from({ length: 5000 }, (_, index) => {
    const app = Math.floor(index / 50);
    return {
      ...podTemplate(`app-${app}`, { cpu: 50, ...rules[app % 4] }),
      uid: `${index}`,
      node: hosts[index % 500],
      isReady: true,
    };
  });
  const [nodes, before] = [model.nodes(), process.cpuUsage()];
  const { stranded } = findPlaces({ nodes, pods, budgets: [], going: hosts.slice(0, 250), lowered: [] });
  const ms = process.cpuUsage(before).user / 1000;
  console.log(`Placed 2,500 pods in ${Math.round(ms)} ms of CPU.`);
  expect(stranded).toEqual([]);
  expect(ms).toBeLessThan(5000);
});
