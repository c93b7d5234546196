import { once } from 'node:events';
import { createServer } from 'node:net';
import { checkDurability } from '../../src/cli/doctor/redis.ts';
import { durabilityOf } from '../../src/store/redis-inspect.ts';
import { awsError, slackError } from '../support/faults.ts';
import { runBin } from '../support/processes.ts';
import { onOwnRedis } from '../support/redis.ts';
import { APPROVER, CHANNEL, GUEST, SRE } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

async function withOwnRedis(open, settings) {
  const { redis, stage } = await onOwnRedis(open, settings);
  stage.cloud.managedGroup('prod/web', '1/2/4');
  return { redis, stage };
}

test('a sound set-up passes, and nothing is written anywhere', async ({ open }) => {
  const { redis, stage } = await withOwnRedis(open);
  const { code, stdout } = await runBin(['doctor'], stage.environment());
  expect([code, stdout]).toEqual([0, expect.stringMatching(/prod: .*1 group: web.*Write permission is untested/s)]);
  expect(stdout.match(/^ok +\w+/gm)).toEqual(['Config', 'Slack', 'Redis', 'prod'].map((name) => `ok    ${name}`));
  expect(await redis.call('DBSIZE')).toBe(0);
  const calls = [...stage.aws.traffic.calls, ...stage.slack.traffic.calls];
  expect(calls.filter(({ action }) => /^Update|^chat\./.test(action))).toEqual([]);
});

test('each mistake gets a line with its fix', async ({ open }) => {
  const { stage } = await withOwnRedis(open, ['--appendonly', 'no', '--maxmemory-policy', 'allkeys-lru']);
  stage.workspace.scopes = ['commands', 'chat:write', 'users:read'];
  stage.aws.traffic.intercept('DescribeScheduledActions', awsError('AccessDenied', 'not authorized', 403));
  const clusters = {
    prod: { region: 'eu-west-1', approvers: [SRE, GUEST, 'U0NOBODY', 'S0NOGROUP'] },
    prdo: { region: 'eu-west-1', approvers: [APPROVER], requesters: [APPROVER] },
    other: { region: 'us-east-1', accountId: '222222222222' },
  };
  const { code, stdout } = await runBin(['doctor'], stage.environment({ clusters }));
  expect(code).toBe(1);
  expect(stdout.match(/^FAIL.*/gm)).toEqual(
    [
      /lacks usergroups:read.*reinstall/,
      /U0GUEST is a guest/,
      /U0NOBODY: user_not_found/,
      /S0NOGROUP: no_such_subteam/,
      /prdo: a change can need 1 approval, but has 0 approvers besides/,
      /Set appendonly yes/,
      /Set maxmemory-policy noeviction/,
      /prod: a read failed.*iam-policy/,
      /no cluster prdo in eu-west-1\. Clusters there: prod\./,
      /acts in account 111111111111, but accountId is 222222222222/,
    ].map((line) => expect.stringMatching(line)),
  );
});

test('a wrong Redis password or a broken config is named, and the other checks still run', async ({ open }) => {
  const { redis, stage } = await withOwnRedis(open, ['--requirepass', 'the-right-one']);
  const environment = {
    ...stage.environment('clusters: []'),
    REDIS_URL: `redis://:hunter2hunter2@127.0.0.1:${redis.port}`,
  };
  const { code, stdout } = await runBin(['doctor'], environment);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/^FAIL.*clusters must.*FAIL {2}Redis: WRONGPASS.*bot token works/s),
  ]);
  expect(stdout).not.toContain('hunter2');
});

test('a service that drops the connection is called unreachable, and no credential is blamed', async ({ open }) => {
  const { stage } = await withOwnRedis(open);
  const dropper = createServer((socket) => socket.destroy());
  await once(dropper.listen(0, '127.0.0.1'), 'listening');
  stage.onClose(() => dropper.close());
  const url = `http://127.0.0.1:${dropper.address().port}/`;
  const { code, stdout } = await runBin(['doctor'], {
    ...stage.environment(),
    SLACK_API_URL: url,
    AWS_ENDPOINT_URL: url,
  });
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/Slack can be reached.*AWS can be reached.*Redis: reached/s),
  ]);
});

test('an alerts channel is checked without leaving a message in it', async ({ open }) => {
  const { stage } = await withOwnRedis(open);
  const environment = stage.environment({ policy: { alerts: { channel: CHANNEL } } });
  stage.slack.traffic.intercept('chat.update', slackError('channel_not_found'));
  expect((await runBin(['doctor'], environment)).stdout).toMatch(/^FAIL.*C0INCIDENT \(channel_not_found\).*\/invite/);
  expect(await runBin(['doctor'], environment)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('is visible'),
  });
  expect(stage.workspace.messages).toEqual([]);
});

test.for([
  ['+@all -info ~*', 0, /^warn.*INFO is refused/],
  ['+@all -eval ~*', 1, /^FAIL {2}Redis: EVAL failed.*Allow its user/],
  ['+@all -hset -xadd ~*', 1, /^FAIL {2}Redis: XADD, HSET failed/],
  ['+@all -del ~*', 1, /^FAIL {2}Redis: DEL failed/],
  ['+@all -multi ~*', 1, /^FAIL {2}Redis: MULTI and EXEC failed/],
  ['+@all ~other:*', 1, /^FAIL.*on the keys {.*}:\*/],
])('a Redis user with %s is judged by what it can do', async ([rules, expectedCode, line], { open }) => {
  const { redis, stage } = await withOwnRedis(open);
  await redis.call('ACL', 'SETUSER', 'bot', 'on', '>secret', ...rules.split(' '));
  const REDIS_URL = redis.url.replace('//', '//bot:secret@');
  const { code, stdout } = await runBin(['doctor'], { ...stage.environment(), REDIS_URL });
  expect([code, stdout, await redis.call('DBSIZE')]).toEqual([expectedCode, expect.stringMatching(line), 0]);
});

test.for([
  ['os:Amazon ElastiCache aof_enabled:0 connected_slaves:1 maxmemory_policy:noeviction', '', /^ok.*\nok/],
  ['os:Amazon ElastiCache aof_enabled:0 maxmemory_policy:volatile-lru', '', /^FAIL.*Multi-AZ.*\nFAIL.*parameter group/],
  ['os:Amazon MemoryDB aof_enabled:0 maxmemory_policy:noeviction', '', /^ok.*\nok/],
  ['redis_mode:cluster', 'bot-abc123.serverless.euw1.cache.amazonaws.com', /^ok.*\nwarn.*storage limit/],
])('a hosted Redis that says "%s" gets advice that applies to that service', ([fields, host, expected]) => {
  const findings = checkDurability(durabilityOf(fields.replace(/ (?=\w+:)/g, '\r\n'), host));
  expect(findings.map(({ level, text }) => `${level} ${text}`).join('\n')).toMatch(expected);
});
