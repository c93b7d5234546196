// Clients, credentials and the limits on calling AWS, for each role and region.
import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { EKSClient } from '@aws-sdk/client-eks';
import { fromNodeProviderChain, fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import pRetry from 'p-retry';
import type { Cluster } from '../core/cluster.ts';
import { MINUTE, SECOND } from '../core/duration.ts';
import type { Actor } from '../workflow/ports.ts';
import { classify } from './errors.ts';

const CALLS_AT_ONCE = 16;
const READ_TIMEOUT = 8 * SECOND;
const RETRIES = { retries: 3, minTimeout: 200, randomize: true };

export type AwsOptions = {
  /** Replaces the SDK's own settings from the environment. The demo uses it to stay on loopback whatever is set. */
  override?: { endpoint: string; credentials: { accessKeyId: string; secretAccessKey: string } };
  /** The clock that a write's deadline was set by. */
  now?(): number;
  onError?(code: string): void;
};

export type Clients = { eks: EKSClient; autoScaling: AutoScalingClient };
type Call<T> = (clients: Clients, options: { abortSignal: AbortSignal }) => Promise<T>;

/** Makes one read: bounded in parallelism and time, and retried when AWS throttles or stumbles. */
export type Reader = <T>(call: Call<T>, patience?: { timeout: number; retries: number }) => Promise<T>;

/** Also covers what the SDK does before the request, such as fetching credentials, which no signal reaches. */
export async function within<T>(ms: number, work: (abortSignal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), ms);
  const cutOff = new Promise<never>((_, reject) =>
    controller.signal.addEventListener('abort', () => reject(controller.signal.reason)),
  );
  try {
    return await Promise.race([work(controller.signal), cutOff]);
  } finally {
    clearTimeout(timer);
  }
}

export function awsAccess({ override, onError }: AwsOptions) {
  const base = {
    maxAttempts: 1,
    ...(override && { ...override, useFipsEndpoint: false, useDualstackEndpoint: false }),
  };
  const ownCredentials = override?.credentials ?? fromNodeProviderChain();

  function connect({ region, roleArn }: Cluster, sessionName: string) {
    const requestHandler = { requestTimeout: READ_TIMEOUT, throwOnRequestTimeout: true };
    const credentials = roleArn
      ? fromTemporaryCredentials({
          params: { RoleArn: roleArn, RoleSessionName: sessionName },
          masterCredentials: ownCredentials,
          clientConfig: { ...base, region, requestHandler },
        })
      : ownCredentials;
    // The client caches credentials and renews them before they expire. The second one shares that cache.
    const eks = new EKSClient({ ...base, region, credentials });
    const shared = { ...base, region, credentials: eks.config.credentials };
    return { eks, autoScaling: new AutoScalingClient(shared), settings: shared };
  }

  const places = new Map<string, ReturnType<typeof open>>();
  function open(cluster: Cluster) {
    const clients = connect(cluster, 'nodegroup-bot');
    const reader = (): Reader => {
      const limit = pLimit(CALLS_AT_ONCE);
      return (call, { timeout, retries } = { timeout: READ_TIMEOUT, retries: RETRIES.retries }) =>
        pRetry(() => limit(() => within(timeout, (abortSignal) => call(clients, { abortSignal }))), {
          ...RETRIES,
          retries,
          onFailedAttempt: ({ error }) => onError?.(classify(error).code),
          shouldRetry: ({ error }) => classify(error).kind !== 'refused' && classify(error).code !== 'Timeout',
        });
    };
    return { clients, preview: reader(), approved: reader(), writes: pLimit(CALLS_AT_ONCE) };
  }

  /** AWS's rate limits are per account and region, and so are ours. Previews and approved work queue apart. */
  function at(cluster: Cluster) {
    const key = `${cluster.roleArn} ${cluster.region}`;
    const place = places.get(key) ?? open(cluster);
    places.set(key, place);
    return place;
  }

  const sessions = new LRUCache<string, Clients>({ max: 50, ttl: 15 * MINUTE });

  /** Clients whose role session names the requester and the request, so that CloudTrail does too. */
  function writerFor(cluster: Cluster, { user, request }: Actor): Clients {
    if (!cluster.roleArn) return at(cluster).clients;
    const name = `${user}-${request}`.slice(0, 64);
    const clients = sessions.get(name) ?? connect(cluster, name);
    sessions.set(name, clients);
    return clients;
  }

  return { at, writerFor };
}

/** Every page of a listing. A short or empty page may still carry a token. */
export async function allPages<T>(
  page: (token?: string) => Promise<[items: T[] | undefined, next: string | undefined]>,
): Promise<T[]> {
  const all: T[] = [];
  let token: string | undefined;
  do {
    const [items = [], next] = await page(token);
    all.push(...items);
    token = next;
  } while (token);
  return all;
}
