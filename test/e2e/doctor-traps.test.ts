import { checkWait, unreachableAdvice } from '../../src/cli/doctor/redis.ts';
import { json } from '../../src/sandbox/loopback.ts';
import { runBin } from '../support/processes.ts';
import { APPROVER, SRE } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';

test.for([
  [SRE, 1, /^FAIL +Slack: the app is installed for the whole organisation.*one workspace/m],
  [APPROVER, 0, /^warn +Slack: the app is installed for the whole organisation/m],
])('doctor notices an organisation-wide install, with the approver %s', async ([id, code, line], { empty: stage }) => {
  stage.cloud.managedGroup('prod/web', '1/2/4');
  stage.slack.traffic.intercept('auth.test', (proceed) => {
    const { body, headers } = proceed();
    return json({ ...JSON.parse(body), is_enterprise_install: true }, 200, headers);
  });
  const result = await runBin(['doctor'], stage.environment({ policy: { approvers: [id] } }));
  expect(result).toMatchObject({ code, stdout: expect.stringMatching(line) });
});

test('on ElastiCache, the fixes name the access string and both ports of Serverless', () => {
  expect(checkWait([{ service: 'ElastiCache', replicas: 1 }], 'NOPERM wait')[0].text).toContain('access string');
  expect(checkWait([{ service: 'MemoryDB', replicas: 1 }], 'NOPERM wait')).toEqual([]);
  expect(unreachableAdvice('rediss+cluster://bot-abc123.serverless.euw1.cache.amazonaws.com')).toMatch(/6379 and 6380/);
  expect(unreachableAdvice('redis://127.0.0.1')).not.toContain('6380');
});
