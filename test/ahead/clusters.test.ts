// One request for several clusters.
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { HOME } from '../../src/sandbox/aws/cloud.ts';
import { awsError } from '../support/faults.ts';
import { APPROVER, MEMBER, ONCALL, SECOND_APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { offeredIn, skipTo, timeIn, typed } from './times.ts';

const US = { account: '222222222222', region: 'us-east-1' };
const roleArn = `arn:aws:iam::${US.account}:role/nodegroup-bot`;

async function fleet(stage, { eu = {}, us = {} } = {}) {
  const { cloud } = stage;
  const groups = [
    cloud.managedGroup('prod-eu/web-a', '1/2/4'),
    cloud.selfManagedGroup('prod-eu/web-canary', '1/1/2'),
    cloud.selfManagedGroup('prod-us/web-a', '1/3/6', {}, US),
    cloud.selfManagedGroup('prod-jobs/batch', '0/0/9'),
  ];
  const { region } = HOME;
  await stage.start({
    clusters: {
      'prod-eu': { region, ...eu },
      'prod-us': { region: US.region, roleArn, ...us },
      'prod-jobs': { region },
    },
  });
  return { groups, maxes: () => groups.map(({ live }) => live.max).join(' ') };
}

/** The effect lasts until the returned function is called. */
const inRegion = (stage, region, fault, action = '*') =>
  stage.aws.traffic.intercept(action, (go, call) => (call.region === region ? fault(go, call) : go()), Infinity);

const RAISE = 'scale prod-*/web-*,!web-canary max=+5';

test("nothing is sent until each cluster's own approvers have agreed", async ({ empty: stage }) => {
  const { maxes } = await fleet(stage, { eu: { approvers: [APPROVER] }, us: { approvers: [SECOND_APPROVER] } });
  const card = await stage.card(RAISE);
  expect(card.text).toMatch(/prod-eu: Needs 1 approval from @approver.*prod-us: Needs 1 approval from @second/s);
  expect(card.text).toContain('prod-jobs');
  expect(card.text).not.toContain('canary');
  expect((await card.answerTo(MEMBER, 'approve')).message.only).toBe(MEMBER);
  await card.click(APPROVER, 'approve');
  await card.says(/prod-eu: approved by @approver.*prod-us: Needs/s);
  expect((await card.answerTo(APPROVER, 'approve')).message.only).toBe(APPROVER);
  await stage.idle();
  expect(maxes()).toBe('4 2 6 9');
  await card.click(SECOND_APPROVER, 'approve');
  await card.says('[Undo]');
  expect(maxes()).toBe('9 2 11 9');
});

test('the requester confirms for a cluster that needs no approval, and only for that', async ({ empty: stage }) => {
  const { maxes } = await fleet(stage, { eu: { approvals: 0 } });
  const card = await stage.card(RAISE);
  await card.click(ONCALL, 'approve');
  await card.says(/prod-eu: approved by @oncall.*prod-us: Needs/s);
  expect(maxes()).toBe('4 2 6 9');
  await card.click(APPROVER, 'approve');
  await card.says('[Undo]');
  expect(maxes()).toBe('9 2 11 9');
});

test('any approver rejects, the shortest expiry holds, and there is no emergency path', async ({ empty: stage }) => {
  const emergency = { responders: [MEMBER], maxIncrease: 10 };
  await fleet(stage, { eu: { emergency }, us: { emergency, approvers: [MEMBER], expiresAfter: '5m' } });
  const [rejected, ignored] = [await stage.card(RAISE), await stage.card(`${RAISE} reason=sale`)];
  expect(ignored.buttons).toEqual(['approve', 'reject', 'cancel']);
  await rejected.click(MEMBER, 'reject');
  await rejected.says('rejected');
  await stage.skip(5 * MINUTE);
  await ignored.says('expired');
});

test.for([
  ['unreadable', {}, (stage) => inRegion(stage, US.region, awsError('AccessDenied', 'no', 403))],
  ['read-only', { readOnly: true }],
  ['over its ceiling', { maxGroupSize: 8 }],
  ['closed to the requester', { requesters: [MEMBER] }],
  ['frozen', {}, (stage) => typed(stage, 'freeze prod-us reason=audit', APPROVER)],
])(
  'a cluster that is %s refuses the whole request, with the command for the rest',
  async ([, us, spoil], { empty: stage }) => {
    const { maxes } = await fleet(stage, { us });
    await spoil?.(stage);
    const refusal = await stage.privately(`${RAISE} for=2h reason=sale`);
    expect(refusal).toContain('prod-us');
    expect(offeredIn(refusal)).toBe('scale prod-*,!prod-us/web-*,!web-canary max=+5 for=2h reason=sale');
    await stage.apply(offeredIn(refusal));
    expect(maxes()).toBe('9 2 6 9');
  },
);

test('an exclusion that matches nothing is refused, as are more than 30 groups', async ({ empty: stage }) => {
  await fleet(stage);
  for (let i = 0; i < 30; i++) stage.cloud.selfManagedGroup(`prod-us/many-${i}`, '1/1/1', {}, US);
  expect(await stage.privately('scale prod-*/web-*,!web-canry max=9')).toContain('!web-canary');
  expect(await stage.privately('scale prod-*,!prod-uk/web-a max=9')).toContain('prod-uk');
  expect(await stage.privately('scale prod-*/many-*,batch max=+1')).toContain('31 groups');
});

test('a group that fails gets a ready command, and the other cluster keeps its change', async ({ empty: stage }) => {
  const { maxes } = await fleet(stage);
  const endFault = inRegion(stage, US.region, awsError('AccessDenied', 'no', 403), 'UpdateAutoScalingGroup');
  const card = await stage.apply(`${RAISE} reason=sale`);
  expect(maxes()).toBe('9 2 6 9');
  endFault();
  await stage.apply(offeredIn(card.text));
  expect(maxes()).toBe('9 2 11 9');
});

test('status, history, undo, freeze and unfreeze take the same patterns', async ({ empty: stage }) => {
  const { maxes } = await fleet(stage);
  const target = 'prod-*/web-*,!web-canary';
  await (await stage.apply(`${RAISE} reason=sale`)).says('[Undo]');
  await stage.apply('scale prod-eu/web-canary max=3 reason=trial');

  const status = await stage.privately(`status ${target}`);
  expect(status).toContain('prod-eu/web-a\n1/2/9');
  expect(status).toContain('prod-us/web-a\n1/3/11');
  expect(status).not.toMatch(/canary|batch/);
  const history = await stage.privately(`history ${target}`);
  expect(history.match(/sale|trial/g)).toEqual(['sale']);

  const freeze = await typed(stage, `freeze ${target} reason=audit`, APPROVER);
  for (const frozen of ['prod-eu/web-a', 'prod-us/web-a'])
    expect(await stage.privately(`scale ${frozen} max=20`)).toContain('audit');
  await stage.card('scale prod-eu/web-canary min=0');
  expect(await typed(stage, offeredIn(freeze), APPROVER)).toContain('lifted the freeze');
  await typed(stage, `freeze ${target} reason=audit`, APPROVER);
  expect(await stage.privately('unfreeze prod-*/web-*,!web-canry', APPROVER)).toContain('matches no frozen group');
  expect(await typed(stage, `unfreeze ${target}`, APPROVER)).toContain('lifted the freeze');

  await (await stage.apply(`undo ${target}`)).says('[Undo]');
  expect(maxes()).toBe('4 3 6 9');
});

test('nobody freezes a cluster by a pattern who could not by its name', async ({ empty: stage }) => {
  await fleet(stage, { us: { approvers: [SECOND_APPROVER] } });
  expect(await stage.privately('freeze prod-* reason=audit', APPROVER)).toContain('prod-us');
  await stage.card('scale prod-us/web-a max=9');
});

test.for([
  ['restore', (time) => `until=${time}`, '4 2 11 9', '4 2 6 9'],
  ['start', (time) => `at=${time}`, '9 2 6 9', '9 2 11 9'],
])("a hanging region delays no other cluster's %s", async ([, timing, during, after], { empty: stage }) => {
  const { maxes } = await fleet(stage);
  const time = timeIn(stage, HOUR);
  const card = await stage.card(`${RAISE} ${timing(time)}`);
  await card.click(APPROVER, 'approve');
  await card.says(/\[Undo\]|Approved by.*\[Cancel\]/s);
  await skipTo(stage, time, -MINUTE);

  const gate = {};
  const released = new Promise((release) => Object.assign(gate, { release }));
  const hanging = [];
  inRegion(stage, US.region, (go, { action }) => hanging.push(action) && released.then(go));
  stage.jump(MINUTE);
  // Sooner than the 8 s after which a hanging read is given up.
  await until(maxes, () => maxes() === during, 7000);
  expect(hanging).not.toEqual([]);
  gate.release();
  await until(maxes, () => maxes() === after);
});
