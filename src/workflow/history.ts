// Lists of past and open requests: the history command and the App Home.
import { clusterOf, placeOf, resolveCluster } from '../core/cluster.ts';
import { formatCommand, type Target } from '../core/command/command.ts';
import type { Refused } from '../core/phrase.ts';
import { approvedAt, type Request } from '../core/request/request.ts';
import { indexes } from './keys.ts';
import { findGroups } from './lookup.ts';
import type { Context } from './ports.ts';
import { loadIndex } from './records.ts';
import { admitApprover } from './roles.ts';

const SHOWN = 10;
const MOST_OPEN = 200;

/** `groupNames` is set when only some groups were asked about. */
export type History = { kind: 'history'; scope?: string; requests: Request[]; groupNames?: string[] };

export async function history(context: Context, target?: Target): Promise<History | Refused> {
  if (!target) return { kind: 'history', requests: await loadIndex(context, indexes.history(), SHOWN) };
  const resolved = resolveCluster(context.config, target);
  if (resolved.kind === 'refused') return resolved;
  const { cluster } = resolved;
  const place = placeOf(cluster);
  if (!target.names.length)
    return { kind: 'history', scope: cluster.alias, requests: await loadIndex(context, indexes.history(place), SHOWN) };

  const found = await findGroups(context, cluster, target.names, (names) =>
    formatCommand('history', { ...target, names }),
  );
  // A group that AWS no longer lists still has a history under its full name.
  const groupNames = found.kind === 'groups' ? found.groups.map(({ name }) => name) : target.names;
  const lists = await Promise.all(groupNames.map((name) => loadIndex(context, indexes.history(place, name), SHOWN)));
  const requests = [...new Map(lists.flat().map((request) => [request.id, request])).values()];
  if (found.kind === 'refused' && !requests.length) return found;
  requests.sort((a, b) => approvedAt(b) - approvedAt(a));
  return {
    kind: 'history',
    scope: `${cluster.alias}/${target.names.join()}`,
    requests: requests.slice(0, SHOWN),
    groupNames,
  };
}

export type Home = { awaiting: Request[]; mine: Request[] };

export async function home(context: Context, user: string): Promise<Home> {
  const [open, mine] = await Promise.all([
    loadIndex(context, indexes.open(), MOST_OPEN),
    loadIndex(context, indexes.by(user), SHOWN),
  ]);
  const awaitsUser = async (request: Request) => {
    if (request.terms.needs === 0) return request.requester === user;
    const cluster = clusterOf(context.config, request);
    if (!cluster || request.requester === user || request.approvals.some((approval) => approval.user === user))
      return false;
    return (await admitApprover(context, cluster, user)).kind === 'admitted';
  };
  const verdicts = await Promise.all(open.map(awaitsUser));
  return { awaiting: open.filter((_, index) => verdicts[index]), mine };
}
