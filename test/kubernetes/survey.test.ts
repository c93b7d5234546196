// What a drain reads about a cluster, through the real adapters.
import { expect, onTestFinished, test } from 'vitest';
import { awsFleet } from '../../src/aws/fleet.ts';
import { sourceName } from '../../src/core/workloads/node-sources.ts';
import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';
import { isNodeOnItsWay, surveyCluster } from '../../src/workflow/drain/survey-cluster.ts';
import { openRig, PROD } from '../support/kubernetes-rig.ts';

async function open() {
  const { cloud, aws, kube, api, close } = await openRig(startKubernetes);
  onTestFinished(close);
  const context = { kubernetes: api, fleet: awsFleet({ override: aws.override }), clock: Date };
  return { cloud, model: kube.model, context };
}

test("the sources are the autoscaler's groups that can grow, and Ready NodePools", async () => {
  const { cloud, model, context } = await open();
  const listed = [
    cloud.managedGroup('prod/roomy', '0/1/3'),
    cloud.managedGroup('prod/full', '0/1/1'),
    cloud.managedGroup('prod/suspended', '0/0/3', { suspended: ['Launch'] }),
  ];
  cloud.managedGroup('prod/unlisted', '0/0/3');
  model.autoscaler = { at: Date.now(), groups: listed.map(({ asgName }) => ({ asgName })) };
  model.nodePool('general');
  model.nodePool('broken', {}, { isReady: false });
  model.nodePool('static', {}, { replicas: 2 });
  const { survey } = await surveyCluster(context, PROD);
  expect(survey.sources.map(sourceName)).toEqual(['roomy', 'general']);
  expect(survey).toMatchObject({ volumes: [], sources: [{ room: 2 }, {}] });
});

test('a survey needs none of the optional rights', async () => {
  const { model, context } = await open();
  model.denied.add('list persistentvolumes').add('list nodepools').add('get configmaps');
  expect(await surveyCluster(context, PROD)).toEqual({
    kind: 'survey',
    survey: { nodes: [], pods: [], budgets: [], sources: [] },
  });
});

test('a node is on its way while a group or a NodePool has more nodes than have joined', async () => {
  const { cloud, model, context } = await open();
  const web = cloud.managedGroup('prod/web', '0/2/3', { joinLimit: 1 });
  expect(await isNodeOnItsWay(context, PROD)).toBe(true);
  web.traits.joinLimit = 2;
  expect(await isNodeOnItsWay(context, PROD)).toBe(false);
  model.editNode(model.nodes()[0].name, { isReady: false, hasFailed: true });
  expect(await isNodeOnItsWay(context, PROD)).toBe(false);
  const [{ name }] = model.nodePool('general', {}, { nodes: 1 }).nodes;
  expect(await isNodeOnItsWay(context, PROD)).toBe(false);
  model.editNode(name, { labels: { 'karpenter.sh/nodepool': 'general', 'karpenter.sh/registered': 'true' } });
  expect(await isNodeOnItsWay(context, PROD)).toBe(true);
  model.denied.add('list nodes');
  expect(await isNodeOnItsWay(context, PROD)).toBe(false);
});
