// Makes one call to a cluster's API. Errors never quote the request or the response, since either may hold a secret.

import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { EnvHttpProxyAgent, request } from 'undici';
import type { z } from 'zod';
import type { Cluster } from '../core/cluster/cluster.ts';
import { SECOND } from '../core/duration.ts';
import type { Read, Unreadable } from '../core/kubernetes/objects.ts';
import { type Right, rightInWords } from '../core/kubernetes/rights.ts';
import type { ClusterAccess, Credentials } from '../workflow/kubernetes-port.ts';

const TIMEOUT = 8 * SECOND;
const MAX_RESPONSE_BYTES = 64 * 2 ** 20;

export type ClientOptions = {
  access: ClusterAccess;
  /** Replaces NO_PROXY. The demo gives `*`, to stay on loopback whatever is set. */
  noProxy?: string;
};
/** A patch that is a list is a JSON Patch, and any other is a merge patch. */
export type Call = { method: 'GET' | 'POST' | 'PATCH'; path: string; body?: object; timeoutMs?: number };
/** `body` is undefined where it was not JSON. */
export type Answer = { kind: 'answer'; status: number; body: unknown };

const unreadable = (cause: Unreadable['cause'], problem: string): Unreadable => ({
  kind: 'unreadable',
  cause,
  problem,
});
const TIMED_OUT = unreadable('unreachable', 'Kubernetes did not answer in time.');
export const INVALID_RESPONSE = unreadable('nonsense', 'Kubernetes gave an answer that I could not understand.');

function connectionFailure(error: unknown): Unreadable {
  const code = error instanceof Error && 'code' in error ? String(error.code) : 'no error code';
  if (/^Z_|TOO_LARGE|MAX_SIZE/.test(code)) return INVALID_RESPONSE;
  return /CERT|SIGNATURE/.test(code)
    ? unreadable('unreachable', `The Kubernetes endpoint's certificate is not the one that EKS vouches for (${code}).`)
    : unreadable('unreachable', `The connection to Kubernetes failed (${code}).`);
}

/** Turns an unexpected response into a failure. */
export function failureOf({ status }: Answer, right?: Right): Unreadable {
  if (status === 401) return unreadable('unauthorized', "Kubernetes does not accept the bot's AWS identity (401).");
  if (status === 403)
    return unreadable('forbidden', `Kubernetes does not let the bot ${right ? rightInWords(right) : 'ask'} (403).`);
  // 410: a listing took so long that its next page has expired.
  if (status >= 500 || status === 429 || status === 410)
    return unreadable('unreachable', `Kubernetes is overloaded or failing (${status}).`);
  return status < 300 ? INVALID_RESPONSE : unreadable('nonsense', `Kubernetes gave an unexpected answer (${status}).`);
}

export function parseResponse<T>(answer: Answer | Unreadable, schema: z.ZodType<T>, right?: Right): Read<T> {
  if (answer.kind === 'unreadable') return answer;
  if (answer.status >= 300) return failureOf(answer, right);
  const result = schema.safeParse(answer.body);
  return result.success ? { kind: 'read', value: result.data } : INVALID_RESPONSE;
}

function jsonIn(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

function contentTypeOf({ method, body }: Call): string {
  if (method !== 'PATCH') return 'application/json';
  return Array.isArray(body) ? 'application/json-patch+json' : 'application/merge-patch+json';
}

export function kubernetesClient({ access, noProxy }: ClientOptions) {
  // An agent that drops out of the cache closes its own idle connections.
  const agents = new LRUCache<string, EnvHttpProxyAgent>({
    max: 1000,
    memoMethod: (ca) =>
      new EnvHttpProxyAgent({
        noProxy,
        connect: { ca, rejectUnauthorized: true },
        maxResponseSize: MAX_RESPONSE_BYTES,
      }),
  });

  async function exchange({ endpoint, certificate, token }: Credentials, call: Call, signal: AbortSignal) {
    // Without the cluster's certificate, Node would trust the public certificate authorities instead.
    if (!endpoint.startsWith('https://') || !certificate)
      return unreadable('aws', 'EKS gives a Kubernetes endpoint that cannot be verified by TLS.');
    const { statusCode, headers, body } = await request(new URL(call.path, endpoint), {
      dispatcher: agents.memo(certificate),
      signal,
      method: call.method,
      body: call.body && JSON.stringify(call.body),
      headers: {
        authorization: `Bearer ${token}`,
        accept: 'application/json',
        'accept-encoding': 'gzip',
        'content-type': contentTypeOf(call),
        'user-agent': 'nodegroup-bot',
      },
    });
    const sent = Buffer.from(await body.arrayBuffer());
    const isZipped = headers['content-encoding'] === 'gzip';
    const bytes = isZipped ? await promisify(gunzip)(sent, { maxOutputLength: MAX_RESPONSE_BYTES }) : sent;
    return { kind: 'answer', status: statusCode, body: jsonIn(bytes) } satisfies Answer;
  }

  return async function send(cluster: Cluster, call: Call): Promise<Answer | Unreadable> {
    const { timeoutMs = TIMEOUT } = call;
    if (timeoutMs <= 0) return TIMED_OUT;
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), timeoutMs);
    const { signal } = controller;
    // The abort signal stops a late call from being sent, but does not end a wait for AWS or a TLS handshake. This
    // promise ends those waits.
    const cutOff = new Promise<Unreadable>((resolve) => signal.addEventListener('abort', () => resolve(TIMED_OUT)));
    const attempt = async () => {
      const credentials = await access(cluster);
      return credentials.kind === 'read' ? exchange(credentials.value, call, signal) : credentials;
    };
    return Promise.race([cutOff, attempt().catch(connectionFailure)]).finally(() => clearTimeout(timer));
  };
}
