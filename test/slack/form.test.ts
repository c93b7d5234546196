import { transcribe } from '../../src/sandbox/slack/transcript.ts';
import { APPROVER, CHANNEL, MEMBER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const textOf = (stage, view) => (view ? transcribe(view, stage.workspace.names) : '');
const formSays = (stage, wanted) =>
  until(wanted, () => textOf(stage, stage.workspace.modals.get(ONCALL)?.view).includes(wanted));

async function openForm(stage, wanted) {
  await stage.hands.type(ONCALL, CHANNEL, '');
  await formSays(stage, wanted);
}

test('pick a cluster and a group, see its sizes, correct a mistake, and get the card that the command gives', async ({
  empty: stage,
}) => {
  await stage.start({ clusters: { prod: { region: 'eu-west-1', maxGroupSize: 40 }, dev: { region: 'eu-west-1' } } });
  stage.cloud.managedGroup('prod/web', '1/3/4');
  await openForm(stage, 'Cluster: prod | dev');
  await stage.hands.pick(ONCALL, 'cluster', { cluster: 'prod' });
  await formSays(stage, 'Groups: web');
  const picked = { cluster: 'prod', 'groups:prod': ['web'] };
  await stage.hands.pick(ONCALL, 'groups:prod', picked);
  await formSays(stage, '1/3/4');

  const submit = (values) => stage.hands.submit(ONCALL, { ...picked, ...values });
  expect(await submit({})).toEqual({ max: expect.stringContaining('at least one') });
  expect(await submit({ min: 'two' })).toEqual({ min: expect.stringContaining('not a whole number') });
  expect(await submit({ max: '9', for: '6' })).toEqual({ for: expect.stringContaining('unit') });
  expect(await submit({ max: '50' })).toEqual({ max: expect.stringMatching(/^[^@]*maxGroupSize[^@]*$/) });
  expect(await submit({ desired: '9' })).toEqual({ desired: expect.stringContaining("above prod/web's max") });
  expect(await submit({ 'groups:prod': [], max: '9' })).toEqual({
    'groups:prod': expect.stringContaining('Pick a group'),
  });

  const card = await stage.next(() => submit({ max: ' +1 ', reason: 'load' }));
  expect(card.text).toMatch(/Reason: load.*max +4 +→ +5/s);
  expect(await stage.privately('scale prod/web max=5 reason=load')).toContain('You already have this open');
});

test('the form offers patterns, timers and undo, also among 300 groups', async ({ stage }) => {
  const groups = Array.from({ length: 300 }, (_, i) => stage.cloud.selfManagedGroup(`prod/g${i}`, '1/2/4'));
  await openForm(stage, 'g299');
  const card = await stage.next(() => stage.hands.submit(ONCALL, { pattern: '“g29*”', max: '6', for: '2 hours.' }));
  await card.click(APPROVER, 'approve');
  await card.says('[Extend]');
  expect(groups.filter(({ sizes }) => sizes === '1/2/6')).toHaveLength(11);

  await openForm(stage, 'g299');
  const undo = await stage.next(() => stage.hands.submit(ONCALL, { 'groups:prod': ['g29'], undo: ['undo'] }));
  expect(undo.text).toContain('asks to undo a change to prod/g29');
});

test('the App Home lists what awaits each person, and their own requests', async ({ stage }) => {
  stage.cloud.managedGroup('prod/web', '1/3/4');
  await stage.card('scale prod/web max=5');
  await stage.idle();
  const homeOf = async (user) => {
    await stage.hands.openHome(user);
    return textOf(stage, await until('the App Home', () => stage.workspace.homes.get(user)));
  };
  expect(await homeOf(APPROVER)).toMatch(/prod\/web {2}1\/3\/4 → 1\/3\/5.*open the card.*None yet/s);
  expect(await homeOf(ONCALL)).toMatch(/Nothing is waiting for you.*prod\/web/s);
  expect(await homeOf(MEMBER)).toMatch(/Nothing is waiting for you.\nHandover.*Open cards\n📝 prod\/web.*None yet/s);
});

test('text that leaves no command gets the sizes, and a button that opens the form with what was understood', async ({
  empty: stage,
}) => {
  await stage.start({ clusters: { prod: { region: 'eu-west-1' }, dev: { region: 'eu-west-1' } } });
  stage.cloud.managedGroup('prod/web', '1/3/4');
  const answer = await stage.type(ONCALL, 'scale prod/web max=+50% quickly for=2h reason=load');
  expect(answer.text).toMatch(/"quickly".*prod\/web is at 1\/3\/4/s);
  expect(answer.text).not.toContain('/nodegroup scale');

  await stage.hands.click(ONCALL, answer.message, 'form');
  await formSays(stage, '1/3/4');
  await formSays(stage, 'You typed: scale prod/web max=+50% quickly');
  const card = await stage.next(() => stage.hands.submit(ONCALL, {}));
  expect(card.text).toMatch(/prod\/web.*Reason: load.*max +4 +→ +6/s);
  expect(card.text).toContain('2h');
});

test("the form's errors keep people's words, and give times in the person's own zone", async ({ stage }) => {
  stage.cloud.managedGroup('prod/web', '1/3/4');
  stage.workspace.people.get(ONCALL).zone = 'Asia/Tokyo';
  await openForm(stage, 'Groups: web');
  const submit = (values) => stage.hands.submit(ONCALL, { 'groups:prod': ['web'], max: '9', ...values });
  expect(await submit({ at: Date.UTC(2020, 0, 1, 6) / 1000 })).toEqual({
    at: expect.stringContaining('Start: 2020-01-01 15:00 Asia/Tokyo is in the past'),
  });
  const start = Math.ceil(stage.now() / 60_000) * 60 + 3600;
  expect(await submit({ min: '12', at: start })).toEqual({
    min: expect.stringMatching(/min=12 max=12 at=\S+ \d\d:\d\d Asia\/Tokyo$/),
  });

  await stage.type(APPROVER, 'freeze prod for=2h reason="keep max=4 until=Monday"');
  expect(await submit({})).toEqual({ 'groups:prod': expect.stringMatching(/Asia\/Tokyo.*“keep max=4 until=Monday”/) });
});
