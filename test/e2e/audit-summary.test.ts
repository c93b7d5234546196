import { runBin } from '../support/processes.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

const printed = async ({ redisUrl, prefix }, ...flags) =>
  (await runBin(['audit', '--summary', ...flags], { REDIS_URL: redisUrl, REDIS_PREFIX: prefix })).stdout;
const summary = async (stage, ...flags) =>
  (await printed(stage, ...flags))
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

const move = (max) => ({ before: { min: 1, desired: 2, max: 4 }, after: { min: 1, desired: 2, max } });
const BASE = {
  format: 1,
  time: '2026-03-01T00:00:00.000Z',
  cluster: 'prod',
  group: 'web',
  revision: 1,
  requester: ONCALL,
};

/** Each step is an event's name, and what else its line says. */
const linesOf = (request, ...steps) =>
  steps.map((step) => {
    const [event, more] = [step].flat();
    return JSON.stringify({ ...BASE, request, event, previewed: move(5), ...more });
  });
const record = async (stage, ...requests) => (await stage.connect()).commit({ events: requests.flat() });

test('each request is one line, in order, with the sizes that were sent', async ({ stage }) => {
  const web = stage.cloud.managedGroup('prod/web', '1/2/4');
  stage.cloud.managedGroup('prod/api', '0/1/3');
  await stage.card('scale prod/api max=7');
  const card = await stage.card('scale prod/api,web max=5 for=1h reason=sale');
  web.autoscaleTo(4);
  await card.click(APPROVER, 'approve');
  await card.says('Applied');
  await stage.skip(3_600_000);
  await card.threadSays('restored');

  expect(await summary(stage)).toMatchObject([
    { groups: ['api'], after: ['0/1/7'], outcome: 'expired', approvers: [] },
    {
      requester: ONCALL,
      approvers: [APPROVER],
      groups: ['api', 'web'],
      before: ['0/1/3', '1/4/4'],
      after: ['0/1/5', '1/4/5'],
      reason: 'sale',
      until: expect.stringMatching(/Z$/),
      outcome: 'applied',
      emergency: false,
    },
  ]);
  expect(await summary(stage, '--group', 'web')).toMatchObject([{ groups: ['api', 'web'] }]);
});

test('the outcome follows revisions, start times, drains and several clusters', async ({ empty: stage }) => {
  const [api, dev] = [{ group: 'api' }, { cluster: 'dev' }];
  const approved = { approvers: [APPROVER], names: { [APPROVER]: 'Zoë' }, policy: 'p2' };
  await record(
    stage,
    linesOf('revised', 'requested', ['requested', api], ['revised', { revision: 2, previewed: move(6) }], 'applied'),
    linesOf('called-off', 'requested', ['approved', approved], 'scheduled', [
      'rejected',
      { user: 'U0B', names: { U0B: 'Bo' } },
    ]),
    linesOf('waiting', 'requested', ['scheduled', { startsAt: '2027-01-01T06:00:00.000Z' }]),
    linesOf('drain', 'requested', ['partial', { result: { min: 1, desired: 3, max: 4 } }], 'settled'),
    linesOf('two', ['requested', { policy: 'p1' }], ['requested', { ...dev, policy: 'd1' }], 'applied', [
      'failed',
      dev,
    ]),
    linesOf('restored', 'requested', ['applied', { emergency: true }], ['failed', { restore: true, atApply: move(4) }]),
    linesOf('trimmed', 'applied', 'settled'),
    linesOf('long-gone', 'changed_since'),
  );
  expect(await summary(stage)).toMatchObject([
    { groups: ['web'], after: ['1/2/6'], outcome: 'applied' },
    { approverNames: ['Zoë'], rejecterName: 'Bo', policies: ['p2'], outcome: 'rejected' },
    { outcome: 'scheduled', startsAt: '2027-01-01T06:00:00.000Z' },
    { outcome: 'partial', after: ['1/3/4'] },
    { clusters: ['prod', 'dev'], policies: ['p1', 'd1'], outcome: 'partial', groupOutcomes: ['applied', 'failed'] },
    { outcome: 'applied', after: ['1/2/5'], emergency: true },
    { request: 'trimmed', outcome: 'applied' },
  ]);
});

test('approvedAt is the approval that completed the request, and appliedAt is never a restore', async ({
  empty: stage,
}) => {
  const hour = (n) => `2026-03-01T0${n}:00:00.000Z`;
  const at = (n, event, more) => [event, { time: hour(n), ...more }];
  const restore = at(9, 'applied', { restore: true });
  await record(
    stage,
    linesOf('two', 'requested', at(1, 'approved'), at(2, 'approved'), 'write_intended', at(3, 'applied'), restore),
    linesOf('half', 'requested', at(1, 'approved'), 'expired'),
    linesOf('revised', 'requested', at(1, 'approved'), 'write_intended', ['revised', { revision: 2 }]),
    linesOf('booked', 'requested', at(1, 'approved'), 'scheduled'),
    linesOf('failed', 'requested', at(1, 'emergency'), 'failed'),
  );
  expect((await summary(stage)).map(({ approvedAt, appliedAt }) => [approvedAt, appliedAt])).toEqual([
    [hour(2), hour(3)],
    ['', ''],
    ['', ''],
    [hour(1), ''],
    [hour(1), ''],
  ]);
});

test('a request that stays open during thousands of others is one line, dated by its first event', async ({
  empty: stage,
}) => {
  const later = { time: '2026-04-01T00:00:00.000Z' };
  const others = Array.from({ length: 2500 }, (_, i) => linesOf(`r${i}`, ['requested', later], ['expired', later]));
  await record(stage, linesOf('slow', 'requested'), ...others, linesOf('slow', ['applied', later], ['settled', later]));
  expect(await summary(stage)).toHaveLength(2501);
  expect(await summary(stage, '--until', '2026-03-31')).toMatchObject([{ request: 'slow', outcome: 'applied' }]);
});

test.for([
  ['=SUM(1,2)', `"'=SUM(1,2)"`],
  [' \t@cmd', "'@cmd"],
  ['-2+3', "'-2+3"],
  ['a;=1', '"a;=1"'],
  ['say "hi"\r\n=1', '"say ""hi"" =1"'],
])('in CSV, %j stays text, and sizes cannot be read as a date', async ([reason, cell], { empty: stage }) => {
  await record(stage, linesOf('r', ['requested', { reason, names: { [ONCALL]: '+Zoë' } }]));
  const [header, row, ...rest] = (await printed(stage, '--csv')).split('\r\n');
  expect([header, rest]).toEqual([expect.stringMatching(/^\ufefftime,request,requester,/), ['']]);
  expect(row).toContain(`,'+Zoë,,,,,prod,web,min 1 desired 2 max 4,min 1 desired 2 max 5,${cell},pending,`);
});
