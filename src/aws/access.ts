// Clients, credentials and the limits on calling AWS, for each role and region.
import { setImmediate } from 'node:timers/promises';
import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { EKSClient } from '@aws-sdk/client-eks';
import { partition } from '@aws-sdk/core/client';
import { fromNodeProviderChain, fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Cluster } from '../core/cluster/cluster.ts';
import { MINUTE } from '../core/duration.ts';
import type { CloudTrailActor } from '../workflow/ports.ts';
import { proxySettings } from './proxy.ts';
import { patientQueue, promptQueue, READ_TIMEOUT, REQUEST_AT_ONCE, type ReadQueue } from './reader.ts';

export { within } from './reader.ts';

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

/** STS in an opt-in region refuses an account that has not enabled it, and a VPC endpoint serves one region. */
function stsRegion(clusterRegion: string, ownRegion = clusterRegion): string {
  return partition(ownRegion).name === partition(clusterRegion).name ? ownRegion : clusterRegion;
}

export function awsAccess({ override, onError }: AwsOptions) {
  const proxied = proxySettings();
  const base = {
    maxAttempts: 1,
    ...proxied,
    ...(override && { ...override, useFipsEndpoint: false, useDualstackEndpoint: false }),
  };
  const ownRegion = process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || undefined;
  // The region is given as the parent's, since in `clientConfig` it would replace an SSO profile's own.
  const chainSettings = {
    clientConfig: proxied,
    ...(ownRegion && { parentClientConfig: { region: ownRegion } }),
  };
  const ownCredentials = override?.credentials ?? fromNodeProviderChain(chainSettings);

  function connect({ region, roleArn, externalId }: Cluster, sessionName: string) {
    const requestHandler = { requestTimeout: READ_TIMEOUT, throwOnRequestTimeout: true };
    const sts = { requestHandler, ...base, region: stsRegion(region, ownRegion) };
    const credentials = roleArn
      ? fromTemporaryCredentials({
          params: { RoleArn: roleArn, RoleSessionName: sessionName, ExternalId: externalId },
          masterCredentials: ownCredentials,
          clientConfig: sts,
        })
      : ownCredentials;
    // The client caches credentials and renews them before they expire. The others share that cache.
    const eks = new EKSClient({ ...base, region, credentials });
    const settings = { ...base, region, credentials: eks.config.credentials };
    const stsSettings = { ...settings, region: sts.region };
    return { eks, autoScaling: new AutoScalingClient(settings), settings, stsSettings };
  }

  const keyOf = ({ roleArn, externalId, region }: Cluster) => JSON.stringify([roleArn, externalId, region]);

  const places = new Map<string, ReturnType<typeof open>>();
  function open(cluster: Cluster) {
    const clients = connect(cluster, 'nodegroup-bot');
    const reader =
      (lane: ReadQueue): Reader =>
      (call, patience) =>
        lane(async (abortSignal) => {
          // Calls that start in one turn of the event loop leave only once all of them are signed.
          await setImmediate();
          return call(clients, { abortSignal });
        }, patience);
    return {
      clients,
      preview: reader(patientQueue(onError)),
      approved: reader(promptQueue(onError)),
      background: reader(promptQueue(onError)),
      writes: pLimit(REQUEST_AT_ONCE),
    };
  }

  /** AWS's rate limits are per account and region, and so are ours. Previews, approved work and the watch queue apart. */
  function at(cluster: Cluster) {
    const key = keyOf(cluster);
    const place = places.get(key) ?? open(cluster);
    places.set(key, place);
    return place;
  }

  const sessions = new LRUCache<string, Clients>({ max: 50, ttl: 15 * MINUTE });

  /** Clients whose role session names the requester and the request, so that CloudTrail does too. */
  function writerFor(cluster: Cluster, { user, request }: CloudTrailActor): Clients {
    if (!cluster.roleArn) return at(cluster).clients;
    const name = `${user}-${request}`.slice(0, 64);
    const key = `${keyOf(cluster)} ${name}`;
    const clients = sessions.get(key) ?? connect(cluster, name);
    sessions.set(key, clients);
    return clients;
  }

  return { at, writerFor };
}

/** The clients and lanes of one role in one region. */
export type AccountAndRegion = ReturnType<ReturnType<typeof awsAccess>['at']>;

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
