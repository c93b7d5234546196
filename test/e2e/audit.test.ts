import { runBin } from '../support/processes.ts';
import { APPROVER, CHANNEL, MEMBER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

async function exported({ redisUrl, prefix }, ...flags) {
  const { code, stdout, stderr } = await runBin(['audit', ...flags], { REDIS_URL: redisUrl, REDIS_PREFIX: prefix });
  expect([code, stderr]).toEqual([0, stdout ? '' : expect.stringContaining('No event matches')]);
  return stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

test('the export has every event of a change, and needs only Redis', async ({ stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5 reason==cmd|"x" <b>');
  await card.answerTo(MEMBER, 'approve');
  web.autoscaleTo(4);
  await card.click(APPROVER, 'approve');
  await card.says('Applied');

  const events = await exported(stage);
  expect(events.map(({ event }) => event).join(' ')).toBe(
    'requested card_posted denied approved write_intended write_accepted applied settled',
  );
  expect(events[2]).toMatchObject({ user: MEMBER, code: 'not-approver' });
  expect(events[6]).toMatchObject({
    format: 1,
    time: expect.stringMatching(/^\d{4}-.*Z$/),
    requester: ONCALL,
    approvers: [APPROVER],
    reason: '=cmd|"x" <b>',
    groupArn: web.arn,
    previewed: { before: { min: 1, desired: 2, max: 4 }, after: { min: 1, desired: 2, max: 5 } },
    atApply: { before: { min: 1, desired: 4, max: 4 }, after: { min: 1, desired: 4, max: 5 } },
    sent: { desired: 4, max: 5 },
    updateId: expect.stringMatching(/^update-/),
    awsRequestId: expect.stringMatching(/^[0-9a-f-]{36}$/),
    card: { channel: CHANNEL, ts: card.message.ts },
  });
});

test('the filters pick by time, cluster, group and person', async ({ empty: stage }) => {
  const events = [
    { time: '2026-03-01T00:00:00.000Z', cluster: 'prod', group: 'web-123', groupShortNames: ['web'], user: ONCALL },
    { time: '2026-03-02T23:59:59.000Z', cluster: 'prod', group: 'api', approvers: [APPROVER] },
    { time: '2026-03-03T00:00:00.000Z', cluster: 'dev', requester: ONCALL },
  ];
  await (await stage.connect()).commit({ events: events.map((event, n) => JSON.stringify({ ...event, n })) });
  const filters = {
    '--since 2026-03-02 --until 2026-03-02': [1],
    '--until 2026-03-01T01:00+01:00': [0],
    '--cluster prod': [0, 1],
    '--group prod/web': [0],
    [`--user ${ONCALL}`]: [0, 2],
    [`--user ${APPROVER} --cluster dev`]: [],
  };
  for (const [flags, expected] of Object.entries(filters)) {
    expect(
      (await exported(stage, ...flags.split(' '))).map(({ n }) => n),
      flags,
    ).toEqual(expected);
  }
  for (const time of ['01/02/2026', '2026-02-30']) {
    expect(await runBin(['audit', '--since', time])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('is not a time'),
    });
  }
});

test('a refusal is found by the full name of each group that was asked for', async ({ stage }) => {
  const general = stage.cloud.managedGroup('prod/general-20260505082734383300000010', '1/2/4');
  stage.cloud.managedGroup('prod/web', '1/2/4');
  await stage.type(APPROVER, 'freeze prod reason=release');
  for (const name of ['general', '*']) await stage.privately(`scale prod/${name} max=9`);
  expect(await exported(stage, '--group', general.name)).toMatchObject([{ code: 'frozen' }, { code: 'frozen' }]);
});
