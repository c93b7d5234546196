import { awsError } from '../support/faults.ts';
import { runBin } from '../support/processes.ts';
import { startRedis } from '../support/redis.ts';
import { GUEST, SRE } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

async function withOwnRedis(open, settings) {
  const redis = await startRedis(settings);
  const stage = await open({ redisUrl: redis.url });
  stage.onClose(() => redis.remove());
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
    prdo: { region: 'eu-west-1' },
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
