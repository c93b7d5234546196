// What each kind of resource provides to be read and written.

import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Reads } from '../../core/execution/due.ts';
import type { Reading } from '../../core/node-group/group.ts';
import type { Change } from '../../core/request/change.ts';
import type { Observation, ResourceRef } from '../../core/resource/resource.ts';
import type { WriteAnswer, WriteEffect } from '../../core/write/send.ts';
import type { CloudTrailActor, Context } from '../ports.ts';

/** `needs` says what is due for the change, and so what has to be read for it. */
export type ReadOrder<Ref extends ResourceRef = ResourceRef> = {
  change: Pick<Change, 'clusterId'> & { resource: Ref };
  needs: Reads;
};

export type DriverIo<Ref extends ResourceRef = ResourceRef> = {
  /** Returns one observation for each order. All the orders are in one cluster. */
  observe(context: Context, cluster: Cluster, orders: ReadOrder<Ref>[], actor: CloudTrailActor): Promise<Observation[]>;
  /** Sends at most once, and never after the write's deadline. */
  send(
    context: Context,
    cluster: Cluster,
    effect: WriteEffect & { resource: Ref },
    actor: CloudTrailActor,
  ): Promise<WriteAnswer>;
};

export const unreadable = (problem: string, lasting = false): Reading => ({ kind: 'unreadable', problem, lasting });
