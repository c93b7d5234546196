// The reads and writes of each kind of resource. The rules of each kind are in core/drivers/.

import type { ResourceRef } from '../../core/resource/resource.ts';
import type { DriverIo } from './driver-io.ts';
import { nodeGroupIo } from './node-group.ts';
import { nodePoolIo } from './node-pool.ts';

const DRIVER_IO: Record<ResourceRef['kind'], DriverIo> = {
  managed: nodeGroupIo,
  'self-managed': nodeGroupIo,
  'node-pool': nodePoolIo,
};

export const driverIoOf = ({ kind }: ResourceRef) => DRIVER_IO[kind];
