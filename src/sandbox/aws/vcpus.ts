// What the sandbox's instances count for in EC2's vCPU quotas.
import { quotaOf } from '../../core/preflight/quota-codes.ts';
import type { SandboxAsg } from './asg.ts';
import { INSTANCE_TYPES } from './instance-types.ts';
import type { Traits } from './traits.ts';

export const vcpusOf = ({ instanceType }: Traits) => INSTANCE_TYPES[instanceType]?.vcpus ?? 0;

export const quotaCodeOf = ({ instanceType, eks }: Traits) =>
  quotaOf(instanceType, eks?.capacityType === 'SPOT' ? 'spot' : 'on-demand')?.code ?? '';

export const vcpusInUse = (groups: SandboxAsg[], code?: string) =>
  groups
    .filter(({ traits }) => quotaCodeOf(traits) === code)
    .reduce((sum, { instances, traits }) => sum + instances.length * vcpusOf(traits), 0);
