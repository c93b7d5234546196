// The history command.

import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { formatCommand, type Target } from '../../core/command/command.ts';
import type { Refused } from '../../core/phrase.ts';
import type { Request } from '../../core/request/request.ts';
import type { Sleep } from '../../core/sleep/sleep.ts';
import { resolveClusters } from '../../core/target/clusters.ts';
import { loadAll } from '../engine/kind.ts';
import { findBothKinds } from '../groups/find-resources.ts';
import type { Context } from '../ports.ts';
import { indexes } from '../records/keys.ts';
import { REQUESTS } from '../records/requests.ts';
import { listSleeps } from '../records/sleeps.ts';

const SHOWN = 10;

/** `scopes` are what was asked about: whole clusters, or groups of them. */
export type History = {
  kind: 'history';
  subject?: string;
  requests: Request[];
  sleeps: Sleep[];
  scopes?: { clusterId: string; name?: string }[];
};

async function latestOf(context: Context, names: string[]): Promise<Request[]> {
  const entries = (await Promise.all(names.map((index) => context.store.latest(index, SHOWN)))).flat();
  const newest = [...new Map(entries.map((entry) => [entry.member, entry])).values()].sort((a, b) => b.score - a.score);
  return loadAll(context, REQUESTS, newest.slice(0, SHOWN));
}

export async function history(context: Context, target?: Target): Promise<History | Refused> {
  if (!target)
    return {
      kind: 'history',
      requests: await latestOf(context, [indexes.history()]),
      sleeps: await listSleeps(context),
    };
  const retype = (other: Target) => formatCommand('history', other);
  const resolved = resolveClusters(context.config, target, retype);
  if (resolved.kind === 'refused') return resolved;
  const { clusters } = resolved;

  const found = target.names.length ? await findBothKinds(context, clusters, target, retype) : undefined;
  // A group that AWS no longer lists still has a history under its full name.
  const scopes =
    found?.kind === 'members'
      ? found.members.map(({ cluster, locator }) => ({ clusterId: clusterIdOf(cluster), name: locator.name }))
      : clusters.flatMap((cluster) =>
          (found ? target.names : [undefined]).map((name) => ({ clusterId: clusterIdOf(cluster), name })),
        );
  const requests = await latestOf(
    context,
    scopes.map(({ clusterId, name }) => indexes.history(clusterId, name)),
  );
  if (found?.kind === 'refused' && !requests.length) return found;
  const where = clusters.length === 1 ? clusters[0]?.alias : target.cluster;
  const subject = [where, target.names.join()].filter(Boolean).join('/');
  return { kind: 'history', subject, requests, scopes, sleeps: await listSleeps(context, clusters) };
}
