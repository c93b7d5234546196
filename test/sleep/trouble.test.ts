// What status, alerts and metrics make of a cluster while it sleeps.
import { withPools } from '../pools/helpers.ts';
import { expect, test } from '../support/test.ts';
import { alerts, gauges, looks, posted } from '../watch/scene.ts';
import { beginAtSix, fallAsleep, passTo, SCHEDULE } from './scene.ts';

test('pods that wait for a full NodePool are no trouble until the cluster wakes', async ({ empty: stage }) => {
  beginAtSix(stage);
  const web = stage.cloud.managedGroup('prod/web', '2/3/9');
  const { model } = await withPools(stage, { alerts, sleep: SCHEDULE });
  model.nodePool('general', { cpu: '5' }, { nodes: 2 });
  await fallAsleep(stage);
  model.workload('storefront', { replicas: 8, cpu: 1500, nodeSelector: { 'karpenter.sh/nodepool': 'general' } });
  await looks(stage, 3);
  expect([web.sizes, posted(stage), await gauges(stage.bot.port, 'groups_in_trouble')]).toEqual(['0/0/1', [], []]);
  for (const command of ['status', 'status prod', 'status prod/general', 'status prod/web', 'handover']) {
    const answer = await stage.privately(command);
    expect(answer, command).toContain('prod is asleep');
    expect(answer, command).not.toMatch(/🔴|at its limit|Make room/);
  }
  expect(await stage.privately('status prod')).toContain('storefront');

  await passTo(stage, '07:00');
  await looks(stage, 3);
  expect(posted(stage).map(({ text }) => text)).toEqual([expect.stringContaining('prod/general is at its limit')]);
  expect(await stage.privately('status')).toContain('1 NodePool at its limit');
});

test('while Kubernetes is unreadable at night, a full group that stays awake gets one alert', async ({
  empty: stage,
}) => {
  beginAtSix(stage);
  const web = stage.cloud.managedGroup('prod/web', '2/3/9');
  stage.cloud.managedGroup('prod/system', '1/2/2');
  const { model } = await withPools(stage, { alerts, sleep: { ...SCHEDULE, ignore: ['system'] } });
  await fallAsleep(stage);
  model.denied.add('list nodes');
  await looks(stage, 7);
  expect(web.sizes).toBe('0/0/1');
  expect(posted(stage).map(({ text }) => text)).toEqual([expect.stringContaining('prod/system is at its max')]);
  expect(await gauges(stage.bot.port, 'groups_in_trouble')).toEqual(['{cluster="prod",kind="unreadable"} 1']);
});
