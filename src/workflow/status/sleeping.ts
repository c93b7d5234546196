// A sleeping group is no trouble, and nor are the pods that wait while their cluster sleeps.
import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import { sleepingAsgs } from '../../core/sleep/refusal.ts';
import type { KubernetesStatus } from './pods.ts';
import { type PoolRow, sortPoolRows } from './pools.ts';
import { type StatusRow, sortRows } from './rows.ts';
import type { FleetStatus, Status } from './status.ts';

function asleepIn({ pending }: Status, cluster: Cluster): string[] {
  return sleepingAsgs(pending?.sleeps.filter(({ clusterId }) => clusterId === clusterIdOf(cluster)) ?? []);
}

function marked(status: Status, row: StatusRow): StatusRow {
  const asleep = asleepIn(status, row.cluster);
  return asleep.length ? { ...row, isAsleep: asleep.includes(row.locator.asgName ?? ''), waitingPods: 0 } : row;
}

const withoutPoolNeeds = (status: Status, pools: PoolRow[]) =>
  pools.map((row) => (asleepIn(status, row.cluster).length ? { ...row, need: undefined } : row));

/** The Pending pods are still listed, but nothing is said to need more room for them. */
const withoutNeeds = (kubernetes: KubernetesStatus): KubernetesStatus => ({
  ...kubernetes,
  demand: { ...kubernetes.demand, needs: [], poolNeeds: [] },
  raises: [],
});

export function withSleepingClusters(status: FleetStatus): FleetStatus {
  const clusters = status.clusters.map((one) =>
    asleepIn(status, one.cluster).length
      ? {
          ...one,
          rows: one.rows.map((row) => marked(status, row)),
          pools: one.pools && withoutPoolNeeds(status, one.pools),
          unplacedPods: 0,
          isCut: false,
        }
      : one,
  );
  return { ...status, clusters };
}

export function withSleepingGroups(status: Exclude<Status, FleetStatus>): Status {
  if (!sleepingAsgs(status.pending?.sleeps ?? []).length) return status;
  const kubernetes = status.kubernetes?.kind === 'read' ? withoutNeeds(status.kubernetes) : status.kubernetes;
  const pools = status.pools && sortPoolRows(withoutPoolNeeds(status, status.pools));
  if (status.kind === 'group') return { ...status, kubernetes, pools, row: marked(status, status.row) };
  const rows = sortRows([...status.rows, ...status.others].map((row) => marked(status, row)));
  return {
    ...status,
    kubernetes,
    pools,
    rows: rows.slice(0, status.rows.length),
    others: rows.slice(status.rows.length),
  };
}
