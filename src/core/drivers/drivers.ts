import type { Driver } from '../resource/driver.ts';
import type { ResourceRef } from '../resource/resource.ts';
import { nodeGroupDriver } from './node-group/driver.ts';

const DRIVERS: Record<ResourceRef['kind'], Driver> = { managed: nodeGroupDriver, 'self-managed': nodeGroupDriver };

export const driverOf = ({ kind }: ResourceRef) => DRIVERS[kind];
