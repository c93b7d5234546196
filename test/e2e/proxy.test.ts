import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { json, serveOnLoopback } from '../../src/sandbox/loopback.ts';
import { freePort, runBin } from '../support/processes.ts';
import { expect, test } from '../support/test.ts';

const LOGIN = `Basic ${Buffer.from('bot:p@ss-word-42').toString('base64')}`;
const portOf = (url) => new URL(url).port;

/** A proxy that connects only to loopback. `hide` gives a server an address that only the proxy can reach. */
async function startProxy(stage) {
  const routes = new Map();
  const tunnels = [];
  const server = createServer().on('connect', ({ url, headers }, socket) => {
    const port = url.split(':').at(-1);
    socket.on('error', () => {});
    if (headers['proxy-authorization'] !== LOGIN) return socket.end('HTTP/1.1 407 Who\r\n\r\n');
    tunnels.push(port);
    const onward = connect(routes.get(port) ?? port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket.pipe(onward.on('error', () => socket.destroy())).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  stage.onClose(() => server.close());
  async function hide(url) {
    const port = String(await freePort());
    routes.set(port, portOf(url));
    return url.replace(portOf(url), port);
  }
  return { url: `http://bot:p%40ss-word-42@127.0.0.1:${server.address().port}`, tunnels, hide };
}

test("Slack's API, socket and response URLs, AWS and STS all go through the proxy", async ({ open }) => {
  const stage = await open({ socketMode: true });
  const proxy = await startProxy(stage);
  const policy = { roleArn: 'arn:aws:iam::222222222222:role/bot', externalId: 'tenant-41' };
  const web = stage.cloud.managedGroup('prod/web', '1/2/4', {}, { account: '222222222222', region: 'eu-west-1' });
  const bot = await stage.replica(
    { policy },
    {
      http_proxy: proxy.url,
      SLACK_API_URL: await proxy.hide(stage.slack.apiUrl),
      AWS_ENDPOINT_URL: await proxy.hide(stage.aws.url),
      AWS_REGION: 'us-east-2',
    },
  );
  await stage.apply('scale prod/web max=5');
  await stage.privately('status prod');
  expect(web.sizes).toBe('1/2/5');
  expect(proxy.tunnels).toEqual(expect.arrayContaining([portOf(stage.socket.url), portOf(stage.slack.url)]));
  const assumed = { region: 'us-east-2', input: { ExternalId: 'tenant-41' } };
  expect(stage.calls('AssumeRole')).toMatchObject([assumed, assumed]);
  expect(bot.stdout + bot.stderr).not.toContain('word-42');
});

async function doctorWith(stage, environment) {
  stage.cloud.managedGroup('prod/web', '1/2/4');
  const { AWS_ACCESS_KEY_ID: _, AWS_SECRET_ACCESS_KEY: __, ...keyless } = stage.environment();
  return runBin(['doctor'], { ...keyless, HOME: stage.folder, ...environment });
}

const KEYS = { AccessKeyId: 'sandbox', SecretAccessKey: 'sandbox', Expiration: '2999-01-01T00:00:00Z' };

test('a web identity is exchanged through the proxy', async ({ empty: stage }) => {
  const proxy = await startProxy(stage);
  const keys = Object.entries(KEYS).map(([name, value]) => `<${name}>${value}</${name}>`);
  const result = `<AssumeRoleWithWebIdentityResult><Credentials>${keys.join('')}</Credentials></AssumeRoleWithWebIdentityResult>`;
  stage.aws.traffic.intercept('AssumeRoleWithWebIdentity', () => ({ status: 200, body: `<R>${result}</R>` }));
  const AWS_WEB_IDENTITY_TOKEN_FILE = join(stage.folder, 'token');
  writeFileSync(AWS_WEB_IDENTITY_TOKEN_FILE, 'sandbox');
  const { code, stdout } = await doctorWith(stage, {
    HTTP_PROXY: proxy.url,
    AWS_ENDPOINT_URL: await proxy.hide(stage.aws.url),
    AWS_ROLE_ARN: 'arn:aws:iam::111111111111:role/bot',
    AWS_WEB_IDENTITY_TOKEN_FILE,
  });
  expect([code, stage.calls('AssumeRoleWithWebIdentity').length], stdout).toEqual([0, 1]);
});

test('Pod Identity, and what NO_PROXY names, are reached directly', async ({ empty: stage }) => {
  const proxy = await startProxy(stage);
  const agent = await serveOnLoopback(async () => json({ ...KEYS, Token: 'sandbox' }));
  stage.onClose(agent.stop);
  const { code, stdout } = await doctorWith(stage, {
    HTTP_PROXY: proxy.url,
    no_proxy: `example.invalid, ${new URL(stage.slack.url).host}`,
    AWS_CONTAINER_CREDENTIALS_FULL_URI: agent.url,
  });
  expect([code, [...new Set(proxy.tunnels)]], stdout).toEqual([0, [portOf(stage.aws.url)]]);
});

test("a proxy's refusal is named, and its password is not", async ({ empty: stage }) => {
  const HTTP_PROXY = (await startProxy(stage)).url.replace('p%40ss', 'wrong');
  const { code, stdout, stderr } = await runBin(['doctor'], { ...stage.environment(), HTTP_PROXY });
  expect([code, stdout]).toEqual([1, expect.stringMatching(/Proxy response \(407\)/)]);
  expect(stdout + stderr).not.toContain('word-42');
});
