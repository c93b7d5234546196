// Tests the Kubernetes adapter's failure handling, and how it gets its endpoint and token from AWS.

import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';
import { test as base, expect, vi } from 'vitest';
import { checkKubernetes } from '../../src/cli/doctor/kubernetes.ts';
import { kubernetesApi } from '../../src/kubernetes/api.ts';
import { AwsError } from '../../src/sandbox/aws/behaviour.ts';
import { failure } from '../../src/sandbox/aws/wire.ts';
import { status } from '../../src/sandbox/kubernetes/endpoint.ts';
import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';
import { json } from '../../src/sandbox/loopback.ts';
import { openRig, PROD, valueIn, workloadsOf } from '../support/kubernetes-rig.ts';

const test = base.extend({
  rig: async ({ task: _ }, use) => {
    const rig = await openRig(startKubernetes);
    const web = rig.cloud.managedGroup('prod/web', '1/2/2');
    rig.kube.model.workload('checkout', { replicas: 6, cpu: 900 });
    await use({ ...rig, web });
    vi.unstubAllEnvs();
    await rig.close();
  },
});

const never = () => new Promise(() => {});
const page = (body, code = 200, headers = {}) => ({ status: code, headers, body });

test.for([
  ['a cut connection', () => undefined, 'unreachable'],
  ['an overload', () => status(503, 'canary'), 'unreachable'],
  ['a 401 that echoes the token', (_, { headers }) => status(401, headers.authorization), 'unauthorized'],
  ['a 403', () => status(403, 'canary'), 'forbidden'],
  ["a proxy's page", () => page('<html>canary'), 'nonsense'],
  ["a proxy's 404", () => page('canary', 404), 'nonsense'],
  ['a redirect', () => page('', 302, { location: '/canary' }), 'nonsense'],
  ['an empty object', () => json({}), 'nonsense'],
  ['items of another shape', () => json({ kind: 'PodList', metadata: {}, items: [{ canary: 1 }] }), 'nonsense'],
  ['a broken gzip', () => page('canary', 200, { 'content-encoding': 'gzip' }), 'nonsense'],
])(
  '%s makes every call unreadable, with no retry and without quoting the response',
  async ([, reply, cause], { rig: { api, kube } }) => {
    const [[node], [pod]] = [kube.model.nodes(), kube.model.pods()];
    kube.traffic.intercept('*', reply, Number.POSITIVE_INFINITY);
    const results = await Promise.all([
      api.nodes(PROD),
      api.pods(PROD, 'all'),
      api.budgets(PROD),
      api.autoscaler(PROD),
      api.missingRights(PROD, 'read'),
      api.cordon(PROD, node, 'r1'),
      api.uncordon(PROD, node),
      api.evict(PROD, pod),
    ]);
    expect(results).toEqual(
      Array(8).fill({ kind: 'unreadable', cause, problem: expect.stringContaining('Kubernetes') }),
    );
    expect(JSON.stringify(results)).not.toMatch(/canary|k8s-aws/);
    expect(kube.traffic.calls.filter(({ action }) => /^patch|eviction/.test(action))).toHaveLength(3);
  },
);

test('a hanging API, handshake or AWS is given up on', async ({ rig: { api, kube, aws, cloud, web } }) => {
  const tooSlow = { cause: 'unreachable', problem: 'Kubernetes did not answer in time.' };
  kube.traffic.intercept('list pods', never);
  expect(await workloadsOf(api, [web], 500)).toMatchObject(tooSlow);

  const mute = createServer().listen(0, '127.0.0.1');
  await once(mute, 'listening');
  cloud.cluster('mute').api = { ...cloud.cluster('prod').api, endpoint: `https://127.0.0.1:${mute.address().port}` };
  expect(await api.nodes({ ...PROD, name: 'mute' }, { timeoutMs: 500 })).toMatchObject(tooSlow);
  mute.close();

  aws.traffic.intercept('DescribeCluster', never);
  expect(await api.nodes({ ...PROD, name: 'other' }, { timeoutMs: 200 })).toMatchObject(tooSlow);
});

test('a listing is never cut short or endless', async ({ rig: { api, kube } }) => {
  const more = () => json({ kind: 'NodeList', metadata: { continue: 'same' }, items: [] });
  kube.traffic.intercept('list nodes', more, 3);
  kube.traffic.intercept('list nodes', () => status(410, 'expired'));
  expect([await api.nodes(PROD), await api.nodes(PROD)]).toMatchObject([
    { cause: 'nonsense' },
    { cause: 'unreachable' },
  ]);
});

test.for([
  [status(409, 'Operation cannot be fulfilled on poddisruptionbudgets.policy "a"'), { kind: 'held' }],
  [status(403, 'being terminated', { causes: [{ reason: 'NamespaceTerminating' }] }), { kind: 'held' }],
  [status(500, 'etcdserver: request timed out'), { kind: 'unreadable', cause: 'unreachable' }],
  ...[400, 403, 404, 429, 500].map((code) => [
    status(code, 'admission webhook "guard.example.com" denied the request: canary'),
    { kind: 'held', webhook: 'guard.example.com' },
  ]),
])('eviction answer %#', async ([reply, outcome], { rig: { api, kube } }) => {
  kube.traffic.intercept('*', () => reply);
  expect(await api.evict(PROD, kube.model.pods()[0])).toMatchObject(outcome);
});

test('no token is sent to a server whose certificate EKS did not provide', async ({ rig: { api, kube, cloud } }) => {
  vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0');
  const impostor = await startKubernetes(cloud, 'impostor');
  cloud.cluster('prod').api.endpoint = impostor.url;
  expect((await api.nodes(PROD)).problem).toContain('certificate');
  cloud.cluster('impostor').api.endpoint = impostor.url.replace('https', 'http');
  expect((await api.nodes({ ...PROD, name: 'impostor' })).problem).toContain('TLS');
  expect([...impostor.traffic.calls, ...kube.traffic.calls]).toEqual([]);
  impostor.stop();
});

test('HTTPS_PROXY and NO_PROXY are honoured', async ({ rig: { access, kube } }) => {
  const tunnels = [];
  const proxy = createHttpServer().on('connect', ({ url }, client) => {
    tunnels.push(url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    const server = connect(Number(new URL(kube.url).port), '127.0.0.1');
    client
      .on('error', () => {})
      .pipe(server.on('error', () => {}))
      .pipe(client);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('https_proxy', `http://127.0.0.1:${proxy.address().port}`);
  for (const noProxy of ['example.com', '127.0.0.1']) {
    vi.stubEnv('no_proxy', noProxy);
    expect(await valueIn(kubernetesApi({ access }).nodes(PROD))).toHaveLength(2);
    expect(tunnels).toEqual([new URL(kube.url).host]);
  }
  proxy.close();
});

const urlIn = ({ token }) => new URL(Buffer.from(token.replace('k8s-aws-v1.', ''), 'base64url').toString());

test.for([
  ['eu-west-1', 'sts.eu-west-1.amazonaws.com'],
  ['cn-north-1', 'sts.cn-north-1.amazonaws.com.cn'],
  ['us-gov-west-1', 'sts.us-gov-west-1.amazonaws.com'],
])("in %s the token is signed for that cluster and the partition's STS", async ([region, host], { rig }) => {
  rig.cloud.cluster('far', { account: '111111111111', region }).api = rig.cloud.cluster('prod').api;
  const url = urlIn(await valueIn(rig.access({ ...PROD, name: 'far', region })));
  const signature = url.searchParams.get('X-Amz-Signature');
  url.searchParams.delete('X-Amz-Signature');
  url.searchParams.sort();
  const sha256 = (text) => createHash('sha256').update(text).digest('hex');
  const date = url.searchParams.get('X-Amz-Date');
  const scope = [date.slice(0, 8), region, 'sts', 'aws4_request'];
  const request = `GET\n/\n${url.searchParams}\nhost:${host}\nx-k8s-aws-id:far\n\nhost;x-k8s-aws-id\n${sha256('')}`;
  let key = 'AWS4sandbox';
  for (const part of [...scope, `AWS4-HMAC-SHA256\n${date}\n${scope.join('/')}\n${sha256(request)}`])
    key = createHmac('sha256', key).update(part).digest();
  expect([url.host, signature]).toEqual([host, key.toString('hex')]);
});

test.for([
  [3_600_000, 1],
  [60_000, 2],
])("with a role's session of %i ms, two calls use %i tokens", async ([sessionMs, count]) => {
  const { access, aws, close } = await openRig(startKubernetes, { sessionMs });
  expect(aws.traffic.calls).toEqual([]);
  const cluster = { ...PROD, roleArn: 'arn:aws:iam::111111111111:role/scaler' };
  const urls = [urlIn(await valueIn(access(cluster))), urlIn(await valueIn(access(cluster)))];
  expect(new Set(urls.map(String)).size).toBe(count);
  expect(urls[1].searchParams.get('X-Amz-Credential')).toMatch(/^session-/);
  expect(aws.traffic.calls.filter(({ action }) => action === 'DescribeCluster')).toHaveLength(1);
  await close();
});

test("a cluster of that name in another account than accountId's is not touched", async ({ rig: { api, kube } }) => {
  expect((await api.nodes({ ...PROD, accountId: '222222222222' })).problem).toContain('accountId is 222222222222');
  expect(kube.traffic.calls).toEqual([]);
});

test("placement reads one node's pods, and works without the autoscaler's status", async ({
  rig: { api, kube, web, cloud },
}) => {
  const other = cloud.managedGroup('prod/other', '1/2/2', { taints: [{ key: 'other', effect: 'NoSchedule' }] });
  kube.model.denied.add('get configmaps');
  const { demand, autoscaler } = await workloadsOf(api, [web, other], 20_000);
  expect([demand.needs.map(({ sizeNeeded }) => sizeNeeded), autoscaler]).toEqual([[3], undefined]);
  expect(kube.traffic.calls.flatMap(({ url }) => url.searchParams.getAll('fieldSelector'))).toEqual([
    'status.phase=Pending,spec.nodeName=',
    `spec.nodeName=${web.machines[0].host}`,
  ]);
});

const always = (reply) => (rig) => rig.kube.traffic.intercept('*', () => reply, 99);
const denied = (_, call) => failure(call, new AwsError('AccessDeniedException', 'no', 403));

test.for([
  [() => {}, 'ok', /Kubernetes has 2 nodes/],
  [({ kube }) => kube.stop(), 'FAIL', /ECONNREFUSED.*A private one needs a route/],
  [always(status(401, '')), 'FAIL', /401.*aws eks create-access-entry --region eu-west-1 --cluster-name prod/],
  [({ kube }) => kube.model.denied.add('patch nodes'), 'FAIL', /the bot patch nodes\. .*rbac --cluster prod/],
  [
    ({ kube }) => kube.model.denied.add('list persistentvolumes'),
    'warn',
    /list persistentvolumes\. .*zone.*rbac --cluster prod/,
  ],
  [
    ({ kube }) => kube.model.denied.add('get statefulsets/scale'),
    'warn',
    /bot get statefulsets\/scale\. .*scaled down/,
  ],
  [({ kube }) => kube.model.denied.add('list nodepools'), 'warn', /list nodepools\. .*Karpenter/],
  [({ kube }) => kube.traffic.intercept('*', () => status(401, '')), 'FAIL', /aws-auth.*without its path/],
  [({ kube }) => kube.model.denied.add('get configmaps'), 'warn', /autoscaler.*rbac --cluster prod/],
  [({ aws }) => aws.traffic.intercept('DescribeCluster', denied), 'FAIL', /AccessDenied.*eks:DescribeCluster/],
])('doctor gives each fault its own fix: %#', async ([arrange, level, text], { rig }) => {
  arrange(rig);
  const findings = await checkKubernetes([PROD, { ...PROD, alias: 'off', policy: { kubernetes: 'off' } }], rig.api);
  expect(findings.at(-1)).toEqual({ level, text: expect.stringMatching(text) });
});
