// Simulates the EKS endpoint in front of a cluster's API: TLS and the token check. DescribeCluster returns its address.
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { generate } from 'selfsigned';
import type { SandboxCluster } from '../aws/cloud.ts';
import { type Incoming, json, type Reply, Traffic } from '../loopback.ts';

/** `action` is the permission that the call needs, such as `list pods` or `create pods/eviction`. */
export type KubernetesCall = Incoming & { action: string; namespace?: string; name?: string };

const PATH = /^\/(?:api|apis\/[^/]+)\/v1(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?(\/[^/]+)?$/;

function readCall(incoming: Incoming): KubernetesCall {
  const [, namespace, resource, name, subresource = ''] = PATH.exec(incoming.url.pathname) ?? [];
  const verb = { GET: name ? 'get' : 'list', POST: 'create' }[incoming.method] ?? incoming.method.toLowerCase();
  return { ...incoming, action: `${verb} ${resource}${subresource}`, namespace, name };
}

export const status = (code: number, message: string, details?: object): Reply =>
  json({ kind: 'Status', status: code < 300 ? 'Success' : 'Failure', message, details, code }, code);

/** Checks only the token's format. The sandbox does not verify signatures. */
function isEksToken(authorization = ''): boolean {
  const address = Buffer.from(/^Bearer k8s-aws-v1\.([\w-]+)$/.exec(authorization)?.[1] ?? '', 'base64url').toString();
  if (!URL.canParse(address)) return false;
  const { host, searchParams: query } = new URL(address);
  const signsCluster = query.get('X-Amz-SignedHeaders') === 'host;x-k8s-aws-id';
  return host.startsWith('sts.') && query.get('Action') === 'GetCallerIdentity' && signsCluster;
}

export async function startEndpoint(cluster: SandboxCluster, answer: (call: KubernetesCall) => Reply) {
  const traffic = new Traffic<KubernetesCall>();
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'kubernetes' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }],
  });
  const server = createServer({ cert, key }, async (request, response) => {
    const { method = '', url = '', headers } = request;
    try {
      const call = readCall({ method, url: new URL(url, 'https://127.0.0.1'), headers, body: await text(request) });
      const reply = await traffic.pass(call, () =>
        isEksToken(headers.authorization) ? answer(call) : status(401, 'Unauthorized'),
      );
      if (!reply) return void response.destroy();
      // Like Kubernetes, compress only large responses.
      const zips =
        reply.body.length > 8192 && !reply.headers?.['content-encoding'] && headers['accept-encoding'] === 'gzip';
      response.writeHead(reply.status, { ...reply.headers, ...(zips && { 'content-encoding': 'gzip' }) });
      response.end(zips ? gzipSync(reply.body) : reply.body);
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  });
  server.keepAliveTimeout = 0;
  await once(server.listen({ host: '127.0.0.1', port: 0 }), 'listening');
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  cluster.api = { endpoint: url, certificate: cert };
  return {
    url,
    traffic,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
