import type { PurchaseOption } from '../cost/launch.ts';

/** EC2's vCPU quotas. `prefixes` are the letters that an instance type begins with. */
const QUOTAS: { family: string; prefixes: string; 'on-demand': string; spot?: string }[] = [
  { family: 'Standard', prefixes: 'a c d h i im is m r t z', 'on-demand': 'L-1216C47A', spot: 'L-34B43A08' },
  { family: 'G and VT', prefixes: 'g vt', 'on-demand': 'L-DB2E81BA', spot: 'L-3819A6DF' },
  { family: 'P', prefixes: 'p', 'on-demand': 'L-417A185B', spot: 'L-7212CCBC' },
  { family: 'Inf', prefixes: 'inf', 'on-demand': 'L-1945791B', spot: 'L-B5D1601B' },
  { family: 'Trn', prefixes: 'trn', 'on-demand': 'L-2C3B7624', spot: 'L-6B0D517C' },
  { family: 'DL', prefixes: 'dl', 'on-demand': 'L-6E869C2A', spot: 'L-85EED4F7' },
  { family: 'F', prefixes: 'f', 'on-demand': 'L-74FC7D96', spot: 'L-88CF9481' },
  { family: 'X', prefixes: 'x', 'on-demand': 'L-7295265B', spot: 'L-E3A00192' },
  { family: 'HPC', prefixes: 'hpc', 'on-demand': 'L-F7808C92' },
  { family: 'High Memory', prefixes: 'u', 'on-demand': 'L-43DA4232' },
];

export type VcpuQuota = { code: string; name: string };

/** The whole prefix must match, so that `inf2` is not taken for `i`, nor `mac2` for `m`. */
export function quotaOf(instanceType: string, option: PurchaseOption): VcpuQuota | undefined {
  const prefix = /^[a-z]*/.exec(instanceType)?.[0] ?? '';
  const quota = QUOTAS.find(({ prefixes }) => prefixes.split(' ').includes(prefix));
  const code = quota?.[option];
  return code ? { code, name: `${option === 'spot' ? 'Spot' : 'On-Demand'} ${quota.family}` } : undefined;
}
