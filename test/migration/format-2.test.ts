import { HOUR } from '../../src/core/duration.ts';
import { ONCALL, SECOND_APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { FORMAT_2_CONFIG, leftByRelease02, oldIndexesLeft, overwrite, storedRequest } from './released.ts';

test('a start time, an end time, a card for two clusters and a drain all come through', async ({ empty: stage }) => {
  const { groups, model, setBudget, cordons, cardFor, audit } = await leftByRelease02(stage);
  const named = cordons.map(({ name }) => groups.drained.machines.find(({ host }) => host === name).id);
  const sizes = () => Object.values(groups).map(({ sizes }) => sizes);
  const oldCard = cardFor('both').frozen;
  await stage.start(FORMAT_2_CONFIG);

  await oldCard.click(SECOND_APPROVER, 'approve');
  await cardFor('both').says('[Undo]');
  setBudget({ maxUnavailable: 1 });
  await cardFor('drained').says('✅');
  expect(sizes()).toEqual(['1/2/4', '1/2/30', '1/2/9', '1/2/9', '1/1/2']);
  expect(groups.drained.terminations.map(({ id }) => id).sort()).toEqual(named.sort());
  expect(model.killed).toEqual([]);
  expect(await oldIndexesLeft(stage)).toEqual([]);

  await stage.skip(2.5 * HOUR);
  await cardFor('later').says('Applied');
  expect(groups.later.sizes).toBe('1/2/40');
  await stage.skip(4 * HOUR);
  for (const name of ['later', 'boosted']) await cardFor(name).threadSays('max=4 restored');
  expect(sizes()).toEqual(['1/2/4', '1/2/4', '1/2/9', '1/2/9', '1/1/2']);
  expect((await stage.audit()).slice(0, audit.length)).toEqual(audit);
});

test('Stop and Cancel work on old cards', async ({ empty: stage }) => {
  const { groups, model, cardFor } = await leftByRelease02(stage);
  const [drain, start] = [cardFor('drained').frozen, cardFor('later').frozen];
  await stage.start(FORMAT_2_CONFIG);
  await drain.click(ONCALL, 'stop');
  await start.click(ONCALL, 'cancel');
  await cardFor('drained').threadSays('stopped it');
  await until('the uncordons', () => model.nodes().every(({ isCordoned }) => !isCordoned));
  await cardFor('later').says(/cancelled/i);
  await stage.skip(3 * HOUR);
  expect([groups.drained.sizes, groups.later.sizes]).toEqual(['1/3/4', '1/2/4']);
});

test('a drain goes on although it waits for a reason whose code no longer exists', async ({ empty: stage }) => {
  const { groups, setBudget, cardFor } = await leftByRelease02(stage);
  const request = storedRequest(2, 'drained');
  request.changes[0].removal.drain.waiting.code = 'no-such-code';
  await overwrite(stage, `request:${request.id}`, request);
  setBudget({ maxUnavailable: 1 });
  await stage.start(FORMAT_2_CONFIG);
  await cardFor('drained').says('✅');
  expect(groups.drained.sizes).toBe('1/1/2');
});
