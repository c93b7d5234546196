// Finds the EC2 instance that this replica runs on. This is the only call that the bot makes as its service account.
import { readFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { z } from 'zod';
import { SECOND } from '../core/duration.ts';
import type { OwnInstance } from '../core/node-group/own-node.ts';

export const SERVICE_ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
const TIMEOUT = 2 * SECOND;

type Settings = {
  NODEGROUP_INSTANCE_ID?: string;
  NODEGROUP_NODE_NAME?: string;
  KUBERNETES_SERVICE_HOST?: string;
  KUBERNETES_SERVICE_PORT?: string;
};

const nodeSchema = z.object({ spec: z.object({ providerID: z.string().default('') }) });

const unknown = (problem: string): OwnInstance => ({ kind: 'unknown', problem });

async function readNode(url: string, node: string, folder: string): Promise<OwnInstance> {
  const [token, ca] = await Promise.all(
    ['token', 'ca.crt'].map((name) => readFile(join(folder, name), 'utf8').catch(() => undefined)),
  );
  if (!token || !ca) return unknown("The pod has no service account's token (automountServiceAccountToken).");
  // The API server's address is inside the cluster, so the call never goes through a proxy.
  const dispatcher = new Agent({ connect: { ca, timeout: TIMEOUT } });
  try {
    const { statusCode, body } = await request(url, {
      dispatcher,
      signal: AbortSignal.timeout(TIMEOUT),
      headers: { authorization: `Bearer ${token.trim()}`, accept: 'application/json' },
    });
    const text = await body.text();
    if (statusCode === 403) return unknown(`Its service account may not get the Node ${node} (403).`);
    if (statusCode !== 200) return unknown(`Kubernetes answered ${statusCode} when asked for the Node ${node}.`);
    const { providerID } = nodeSchema.parse(JSON.parse(text)).spec;
    if (!providerID) return unknown(`The Node ${node} has no providerID.`);
    const id = /^aws:\/\/.*\/(i-\w+)$/.exec(providerID)?.[1];
    return id ? { kind: 'instance', id } : { kind: 'not-ec2', node };
  } catch (error) {
    // The error's message is left out, because it may quote the request.
    const code = error instanceof Error && 'code' in error ? ` (${error.code})` : '';
    return unknown(`The Node ${node} could not be read${code}.`);
  } finally {
    await dispatcher.destroy();
  }
}

export async function findOwnInstance(settings: Settings, folder = SERVICE_ACCOUNT_FOLDER): Promise<OwnInstance> {
  const { NODEGROUP_INSTANCE_ID: id, NODEGROUP_NODE_NAME: node } = settings;
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = settings;
  if (id) return { kind: 'instance', id };
  if (!node) return unknown('Neither NODEGROUP_INSTANCE_ID nor NODEGROUP_NODE_NAME is set.');
  if (!host) return unknown('NODEGROUP_NODE_NAME is set, but this is not a pod (KUBERNETES_SERVICE_HOST).');
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return readNode(`${server}/api/v1/nodes/${encodeURIComponent(node)}`, node, folder);
}
