import { filterOf } from '../../src/cli/audit/filter.ts';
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

  const [policy, ...events] = await exported(stage);
  expect(policy).toMatchObject({ event: 'policy_loaded', policy: events[0].policy, rules: { approvals: 1 } });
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

test('each name filter takes globs, lists, repeats and exclusions, and no export only looks complete', async ({
  empty: stage,
}) => {
  const events = [
    { cluster: 'prod-eu', group: 'web', user: ONCALL },
    { cluster: 'prod-us', group: 'api', user: APPROVER },
    { cluster: 'dev', group: 'a,b', user: MEMBER },
    { cluster: 'dev' },
  ].map((event, n) => JSON.stringify({ time: '2026-03-01T00:00:00.000Z', ...event, n }));
  await (await stage.connect()).commit({ events });
  const kept = (values) => {
    const filter = filterOf(values);
    return events.map((line) => JSON.parse(line)).flatMap((event) => (filter.concerns(event) ? event.n : []));
  };
  for (const [values, expected] of [
    [{ cluster: ['PROD-*'] }, [0, 1]],
    [{ cluster: ['prod-eu, dev'] }, [0, 2, 3]],
    [{ cluster: ['prod-*,!prod-eu'] }, [1]],
    [{ cluster: ['!dev'] }, [0, 1]],
    [{ group: ['web,api'] }, [0, 1]],
    [{ group: ['prod-*/web', 'dev/api'] }, [0]],
    [{ group: ['a,b'] }, [2]],
    [{ group: ['*'] }, [0, 1, 2]],
    [{ user: [`<@${ONCALL}|oncall>`, `${APPROVER.toLowerCase()},`] }, [0, 1]],
  ])
    expect(kept(values), JSON.stringify(values)).toEqual(expected);
  expect(() => filterOf({ cluster: [''] })).toThrow('--cluster is empty');
  expect(() => filterOf({ since: ['1d', '2d'] })).toThrow('--since is given twice');
  expect(() => filterOf({ until: [''] })).toThrow('is not a time');

  const flags = ['--cluster', 'prod-eu', '--cluster', 'prod-us,prdo-ap'];
  const { stdout, stderr } = await runBin(['audit', ...flags], stage.environment());
  expect([stdout.trim().split('\n').length, stderr]).toEqual([2, expect.stringMatching(/^--cluster prdo-ap matches/)]);
});

test('a policy is recorded once for each change of it, also where it changes back', async ({ empty: stage }) => {
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  for (const [turn, approvals] of [1, 1, 0, 1].entries()) {
    await stage.start({ clusters: { prod: { region: 'eu-west-1', approvals }, dev: { region: 'eu-west-1' } } });
    await stage.card(`scale prod/web max=${5 + turn}`);
  }
  const loaded = await stage.eventsOf('policy_loaded');
  expect(loaded.map(({ cluster, rules }) => `${cluster} ${rules.approvals}`).join()).toBe('prod 1,dev 1,prod 0,prod 1');
  const rulesOf = ({ policy }) => loaded.find((event) => event.policy === policy).rules;
  expect((await stage.eventsOf('requested')).map((event) => rulesOf(event).approvals)).toEqual([1, 1, 0, 1]);
});

test('a refusal is found by the full name of each group that was asked for', async ({ stage }) => {
  const general = stage.cloud.managedGroup('prod/general-20260505082734383300000010', '1/2/4');
  stage.cloud.managedGroup('prod/web', '1/2/4');
  await stage.type(APPROVER, 'freeze prod reason=release');
  for (const name of ['general', '*']) await stage.privately(`scale prod/${name} max=9`);
  expect(await exported(stage, '--group', general.name)).toMatchObject([{ code: 'frozen' }, { code: 'frozen' }]);
});
