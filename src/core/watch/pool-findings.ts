// What an alert says of a NodePool. A pool gets an alert only for the pods that wait for it.

import { describePoolNeed, raiseForPool } from '../buttons/raise-pool.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { NODE_POOL } from '../kubernetes/labels.ts';
import { title } from '../names.ts';
import type { Pool } from '../node-pool/pool.ts';
import { POOL_ID_PREFIX, usageAgainstLimits } from '../node-pool/pool.ts';
import { notReadyWarning } from '../node-pool/warnings.ts';
import { say } from '../phrase.ts';
import { clamp } from '../sizes.ts';
import type { Demand, PoolDemand, WaitingWorkload } from '../workloads/demand.ts';
import { demandForPool } from '../workloads/demand.ts';
import { endFinding, followedWorkloads, seenSince } from './finding.ts';
import type { PolledGroups } from './snapshot.ts';
import type { Advice } from './waiting-pods.ts';
import { describeElsewhere, describePending } from './waiting-pods.ts';
import type { AlertFinding, Watch } from './watch.ts';
import { isAlertable } from './watch.ts';

type Input = { cluster: Cluster; polled: PolledGroups; onsets: Watch['onsets']; afterMs: number };

/** Undefined unless this poll listed the pools. */
const poolsIn = ({ kubernetes }: PolledGroups) => (kubernetes?.kind === 'workloads' ? kubernetes.pools : undefined);

const demandIn = ({ kubernetes }: PolledGroups) => (kubernetes?.kind === 'workloads' ? kubernetes.demand : undefined);

/** Since when pods have waited for each pool, by its id. While the pools cannot be listed, the times stay as they were. */
export function poolOnsets({ onsets }: Watch, cluster: Cluster, polled: PolledGroups): Watch['onsets'] {
  const { at, kubernetes } = polled;
  if (kubernetes && !poolsIn(polled))
    return Object.fromEntries(Object.entries(onsets).filter(([key]) => key.startsWith(POOL_ID_PREFIX)));
  const needs = demandIn(polled)?.poolNeeds.filter(({ pool }) => isAlertable(cluster, pool.ref)) ?? [];
  return Object.fromEntries(
    needs.map(({ pool: { ref }, unservedSince = at }) => [
      ref.id,
      { pods: clamp(unservedSince, onsets[ref.id]?.pods ?? at, at) },
    ]),
  );
}

function adviceFor(cluster: Cluster, need: PoolDemand, isCut: boolean): Advice {
  const { pool, isAtLimit } = need;
  const notReady = notReadyWarning(pool);
  if (notReady) return { details: [notReady.text] };
  if (!isAtLimit)
    return {
      details: [
        say`Its limits leave room for a node, so they wait for Karpenter. To see whether its launches fail: ${{ literal: `kubectl describe nodeclaims -l ${NODE_POOL}=${pool.ref.name}` }}`,
      ],
    };
  const { raise, why } = raiseForPool(cluster, need, isCut);
  return { details: [say`They need ${describePoolNeed(need)}.`, ...(why ? [why] : [])], raise };
}

/** Once an alert names pods, it follows them until they no longer wait, whichever pool or group they would now go to. */
function findingOf({ cluster }: Input, pool: Pool, demand: Demand, since: number, open?: AlertFinding) {
  const need = demandForPool(demand, pool);
  const isOwn = (one: WaitingWorkload) => need?.workloads.includes(one.name) && one.pools.includes(need.pool);
  const waiting = demand.waiting.filter(
    (one) => isOwn(one) || (open?.workloads?.includes(one.name) && !one.isPlaceholder),
  );
  if (!waiting.length) return demand.isCut ? open : undefined;
  const { ref } = pool;
  const advice = need ? adviceFor(cluster, need, demand.isCut) : { details: [describeElsewhere(waiting, demand)] };
  return {
    group: ref,
    since,
    trouble: need?.isAtLimit ? 'at its limit' : 'pods waiting',
    headline: need?.isAtLimit
      ? say`${title(ref)} is at its limit: ${usageAgainstLimits(pool).join(', ')}.`
      : say`Pods are waiting for ${title(ref)}.`,
    details: [describePending(waiting, demand), ...advice.details, seenSince(ref, since)],
    raise: advice.raise,
    workloads: followedWorkloads(waiting.map(({ name }) => name)),
  } satisfies AlertFinding;
}

/** The findings that begin with this poll. `open` has the ids of the pools that have one already. */
export function newPoolFindings(input: Input, open: string[]): AlertFinding[] {
  const { polled, onsets, afterMs } = input;
  const demand = demandIn(polled);
  return (poolsIn(polled) ?? []).flatMap((pool) => {
    const since = onsets[pool.ref.id]?.pods;
    const hasLasted = since !== undefined && polled.at - since >= afterMs;
    return (demand && hasLasted && !open.includes(pool.ref.id) && findingOf(input, pool, demand, since)) || [];
  });
}

export function revisePoolFinding(finding: AlertFinding, input: Input): AlertFinding {
  const { polled } = input;
  const [pools, demand] = [poolsIn(polled), demandIn(polled)];
  if (!pools || !demand) return { ...finding, isKubernetesUnread: true };
  const pool = pools.find(({ ref }) => ref.id === finding.group.id);
  if (!pool) return endFinding(finding, 'gone', polled.at);
  return findingOf(input, pool, demand, finding.since, finding) ?? endFinding(finding, pool.sizes, polled.at);
}
