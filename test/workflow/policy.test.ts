import { buttonsIn } from '../../src/sandbox/slack/user-actions.ts';
import { slackError } from '../support/faults.ts';
import {
  APPROVER,
  CHANNEL,
  GUEST,
  MEMBER,
  ONCALL,
  OTHER_CHANNEL,
  OUTSIDER,
  RESPONDER,
  SECOND_APPROVER,
  SRE,
} from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

// The guest and the outsider are in every list that could let them in.
const ROLES = {
  requester: ONCALL,
  approver: APPROVER,
  responder: RESPONDER,
  member: MEMBER,
  guest: GUEST,
  outsider: OUTSIDER,
};
const MEMBERS = 'requester approver responder member';
const emergency = { responders: [RESPONDER, GUEST, OUTSIDER], maxIncrease: 5 };
const USUAL = {
  request: MEMBERS,
  approve: 'approver',
  reject: 'approver',
  cancel: 'requester',
  freeze: 'approver',
  unfreeze: 'approver',
};

/** For each policy and action, the only roles that may. */
const TABLE = [
  ['the default', {}, USUAL],
  [
    'approvers by user, the requester too',
    { approvers: [MEMBER, ONCALL, APPROVER, GUEST] },
    { approve: 'approver member', reject: 'requester approver member', freeze: 'requester approver member' },
  ],
  ['no approvals', { approvals: 0 }, { ...USUAL, approve: 'requester' }],
  ['requesters', { requesters: [ONCALL, SRE] }, { ...USUAL, request: 'requester approver' }],
  ['an emergency path', { emergency }, { ...USUAL, emergency: 'responder', unfreeze: 'approver responder' }],
  ['read-only', { readOnly: true }, { request: '', freeze: 'approver' }],
  ['another channel', { channels: [OTHER_CHANNEL] }, { request: '', freeze: '' }],
];

/** Each tries the action on a group of its own, and returns whether it counted. */
const ACTIONS = {
  request: async (stage, user, group) => !(await stage.type(user, `scale ${group} max=5`)).message.only,
  freeze: async (stage, user, group) => !(await stage.type(user, `freeze ${group} reason=release`)).message.only,
  async unfreeze(stage, user, group) {
    await stage.type(APPROVER, `freeze ${group} reason=release`);
    return !(await stage.type(user, `unfreeze ${group} reason=outage`)).message.only;
  },
  async click(stage, user, group, action) {
    const card = await stage.card(`scale ${group} max=5 reason=outage`);
    const answers = () => stage.workspace.messages.filter(({ only }) => only).length;
    const before = answers();
    // A card that an earlier release posted may have a button that this one leaves off.
    await stage.hands.click(user, card.message, action, buttonsIn(card.message)[0].value);
    await until('an effect or a refusal', () => answers() > before || !card.buttons.includes('cancel'));
    return !card.buttons.includes('cancel');
  },
};

const CASES = TABLE.flatMap(([name, policy, actions]) =>
  Object.entries(actions).map(([action, roles]) => ({ name, policy, action, roles })),
);

test.for(CASES)('under $name, $action is for: $roles', async ({ policy, action, roles }, { empty: stage }) => {
  await stage.start({ policy });
  const allowed = [];
  for (const [role, user] of Object.entries(ROLES)) {
    const group = stage.cloud.selfManagedGroup(`prod/${role}`, '1/2/4');
    const counted = await (ACTIONS[action] ?? ACTIONS.click)(stage, user, `prod/${role}`, action);
    if (counted) allowed.push(role);
    if (counted && ['approve', 'emergency'].includes(action)) await until('the write', () => group.sizes === '1/2/5');
    else expect(group.writes).toEqual([]);
  }
  expect(allowed.join(' ')).toBe(roles);
});

test('a removal takes two different approvers where the policy says so', async ({ empty: stage }) => {
  await stage.start({ policy: { removalApprovals: 2 } });
  const web = stage.cloud.selfManagedGroup('prod/web', '1/6/9');
  const card = await stage.card('scale prod/web max=4');
  await card.click(APPROVER, 'approve_removal');
  await card.says('1 of 2');
  expect((await card.answerTo(APPROVER, 'approve_removal')).text).toContain('another person');
  expect(web.writes).toEqual([]);
  await card.click(SECOND_APPROVER, 'approve_removal');
  await card.says(/Applied.*Approved by @approver, @second/s);
});

const RULES = [
  ['maxGroupSize', { maxGroupSize: 10 }, 'max=11'],
  ...['sys*', 'prod/system', '*/System'].map((rule) => ['protect', { protect: [rule] }, 'min=1']),
  ['accountId', { accountId: '222222222222' }, 'max=11'],
  ['readOnly', { readOnly: true }, 'max=11'],
  ['requesters', { requesters: [MEMBER] }, 'max=11'],
  ['channels', { channels: [OTHER_CHANNEL] }, 'max=11'],
];

test.for(RULES)(
  '%s holds when asked, and again for a card from before the rule',
  async ([rule, policy, sizes], { stage }) => {
    const system = stage.cloud.managedGroup('prod/system-20260505082734383300000010', '2/3/5');
    const card = await stage.card(`scale prod/system ${sizes}`);
    await stage.start({ policy });
    expect(await stage.privately(`scale prod/system ${sizes} reason=again`, ONCALL, CHANNEL)).toContain(`(${rule}`);
    const from = stage.workspace.messages.length;
    await card.click(APPROVER, 'approve');
    await until('the refusal', () =>
      stage.workspace.messages.slice(from).some(({ text }) => text.includes(`(${rule}`)),
    );
    expect(system.writes).toEqual([]);
  },
);

test('a group above the ceiling can still come down', async ({ empty: stage }) => {
  await stage.start({ policy: { maxGroupSize: 10 } });
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/50');
  await stage.apply('scale prod/web max=40');
  expect(web.sizes).toBe('1/2/40');
});

test('a failed member look-up denies the action, and is not cached', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  stage.slack.traffic.intercept('usergroups.users.list', slackError('internal_error'));
  expect((await card.answerTo(APPROVER, 'approve')).text).toContain('could not check');
  expect(web.writes).toEqual([]);
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
});

test('an earlier approval lapses when the person who gave it is no longer an approver', async ({ empty: stage }) => {
  await stage.start({ policy: { approvals: 2 } });
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  await card.click(APPROVER, 'approve');
  await card.says('1 of 2 so far: @approver');
  await stage.start({ policy: { approvals: 2, approvers: [SECOND_APPROVER, MEMBER] } });
  await card.click(SECOND_APPROVER, 'approve');
  await card.says('1 of 2 so far: @second');
  expect(web.writes).toEqual([]);
});

test('the only approver is not told to ask themselves', async ({ empty: stage }) => {
  await stage.start({ policy: { approvers: [ONCALL] } });
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  expect((await card.answerTo(ONCALL, 'approve')).text).toContain('names nobody else');
});
