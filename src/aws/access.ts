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
import { fixedTimeoutQueue, READ_TIMEOUT, REQUEST_CONCURRENCY, type ReadQueue, slidingTimeoutQueue } from './reader.ts';

export { within } from './reader.ts';

export type AwsOptions = {
  /** Replaces the SDK's settings from the environment. The demo sets this so that every call stays on loopback. */
  override?: { endpoint: string; credentials: { accessKeyId: string; secretAccessKey: string } };
  /** The clock against which the deadline of a write is checked. */
  now?(): number;
  onError?(code: string): void;
};

export type Clients = { eks: EKSClient; autoScaling: AutoScalingClient };
type Call<T> = (clients: Clients, options: { abortSignal: AbortSignal }) => Promise<T>;

/** Makes one read call, with a limit on concurrency and time, and retries after throttling or a transient error. */
export type Reader = <T>(call: Call<T>, limits?: { timeout: number; retries: number }) => Promise<T>;

/**
 * Prefers the bot's own region: STS in an opt-in region refuses an account that has not enabled that region, and a VPC
 * endpoint serves only one region.
 */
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
  // The region goes in `parentClientConfig`, because in `clientConfig` it would override an SSO profile's region.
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
    // The EKS client caches credentials and renews them before they expire. The other clients share that cache.
    const eks = new EKSClient({ ...base, region, credentials });
    const settings = { ...base, region, credentials: eks.config.credentials };
    const stsSettings = { ...settings, region: sts.region };
    return { eks, autoScaling: new AutoScalingClient(settings), settings, stsSettings };
  }

  const keyOf = ({ roleArn, externalId, region }: Cluster) => JSON.stringify([roleArn, externalId, region]);

  const accountsAndRegions = new Map<string, ReturnType<typeof openAccountAndRegion>>();
  function openAccountAndRegion(cluster: Cluster) {
    const clients = connect(cluster, 'nodegroup-bot');
    const reader =
      (queue: ReadQueue): Reader =>
      (call, limits) =>
        queue(async (abortSignal) => {
          // Yield first. Otherwise calls that start in the same turn of the event loop are sent only once all are
          // signed.
          await setImmediate();
          return call(clients, { abortSignal });
        }, limits);
    return {
      clients,
      preview: reader(slidingTimeoutQueue(onError)),
      approved: reader(fixedTimeoutQueue(onError)),
      background: reader(fixedTimeoutQueue(onError)),
      writes: pLimit(REQUEST_CONCURRENCY),
      backgroundWrites: pLimit(REQUEST_CONCURRENCY),
    };
  }

  /**
   * AWS limits calls per account and region, so the bot does too. Previews, approved changes and the background watch
   * each have their own queue.
   */
  function accessFor(cluster: Cluster) {
    const key = keyOf(cluster);
    const accountAndRegion = accountsAndRegions.get(key) ?? openAccountAndRegion(cluster);
    accountsAndRegions.set(key, accountAndRegion);
    return accountAndRegion;
  }

  const sessions = new LRUCache<string, Clients>({ max: 50, ttl: 15 * MINUTE });

  /** Returns clients whose role session is named after the requester and the request, so CloudTrail shows both. */
  function writerFor(cluster: Cluster, { user, request }: CloudTrailActor): Clients {
    if (!cluster.roleArn) return accessFor(cluster).clients;
    const name = `${user}-${request}`.slice(0, 64);
    const key = `${keyOf(cluster)} ${name}`;
    const clients = sessions.get(key) ?? connect(cluster, name);
    sessions.set(key, clients);
    return clients;
  }

  return { at: accessFor, writerFor };
}

export type AwsAccess = ReturnType<typeof awsAccess>;

/** The clients and call queues of one role in one region. */
export type AccountAndRegion = ReturnType<AwsAccess['at']>;

/** Reads every page of a listing. A short or empty page may still carry a token for the next one. */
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
