// The reads and writes of each kind of resource. The rules of each kind are in core/drivers/.

import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Reads } from '../../core/execution/due.ts';
import type { Change } from '../../core/request/change.ts';
import type { Observation, ResourceRef } from '../../core/resource/resource.ts';
import type { WriteAnswer, WriteEffect } from '../../core/write/send.ts';
import type { CloudTrailActor, Context } from '../ports.ts';
import { nodeGroupIo } from './node-group.ts';

/** `needs` says what is due for the change, and so what has to be read for it. */
export type ReadOrder = { change: Change; needs: Reads };

type DriverIo = {
  /** Returns one observation for each order. All the orders are in one cluster. */
  observe(context: Context, cluster: Cluster, orders: ReadOrder[], actor: CloudTrailActor): Promise<Observation[]>;
  /** Sends at most once, and never after the write's deadline. */
  send(context: Context, cluster: Cluster, effect: WriteEffect, actor: CloudTrailActor): Promise<WriteAnswer>;
};

const DRIVER_IO: Record<ResourceRef['kind'], DriverIo> = { managed: nodeGroupIo, 'self-managed': nodeGroupIo };

export const driverIoOf = ({ kind }: ResourceRef) => DRIVER_IO[kind];
