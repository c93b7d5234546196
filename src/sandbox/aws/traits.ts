import { HOUR } from '../../core/duration.ts';
import type { Resources, Taint } from '../../core/kubernetes/objects.ts';
import type { Sizes } from '../../core/sizes.ts';

/** What a test or the demo may set on a group. */
export type Traits = {
  instanceType: string;
  tags: Record<string, string>;
  suspended: string[];
  scheduled: { name: string; recurrence: string; timeZone?: string; sizes: Partial<Sizes> }[];
  weight: number;
  capacityType?: 'vcpu' | 'memory-mib';
  /** What EKS reports as a managed group's `amiType` and `capacityType`. */
  eks?: { amiType?: string; capacityType?: 'ON_DEMAND' | 'SPOT' | 'CAPACITY_BLOCK' };
  protectsInstances?: boolean;
  /** Every launch fails with this message. */
  launchError?: string;
  operator?: string;
  isDeleting?: boolean;
  /** An instance refresh is in progress. */
  isRefreshing?: boolean;
  zones: string[];
  /** How many instances the group starts with on standby. They do not count towards desired. */
  standby: number;
  createdAt: number;
  /** The Kubernetes version. */
  version: string;
  /**
   * The labels and taints of the group's nodes. EKS reports them for a managed group. A self-managed group declares
   * them in tags, or not at all.
   */
  labels: Record<string, string>;
  taints: Taint[];
  /** Resources that override or add to each node's default of 2 CPUs, 7 GiB and 110 pods. */
  allocatable?: Resources;
  /** Only this many instances register a Node. */
  joinLimit?: number;
  /** What CloudWatch has of the group's desired: one value an hour, oldest first. */
  desiredHistory?: number[];
};

export const defaultTraits = (region: string, now: number): Traits => ({
  instanceType: 'm6i.large',
  tags: {},
  suspended: [],
  scheduled: [],
  weight: 1,
  zones: [`${region}a`, `${region}b`, `${region}c`],
  standby: 0,
  createdAt: now - 30 * 24 * HOUR,
  version: '1.34',
  labels: {},
  taints: [],
});
