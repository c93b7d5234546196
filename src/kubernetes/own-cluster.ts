// Tells whether this replica runs in a cluster, by comparing its own cluster's certificate authority with EKS's.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Cluster } from '../core/cluster/cluster.ts';
import type { OwnCluster } from '../core/sleep/survey.ts';
import type { ClusterAccess } from '../workflow/kubernetes-port.ts';
import { SERVICE_ACCOUNT_FOLDER } from './own-instance.ts';

/** A file may hold several certificates, and may wrap its lines in any way. */
const certificatesIn = (pem: string) =>
  [...pem.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)-----END/g)].map(([, body = '']) => body.replace(/\s/g, ''));

export const ownClusterFinder =
  (settings: { KUBERNETES_SERVICE_HOST?: string }, access: ClusterAccess, folder = SERVICE_ACCOUNT_FOLDER) =>
  async (cluster: Cluster): Promise<OwnCluster> => {
    if (!settings.KUBERNETES_SERVICE_HOST) return false;
    const own = certificatesIn(await readFile(join(folder, 'ca.crt'), 'utf8').catch(() => ''));
    if (!own.length)
      return { problem: "The bot's pod has no ca.crt of its service account (automountServiceAccountToken)." };
    const credentials = await access(cluster);
    if (credentials.kind !== 'read') return { problem: credentials.problem };
    const theirs = certificatesIn(credentials.value.certificate);
    if (!theirs.length) return { problem: `EKS gives no certificate for ${cluster.name}.` };
    return theirs.some((certificate) => own.includes(certificate));
  };
