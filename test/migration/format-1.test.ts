import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { APPROVER, ONCALL, RESPONDER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { looks } from '../watch/scene.ts';
import { leftByRelease01, oldIndexesLeft, overwrite, storedRequest } from './released.ts';

async function upgrade(stage, config) {
  await stage.start(config);
  await until('the migration', async () => !(await oldIndexesLeft(stage)).length);
}

test('an open card, an unanswered write, a timer, a freeze, the history and the audit all come through', async ({
  empty: stage,
}) => {
  const { groups, cardFor, audit } = await leftByRelease01(stage);
  const oldCard = cardFor('pending').frozen;
  await upgrade(stage);

  await cardFor('sending').says('Applied');
  await oldCard.click(APPROVER, 'approve');
  await cardFor('pending').says('Applied');
  expect(await stage.privately('scale prod/frozen max=5')).toContain('migration');
  expect(await stage.privately('history prod/boosted')).toContain('spring sale');
  await stage.skip(6 * HOUR);
  await cardFor('boosted').threadSays('max=12 restored');
  expect(Object.values(groups).map(({ sizes, writes }) => `${sizes} ${writes.length}`)).toEqual([
    '2/4/12 1',
    '1/2/5 1',
    '1/2/6 0',
    '1/2/4 0',
  ]);
  expect((await stage.audit()).slice(0, 16)).toEqual(audit);
});

test('an old freeze can be lifted', async ({ empty: stage }) => {
  const { groups } = await leftByRelease01(stage);
  await upgrade(stage);
  await stage.type(APPROVER, 'unfreeze prod/frozen');
  await stage.apply('scale prod/frozen max=5');
  expect(groups.frozen.sizes).toBe('1/2/5');
});

test('Undo on an old card takes the change back, and its timer with it', async ({ empty: stage }) => {
  const { groups, cardFor } = await leftByRelease01(stage);
  const oldCard = cardFor('boosted').frozen;
  await upgrade(stage);
  const undo = await oldCard.answerTo(ONCALL, 'undo');
  await undo.click(APPROVER, undo.buttons[0]);
  await undo.says('✅');
  await stage.skip(7 * HOUR);
  expect([groups.boosted.sizes, groups.boosted.writes.length]).toEqual(['2/4/12', 1]);
});

test('Extend on an old card moves the end, and keeps the values to go back to', async ({ empty: stage }) => {
  const { groups, cardFor } = await leftByRelease01(stage);
  const oldCard = cardFor('boosted').frozen;
  await upgrade(stage);
  const extension = await oldCard.answerTo(ONCALL, 'extend');
  await extension.click(APPROVER, 'approve');
  await extension.says('Applied');
  await stage.skip(6 * HOUR + MINUTE);
  expect(groups.boosted.sizes).toBe('3/4/30');
  await stage.skip(6 * HOUR);
  await extension.threadSays('max=12 restored');
  expect(groups.boosted.sizes).toBe('2/4/12');
});

test('a bound that an old request set is still watched', async ({ empty: stage }) => {
  const { groups, cardFor } = await leftByRelease01(stage);
  await upgrade(stage);
  groups.boosted.edit({ max: 20 });
  await looks(stage, 3);
  await cardFor('boosted').threadSays('no longer has max=30');
});

test('an old emergency approval still counts against the allowance', async ({ empty: stage }) => {
  await leftByRelease01(stage);
  const boost = storedRequest(1, 'boosted');
  await overwrite(stage, `request:${boost.id}`, { ...boost, emergency: true });
  await upgrade(stage, { policy: { emergency: { responders: [RESPONDER], maxIncrease: 20 } } });
  const offersEmergency = async (max) =>
    (await stage.card(`scale prod/boosted max=${max} for=1h`)).buttons.includes('emergency');
  expect([await offersEmergency(32), await offersEmergency(33)]).toEqual([true, false]);
});
