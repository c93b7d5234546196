import { hold } from '../support/faults.ts';
import { runBin } from '../support/processes.ts';
import { startCluster, startOverTls, startSentinel } from '../support/redis-topologies.ts';
import { APPROVER } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const TOPOLOGIES = { Sentinel: startSentinel, Cluster: startCluster };

test.for(Object.keys(TOPOLOGIES))(
  '%s fails over during a write, and nothing is written twice',
  async (name, { empty: stage }) => {
    const redis = await TOPOLOGIES[name](stage.prefix);
    stage.onClose(redis.remove);
    stage.redisUrl = redis.url;
    const bots = [await stage.replica(), await stage.replica()];
    const [web, api] = ['web', 'api'].map((group) => stage.cloud.selfManagedGroup(`prod/${group}`, '1/2/4'));
    const doctor = await runBin(['doctor'], stage.environment());
    expect(doctor.code, doctor.stdout).toBe(0);

    const waiting = await stage.storedCard('scale prod/api max=9');
    const card = await stage.storedCard('scale prod/web max=5');
    const write = hold(stage.aws.traffic, 'UpdateAutoScalingGroup', { after: true });
    await card.click(APPROVER, 'approve');
    await write.reached;
    await redis.failOver();
    write.release();

    for (const bot of bots) await until('/readyz', bot.isReady);
    await card.says('Applied');
    await waiting.click(APPROVER, 'approve');
    await waiting.says('Applied');
    expect([web.sizes, web.writes.length, api.sizes, api.writes.length]).toEqual(['1/2/5', 1, '1/2/9', 1]);
    const events = (await stage.audit()).filter(({ group }) => group === 'web').map(({ event }) => event);
    expect(events.filter((event) => /^(approved|write_intended|applied)$/.test(event))).toEqual([
      'approved',
      'write_intended',
      'applied',
    ]);
    for (const bot of bots) expect(bot.stdout + bot.stderr).not.toMatch(/word-42|sentinel-word/);
  },
);

test('Sentinel and Cluster both work over TLS, and a wrong password or an unknown certificate is named', async ({
  empty: stage,
}) => {
  const redis = await startOverTls();
  stage.onClose(redis.remove);
  const audit = (REDIS_URL, NODE_EXTRA_CA_CERTS) => runBin(['audit'], { REDIS_URL, NODE_EXTRA_CA_CERTS });
  for (const url of redis.urls) {
    expect(await audit(url, redis.cert)).toMatchObject({ code: 0 });
    expect(await audit(url.replace('42', '43'), redis.cert)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('WRONGPASS'),
    });
    expect(await audit(url)).toMatchObject({ code: 1, stderr: expect.stringMatching(/self.signed/) });
  }
});
