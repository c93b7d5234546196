// Pins what people read. After a change of wording, run `npx vitest run conversations -u` and read the diff.

import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { timeIn } from '../ahead/times.ts';
import { withPools } from '../pools/helpers.ts';
import { beginAtSix, passTo, posts, SCHEDULE, startWith } from '../sleep/scene.ts';
import { awsError, loseRequest } from '../support/faults.ts';
import { APPROVER, MEMBER, RESPONDER, SECOND_APPROVER } from '../support/stage.ts';
import { test } from '../support/test.ts';
import { recorder } from './recorder.ts';

const CONVERSATIONS = {
  async 'raising max'({ cloud }, talk) {
    const web = cloud.managedGroup('prod/web', '2/3/4');
    const card = await talk.type('scale prod/web max=5');
    talk.note('the autoscaler goes to 4');
    web.autoscaleTo(4);
    await talk.click(card, 'approve', 'Applied');
    await talk.type('history prod/web');
    await talk.type('undo prod/web');
  },
  async 'desired and min'({ cloud }, talk) {
    for (const name of ['a', 'b']) cloud.managedGroup(`prod/${name}`, '1/1/2');
    cloud.managedGroup('prod/c', '3/3/4');
    cloud.managedGroup('prod/d', '1/2/9').autoscaleTo(7);
    for (const text of ['a min=3 max=4', 'b desired=2', 'c min=1', 'd max=10', 'b desired=8'])
      await talk.type(`scale prod/${text}`);
  },
  async 'a removal that grows'({ cloud }, talk) {
    const web = cloud.selfManagedGroup('prod/web', '2/6/10');
    const card = await talk.type('scale prod/web max=5 reason=the sale is over');
    await talk.click(card, 'approve_removal', '1 of 2');
    talk.note('the autoscaler goes to 8');
    web.autoscaleTo(8);
    await talk.click(card, 'approve_removal', 'revision 2', SECOND_APPROVER);
    await talk.click(card, 'reject', 'rejected');
  },
  async 'no capacity'(stage, talk) {
    stage.cloud.selfManagedGroup('prod/gpu', '0/0/4', {
      instanceType: 'g5.xlarge',
      launchError: 'InsufficientInstanceCapacity',
    });
    const card = await talk.type('scale prod/gpu min=2');
    await talk.click(card, 'approve', 'could not launch');
    await talk.wait(card, 16 * MINUTE, '16 minutes pass');
  },
  async 'failed, unknown and expired'({ cloud, aws }, talk) {
    cloud.selfManagedGroup('prod/web', '1/2/4');
    aws.traffic.intercept(
      'UpdateAutoScalingGroup',
      awsError('AccessDenied', 'The role may not update this group', 403),
    );
    await talk.click(await talk.type('scale prod/web max=5'), 'approve', 'Failed');
    aws.traffic.intercept('UpdateAutoScalingGroup', loseRequest);
    const card = await talk.type('scale prod/web desired=3');
    await talk.click(card, 'approve', 'unknown for now');
    await talk.wait(card, 3 * MINUTE, '3 minutes pass');
    await talk.wait(await talk.type('scale prod/web max=6'), HOUR, 'an hour passes');
  },
  async 'a timed boost'({ cloud }, talk) {
    const web = cloud.selfManagedGroup('prod/web', '2/4/12');
    const card = await talk.type('scale prod/web min=10 max=30 for=6h reason=spring sale');
    await talk.click(card, 'approve', '10 of 10');
    web.autoscaleTo(22);
    await talk.wait(card, 6 * HOUR - 9 * MINUTE, 'the autoscaler goes to 22, and the end draws near');
    await talk.wait(card, 10 * MINUTE, 'the time is up');
    web.autoscaleTo(4);
    await talk.wait(card, 5 * MINUTE, 'the autoscaler goes back to 4');
  },
  async 'several groups'({ cloud, aws }, talk) {
    cloud.managedGroup('prod/web-a', '1/2/4');
    cloud.selfManagedGroup('prod/web-b', '1/2/6');
    cloud.managedGroup('prod/web-c', '3/5/9');
    aws.traffic.intercept('UpdateNodegroupConfig', awsError('AccessDeniedException', 'Not authorized', 403));
    await talk.click(await talk.type('scale prod/web-* min=3 max=9'), 'approve', '[Undo]');
  },
  async 'an emergency during a freeze'({ cloud }, talk) {
    cloud.selfManagedGroup('prod/web', '1/4/4');
    await talk.type('freeze prod for=2h reason=release', APPROVER);
    await talk.type('scale prod/web max=6', MEMBER);
    await talk.type('unfreeze prod reason=checkout is down', RESPONDER);
    await talk.click(
      await talk.type('scale prod/web max=6 reason=checkout is down', RESPONDER),
      'emergency',
      'Applied',
      RESPONDER,
    );
  },
  async 'a handover'(stage, talk) {
    for (const name of ['web', 'api', 'etl', 'gpu', 'mail']) stage.cloud.selfManagedGroup(`prod/${name}`, '1/3/9');
    stage.cloud.managedGroup('prod/search', '1/3/9', { tags: { 'alpha.eksctl.io/nodegroup-name': 'search' } });
    stage.cloud.selfManagedGroup('prod/cache', '1/4/4');
    await talk.type('handover');
    talk.note('a shift goes by');
    await stage.apply('scale prod/web max=12 for=10m');
    await stage.skip(11 * MINUTE);
    await stage.apply('scale prod/search min=5 max=20 reason=reindexing');
    await stage.apply('scale prod/api max=20 for=6h reason=spring sale');
    await (await stage.card(`scale prod/gpu min=4 at=${timeIn(stage, 24 * HOUR)} for=2h`)).click(APPROVER, 'approve');
    await (await stage.card('scale prod/mail max=30')).click(APPROVER, 'reject');
    await stage.type(APPROVER, 'freeze prod/gpu reason=driver upgrade');
    await stage.card('scale prod/etl max=2');
    await stage.idle();
    for (const text of ['handover prod since=12h', 'status', 'handover 12h', 'handover prod/web'])
      await talk.type(text);
  },
  async 'cost and obstacles'({ cloud }, talk) {
    cloud.vcpuQuotas.set('L-1216C47A', 64).set('L-DB2E81BA', 16);
    cloud.freeAddresses.set('eu-west-1c', 2);
    cloud.notOffered.add('g5.xlarge eu-west-1b');
    const desiredHistory = [...'332211111123456665544333'].map(Number);
    cloud.selfManagedGroup('prod/web-a', '1/3/9', { desiredHistory });
    cloud.selfManagedGroup('prod/web-b', '1/3/9', { zones: ['eu-west-1c'], eks: { capacityType: 'SPOT' } });
    cloud.selfManagedGroup('prod/gpu', '0/2/8', { instanceType: 'g5.xlarge' });
    await talk.type('status prod/web-a');
    await talk.click(await talk.type('scale prod/web-a min=5 max=12'), 'approve', '5 of 5');
    await talk.type('scale prod/gpu min=6 for=14d');
    await talk.type('scale prod/web-* min=8');
    await talk.type('scale prod/gpu desired=1');
  },
  async 'a pool at its limit'(stage, talk) {
    const { model } = await withPools(stage, { removalApprovals: 2, watch: false });
    stage.cloud.managedGroup('prod/system', '2/2/2', { taints: [{ key: 'CriticalAddonsOnly', effect: 'NoSchedule' }] });
    const annotations = { 'argocd.argoproj.io/tracking-id': 'pools' };
    const pool = model.nodePool('general', { cpu: 5, memory: '1Ti' }, { nodes: 2, annotations });
    model.nodePool('batch', { cpu: '100' }, { taints: [{ key: 'batch', effect: 'NoSchedule' }] });
    model.workload('storefront', { replicas: 8, cpu: 1500 });
    for (const text of ['status prod', 'scale prod/general max=+6']) await talk.type(text);
    const card = await talk.type('scale prod/general cpu=16 for=1h');
    await talk.click(card, 'approve', 'Applied');
    pool.use(8);
    await talk.wait(card, HOUR, 'Karpenter has started six nodes, and an hour passes');
    for (const text of ['status prod/general', 'scale prod/general cpu=10', 'scale prod/* gpu=4 for=2h'])
      await talk.type(text);
  },
  async 'status and warnings'({ cloud }, talk) {
    cloud.managedGroup('prod/api', '2/6/6');
    cloud.managedGroup('prod/general-20260505082734383300000010', '1/2/5');
    cloud.selfManagedGroup('prod/batch', '0/8/32', {
      weight: 4,
      suspended: ['Launch'],
      tags: { 'aws:cloudformation:stack-name': 'batch' },
      scheduled: [{ name: 'nightly', recurrence: '0 20 * * *', sizes: { max: 8 } }],
    });
    for (const text of ['status', 'status prod', 'status prod/general', 'scale prod/batch max=64', 'help'])
      await talk.type(text);
  },
};

test('a night', async ({ empty: stage, expect }) => {
  beginAtSix(stage);
  stage.cloud.managedGroup('prod/web', '2/3/9');
  stage.cloud.selfManagedGroup('prod/batch', '0/4/6');
  stage.cloud.managedGroup('prod/system', '1/1/2');
  await startWith(stage, { preflight: true, sleep: { ...SCHEDULE, ignore: ['system'] } });
  const talk = recorder(stage);
  async function showAt(time) {
    await passTo(stage, time);
    await talk.wait(posts(stage).at(-1), 0, time);
  }
  await showAt('19:45');
  await talk.type('wake prod for=30m');
  await showAt('19:46');
  await showAt('20:16');
  await showAt('20:32');
  for (const text of ['status prod', 'scale prod/web max=12', 'sleep prod']) await talk.type(text);
  stage.aws.traffic.intercept('UpdateNodegroupConfig', awsError('AccessDeniedException', 'Not authorized.', 403), 3);
  await showAt('07:00');
  await talk.wait(posts(stage)[1], 0, 'the message of the night');
  await showAt('07:05');
  // The saving's cents depend on the second at which the groups fell asleep.
  await expect(talk.text().replace(/(\$\d+\.\d)\d/, '$1…')).toMatchFileSnapshot('golden/a-night.txt');
});

test.for(Object.keys(CONVERSATIONS))('%s', async (name, { empty: stage, expect }) => {
  const emergency = name.includes('emergency') ? { responders: [RESPONDER], maxIncrease: 5 } : undefined;
  // Otherwise whether a card calls a group short would depend on how fast the test runs.
  Object.assign(stage.cloud.behaviour, { launchMs: 0, terminateMs: 0 });
  await stage.start({ policy: { removalApprovals: 2, emergency, preflight: name.includes('cost') } });
  const talk = recorder(stage);
  await CONVERSATIONS[name](stage, talk);
  await expect(talk.text()).toMatchFileSnapshot(`golden/${name.replace(/\W+/g, '-')}.txt`);
});
