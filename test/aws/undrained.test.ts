// What the bot says when AWS, and not a drain, removes the nodes; and when EKS does not pass a desired on.
import { MINUTE, SECOND } from '../../src/core/duration.ts';
import { setUpCluster, startDrain } from '../drain/helpers.ts';
import { APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

const dialogOf = (card) =>
  card.message.blocks.flatMap(({ elements = [] }) => elements).find(({ confirm }) => confirm).confirm.text.text;

test('the card and its dialog say what each kind of group does to the pods, however long the names', async ({
  empty: stage,
}) => {
  await stage.start();
  stage.cloud.managedGroup(`prod/m${'a'.repeat(60)}`, '0/2/4');
  stage.cloud.selfManagedGroup(`prod/s${'a'.repeat(60)}`, '0/2/4');
  for (const [glob, words] of [
    ['m*', 'EKS tries to evict their pods for 15 minutes, then ignores PodDisruptionBudgets and terminates the nodes.'],
    ['s*', 'AWS picks the nodes, evicts no pod, and ignores PodDisruptionBudgets.'],
    ['*', 'A managed group first tries to evict for 15 minutes; a self-managed one evicts no pod.'],
  ]) {
    const card = await stage.card(`scale prod/${glob} desired=1`);
    expect(card.text).toContain(words);
    expect(dialogOf(card)).toContain(words);
  }
});

test.for([
  [16, /✅ Applied/],
  [60, /⚠️ Applied.*still has 2 instances terminating/s],
])('instances that take %i minutes to terminate hold the tick back', async ([minutes, ending], { empty: stage }) => {
  await stage.start();
  stage.cloud.behaviour.terminateMs = minutes * MINUTE;
  stage.cloud.managedGroup('prod/web', '0/3/4');
  const card = await stage.card('scale prod/web desired=1');
  await card.click(APPROVER, 'approve_removal');
  await card.says('1 of 1 in service');
  await stage.skip(15.5 * MINUTE);
  expect(card.text).toContain('⏳ Applied');
  await stage.skip(5 * MINUTE);
  await card.says(ending);
});

test.for([false, true])(
  'an undo straight after a drain is right or says so, when EKS ignores it: %s',
  async (ignores, { empty: stage }) => {
    stage.cloud.behaviour.ignoresDesiredEqualToCopy = ignores;
    const { web } = await setUpCluster(stage, { kind: 'managedGroup' });
    await (await startDrain(stage, 'scale prod/web desired=3')).laterSays('✅');
    expect([web.sizes, web.copy.desired]).toEqual(['1/3/6', 4]);
    const undo = await stage.card('undo prod/web');
    await undo.click(APPROVER, 'approve');
    if (ignores) {
      await undo.says('AWS accepted');
      await stage.skip(2 * SECOND);
      await stage.skip(6 * SECOND);
      await undo.says(/⚠️ Applied.*Desired did not change: prod\/web is at 1\/3\/6/s);
      await undo.threadSays('Desired did not change');
      await stage.apply(/To get the nodes now: \W*nodegroup ([^`\n]+)/.exec(undo.text)[1]);
      await stage.skip(11 * MINUTE);
      await stage.skip(5 * SECOND);
      expect(undo.text).not.toContain('✅');
    } else await undo.says('✅');
    expect(web.sizes).toBe('1/4/6');
  },
);

test('a scheduled action is not warned of while ScheduledActions is suspended', async ({ empty: stage }) => {
  await stage.start();
  const scheduled = [{ name: 'nightly', recurrence: '0 20 * * *', sizes: { max: 2 } }];
  stage.cloud.selfManagedGroup('prod/runs', '0/2/4', { scheduled });
  stage.cloud.selfManagedGroup('prod/paused', '0/2/4', { scheduled, suspended: ['ScheduledActions'] });
  expect((await stage.card('scale prod/runs max=5')).text).toContain('nightly');
  expect((await stage.card('scale prod/paused max=5')).text).not.toContain('nightly');
});
