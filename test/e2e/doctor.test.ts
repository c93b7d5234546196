import { once } from 'node:events';
import { createServer } from 'node:net';
import { awsError } from '../support/faults.ts';
import { runBin } from '../support/processes.ts';
import { onOwnRedis } from '../support/redis.ts';
import { APPROVER, GUEST, SRE } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

async function withOwnRedis(open, settings) {
  const { redis, stage } = await onOwnRedis(open, settings);
  stage.cloud.managedGroup('prod/web', '1/2/4');
  return { redis, stage };
}

test('a sound set-up passes, and nothing is written anywhere', async ({ open }) => {
  const { redis, stage } = await withOwnRedis(open);
  const { code, stdout } = await runBin(['doctor'], stage.environment());
  expect([code, stdout]).toEqual([0, expect.stringMatching(/prod: 1 group: web.*Write permission is untested/s)]);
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
    expect.stringMatching(/FAIL.*clusters must.*bot token works.*FAIL {2}Redis: WRONGPASS/s),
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
    expect.stringMatching(/Slack can be reached.*Redis: reached.*AWS can be reached/s),
  ]);
});
