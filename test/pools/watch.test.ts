import { HOUR } from '../../src/core/duration.ts';
import { status } from '../../src/sandbox/kubernetes/endpoint.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { alerts, gauges, looks, posted } from '../watch/scene.ts';
import { withPools } from './helpers.ts';

const STOREFRONT = { replicas: 8, cpu: 1500 };

test('a full pool gets an alert whose raise starts the pods, and then the alert ends', async ({ empty: stage }) => {
  const { model, traffic } = await withPools(stage, { alerts, preflight: true });
  const pool = model.nodePool('general', { cpu: '5', memory: '1000Gi' }, { nodes: 2, launchMs: 1000 });
  await looks(stage, 2);
  expect(posted(stage)).toEqual([]);
  model.workload('storefront', STOREFRONT);
  await looks(stage, 2);
  const [alert] = posted(stage);
  expect(alert.text).toMatch(/prod\/general is at its limit: 4 of 5 cpu.*6 pods of storefront/s);
  expect(await gauges(stage.bot.port, 'groups_in_trouble')).toEqual(['{cluster="prod",kind="pods_waiting"} 1']);
  expect(await stage.privately('status')).toContain('1 NodePool at its limit');
  expect(await stage.privately('handover')).toMatch(/prod\/general.*at its limit/);

  const stop = traffic.intercept('list nodepools', () => status(500, 'down'), Infinity);
  await looks(stage, 1);
  expect(alert.text).toMatch(/🔴.*could not read Kubernetes/s);
  expect(await stage.privately('status prod')).toContain('could not list the NodePools');
  stop();

  const card = await alert.answerTo(ONCALL, 'raise');
  await card.click(APPROVER, 'approve');
  await card.laterSays('✅');
  expect([pool.limits, model.pods('pending')]).toEqual([{ cpu: '16', memory: '1000Gi' }, []]);
  await alert.laterSays('its pods no longer wait');
  expect(posted(stage).map(({ message }) => message)).toEqual([alert.message, card.message]);
  expect(await stage.privately('handover')).toMatch(/cpu 5 → 16.*Costs up to \$/);
});

test('pods that wait for a pool with room get an alert with no raise, and an ignored pool gets none', async ({
  empty: stage,
}) => {
  const { model } = await withPools(stage, { alerts: { ...alerts, ignore: ['batch'] } });
  for (const name of ['general', 'batch']) {
    model.nodePool(name, { cpu: '100' });
    model.workload(`${name}-app`, { ...STOREFRONT, nodeSelector: { 'karpenter.sh/nodepool': name } });
  }
  await looks(stage, 3);
  expect(posted(stage).map(({ text, buttons }) => [text, buttons])).toEqual([
    [expect.stringMatching(/waiting for prod\/general.*wait for Karpenter/s), []],
  ]);
  model.pools.shift();
  await posted(stage)[0].laterSays('no longer exists');
});

test("a raise from a status ends with the limit's timer", async ({ empty: stage }) => {
  const { model } = await withPools(stage);
  const pool = model.nodePool('general', { cpu: '4' }, { nodes: 2 });
  await stage.apply('scale prod/general cpu=5 for=1h');
  model.workload('storefront', STOREFRONT);
  const card = await (await stage.type(ONCALL, 'status general')).answerTo(ONCALL, 'raise');
  await card.click(APPROVER, 'approve');
  await card.laterSays('6 pods still Pending');
  expect(pool.limits.cpu).toBe('16');
  await stage.skip(HOUR);
  await stage.passUntil(() => pool.limits.cpu === '4');
  expect(card.text).not.toContain('✅');
});

test('a revert is reported and not fought, and Reapply asks again', async ({ empty: stage }) => {
  const { model, patches } = await withPools(stage);
  const pool = model.nodePool('general', { cpu: '100' });
  const card = await stage.apply('scale prod/general cpu=150');
  await looks(stage, 2);
  expect(card.thread).toBe('');
  pool.edit({ cpu: '100' });
  await looks(stage, 3);
  expect([card.thread, patches().length]).toEqual([expect.stringContaining('no longer has cpu=150'), 1]);
  const again = await card.replies[0].answerTo(ONCALL, 'reapply');
  await again.click(APPROVER, 'approve');
  await again.says('Applied');
  expect(pool.limits).toEqual({ cpu: '150' });
});

test('a status takes both kinds, and without the right to list pools shows the groups as before', async ({
  empty: stage,
}) => {
  const { model } = await withPools(stage, { nodePools: false });
  stage.cloud.managedGroup('prod/web', '1/1/5');
  model.nodePool('web-spot', { cpu: '100' }, { nodes: 3 });
  model.nodePool('system', undefined, { isAuto: true });
  const shown = async (target) => {
    const text = await stage.privately(`status ${target}`);
    return ['1/1/5', '6 of 100 cpu', 'built in'].map((words) => text.includes(words));
  };
  expect([
    await shown('prod'),
    await shown('prod/web*'),
    await shown('prod/*,!web-spot'),
    await shown('prod/system'),
  ]).toEqual([
    [true, true, true],
    [true, true, false],
    [true, false, true],
    [false, false, true],
  ]);
  model.denied.add('list nodepools');
  expect(await shown('prod')).toEqual([true, false, false]);
  expect(await stage.privately('status prod')).not.toContain('⚠️');
});

test("Karpenter's node is not replaced, and the answer says how Karpenter does that", async ({ empty: stage }) => {
  const { model } = await withPools(stage, { kubernetes: 'drain' });
  model.nodePool('general', {}, { nodes: 1 });
  for (const verb of ['replace', 'drain'])
    expect(await stage.privately(`${verb} general-1`)).toMatch(/Karpenter.*kubectl delete node general-1/);
});
