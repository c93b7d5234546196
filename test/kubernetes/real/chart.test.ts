import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { findOwnInstance } from '../../../src/kubernetes/own-instance.ts';
import { startControlPlane } from '../../support/control-plane.ts';
import { until } from '../../support/wait.ts';

function helmProgram() {
  if (process.env.HELM) return process.env.HELM;
  const prefix = join(tmpdir(), 'nodegroup-helm');
  if (!existsSync(join(prefix, 'bin/helm')))
    execFileSync('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', 'kubernetes-helm']);
  return join(prefix, 'bin/helm');
}

function rendered(values) {
  const args = ['template', 'bot', 'deploy/helm', '--set-file', 'config=nodegroup.example.yml', '--values', '-'];
  return execFileSync(helmProgram(), args, { input: JSON.stringify(values), encoding: 'utf8' });
}

/** Stands in for the Prometheus Operator's definition, and takes any content. */
const definitionOf = (kind, plural = `${kind.toLowerCase()}s`) => ({
  metadata: { name: `${plural}.monitoring.coreos.com` },
  spec: {
    group: 'monitoring.coreos.com',
    scope: 'Namespaced',
    names: { kind, plural },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

test('the API server takes the chart, plain and with every setting', async ({ onTestFinished }) => {
  const plane = await startControlPlane();
  onTestFinished(plane.stop);
  for (const kind of ['PodMonitor', 'PrometheusRule'])
    await plane.call('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', definitionOf(kind));
  await plane.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  async function accepted(values) {
    const args = ['apply', '--dry-run=server', '--validate=strict', '-o', 'json', '-f', '-'];
    const { items } = JSON.parse(await plane.kubectl(args, rendered(values)));
    const objects = Object.fromEntries(items.map((item) => [item.kind, item]));
    return { ...objects, container: objects.Deployment.spec.template.spec.containers[0] };
  }

  const plain = await accepted({ image: { repository: 'bot' } });
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect([plain.container.image, plain.PrometheusRule]).toEqual([`bot:${version}`, undefined]);

  const full = await accepted({
    image: { repository: 'bot', tag: 1234567 },
    proxy: { url: 'http://proxy.example:3128', noProxy: ['a.example', '.b.example'] },
    env: { BUILD: 20261201 },
    extraCaConfigMap: 'ca',
    podMonitor: { enabled: true },
    prometheusRule: { enabled: true, labels: { release: 'monitoring' } },
  });
  expect(full.container.image).toBe('bot:1234567');
  expect(Object.fromEntries(full.container.env.map(({ name, value }) => [name, value]))).toMatchObject({
    HTTPS_PROXY: 'http://proxy.example:3128',
    NO_PROXY: 'a.example,.b.example',
    NODE_EXTRA_CA_CERTS: '/etc/nodegroup-ca/ca.crt',
    BUILD: '20261201',
  });
  expect(full.PrometheusRule.spec).toEqual(parse(readFileSync('deploy/helm/alerts.yml', 'utf8')));
  expect(full.Deployment.spec.template.metadata.labels[full.PodMonitor.spec.jobLabel]).toBe('nodegroup-bot');
});

test('upgrading a release that used rolling updates stops the old pods before it starts new ones', async ({
  onTestFinished,
}) => {
  const plane = await startControlPlane();
  onTestFinished(plane.stop);
  async function strategyAfter(command, ...flags) {
    const args = [command, 'bot', 'deploy/helm', '--set-file', 'config=nodegroup.example.yml', ...flags];
    execFileSync(helmProgram(), args, { env: { HOME: dirname(plane.kubeconfig), KUBECONFIG: plane.kubeconfig } });
    return (await plane.call('GET', '/apis/apps/v1/namespaces/default/deployments/bot')).spec.strategy;
  }
  const rolling = { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } };

  // With rollingUpdate=true the chart renders the same strategy block as the earlier charts, which had no such setting.
  expect(await strategyAfter('install', '--set', 'image.repository=bot,rollingUpdate=true')).toEqual(rolling);
  expect(await strategyAfter('upgrade', '--set', 'image.repository=bot,image.tag=next')).toEqual({ type: 'Recreate' });
  expect(await strategyAfter('upgrade', '--reuse-values', '--set', 'rollingUpdate=true')).toEqual(rolling);
});

test("the chart's service account finds its own instance, and may do nothing else", async ({ onTestFinished }) => {
  const plane = await startControlPlane();
  onTestFinished(plane.stop);
  const folder = dirname(plane.kubeconfig);
  function helm(command, ...flags) {
    const args = [command, 'bot', 'deploy/helm', '--set-file', 'config=nodegroup.example.yml', ...flags];
    execFileSync(helmProgram(), args, { env: { HOME: folder, KUBECONFIG: plane.kubeconfig } });
  }
  const podSpec = async () =>
    (await plane.call('GET', '/apis/apps/v1/namespaces/default/deployments/bot')).spec.template.spec;
  const rightsOf = async (account) =>
    (await plane.kubectl(['auth', 'can-i', '--list', `--as=system:serviceaccount:default:${account}`]))
      .split('\n')
      .map((line) => line.replace(/\s+/g, ' '));
  const providerIds = { ec2: 'aws:///eu-west-1a/i-0abc', fargate: 'aws:///eu-west-1a/4f5e/fargate-ip-10-0-1-5' };
  for (const [name, providerID] of Object.entries(providerIds))
    await plane.call('POST', '/api/v1/nodes', { metadata: { name }, spec: { providerID } });
  helm('install', '--set', 'image.repository=bot');

  const pod = await podSpec();
  expect(pod.automountServiceAccountToken).toBe(true);
  expect(pod.containers[0].env.find(({ name }) => name === 'NODEGROUP_NODE_NAME')).toMatchObject({
    valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } },
  });

  // No kubelet runs here, so the test writes the files and the variables that one would give the pod.
  const [{ cluster }] = JSON.parse(readFileSync(plane.kubeconfig, 'utf8')).clusters;
  const { hostname, port } = new URL(cluster.server);
  const find = (NODEGROUP_NODE_NAME) =>
    findOwnInstance({ NODEGROUP_NODE_NAME, KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port }, folder);
  expect((await find('ec2')).problem).toContain('no service account');
  writeFileSync(join(folder, 'token'), await plane.kubectl(['create', 'token', pod.serviceAccountName]));
  writeFileSync(join(folder, 'ca.crt'), readFileSync(cluster['certificate-authority']));
  expect(await find('ec2')).toEqual({ kind: 'instance', id: 'i-0abc' });
  expect(await find('fargate')).toEqual({ kind: 'not-ec2', node: 'fargate' });
  expect((await find('gone')).problem).toContain('404');

  const [own, anyones] = await Promise.all([rightsOf(pod.serviceAccountName), rightsOf('another')]);
  expect(own.filter((right) => !anyones.includes(right))).toEqual(['nodes [] [] [get]']);

  helm('upgrade', '--reuse-values', '--set', 'readOwnNode=false');
  expect((await podSpec()).automountServiceAccountToken).toBeUndefined();
  await until('the right to be gone', async () => (await find('ec2')).problem?.includes('may not get the Node'));
});
