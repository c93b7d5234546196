export type LifecycleState = 'Pending' | 'InService' | 'ReplacingRootVolume' | 'Standby' | 'Terminating';

export type SandboxInstance = {
  readonly id: string;
  readonly zone: string;
  /** The private DNS name, which is also the name of the instance's Node. */
  readonly host: string;
  readonly launchedAt: number;
  readonly inServiceAt: number;
  /** Whether the instance has scale-in protection. */
  isProtected: boolean;
  isStandby: boolean;
  isReplacingRootVolume?: boolean;
  /** When the instance stops being listed. Set once it is terminating. */
  goneAt?: number;
};

export function newInstance(serial: number, zone: string, launchedAt: number, inServiceAt: number): SandboxInstance {
  return {
    id: `i-${serial.toString(16).padStart(17, '0')}`,
    zone,
    host: `ip-10-0-${serial >> 8}-${serial & 255}.${zone.slice(0, -1)}.compute.internal`,
    launchedAt,
    inServiceAt,
    isProtected: false,
    isStandby: false,
  };
}

export function stateOf(instance: SandboxInstance, now: number): LifecycleState {
  const { goneAt, isStandby, isReplacingRootVolume, inServiceAt } = instance;
  if (goneAt !== undefined) return 'Terminating';
  if (isStandby) return 'Standby';
  if (isReplacingRootVolume) return 'ReplacingRootVolume';
  return inServiceAt <= now ? 'InService' : 'Pending';
}

export const countsTowardsDesired = ({ goneAt, isStandby }: SandboxInstance) => goneAt === undefined && !isStandby;

export function emptiestZone(zones: string[], instances: SandboxInstance[]): string {
  const counts = zones.map((zone) => instances.filter((instance) => instance.zone === zone).length);
  return zones[counts.indexOf(Math.min(...counts))] ?? '';
}
