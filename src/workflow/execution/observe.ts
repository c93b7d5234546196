// The reads behind one turn at an approved request. `readsOf` in core says which are needed.

import { approvalDoubt, approversToRecheck } from '../../core/approval/permissions.ts';
import type { Cluster } from '../../core/cluster/cluster.ts';
import { dueChanges, readsOf } from '../../core/execution/due.ts';
import type { ChangeObservation, ExecutionInput, StoredInput } from '../../core/execution/input.ts';
import { groupBy } from '../../core/lists.ts';
import { type Message, plainText } from '../../core/phrase.ts';
import { UNCONFIGURED } from '../../core/reasons.ts';
import { type Change, clusterOf, holdsLock } from '../../core/request/change.ts';
import type { Request } from '../../core/request/request.ts';
import { hasStartTime } from '../../core/request/timing.ts';
import { observeDrainStep } from '../drain/step.ts';
import { surveyCluster } from '../drain/survey-cluster.ts';
import type { ReadOrder } from '../drivers/driver-io.ts';
import { unreadable } from '../drivers/driver-io.ts';
import { driverIoOf } from '../drivers/drivers.ts';
import { migrateTimersOn } from '../migration/migrate.ts';
import type { CloudTrailActor, Context } from '../ports.ts';
import { loadFreezes } from '../records/freezes.ts';
import { locks } from '../records/keys.ts';
import { loadEmergencyUse } from '../records/queries.ts';
import { loadSleeps } from '../records/sleeps.ts';
import { admitApprover, admitRequester } from '../roles.ts';
import { loadSchedules } from '../timelines/load.ts';

export const actorOf = ({ requester, id }: Request): CloudTrailActor => ({ user: requester, request: id });

type ChangeOrder = ReadOrder & { change: Change };

export type Observed = Omit<ExecutionInput, keyof StoredInput | 'newToken'>;

/** Reads the resources of one cluster, with one call to each kind's driver. */
async function observeCluster(
  context: Context,
  request: Request,
  cluster: Cluster,
  orders: ChangeOrder[],
): Promise<[Change, ChangeObservation][]> {
  // Kubernetes can be slow, so it is asked first. Otherwise the read of the resource could be too old to send on.
  const survey = orders.some(({ needs }) => needs.survey) ? await surveyCluster(context, cluster) : undefined;
  const byDriver = [...groupBy(orders, ({ change }) => driverIoOf(change.resource))].map(async ([driver, own]) => {
    const observations = await driver.observe(context, cluster, own, actorOf(request));
    return own.flatMap(({ change }, index): [Change, ChangeObservation][] =>
      observations[index] ? [[change, { ...observations[index], survey }]] : [],
    );
  });
  return (await Promise.all(byDriver)).flat();
}

async function observeChanges(
  context: Context,
  request: Request,
  orders: ChangeOrder[],
  now: number,
): Promise<Map<string, ChangeObservation>> {
  const byCluster = groupBy(
    orders.filter(({ needs }) => needs.resource),
    ({ change }) => clusterOf(context.config, change),
  );
  const [resources, drains] = await Promise.all([
    Promise.all(
      [...byCluster].map(([cluster, own]) => (cluster ? observeCluster(context, request, cluster, own) : [])),
    ),
    Promise.all(
      orders.map(
        ({ change, needs }) => needs.drain && observeDrainStep(context, change, needs.drain, actorOf(request)),
      ),
    ),
  ]);
  const read = new Map(resources.flat());
  const unread = { at: now, reading: unreadable(plainText(UNCONFIGURED.text)) };
  const observations = orders.map(async ({ change, needs }, index): Promise<[string, ChangeObservation]> => {
    const { id } = change.resource;
    const lock = needs.count ? await context.store.lock(locks.resource(id)) : undefined;
    return [
      id,
      {
        ...(read.get(change) ?? unread),
        drain: drains[index],
        isForCount: needs.count,
        isLockedByOther: lock && lock.owner !== request.id,
      },
    ];
  });
  return new Map(await Promise.all(observations));
}

/** At a start time, Slack is asked again about everyone on whom the approval rests. */
async function loadApprovalDoubts(
  context: Context,
  request: Request,
  changes: Change[],
): Promise<Map<string, Message>> {
  const doubts = [...groupBy(hasStartTime(request) ? changes : [], ({ clusterId }) => clusterId)].map(
    async ([clusterId, [change]]) => {
      const cluster = change && clusterOf(context.config, change);
      if (!cluster) return [];
      const [requester, ...approvers] = await Promise.all([
        admitRequester(context, cluster, { user: request.requester, channel: request.card.channel }),
        ...approversToRecheck(request, cluster, clusterId).map((user) => admitApprover(context, cluster, user)),
      ]);
      const doubt = approvalDoubt(request, cluster, clusterId, requester, approvers);
      return doubt ? [[clusterId, doubt] as const] : [];
    },
  );
  return new Map((await Promise.all(doubts)).flat());
}

export async function observeRequest(context: Context, request: Request, lease: string): Promise<Observed> {
  const now = context.clock.now();
  const changes = dueChanges(request, lease, now);
  const orders = changes.map((change) => ({
    change,
    needs: readsOf(request, change, clusterOf(context.config, change), now),
  }));
  const beginning = orders.flatMap(({ change, needs }) => (needs.isBeginning ? change : []));
  const locked = changes.filter(holdsLock);
  const [observations, approvalDoubts, emergencyUse, schedules, sleeps] = await Promise.all([
    observeChanges(context, request, orders, now),
    loadApprovalDoubts(context, request, beginning),
    beginning.length ? loadEmergencyUse(context, request) : new Map(),
    loadSchedules(context, request, beginning),
    loadSleeps(
      context,
      beginning.map(({ clusterId }) => clusterId),
    ),
    Promise.all(locked.map(({ resource }) => migrateTimersOn(context, resource.id))),
  ]);
  // The freezes are read last, so that one which began during the other reads still stops the write.
  return {
    observations,
    approvalDoubts,
    emergencyUse,
    schedules,
    sleeps,
    freezes: locked.length ? await loadFreezes(context) : [],
  };
}
