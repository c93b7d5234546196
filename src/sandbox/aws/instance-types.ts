export type InstanceType = { vcpus: number; memoryMib: number; onDemand: number; spot: number };

/** The types that the sandbox sells. The prices, in dollars an hour for Linux, are round samples and not AWS's. */
export const INSTANCE_TYPES: Partial<Record<string, InstanceType>> = {
  'm6i.large': { vcpus: 2, memoryMib: 8192, onDemand: 0.1, spot: 0.04 },
  'm6i.xlarge': { vcpus: 4, memoryMib: 16384, onDemand: 0.2, spot: 0.08 },
  'c6i.xlarge': { vcpus: 4, memoryMib: 8192, onDemand: 0.18, spot: 0.07 },
  'c7g.large': { vcpus: 2, memoryMib: 4096, onDemand: 0.08, spot: 0.03 },
  't3.large': { vcpus: 2, memoryMib: 8192, onDemand: 0.09, spot: 0.03 },
  'g5.xlarge': { vcpus: 4, memoryMib: 16384, onDemand: 1.1, spot: 0.45 },
  'g5.2xlarge': { vcpus: 8, memoryMib: 32768, onDemand: 1.35, spot: 0.55 },
};

/** What Windows adds to an instance's hourly price, for each vCPU. */
export const WINDOWS_LICENCE = 0.05;
