import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { FORMAT } from '../../src/workflow/engine/kind.ts';
import { due } from '../../src/workflow/records/keys.ts';
import { freePort } from '../support/processes.ts';
import { onOwnRedis, startRedis } from '../support/redis.ts';
import { APPROVER, CHANNEL, ONCALL } from '../support/stage.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';

async function withOwnRedis(open) {
  const { redis, stage } = await onOwnRedis(open, ['--appendfsync', 'always']);
  return { redis, stage, bot: await stage.replica() };
}

const OUTAGES = {
  killed: [(redis) => redis.kill(), (redis) => redis.start()],
  unreachable: [(redis) => redis.signal('SIGSTOP'), (redis) => redis.signal('SIGCONT')],
  full: [
    (redis) => redis.call('CONFIG', 'SET', 'maxmemory', '1'),
    (redis) => redis.call('CONFIG', 'SET', 'maxmemory', '0'),
  ],
  'a replica after a failover': [
    async (redis) => redis.call('REPLICAOF', '127.0.0.1', await freePort()),
    (redis) => redis.call('REPLICAOF', 'NO', 'ONE'),
  ],
};

test.for(Object.keys(OUTAGES))(
  'while Redis is %s nothing is written, and afterwards the card works',
  async (outage, { open }) => {
    const [begin, end] = OUTAGES[outage];
    const { redis, stage, bot } = await withOwnRedis(open);
    const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
    const card = await stage.storedCard('scale prod/web max=5');

    await begin(redis);
    expect((await card.answerTo(APPROVER, 'approve')).text).toContain('Redis');
    expect(await stage.privately('scale prod/web max=6')).toContain('Redis');
    expect(await stage.privately('status prod')).toContain('1/2/4');
    expect([await bot.isReady(), (await bot.get('/healthz')).ok]).toEqual([false, true]);
    expect(web.writes).toEqual([]);

    await end(redis);
    await until('/readyz', bot.isReady);
    await card.click(APPROVER, 'approve');
    await card.says('Applied');
    expect(web.writes).toHaveLength(1);
  },
);

test('a timer survives the death of the bot and of Redis', async ({ open }) => {
  const { redis, stage, bot } = await withOwnRedis(open);
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.apply('scale prod/web max=9 for=1h');
  await stage.connect();
  await stage.idle();
  await Promise.all([bot.end(), redis.kill()]);
  await redis.start();
  await until('Redis', () => stage.store.isWritable());
  await stage.start();
  await stage.skip(3_600_000);
  await card.threadSays('max=4 restored');
  expect(web.sizes).toBe('1/2/4');
});

test('a bot that starts before Redis watches all its clusters once Redis is there', async ({ open }) => {
  const { redis, stage } = await onOwnRedis(open);
  const store = await stage.connect();
  const watched = { region: 'eu-west-1', alerts: { channel: CHANNEL } };
  const clusters = Object.fromEntries(Array.from({ length: 100 }, (_, c) => [`c${c}`, watched]));
  await redis.kill();
  await stage.start({ clusters });
  await redis.start();
  await until('Redis', () => store.isWritable());
  const watches = async () => (await store.latest(due.watches, 200)).length;
  await until('every watch', async () => (await watches()) >= 100);
  expect(await watches()).toBe(100);
});

test('rediss:// with a password works, and the password is never logged', async ({ empty: stage }) => {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(stage.folder, name));
  const subject = ['-subj', '/CN=127.0.0.1', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject], {
    stdio: 'ignore',
  });
  const tls = (port) => [
    '--port',
    0,
    '--tls-port',
    port,
    '--tls-cert-file',
    cert,
    '--tls-key-file',
    key,
    '--tls-auth-clients',
    'no',
  ];
  const redis = await startRedis((port) => [...tls(port), '--requirepass', 'p@ss/word-42']);
  stage.onClose(() => redis.remove());

  const bot = await stage.replica(
    {},
    { REDIS_URL: `rediss://:p%40ss%2Fword-42@127.0.0.1:${redis.port}`, NODE_EXTRA_CA_CERTS: cert },
  );
  stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  await stage.apply('scale prod/web max=5');
  await redis.kill();
  await until('the outage in the log', () => bot.stdout.includes('Redis is unreachable'));
  expect(bot.stdout + bot.stderr).not.toContain('word-42');
});

test.for([
  ['damaged', () => '{"format":1,"id"'],
  ['of a newer format', (body) => JSON.stringify({ ...JSON.parse(body), format: FORMAT + 1 })],
])('a record that is %s is left alone, and does not stop the rest', async ([, spoil], { stage }) => {
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const card = await stage.card('scale prod/web max=5');
  await stage.idle();
  const [{ request: id }] = await stage.eventsOf('requested');
  const key = `request:${id}`;
  const { version, body } = await stage.store.read(key);
  await stage.store.commit({
    saves: [{ key, version, body: spoil(body) }],
    add: [{ index: due.changes, member: id, score: 0 }],
  });
  const spoilt = await stage.store.read(key);

  expect((await card.answerTo(ONCALL, 'cancel')).text).toContain('I leave it alone');
  await (await stage.apply('scale prod/web max=6 for=1s')).threadSays('restored');
  expect(web.writes).toHaveLength(2);
  expect(await stage.store.read(key)).toEqual(spoilt);
});
