import { emergencyRefusal } from '../../src/core/approval/emergency.ts';
import { absoluteSizes } from '../../src/core/command/command.ts';
import { parseCommand } from '../../src/core/command/parse.ts';
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { buttonsIn } from '../../src/sandbox/slack/user-actions.ts';
import { setUpCluster } from '../drain/helpers.ts';
import { liveAt, NOW, PROD, requestFor, timedTrack } from '../support/requests.ts';
import { APPROVER, ONCALL, RESPONDER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { alerts, looks, posted } from '../watch/scene.ts';

const policy = { approvals: 2, emergency: { responders: [RESPONDER], maxIncrease: 5 } };

test('a responder approves their own request alone, giving a reason, and everyone hears of it', async ({
  empty: stage,
}) => {
  await stage.start({ policy });
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.type(RESPONDER, 'scale prod/web max=9');
  await card.click(RESPONDER, 'emergency');
  await until('the question', () => stage.workspace.modals.has(RESPONDER));
  expect(await stage.hands.submit(RESPONDER, { reason: '  ' })).toHaveProperty('reason');
  expect(web.writes).toEqual([]);

  await stage.hands.submit(RESPONDER, { reason: 'checkout is down' });
  await card.says(/checkout is down.*Applied.*🚨 Emergency: @responder/s);
  await card.threadSays(/@sre.*Emergency.*checkout is down/s);
  expect(await stage.audit()).toContainEqual(
    expect.objectContaining({ event: 'emergency', user: RESPONDER, reason: 'checkout is down' }),
  );
  expect(web.sizes).toBe('1/2/9');
});

test('the emergency button appears only where it could work', async ({ empty: stage }) => {
  await stage.start({ policy });
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const offers = async (sizes) => (await stage.card(`scale prod/web ${sizes}`)).buttons.includes('emergency');
  expect([await offers('max=9'), await offers('max=10'), await offers('min=0 max=5')]).toEqual([true, false, false]);
  expect((await stage.card('scale prod/web max=11')).text).toContain('by 5 at most');
});

test('maxIncrease is a budget for each size within any hour, in one step or several', async ({ empty: stage }) => {
  await stage.start({ policy });
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  async function alone(card) {
    await card.click(RESPONDER, 'emergency');
    await card.says('Applied');
  }
  await alone(await stage.card('scale prod/web max=7 reason=a'));
  await stage.skip(30 * MINUTE);
  await alone(await stage.card('scale prod/web max=8 reason=b'));
  await alone(await stage.card('scale prod/web desired=7 max=9 reason=d'));

  const spent = await stage.card('scale prod/web max=10 reason=e');
  expect(spent.buttons).not.toContain('emergency');
  expect(spent.text).toContain('has been used');
  await stage.skip(31 * MINUTE);
  expect((await stage.card('scale prod/web max=13 reason=f')).buttons).not.toContain('emergency');
  await alone(await stage.card('scale prod/web max=12 reason=g'));
  expect(web.sizes).toBe('1/7/12');
});

test('an emergency approval on one card is refused once another has spent the budget', async ({ empty: stage }) => {
  await stage.start({ policy });
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/20');
  const first = await stage.card('scale prod/web desired=6 reason=a');
  const second = (await stage.card('scale prod/web desired=7 reason=b')).frozen;
  await first.click(RESPONDER, 'emergency');
  await first.says('Applied');
  web.autoscaleTo(2);
  expect((await second.answerTo(RESPONDER, 'emergency')).text).toMatch(/not counted.*hour.*@sre/s);
  expect(web.writes).toHaveLength(1);
});

test('an emergency approval never removes a node that the autoscaler added meanwhile', async ({ empty: stage }) => {
  await stage.start({ policy });
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/9');
  const card = await stage.card('scale prod/web desired=4 reason=load');
  web.autoscaleTo(8);
  await card.click(RESPONDER, 'emergency');
  await card.says('Removes 4 nodes');
  expect(card.buttons).not.toContain('emergency');
  expect(web.writes).toEqual([]);
});

test('a responder lifts a freeze only with a reason, and the approvers are told', async ({ empty: stage }) => {
  await stage.start({ policy });
  await stage.type(APPROVER, 'freeze prod reason=release');
  expect(await stage.privately('unfreeze prod', RESPONDER)).toContain('with a reason');
  expect((await stage.type(RESPONDER, 'unfreeze prod reason=outage')).text).toMatch(/Emergency, for @sre.*outage/);
});

test("one person's emergency approval cannot make a timed change permanent, or keep a group at zero", async ({
  empty: stage,
}) => {
  await stage.start({ policy: { ...policy, approvals: 1 } });
  for (const name of ['web', 'dev']) stage.cloud.selfManagedGroup(`prod/${name}`, '2/4/12');
  await stage.apply('scale prod/web max=60 for=1h');
  await stage.apply('scale prod/dev min=0 desired=0 for=1h');
  const offered = [];
  for (const text of [
    'web max=60',
    'web max=62',
    'web max=62 for=1h',
    'dev min=0 desired=0',
    'dev min=0 desired=0 for=2d',
  ]) {
    if ((await stage.card(`scale prod/${text}`)).buttons.includes('emergency')) offered.push(text);
  }
  expect(offered).toEqual(['web max=62 for=1h']);
});

test("a size's budget is free again an hour after it was first used", () => {
  const uses = [
    { at: NOW, charge: { min: 5, max: 0 } },
    { at: NOW + 30 * MINUTE, charge: { max: 5 } },
  ];
  function freeAt(asked) {
    const { text } = emergencyRefusal(PROD, requestFor('1/2/4', asked), new Map([['arn:web', uses]]));
    return text.find((part) => part.time).time;
  }
  expect([freeAt({ min: 2 }), freeAt({ max: 5 })]).toEqual([NOW + 60 * MINUTE, NOW + 90 * MINUTE]);
});

const commandOn = ({ text }) => /alone: `\/nodegroup ([^`]*)`/.exec(text)?.[1];

test('a responder raises a size that a timer has lowered, and its restore keeps its time', async ({ empty: stage }) => {
  await stage.start({ policy: { ...policy, approvals: 1 } });
  const web = stage.cloud.selfManagedGroup('prod/web', '2/6/20');
  await stage.apply('scale prod/web max=6 for=12h');
  for (const end of ['', 'for=14d']) {
    const card = await stage.card(`scale prod/web max=8 ${end} reason=load`);
    expect(card.buttons).not.toContain('emergency');
    expect(commandOn(card)).toBe('scale prod/web max=8 for=1h reason=load');
  }
  const card = await stage.card('scale prod/web max=8 for=1h reason=load');
  await card.click(RESPONDER, 'emergency');
  await card.says('Applied');
  expect(web.sizes).toBe('2/6/8');
  await stage.skip(12 * HOUR);
  await card.threadSays('max=20 restored');
  expect(web.sizes).toBe('2/6/20');
});

test('a responder adds a node to a group that a timer has emptied', async ({ empty: stage }) => {
  await stage.start({ policy: { ...policy, approvals: 1 } });
  const web = stage.cloud.selfManagedGroup('prod/web', '2/4/12');
  await stage.apply('scale prod/web min=0 desired=0 for=12h');
  const card = await stage.card(commandOn(await stage.card('scale prod/web desired=+1 reason=load')));
  await card.click(RESPONDER, 'emergency');
  await card.says('Applied');
  await stage.skip(2 * HOUR);
  expect(web.sizes).toBe('0/1/12');
  await stage.skip(10 * HOUR);
  await until('both restores', () => web.sizes === '2/4/12');
});

test("an alert's Raise that is over the allowance gives a command that is not", async ({ empty: stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/40/40');
  await stage.start({ policy: { ...policy, alerts } });
  await looks(stage, 2);
  const raise = await posted(stage)[0].answerTo(RESPONDER, 'raise');
  expect(raise.text).toMatch(/max +40 +→ +50.*by 5 at most/s);
  expect((await raise.answerTo(RESPONDER, 'approve')).text).toContain('scale prod/web max=45');
  const card = await stage.type(RESPONDER, commandOn(raise));
  await card.click(RESPONDER, 'emergency');
  await card.says('Applied');
  expect(web.sizes).toBe('1/40/45');
});

test('a replacement has no emergency path, and its card mentions none', async ({ empty: stage }) => {
  const { web, hosts, cordoned } = await setUpCluster(stage, { policy });
  const card = await stage.type(RESPONDER, `replace ${hosts[0]} reason=bad disk`);
  expect(card.buttons).toEqual(['approve_removal', 'reject', 'cancel']);
  const own = await card.answerTo(RESPONDER, 'approve_removal');
  expect(card.text + own.text).not.toMatch(/emergency|alone/i);
  const [{ value }] = buttonsIn(card.message);
  const answer = await stage.next(() => stage.hands.click(RESPONDER, card.message, 'emergency', value));
  expect(answer.text).toContain('cannot replace a node');
  await stage.idle();
  expect([web.terminations, cordoned(), await stage.eventsOf('emergency')]).toEqual([[], [], []]);
});

test('the allowance is judged and charged by the sizes at the click', async ({ empty: stage }) => {
  await stage.start({ policy });
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/20');
  const first = await stage.card('scale prod/web desired=5 reason=a');
  const second = await stage.card('scale prod/web desired=6 reason=b');
  for (const card of [first, second]) {
    await card.click(RESPONDER, 'emergency');
    await card.says('Applied');
  }
  expect(web.sizes).toBe('1/6/20');
  expect(commandOn(await stage.card('scale prod/web desired=9 reason=c'))).toBe('scale prod/web desired=7 reason=c');
});

test('Emergency stands beside Approve and above the warnings, and a responder is pointed to it', async ({
  empty: stage,
}) => {
  await stage.start({ policy: { ...policy, owner: 'terraform' } });
  for (const name of ['web', 'api']) stage.cloud.selfManagedGroup(`prod/${name}`, '1/2/4');
  const card = await stage.type(RESPONDER, 'scale prod/web max=6');
  expect(card.buttons).toEqual(['approve', 'emergency', 'reject', 'cancel']);
  expect(JSON.stringify(card.message.blocks)).toMatch(/"action_id":"emergency".*Terraform manages/);
  expect((await card.answerTo(RESPONDER, 'approve')).text).toMatch(/your own request.*use Emergency/s);
  const other = await stage.card('scale prod/api max=6');
  expect((await other.answerTo(ONCALL, 'approve')).text).not.toContain('Emergency');
});

const adviceFor = (groups, asked, facts = {}) =>
  requestFor(groups, asked, facts).emergencyAdvice?.text.flatMap((part) => part.command ?? []);
const boosted = { tracks: { max: timedTrack(12, 60, NOW + HOUR) } };
const lowered = (ms) => ({ tracks: { max: timedTrack(20, 6, NOW + ms) } });

test.each([
  ['1/2/2', { max: 9 }, {}, ['scale prod/web max=7']],
  ['1/2/2', { max: 9 }, { forMs: HOUR }, ['scale prod/web max=7 for=1h']],
  ['1/2/2', { desired: 20, max: 30 }, {}, ['scale prod/web desired=7 max=7']],
  ['4/4/30', { min: 20 }, {}, ['scale prod/web min=9']],
  ['2/4/60', { max: 62 }, boosted, ['scale prod/web max=62 for=1h']],
  ['2/4/60', { max: 60 }, boosted, []],
  ['2/6/6', { max: 18 }, lowered(20 * MINUTE), ['scale prod/web max=11 for=10m']],
  ['2/6/6', { max: 8 }, lowered(-MINUTE), []],
  ['1/2/2', { max: 7 }, {}, undefined],
  ['1/2/2', { min: 0, max: 9 }, {}, undefined],
  [[liveAt('1/2/2'), liveAt('1/2/4', { name: 'api' })], { max: 20 }, {}, ['scale prod/web,api max=+5']],
])('the largest command that a responder can approve alone: case %#', (groups, asked, facts, commands) => {
  expect(adviceFor(groups, asked, facts)).toEqual(commands);
});

test('every command that a card offers to a responder qualifies', () => {
  let offers = 0;
  for (const lasting of [3, 6, 8, 20])
    for (const left of [MINUTE, 30 * MINUTE, 12 * HOUR])
      for (const forMs of [undefined, 10 * MINUTE, 24 * HOUR])
        for (const asked of [{ max: 7 }, { max: 30 }, { min: 5 }, { min: 12, max: 12 }, { desired: 15, max: 15 }]) {
          const tracks = { max: timedTrack(lasting, 6, NOW + left) };
          for (const text of adviceFor('1/2/6', asked, { tracks, forMs }) ?? []) {
            const { command } = parseCommand(text);
            const sizes = absoluteSizes(command.sizes, { min: 1, desired: 2, max: 6 });
            const offered = requestFor('1/2/6', sizes, { tracks, forMs: command.forMs });
            expect(emergencyRefusal(PROD, offered, new Map()), text).toBeUndefined();
            offers += 1;
          }
        }
  expect(offers).toBeGreaterThan(50);
});
