import { readFileSync } from 'node:fs';
import { overHttp } from '../../src/sandbox/slack/delivery.ts';
import { TOKENS } from '../../src/sandbox/slack/workspace.ts';
import { hold } from '../support/faults.ts';
import { runBin } from '../support/processes.ts';
import { APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

test.for([false, true])(
  'a resize is applied, logged and counted in the metrics (Socket Mode: %s)',
  async (socketMode, { open }) => {
    const stage = await open({ socketMode });
    const bot = await stage.replica({}, { LOG_LEVEL: 'trace' });
    const web = stage.cloud.managedGroup('prod/web', '1/2/4');
    await stage.apply('scale prod/web max=5 for=1h');
    expect(web.sizes).toBe('1/2/5');
    expect((await bot.get('/healthz')).status).toBe(200);

    const metrics = await (await bot.get('/metrics')).text();
    const lines = [
      'requests_total{outcome="applied"} 1',
      'time_to_card_seconds_count 1',
      'time_to_applied_seconds_count 1',
      'restores_owed 1',
      'oldest_lock_seconds 0',
    ];
    for (const line of lines) expect(metrics).toContain(`\nnodegroup_${line}\n`);

    expect(await bot.end('SIGTERM')).toBe(0);
    const logged = bot.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(logged.flatMap(({ audit }) => audit ?? [])).toEqual(await stage.wholeAudit());
    for (const secret of [...Object.values(TOKENS), '/respond/']) expect(bot.stdout).not.toContain(secret);
    expect(bot.stderr).toBe('');
  },
);

test('a request with a wrong signature is turned away', async ({ stage }) => {
  const forged = overHttp(() => stage.bot.port, 'another secret');
  await expect(forged({ type: 'slash_commands', payload: { command: '/nodegroup', text: 'help' } })).rejects.toThrow(
    '401',
  );
});

test('SIGTERM finishes a write that is under way', async ({ empty: stage }) => {
  const bot = await stage.replica();
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const write = hold(stage.aws.traffic, 'UpdateAutoScalingGroup');
  await (await stage.card('scale prod/web max=5')).click(APPROVER, 'approve');
  await write.reached;
  expect(await (await bot.get('/metrics')).text()).toMatch(/^nodegroup_oldest_lock_seconds (?!0$)\d/m);
  bot.signal('SIGTERM');
  await until('the stop to begin', () => bot.stdout.includes('Stopping'));
  write.release();
  expect(await bot.exited).toBe(0);
  expect(web.sizes).toBe('1/2/5');
  expect((await stage.audit()).map(({ event }) => event)).toContain('write_accepted');
});

test.for([
  [{ policy: { aprovals: 2 } }, {}, 'Did you mean approvals?'],
  [{}, { REDIS_URL: '' }, 'REDIS_URL is not set'],
  [{}, { SLACK_BOT_TOKEN: 'xoxb-revoked' }, 'SLACK_BOT_TOKEN (invalid_auth)'],
  [{}, { SLACK_APP_TOKEN: 'xapp-revoked' }, 'SLACK_APP_TOKEN (invalid_auth)'],
])('a set-up mistake stops start-up: %j %j', async ([config, changes, message], { empty: stage }) => {
  const { code, stdout, stderr } = await runBin(['start'], { ...stage.environment(config), ...changes });
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
  expect(stdout + stderr).not.toMatch(/revoked| {4}at /);
});

test('--help and --version need no set-up, and a wrong call exits with 2', async () => {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(await runBin(['--version'])).toMatchObject({ code: 0, stdout: `${version}\n` });
  expect(await runBin(['--help'])).toMatchObject({ code: 0, stdout: expect.stringContaining('iam-policy') });
  for (const args of [[], ['strat'], ['audit', '--sinse']]) expect((await runBin(args)).code).toBe(2);
});

test('the demo runs its scenarios, and ignores AWS and Slack settings in the environment', {
  timeout: 180_000,
}, async ({ empty: stage }) => {
  const { code, stdout } = await runBin(['demo', '--once'], stage.environment());
  expect([code, stdout]).toEqual([0, expect.stringContaining('AWS now has 2/4/5')]);
  expect([...stage.aws.traffic.calls, ...stage.slack.traffic.calls]).toEqual([]);
});
