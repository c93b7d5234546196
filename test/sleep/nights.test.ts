// Whole nights, through the real Bolt, the AWS SDK and Redis.
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { transcribe } from '../../src/sandbox/slack/transcript.ts';
import { hostsOf, withKubernetes } from '../kubernetes/on-stage.ts';
import { awsError, slackError } from '../support/faults.ts';
import { APPROVER, CHANNEL, GUEST, MEMBER, ONCALL, OTHER_CHANNEL, SRE } from '../support/stage.ts';
import { test as base, expect } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { beginAtSix, fallAsleep, overdueSeconds, passTo, posts, SCHEDULE, settle, startWith } from './scene.ts';

/** `story` gets the stage at 18:00, and the group prod/web at 2/3/9. */
const test = (name, story) =>
  base(name, ({ empty: stage }) => {
    beginAtSix(stage);
    return story(stage, stage.cloud.managedGroup('prod/web', '2/3/9'));
  });

test('a night: one message, no mention, the sizes in the audit, and everything as it was', async (stage, web) => {
  const batch = stage.cloud.selfManagedGroup('prod/batch', '1/2/6');
  const spared = ['tools', 'vault'].map((name) => stage.cloud.managedGroup(`prod/${name}`, '1/1/2'));
  await startWith(stage, { protect: ['vault'], maxGroupSize: 4, sleep: { ...SCHEDULE, ignore: ['tools'] } });
  await passTo(stage, '19:45');
  web.autoscaleTo(7);
  await passTo(stage, '19:59');
  expect([web.writes, posts(stage)[0].buttons]).toEqual([[], ['keep_awake']]);
  await passTo(stage, '20:01');
  expect([web.sizes, batch.sizes, posts(stage)[0].buttons]).toEqual(['0/0/1', '0/0/0', ['wake']]);

  await stage.hands.openHome(ONCALL);
  const home = await until('the App Home', () => stage.workspace.homes.get(ONCALL));
  expect(transcribe(home, {})).toContain('prod is asleep until');
  for (const command of ['status', 'status prod', 'status prod/web', 'history', 'history prod', 'handover'])
    expect(await stage.privately(command), command).toContain('prod is asleep until');
  await passTo(stage, '06:59');
  expect([web.sizes, await overdueSeconds(stage)]).toEqual(['0/0/1', 0]);
  await passTo(stage, '07:00');
  expect([web.sizes, batch.sizes, spared.flatMap(({ writes }) => writes)]).toEqual(['2/7/9', '1/2/6', []]);
  expect(posts(stage).map(({ text }) => text)).toEqual(['☀️ prod slept, and is awake again.']);
  expect(JSON.stringify(stage.workspace.messages.filter(({ only }) => !only))).not.toMatch(/<@|<!subteam/);
  expect((await stage.eventsOf('write_intended')).filter(({ group }) => group === 'web')).toMatchObject([
    { authority: 'schedule', verb: 'sleep', atApply: { before: { min: 2, desired: 7, max: 9 } } },
    { authority: 'schedule', verb: 'wake', sent: { min: 2, desired: 7, max: 9 } },
  ]);
});

test('what Terraform and people do at night is neither fought nor lowered', async (stage, web) => {
  const [reset, replaced] = ['reset', 'replaced'].map((name) => stage.cloud.managedGroup(`prod/${name}`, '2/5/9'));
  await startWith(stage);
  await fallAsleep(stage);
  reset.edit({ min: 3, max: 4 });
  web.edit({ max: 20 });
  stage.cloud.remove(replaced);
  const others = ['replaced', 'created'].map((name) => stage.cloud.managedGroup(`prod/${name}`, '1/1/3'));
  await passTo(stage, '03:00');
  expect([reset.sizes, web.sizes]).toEqual(['3/3/4', '0/0/20']);
  await passTo(stage, '07:00');
  expect([reset.sizes, web.sizes, others.flatMap(({ writes }) => writes)]).toEqual(['3/5/9', '2/3/20', []]);
  expect(posts(stage)[1].text).toMatch(/prod\/replaced was replaced.*it had 2\/5\/9/);
  await fallAsleep(stage);
  expect(others.map(({ sizes }) => sizes)).toEqual(['0/0/1', '0/0/1']);
});

test('a denied wake mentions the approvers once, is overdue, and keeps its sizes through the next night', async (stage, web) => {
  await startWith(stage);
  await fallAsleep(stage);
  const allow = stage.aws.traffic.intercept(
    'UpdateNodegroupConfig',
    awsError('AccessDeniedException', 'not authorized', 403),
    999,
  );
  await passTo(stage, '07:00');
  await passTo(stage, '07:20');
  expect(posts(stage).map(({ message }) => message.text.includes(SRE))).toEqual([false, true]);
  expect(posts(stage)[1].text).toMatch(/prod is not fully awake.*prod\/web.*not authorized.*2\/3\/9/s);
  expect(await overdueSeconds(stage)).toBeGreaterThanOrEqual(1200);
  expect(await stage.privately('status')).toMatch(/prod has yet to wake web.*not authorized/);
  await fallAsleep(stage);
  allow();
  await passTo(stage, '07:00');
  expect([web.sizes, await overdueSeconds(stage)]).toEqual(['2/3/9', 0]);
});

test('a throttled wake is tried until it goes through, and alarms nobody', async (stage, web) => {
  await startWith(stage);
  await fallAsleep(stage);
  stage.aws.traffic.intercept('UpdateNodegroupConfig', awsError('TooManyRequestsException', 'Rate exceeded', 429), 4);
  await passTo(stage, '07:00');
  await stage.passUntil(() => web.sizes === '2/3/9');
  expect([posts(stage).length, (await stage.eventsOf('write_deferred')).length]).toEqual([1, 4]);
});

test('a wake is followed until its nodes are there', async (stage, web) => {
  await startWith(stage);
  await fallAsleep(stage);
  web.traits.launchError = 'VcpuLimitExceeded - You have requested more vCPU capacity than your limit.';
  await passTo(stage, '07:00');
  await stage.passUntil(() => posts(stage).length > 1);
  expect(posts(stage)[1].text).toMatch(/@sre.*0 of 3 in service.*vCPU quota/s);
  await passTo(stage, '08:00');
  web.traits.launchError = undefined;
  web.retryLaunches();
  await passTo(stage, '08:03');
  expect([posts(stage)[2].text, await overdueSeconds(stage)]).toEqual(['☀️ prod/web is awake now.', 0]);
});

test('a notice that Slack refused runs in full, and a wake needs no Slack', async (stage, web) => {
  await startWith(stage);
  const refuse = (method) => stage.slack.traffic.intercept(method, slackError('not_in_channel'), 999);
  const allow = refuse('chat.postMessage');
  await fallAsleep(stage);
  allow();
  await passTo(stage, '20:10');
  await passTo(stage, '20:24');
  expect(web.writes).toEqual([]);
  await passTo(stage, '20:26');
  expect(web.sizes).toBe('0/0/1');
  for (const method of ['chat.postMessage', 'chat.update']) refuse(method);
  await passTo(stage, '07:00');
  expect(web.sizes).toBe('2/3/9');
});

test('clusters share a message, and its button acts on those that the person may change', async (stage, web) => {
  const other = stage.cloud.managedGroup('dev/web', '1/1/2');
  const shared = { region: 'eu-west-1', sleep: SCHEDULE, channels: [OTHER_CHANNEL], requireReason: true };
  await stage.start({ clusters: { prod: shared, dev: { ...shared, requesters: [ONCALL] } } });
  await passTo(stage, '19:45');
  await passTo(stage, '19:50');
  expect(posts(stage).map(({ text }) => text)).toEqual([expect.stringContaining('dev, prod go to sleep')]);
  expect((await posts(stage)[0].answerTo(MEMBER, 'keep_awake')).text).toMatch(
    /nothing to dev.*\nprod stays awake until .* 21:50/,
  );
  await passTo(stage, '20:01');
  await passTo(stage, '21:51');
  await passTo(stage, '22:05');
  expect([web.sizes, other.sizes, posts(stage).length]).toEqual(['2/3/9', '0/0/1', 2]);
  await passTo(stage, '22:07');
  expect(web.sizes).toBe('0/0/1');
});

test('one wake never shortens another, and sleep ends it with a notice', async (stage, web) => {
  await startWith(stage);
  expect(await stage.privately('sleep prod')).toContain('I did nothing');
  await fallAsleep(stage);
  expect(await stage.privately('wake prod', GUEST)).toContain('Only full members');
  expect(await stage.privately('wake prod for=4d')).toContain('`/nodegroup wake prod for=3d`');
  expect(await stage.privately('wake web')).toContain('`/nodegroup wake prod`');
  expect(await stage.privately('wake prod for=3h')).toMatch(/is waking.* 23:01/);
  expect(await stage.privately('wake prod for=1m', MEMBER)).toContain('23:01');
  await passTo(stage, '22:00');
  expect([web.sizes, posts(stage).length]).toEqual(['2/3/9', 1]);
  await stage.privately('sleep prod');
  await settle(stage);
  expect([web.sizes, posts(stage)[1].buttons]).toEqual(['2/3/9', ['keep_awake']]);
  await passTo(stage, '22:16');
  expect(web.sizes).toBe('0/0/1');
});

test('a change to a sleeping group is refused, at the click too, unless it starts after the wake', async (stage, web) => {
  await startWith(stage);
  await passTo(stage, '19:45');
  const open = await stage.card('scale prod/web max=12');
  await passTo(stage, '20:01');
  expect((await open.answerTo(APPROVER, 'approve')).text).toContain('`/nodegroup wake prod`');
  for (const rest of ['', ' at=06:00 UTC'])
    expect(await stage.privately(`scale prod/web max=12${rest}`)).toContain('`/nodegroup wake prod`');
  const morning = await stage.card('scale prod/web max=+1 at=07:00 UTC');
  await morning.click(APPROVER, 'approve');
  await morning.says('Approved');
  await passTo(stage, '07:00');
  await stage.passUntil(() => web.sizes === '2/3/10');
});

test('a timer keeps its group awake until it ends, and a start for the whole night', async (stage, web) => {
  const [raised, started] = ['raised', 'started'].map((name) => stage.cloud.managedGroup(`prod/${name}`, '1/1/4'));
  await startWith(stage);
  await stage.apply('scale prod/web max=12 for=3h');
  await stage.apply('scale prod/raised desired=3 for=3h');
  const card = await stage.card('scale prod/started max=6 at=23:00 UTC for=1h');
  await card.click(APPROVER, 'approve');
  await card.says('Approved');
  await fallAsleep(stage);
  expect([web.sizes, raised.sizes]).toEqual(['2/3/12', '1/3/4']);
  await passTo(stage, '21:05');
  await passTo(stage, '21:10');
  expect([web.sizes, raised.sizes]).toEqual(['0/0/1', '0/0/1']);
  for (const time of ['23:00', '00:05', '03:00']) await passTo(stage, time);
  expect([started.sizes, started.writes.length]).toEqual(['1/1/4', 2]);
  await passTo(stage, '07:00');
  expect(web.sizes).toBe('2/3/9');
});

test('a night leaves a lasting change watched, and its undo working', async (stage, web) => {
  await startWith(stage, { alerts: { channel: OTHER_CHANNEL, after: '1m' } });
  const card = await stage.apply('scale prod/web max=12');
  await fallAsleep(stage);
  web.autoscaleTo(1);
  for (const time of ['20:03', '20:05', '20:07']) await passTo(stage, time);
  for (const command of ['status', 'status prod', 'handover'])
    expect(await stage.privately(command)).not.toContain('🔴');
  expect(await stage.privately('handover')).toContain('max 9 → 12');
  await passTo(stage, '07:00');
  expect([card.thread, posts(stage).length]).toEqual([expect.not.stringContaining('no longer'), 2]);
  await stage.apply('undo prod/web');
  expect(web.sizes).toBe('2/3/9');
});

test('a freeze holds the sleep, the wake and the wake command, and the channel is told', async (stage, web) => {
  await startWith(stage);
  await stage.type(APPROVER, 'freeze prod for=3h reason=release');
  await fallAsleep(stage);
  expect([web.writes, posts(stage)[1].text]).toEqual([[], expect.stringContaining('A freeze holds the sleep of prod')]);
  await passTo(stage, '21:01');
  expect(web.sizes).toBe('0/0/1');
  expect((await stage.type(APPROVER, 'freeze prod reason=audit')).text).toMatch(
    /holds a wake:\n• prod, due to wake .* 07:00/,
  );
  await settle(stage);
  expect(posts(stage)[1].thread).toContain('A freeze on prod will hold the wake');
  expect(await stage.privately('wake prod')).toContain('A freeze holds the wake of prod');
  await passTo(stage, '07:00');
  expect([web.sizes, posts(stage).map(({ text }) => text)]).toEqual([
    '0/0/1',
    expect.arrayContaining([expect.stringMatching(/^🧊 A freeze holds the wake/)]),
  ]);
  await stage.type(APPROVER, 'unfreeze prod');
  await settle(stage);
  expect(web.sizes).toBe('2/3/9');
});

test('with except=scheduled the schedule goes on, and only the wake command is held', async (stage, web) => {
  await startWith(stage);
  await stage.type(APPROVER, 'freeze prod except=scheduled reason=sale');
  await fallAsleep(stage);
  expect(await stage.privately('wake prod for=1d')).toContain('A freeze holds the wake');
  await settle(stage);
  expect(web.sizes).toBe('0/0/1');
  await passTo(stage, '07:00');
  expect(web.sizes).toBe('2/3/9');
});

test('the config decides: readOnly holds the wake, a cluster that leaves is reported, and without sleep it wakes', async (stage, web) => {
  const lastPostAfter = async (config, wanted) => {
    await stage.start(config);
    await stage.passUntil(() => wanted.test(posts(stage).at(-1).text), 1000);
  };
  await startWith(stage);
  await fallAsleep(stage);
  await lastPostAfter({ policy: { readOnly: true } }, /read-only.*holds its wake/);
  await lastPostAfter({ clusters: { other: { region: 'eu-west-1' } } }, /left my config.*2\/3\/9/);
  expect(web.sizes).toBe('0/0/1');
  await stage.start();
  await stage.passUntil(() => web.sizes === '2/3/9', 1000);
});

test('a group in the wrong account is never written', async (stage, web) => {
  await startWith(stage, { accountId: '999999999999' });
  await fallAsleep(stage);
  expect([web.writes, posts(stage)[0].thread]).toEqual([[], expect.stringContaining('accountId')]);
});

test('a running Job keeps its group awake, and so does a Kubernetes that cannot be read', async (stage, web) => {
  const idle = stage.cloud.managedGroup('prod/idle', '1/1/2');
  const alerts = { channel: CHANNEL, after: '1m' };
  const { model } = await withKubernetes(stage, { kubernetes: 'read', sleep: SCHEDULE, alerts });
  model.workload('backup', { kind: 'Job', on: [hostsOf(web)[0]] });
  await passTo(stage, '19:45');
  model.denied.add('list pods');
  await passTo(stage, '20:01');
  expect([idle.writes, posts(stage)[0].text]).toEqual([[], expect.stringContaining('Kubernetes')]);
  model.denied.clear();
  await passTo(stage, '20:05');
  expect([idle.sizes, web.writes, posts(stage)[0].text]).toEqual([
    '0/0/1',
    [],
    expect.stringContaining('default/backup'),
  ]);
  model.workload('api', { replicas: 12, cpu: 900 });
  for (let poll = 0; poll < 3; poll++) await stage.skip(2 * MINUTE);
  model.finish('backup');
  await stage.skip(HOUR);
  await settle(stage);
  expect([web.sizes, posts(stage).length]).toEqual(['0/0/1', 1]);
});

test('with NodePools, the notice says what Karpenter may do, and the message gives no saving', async (stage, web) => {
  const { model } = await withKubernetes(stage, { kubernetes: 'read', preflight: true, sleep: SCHEDULE });
  model.denied.add('list nodepools');
  model.editNode(hostsOf(web)[0], { labels: { 'karpenter.sh/nodepool': 'general' } });
  await passTo(stage, '19:45');
  expect(posts(stage)[0].text).toContain('Karpenter may start nodes');
  await passTo(stage, '20:01');
  expect([web.sizes, posts(stage)[0].text]).toEqual(['0/0/1', expect.not.stringContaining('$')]);
});
