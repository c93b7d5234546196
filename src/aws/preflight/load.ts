import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Preflight } from '../../workflow/preflight-port.ts';
import type { AwsAccess } from '../access.ts';

const unknown = async () => undefined;

export const NO_PREFLIGHT: Preflight = {
  instanceSize: unknown,
  onDemandPrice: unknown,
  spotPrices: unknown,
  zonesOffering: unknown,
  freeAddresses: unknown,
  quotaUsage: unknown,
  desiredHistory: unknown,
};

/**
 * EC2's client takes about 60 MiB, and blocks the process for half a second while it loads. So it is loaded before the
 * bot serves its first command, and only if a cluster needs it.
 */
export async function loadPreflight(clusters: Cluster[], access: AwsAccess, now: () => number): Promise<Preflight> {
  if (!clusters.some(({ preflight }) => preflight)) return NO_PREFLIGHT;
  return (await import('./preflight.ts')).awsPreflight(access, now);
}
