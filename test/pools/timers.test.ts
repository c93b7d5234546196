import { formatMoment } from '../../src/core/command/moment.ts';
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { withPools } from './helpers.ts';

test('each limit goes back by itself once usage fits, and maxGroupSize holds back no restore', async ({
  empty: stage,
}) => {
  const { model } = await withPools(stage, { maxGroupSize: 20 });
  const pool = model.nodePool('training', { cpu: 8, memory: '2Ti' }, { nodes: 2 });
  const card = await stage.apply('scale prod/training cpu=40 memory=512Gi gpu=8 for=1h');
  expect(pool.limits).toEqual({ cpu: 40, memory: '0.5Ti', 'nvidia.com/gpu': '8' });
  pool.use(10);
  await stage.skip(HOUR);
  await card.laterSays('memory=2Ti gpu=unlimited restored');
  expect(pool.limits).toEqual({ cpu: 40, memory: '2Ti' });
  pool.use(4);
  await stage.passUntil(() => pool.limits.cpu === 8, MINUTE);
});

test('a restore after Extend and a second timer puts back the first value, as it was written', async ({
  empty: stage,
}) => {
  const { model } = await withPools(stage);
  const pool = model.nodePool('general', { cpu: '0.1k', memory: 429496729600 });
  const first = await stage.apply('scale prod/general cpu=150 memory=+1Gi for=1h');
  const extension = await first.answerTo(ONCALL, 'extend');
  await extension.click(APPROVER, 'approve');
  await extension.says('Applied');
  await stage.apply('scale prod/general cpu=200 for=10m');
  await stage.skip(90 * MINUTE);
  expect(pool.limits.cpu).toBe('200');
  await stage.passUntil(() => pool.limits.cpu !== '200' && pool.limits.memory === 429496729600, 5 * MINUTE);
  expect(pool.limits.cpu).toBe('0.1k');
});

test('an approved start raises a limit on time, waits out a freeze at its end, and then goes back', async ({
  empty: stage,
}) => {
  const { model } = await withPools(stage);
  const pool = model.nodePool('general', { cpu: '100' });
  const card = await stage.card(`scale prod/general cpu=300 at=${formatMoment(stage.now() + 2 * HOUR)} for=1h`);
  await card.click(APPROVER, 'approve');
  await card.says('Approved, to start');
  pool.edit({ cpu: 120 });
  await stage.skip(2 * HOUR);
  await card.laterSays('Applied');
  await stage.type(APPROVER, 'freeze prod/general for=2h reason=sale');
  await stage.skip(90 * MINUTE);
  expect(pool.limits).toEqual({ cpu: 300 });
  await stage.passUntil(() => pool.limits.cpu === 120, 10 * MINUTE);
});

test('a restore leaves alone a limit that someone else has set, and waits while nodePools is off', async ({
  empty: stage,
}) => {
  const { model, restart } = await withPools(stage, { watch: false });
  const pool = model.nodePool('general', { cpu: '100', memory: '400Gi' });
  const card = await stage.apply('scale prod/general cpu=150 memory=800Gi for=1h');
  await stage.idle();
  pool.edit({ cpu: '175' });
  await restart({ nodePools: false });
  await stage.skip(HOUR);
  await card.laterSays('(nodePools)');
  expect(pool.limits).toEqual({ cpu: '175', memory: '800Gi' });
  await restart();
  await card.laterSays('memory=400Gi restored');
  expect(pool.limits).toEqual({ cpu: '175', memory: '400Gi' });
});
