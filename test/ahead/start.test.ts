// What happens at a change's start time, with nobody there: which groups are changed, which wait, and which are skipped.
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { awsError, httpError, slackError } from '../support/faults.ts';
import { APPROVER, ONCALL, SECOND_APPROVER, SRE } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { approved, skipTo, timeIn, typed } from './times.ts';

/** Slack's answers are kept for a minute of real time, which skipping does not shorten. */
async function restartWithEmptyCaches(stage, policy = {}) {
  await stage.start({ policy });
  await stage.redis.del(`${stage.prefix}members:${SRE}`);
}

test.for([
  ['a raise keeps what was raised further', 'min=4 max=12', { max: 20 }, '4/5/20'],
  ['a raise that is met writes nothing', 'max=12', { max: 20 }, '2/5/20'],
  ['a raise of desired keeps the nodes added since', 'desired=7', { desired: 9 }, '2/9/10'],
  ['a raise goes from a bound that was lowered', 'max=12', { max: 6 }, '2/5/12'],
  ['a lowering never raises a bound', 'max=8', { max: 6 }, '2/5/6'],
  ['a lowering never raises desired', 'desired=4', { desired: 3 }, '2/3/10'],
  ['a lowering goes only from the bound on the card', 'max=8', { max: 20 }, '2/5/20'],
  ['a lowering of max removes no node that the card did not', 'max=6', { desired: 8 }, '2/8/10'],
  ['a lowering removes no more than the card showed', 'desired=3', { desired: 6 }, '2/6/10'],
  ['a lowering may remove fewer', 'desired=3', { desired: 4 }, '2/3/10'],
])('%s', async ([, sizes, meanwhile, expected], { stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
  const at = timeIn(stage, HOUR);
  const card = await approved(stage, `scale prod/web ${sizes} at=${at}`);
  web.edit(meanwhile);
  const before = web.sizes;
  await skipTo(stage, at);
  await card.says(expected === before ? 'Not sent' : 'Applied');
  expect([web.sizes, await stage.eventsOf('revised')]).toEqual([expected, []]);
});

test.for([
  ['its approver has left the group', ({ workspace }) => (workspace.userGroups.get(SRE).members = [SECOND_APPROVER])],
  ['its requester is deactivated', ({ workspace }) => (workspace.people.get(ONCALL).standing = 'deactivated')],
  ['policy wants two approvals', () => {}, { approvals: 2 }],
  ['the ceiling is lower', () => {}, { maxGroupSize: 11 }],
  ['the cluster is read-only', () => {}, { readOnly: true }],
])(
  'a scheduled change is skipped, and those concerned are told, if by its start %s',
  async ([, change, policy], { stage }) => {
    const web = stage.cloud.selfManagedGroup('prod/web', '2/5/10');
    const at = timeIn(stage, 10 * MINUTE);
    const card = await approved(stage, `scale prod/web max=12 at=${at}`);
    change(stage);
    await restartWithEmptyCaches(stage, policy);
    await skipTo(stage, at);
    await card.threadSays(/@oncall.*@approver/s);
    expect([web.writes, card.buttons]).toEqual([[], []]);
  },
);

test('while Slack cannot say who approves, only scheduled raises start', async ({ stage }) => {
  const [small, large] = ['small 1/2/4', 'large 1/2/20'].map((text) =>
    stage.cloud.selfManagedGroup(...`prod/${text}`.split(' ')),
  );
  const at = timeIn(stage, HOUR);
  const card = await approved(stage, `scale prod/* max=10 at=${at}`);
  await restartWithEmptyCaches(stage);
  const endFaults = [
    stage.slack.traffic.intercept('usergroups.users.list', slackError('internal_error'), Infinity),
    stage.slack.traffic.intercept('users.info', slackError('internal_error'), Infinity),
  ];
  await skipTo(stage, at);
  await stage.skip(5 * MINUTE);
  expect([small.sizes, large.sizes]).toEqual(['1/2/10', '1/2/20']);
  for (const endFault of endFaults) endFault();
  await stage.skip(5 * MINUTE);
  await card.says('[Undo]');
  expect(large.sizes).toBe('1/2/10');
});

test('a raise starts on time with all of Slack down', async ({ stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const at = timeIn(stage, HOUR);
  await approved(stage, `scale prod/web max=10 at=${at}`);
  await restartWithEmptyCaches(stage);
  stage.slack.traffic.intercept('*', httpError(503), Infinity);
  stage.jump(Date.parse(at) - stage.now());
  await until('the write', () => web.writes.length);
  expect(web.sizes).toBe('1/2/10');
});

/** Each blocks changes to prod/web, and returns a function that unblocks them. */
const OBSTACLES = {
  async 'a freeze'(stage) {
    await typed(stage, 'freeze prod/web reason=migration', APPROVER);
    return () => typed(stage, 'unfreeze prod/web', APPROVER);
  },
  'an update'(_, web) {
    web.condition = 'UPDATING';
    return () => (web.condition = undefined);
  },
  'an outage': (stage) =>
    stage.aws.traffic.intercept('DescribeNodegroup', awsError('ServiceUnavailableException', 'down', 503), Infinity),
};

async function obstructed(stage, obstacle, more = '') {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  const api = stage.cloud.selfManagedGroup('prod/api', '1/2/4');
  const at = timeIn(stage, HOUR);
  const card = await approved(stage, `scale prod/web,api max=10 at=${at} ${more}`);
  const clear = await OBSTACLES[obstacle](stage, web);
  await skipTo(stage, at);
  expect([web.sizes, api.sizes]).toEqual(['1/2/4', '1/2/10']);
  return { web, api, at, card, clear };
}

test.for(Object.keys(OBSTACLES))('a group waits out %s by itself, holding no lock', async (obstacle, { stage }) => {
  const { web, at, card, clear } = await obstructed(stage, obstacle);
  await skipTo(stage, at, 50 * MINUTE);
  expect(await stage.store.lock(`group:${web.arn}`)).toBeFalsy();
  await clear();
  await stage.skip(5 * MINUTE);
  await card.says('[Undo]');
  expect(web.sizes).toBe('1/2/10');
});

test('a blocked scheduled change gives up an hour after the start, and names the obstacle', async ({ stage }) => {
  const { web, at, card, clear } = await obstructed(stage, 'a freeze');
  await skipTo(stage, at, 61 * MINUTE);
  await card.threadSays(/@oncall.*@approver.*within an hour of its start time.*migration/s);
  await clear();
  await stage.skip(10 * MINUTE);
  expect(web.writes).toEqual([]);
});

test('a card that is still open at its start stops promising that time', async ({ stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const at = timeIn(stage, 2 * MINUTE);
  const card = await stage.card(`scale prod/web max=10 at=${at}`);
  expect(card.text).toContain('Starts');
  await skipTo(stage, at, MINUTE);
  await card.says('so it starts once it is approved');
});

test('a blocked scheduled change never starts after until=', async ({ stage }) => {
  const end = timeIn(stage, HOUR + 20 * MINUTE);
  const { web, api, card, clear } = await obstructed(stage, 'an update', `until=${end}`);
  await stage.idle();
  clear();
  await skipTo(stage, end);
  await card.threadSays('Its end time has passed');
  await card.threadSays('max=4 restored');
  expect([web.writes, api.sizes]).toEqual([[], '1/2/4']);
});

test('a cancel after the start spares the groups that still wait', async ({ stage }) => {
  const { web, card, clear } = await obstructed(stage, 'an update');
  await card.click(ONCALL, 'cancel');
  await card.threadSays('left alone');
  clear();
  await stage.skip(10 * MINUTE);
  expect(web.writes).toEqual([]);
});

test("a scheduled change waits for another change's lock", async ({ stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  const at = timeIn(stage, 2 * MINUTE);
  const card = await approved(stage, `scale prod/web max=10 at=${at}`);
  stage.cloud.behaviour.updateMs = 6 * MINUTE;
  await (await approved(stage, 'scale prod/web min=2')).says('AWS accepted');
  stage.cloud.behaviour.updateMs = 0;
  await skipTo(stage, at);
  await card.says('Another change to prod/web is under way');
  expect(web.writes).toHaveLength(1);
  await stage.skip(6 * MINUTE);
  await stage.skip(5 * MINUTE);
  await card.says('Applied');
  expect(web.sizes).toBe('2/2/10');
});

test.for([
  [50, '1/2/10'],
  [61, '1/2/4'],
])('with no replica until %i minutes after the start, the group ends at %s', async ([minutes, sizes], { stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const at = timeIn(stage, HOUR);
  const card = await approved(stage, `scale prod/web max=10 at=${at}`);
  await skipTo(stage, at, minutes * MINUTE);
  await card.says(/Applied|Failed/);
  expect(web.sizes).toBe(sizes);
  expect(card.thread).not.toContain('This starts');
});
