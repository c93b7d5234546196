import { overHttp } from '../../src/sandbox/slack/delivery.ts';
import { APPROVER, CHANNEL, SECOND_APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const commandOf = (text) => ({
  type: 'slash_commands',
  payload: { command: '/nodegroup', text, user_id: APPROVER, channel_id: CHANNEL, trigger_id: 'the.same.trigger' },
});

test('a replayed unfreeze does not lift a later freeze, on any replica', async ({ empty: stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const bots = [await stage.replica(), await stage.replica()];
  const deliverTo = ({ port }) => overHttp(() => port)(commandOf('unfreeze prod'));
  await stage.type(APPROVER, 'freeze prod reason=first');
  await stage.next(() => deliverTo(bots[0]));
  await stage.type(SECOND_APPROVER, 'freeze prod reason=second');

  for (const bot of bots) {
    await deliverTo(bot);
    await until('the replay to be dropped', () => bot.stdout.includes('was delivered again'));
  }
  expect(await stage.privately('scale prod/web max=9')).toContain('second');
  expect(await stage.eventsOf('unfrozen')).toHaveLength(1);
});

test('a replayed scale makes no second card, also where it left out the cluster', async ({ empty: stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const bot = await stage.replica();
  const deliver = () => overHttp(() => bot.port)(commandOf('scale web max=+1'));
  await (await stage.next(deliver)).click(APPROVER, 'cancel');
  await until('the cancel', async () => (await stage.eventsOf('cancelled')).length);

  await deliver();
  await until('the replay to be dropped', () => bot.stdout.includes('was delivered again'));
  expect(await stage.eventsOf('requested')).toHaveLength(1);
});

test('a command that changes nothing is answered each time', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const answer = async () => (await stage.next(() => overHttp(() => stage.bot.port)(commandOf('status prod')))).text;
  expect([await answer(), await answer()]).toEqual([
    expect.stringContaining('1/2/4'),
    expect.stringContaining('1/2/4'),
  ]);
});
