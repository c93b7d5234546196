// A real etcd, API server, scheduler and controller manager on loopback.

import { execFile } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { generate } from 'selfsigned';
import { Pool } from 'undici';
import installKubernetes, { kubernetesProgram } from './install-kubernetes.ts';
import { freePort, launch } from './processes.ts';
import { until } from './wait.ts';

/** Each token is its user's name. The bot is in the group that an access entry would put it in. */
const USERS = 'admin,admin,admin,system:masters\nbot,bot,bot,nodegroup-bot\n';

export async function startControlPlane() {
  installKubernetes();
  const folder = mkdtempSync(join(tmpdir(), 'nodegroup-control-plane-'));
  const saved = (name, content) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const running = [];
  const run = (program, flags) => {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    running.push(launch(kubernetesProgram(program), args, { HOME: folder }));
    return running.at(-1);
  };

  const [port, etcd, peer] = [
    await freePort(),
    `http://127.0.0.1:${await freePort()}`,
    `http://127.0.0.1:${await freePort()}`,
  ];
  const server = `https://127.0.0.1:${port}`;
  const tls = await generate([{ name: 'commonName', value: 'kube-apiserver' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }],
  });
  const certificate = saved('tls.crt', tls.cert);
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const signingKey = saved('signing.key', privateKey.export({ type: 'pkcs1', format: 'pem' }));
  const kubeconfig = saved(
    'kubeconfig',
    JSON.stringify({
      clusters: [{ name: 'test', cluster: { server, 'certificate-authority': certificate } }],
      users: [{ name: 'admin', user: { token: 'admin' } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'admin' } }],
      'current-context': 'test',
    }),
  );
  const pool = new Pool(server, { connect: { ca: tls.cert }, connections: 32 });

  const plane = {
    /** The path of the admin's kubeconfig file. */
    kubeconfig,
    /** Sends a request as `user`, and returns the response's bytes unchanged. */
    async pass(user, { method, path, headers, body }) {
      const answer = await pool.request({
        method,
        path,
        body,
        headers: { ...headers, authorization: `Bearer ${user}` },
      });
      return { status: answer.statusCode, headers: answer.headers, body: Buffer.from(await answer.body.arrayBuffer()) };
    },
    /** Calls the API as the admin, and throws unless the call succeeds. */
    async call(method, path, object?) {
      const headers = { 'content-type': `application/${method === 'PATCH' ? 'merge-patch+' : ''}json` };
      const { status, body } = await plane.pass('admin', { method, path, headers, body: JSON.stringify(object) });
      if (status >= 300) throw new Error(`${method} ${path}: ${status} ${body}`);
      return JSON.parse(body.toString());
    },
    /** Runs kubectl as the admin, and resolves to its output. */
    async kubectl(args, input = '') {
      const options = { env: { HOME: folder, KUBECONFIG: kubeconfig }, maxBuffer: 2 ** 28 };
      const pending = promisify(execFile)(kubernetesProgram('kubectl'), args, options);
      pending.child.stdin.end(input);
      return (await pending).stdout;
    },
    async stop() {
      await Promise.all([pool.destroy(), ...running.map((each) => each.end())]);
      rmSync(folder, { recursive: true });
    },
  };

  run('etcd', {
    'data-dir': join(folder, 'etcd'),
    'listen-client-urls': etcd,
    'advertise-client-urls': etcd,
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
    'unsafe-no-fsync': true,
  });
  const apiServer = run('kube-apiserver', {
    'etcd-servers': etcd,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'tls-cert-file': certificate,
    'tls-private-key-file': saved('tls.key', tls.private),
    'token-auth-file': saved('users.csv', USERS),
    'authorization-mode': 'RBAC',
    'service-account-issuer': server,
    'service-account-key-file': signingKey,
    'service-account-signing-key-file': signingKey,
    'service-cluster-ip-range': '127.0.2.0/24',
    'endpoint-reconciler-type': 'none',
    // Each of these plugins needs a controller that does not run here.
    'disable-admission-plugins': 'ServiceAccount,TaintNodesByCondition',
  });
  const answers = (path) =>
    plane.pass('admin', { method: 'GET', path }).then(
      ({ status }) => status === 200,
      () => false,
    );
  await until(
    () => `the API server: ${apiServer.stderr.slice(-2000)}`,
    async () => (await sleep(250, true)) && (await answers('/readyz')) && answers('/api/v1/namespaces/default'),
    120_000,
  ).catch(async (error) => {
    await plane.stop();
    throw error;
  });

  const asClient = { kubeconfig, 'leader-elect': false, 'secure-port': 0, 'kube-api-qps': 500, 'kube-api-burst': 500 };
  run('kube-scheduler', asClient);
  run('kube-controller-manager', { ...asClient, controllers: 'replicaset,statefulset,daemonset,disruption' });
  return plane;
}
