import { DAY, HOUR, MINUTE } from '../../src/core/duration.ts';
import { transcribe } from '../../src/sandbox/slack/transcript.ts';
import { timeIn } from '../ahead/times.ts';
import { setUpCluster, startBlockedDrain } from '../drain/helpers.ts';
import { awsError, slackError } from '../support/faults.ts';
import { onOwnRedis } from '../support/redis.ts';
import { APPROVER, GUEST, ONCALL, OTHER_CHANNEL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const TWO = { clusters: { prod: { region: 'eu-west-1' }, dev: { region: 'eu-west-1' } } };

const raisesIn = async (stage) =>
  [...(await stage.privately('handover')).matchAll(/^📈 (.*), since/gm)].map(([, raise]) => raise);

test.for([
  ['one raise', ['max=20'], ['max 9 → 20']],
  ['two raises', ['max=12', 'max=20'], ['max 12 → 20', 'max 9 → 12']],
  ['a raise that was partly taken back', ['max=12', 'max=20', 'max=10'], ['max 9 → 10']],
  ['a raise that was undone', ['max=12', 'max=20', 'undo'], ['max 9 → 12']],
  ['a raise that was made again', ['max=20', 'undo', 'max=15'], ['max 9 → 15']],
  ['a lowering that was undone', ['max=5', 'undo'], []],
  ['a timer on top of a raise', ['max=12', 'max=20 for=1h'], ['max 9 → 12']],
  ['a timer that was made permanent', ['max=20 for=1h', 'max=20'], ['max 9 → 20']],
  ['a min that pushes desired up', ['min=5'], ['min 1 → 5']],
])('what stands of %s', async ([, commands, expected], { stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/3/9');
  for (const sizes of commands) await stage.apply(sizes === 'undo' ? 'undo prod/web' : `scale prod/web ${sizes}`);
  expect(await raisesIn(stage)).toEqual(expected.map((raise) => `prod/web: ${raise}`));
});

test('a raise stands until someone changes it outside the bot, or 7 days pass', async ({ empty: stage }) => {
  await stage.start({ policy: { watch: false } });
  const [web, api] = ['web', 'api', 'etl'].map((name) => stage.cloud.selfManagedGroup(`prod/${name}`, '1/3/9'));
  for (const text of ['etl max=12', 'web max=12', 'api desired=6']) await stage.apply(`scale prod/${text}`);
  api.autoscaleTo(7);
  expect(await raisesIn(stage)).toHaveLength(3);

  const endFault = stage.aws.traffic.intercept('*', awsError('AccessDenied', 'no', 403), Infinity);
  expect(await stage.privately('handover')).toMatch(/prod {2}🔴 unreadable.*could not check whether it still stands/s);
  endFault();
  web.edit({ max: 9 });
  api.autoscaleTo(3);
  expect(await raisesIn(stage)).toEqual(['prod/etl: max 9 → 12']);
  await stage.skip(7 * DAY + MINUTE);
  expect(await stage.privately('handover')).toContain('nothing of mine is open');
});

// A node of the sandbox costs $0.10 an hour, which is $73 a month.
test.for([
  [['max=12'], 'Costs up to $219 a month at list price.'],
  [['max=20', 'max=11'], 'Costs up to $146 a month at list price.'],
  [['desired=5'], 'Costs $146 a month at list price.'],
  [['min=3'], 'Costs up to $146 a month at list price.'],
  [['min=10 max=12'], 'Costs $511 a month at list price, and up to $146 more.'],
])('the cost of %j', async ([commands, cost], { empty: stage }) => {
  await stage.start({ policy: { preflight: true } });
  stage.cloud.selfManagedGroup('prod/web', '1/3/9');
  for (const sizes of commands) await stage.apply(`scale prod/web ${sizes}`);
  expect(await stage.privately('handover')).toContain(cost);
});

test('several groups get one total, and none if one of them has no price', async ({ empty: stage }) => {
  await stage.start({ policy: { preflight: true } });
  for (const name of ['a', 'b', 'c']) stage.cloud.selfManagedGroup(`prod/${name}`, '1/3/9');
  stage.cloud.selfManagedGroup('prod/d', '1/3/9', { instanceType: 'zz9.large' });
  for (const names of ['a,b', 'c,d']) await stage.apply(`scale prod/${names} max=10`);
  const [unpriced, priced] = (await stage.privately('handover')).match(/^📈.*/gm);
  expect([unpriced, priced]).toEqual([expect.not.stringContaining('$'), expect.stringContaining('up to $146 a month')]);
});

test('long lists share the room and are counted, in a handover and in every status', async ({ empty: stage }) => {
  await stage.start(TWO);
  stage.cloud.selfManagedGroup('prod/web', '1/3/9');
  for (let i = 0; i < 24; i++) stage.cloud.selfManagedGroup(`dev/${`g${i}-`.padEnd(60, 'x')}`, '0/1/3');
  for (const text of [`dev/* max=4 at=${timeIn(stage, HOUR)}`, `prod/web max=40 at=${timeIn(stage, DAY)} reason=sale`])
    await (await stage.card(`scale ${text}`)).click(APPROVER, 'approve');
  for (let max = 10; max < 50; max++) await stage.card(`scale dev/g1* max=${max} reason=<!channel>`);
  await stage.idle();

  for (const command of ['handover', 'status', 'status dev,prod/*']) {
    const { text, message } = await stage.type(ONCALL, command);
    const left = Number(/^…and (\d+) more\.$/m.exec(text)[1]);
    expect(text.match(/^📝/gm).length + left, command).toBe(40);
    expect(text).toMatch(/and 21 more go to max=4 .*\n🗓 prod\/web goes to max=40 .*“sale” open the card/);
    expect(JSON.stringify(message)).not.toContain('<!channel>');
  }
  for (const command of ['handover prod', 'status prod']) expect(await stage.privately(command)).not.toContain('dev/');
});

test('a drain says what it waits for, and is under Ended once it is stopped', async ({ empty: stage }) => {
  (await setUpCluster(stage)).block();
  const card = await startBlockedDrain(stage, 'scale prod/web desired=3');
  expect(await stage.privately('handover')).toMatch(/under way\nprod\/web: desired=3\. ⏳ Draining.*checkout-pdb/);
  await card.click(APPROVER, 'stop');
  await card.says('Stopped');
  expect(await stage.privately('handover since=1h')).toMatch(/^(?!.*under way).*Ended\n.*desired=3, stopped/s);
});

test('since= has the freezes that were lifted or ran out, and nothing from before its time', async ({ stage }) => {
  for (const name of ['a', 'b', 'c', 'd']) stage.cloud.selfManagedGroup(`prod/${name}`, '1/3/9');
  await stage.card('scale prod/d max=12');
  for (const text of ['a for=10m', 'b for=150m', 'c']) await stage.type(APPROVER, `freeze prod/${text} reason=x`);
  await stage.skip(40 * MINUTE);
  await stage.skip(140 * MINUTE);
  await stage.type(APPROVER, 'unfreeze prod/c');
  const endedIn = async (period) => (await stage.privately(`handover since=${period}`)).match(/prod\/\w/g);
  expect(await endedIn('1h')).toEqual(['prod/c', 'prod/b']);
  expect(await endedIn('4h')).toEqual(['prod/c', 'prod/b', 'prod/d', 'prod/a']);
});

test('Share posts the same clusters as they are now, from the answer or from the App Home', async ({
  empty: stage,
}) => {
  await stage.start(TWO);
  for (const name of ['prod/web', 'dev/api']) stage.cloud.selfManagedGroup(name, '1/3/9');
  const answer = await stage.type(ONCALL, 'handover prod');
  await stage.apply('scale prod,dev/* max=12 for=1h');
  const copy = await answer.answerTo(ONCALL, 'share');
  expect([copy.message.only, copy.buttons]).toEqual([undefined, []]);
  expect(copy.text).toMatch(/shared by @oncall\nRunning timers\n⏱ prod\/web is to be restored to max=9/);

  const fromHome = await stage.next(() => stage.hands.pickChannel(ONCALL, 'share', OTHER_CHANNEL));
  expect([fromHome.message.channel, fromHome.text]).toEqual([OTHER_CHANNEL, expect.stringContaining('dev/api')]);
  const home = await until('the App Home', () => stage.workspace.homes.get(ONCALL));
  expect(transcribe(home, stage.workspace.names)).toMatch(/Running timers.*I posted the handover in #random/s);

  stage.slack.traffic.intercept('chat.postMessage', slackError('not_in_channel'));
  expect((await answer.answerTo(ONCALL, 'share')).text).toContain('Invite me');
  expect((await answer.answerTo(GUEST, 'share')).text).toContain('full members');
  expect(await stage.privately('handover', GUEST)).toContain('full members');
});

test('without Redis it lists the groups in trouble, and never says that nothing is left', async ({ open }) => {
  const { redis, stage } = await onOwnRedis(open);
  await stage.start();
  stage.cloud.selfManagedGroup('prod/web', '1/9/9');
  await redis.kill();
  expect(await stage.privately('handover since=1h')).toMatch(/Redis is unreachable.*prod\/web {2}🔴 at max/s);
});

test("an owner is said to undo a raise, but not a return to the owner's own sizes", async ({ empty: stage }) => {
  await stage.start({ policy: { owner: 'Terraform' } });
  for (const name of ['web', 'api']) stage.cloud.selfManagedGroup(`prod/${name}`, '1/3/9');
  for (const text of ['web max=5', 'web max=9', 'api max=12', 'api max=9', 'api max=12'])
    await stage.apply(`scale prod/${text}`);
  const [api, web] = (await stage.privately('handover')).match(/^📈.*/gm);
  expect(api).toMatch(/prod\/api.*undone by Terraform/);
  expect(web).toMatch(/^(?!.*Terraform).*prod\/web: max 5 → 9/);
});

test('a group that only EKS knows to be unhealthy is in trouble, and those not asked about are counted', async ({
  stage,
}) => {
  stage.cloud.managedGroup('prod/web', '1/3/9').health.push({ code: 'AccessDenied', message: 'The role is gone.' });
  expect(await stage.privately('handover')).toMatch(/^(?!.*was not read).*In trouble\nprod\/web/s);
  for (let index = 0; index < 31; index++) stage.cloud.managedGroup(`prod/idle-${index}`, '1/1/9');
  await stage.skip(HOUR);
  expect(await stage.privately('handover')).toContain("EKS's own health was not read for 2 managed groups");
});

test('a status of several clusters lists the cards of one that AWS does not answer for', async ({ empty: stage }) => {
  await stage.start({ clusters: { prod: { region: 'eu-west-1' }, dev: { region: 'us-west-2' } } });
  stage.cloud.selfManagedGroup('prod/web', '1/3/9');
  stage.cloud.selfManagedGroup('dev/web', '1/3/9', {}, { account: '111111111111', region: 'us-west-2' });
  await stage.card('scale dev/web max=12');
  await stage.skip(5 * MINUTE);
  const deny = awsError('AccessDenied', 'no', 403);
  const denyInDev = (proceed, call) => (call.region === 'us-west-2' ? deny(proceed, call) : proceed());
  stage.aws.traffic.intercept('*', denyInDev, Infinity);
  expect(await stage.privately('status prod,dev/web')).toMatch(
    /^dev {2}🔴 unreadable.*prod\/web.*Open cards\n📝 dev\/web/ms,
  );
});
