// Gets what is needed to call a cluster's Kubernetes API: the endpoint and certificate from EKS, and a token signed
// with the bot's AWS identity for that cluster.

import { DescribeClusterCommand } from '@aws-sdk/client-eks';
import { STSClient } from '@aws-sdk/client-sts';
import { SignatureV4 } from '@smithy/signature-v4';
import { LRUCache } from 'lru-cache';
import { accountOf, type Cluster } from '../core/cluster/cluster.ts';
import { MINUTE } from '../core/duration.ts';
import type { Unreadable } from '../core/kubernetes/objects.ts';
import type { ClusterAccess } from '../workflow/kubernetes-port.ts';
import { type AwsOptions, awsAccess } from './access.ts';
import { classify } from './errors.ts';

const keyOf = ({ roleArn, region, name }: Cluster) => `${roleArn} ${region} ${name}`;

const accessFailure = (why: string): Unreadable => ({
  kind: 'unreadable',
  cause: 'aws',
  problem: `I could not get access to Kubernetes from AWS. ${why}`,
});

export function clusterAccess(options: AwsOptions): ClusterAccess {
  const { at } = awsAccess(options);

  // The cached endpoint stays in use while the EKS API is down, so that an uncordon need not wait for EKS to recover.
  const descriptions = new LRUCache<string, { arn: string; endpoint: string; certificate: string }, Cluster>({
    max: 1000,
    ttl: 5 * MINUTE,
    allowStale: true,
    noDeleteOnFetchRejection: true,
    async fetchMethod(_key, _stale, { context }) {
      const command = new DescribeClusterCommand({ name: context.name });
      const { cluster } = await at(context).preview(({ eks }, abort) => eks.send(command, abort));
      const { arn = '', endpoint, certificateAuthority: { data } = {} } = cluster ?? {};
      return endpoint && data ? { arn, endpoint, certificate: Buffer.from(data, 'base64').toString() } : undefined;
    },
  });

  // Tokens are cached, because EKS accepts a token for 15 minutes and calls STS to check each new one.
  const tokens = new LRUCache<string, string>({ max: 1000, ttl: 5 * MINUTE });

  async function tokenFor(cluster: Cluster): Promise<string> {
    const { region, name } = cluster;
    const { settings, eks } = at(cluster).clients;
    const credentials = await settings.credentials();
    // A token expires with the credentials that signed it, so renewed credentials get a new token.
    const key = `${keyOf(cluster)} ${credentials.accessKeyId}`;
    const known = tokens.get(key);
    if (known) return known;

    // EKS fetches this URL itself, so the host is the region's public STS endpoint even if the bot uses another.
    const { host } = new STSClient(settings).config.endpointProvider({ Region: region }).url;
    const signer = new SignatureV4({ service: 'sts', region, credentials, sha256: eks.config.sha256 });
    const { query = {} } = await signer.presign(
      {
        method: 'GET',
        protocol: 'https:',
        hostname: host,
        path: '/',
        query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
        headers: { host, 'x-k8s-aws-id': name },
      },
      { expiresIn: 60 },
    );
    const pairs = Object.entries(query).map(([field, value]) => `${field}=${encodeURIComponent(String(value))}`);
    const token = `k8s-aws-v1.${Buffer.from(`https://${host}/?${pairs.join('&')}`).toString('base64url')}`;
    tokens.set(key, token);
    return token;
  }

  return async (cluster) => {
    try {
      const described = await descriptions.fetch(keyOf(cluster), { context: cluster });
      if (!described) return accessFailure(`EKS gives no endpoint for ${cluster.name} yet.`);
      const { arn, endpoint, certificate } = described;
      if (cluster.accountId && accountOf(arn) !== cluster.accountId)
        return accessFailure(
          `This ${cluster.name} is in account ${accountOf(arn)}, but accountId is ${cluster.accountId}.`,
        );
      return { kind: 'read', value: { endpoint, certificate, token: await tokenFor(cluster) } };
    } catch (error) {
      return accessFailure(classify(error).problem);
    }
  };
}
