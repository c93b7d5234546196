// What the Raise button asks for, on an alert or a status.
import type { Cluster } from '../cluster/cluster.ts';
import { maxGroupSizeOf } from '../cluster/policy.ts';
import { LIMITS } from '../command/command.ts';
import { SECOND } from '../duration.ts';
import type { Need } from '../kubernetes/demand.ts';
import type { Group } from '../node-group/group.ts';
import { clip, listSome } from '../phrase.ts';
import type { Request } from '../request/request.ts';
import { plural } from '../sizes.ts';
import { lengthToRepeat } from './extend.ts';

/** `max` is fixed when the button is made, so that a second click raises no further. `why` serves as the reason. */
export type Raise = { cluster: string; group: string; label: string; max: number; why: string };

/** Up by a quarter and by 2 at least, or to what pods need; within the ceiling. Undefined where there is no room for it. */
export function raiseOf(cluster: Cluster, group: Group, why: string, needed?: number): Raise | undefined {
  const { ref, sizes, smallestWeight } = group;
  const wanted = needed ?? sizes.max + Math.max(Math.ceil(sizes.max / 4), 2 * smallestWeight);
  const max = Math.min(wanted, maxGroupSizeOf(cluster, group), ref.unit === 'nodes' ? LIMITS.nodes : LIMITS.size);
  if (max <= sizes.max || cluster.policy.readOnly) return undefined;
  return { cluster: cluster.alias, group: ref.name, label: ref.label, max, why };
}

/** A raise must not make a timed max permanent: it ends when that does, or if that is past, lasts as long again. */
export function timerForRaise(
  debtors: Request[],
  groupName: string,
  place: string,
  now: number,
): { forMs?: number; endsAt?: number } {
  const [last] = debtors
    .flatMap((request) =>
      request.changes
        .filter((change) => change.group.name === groupName && change.place === place)
        .flatMap(({ restore }) => restore?.owed.filter(({ field }) => field === 'max') ?? [])
        .map(({ at }) => ({ request, at })),
    )
    .sort((a, b) => b.at - a.at);
  if (!last) return {};
  if (last.at > now) return { forMs: Math.ceil((last.at - now) / SECOND) * SECOND, endsAt: last.at };
  return { forMs: lengthToRepeat(last.request, last.at) };
}

export const raiseForPods = (cluster: Cluster, { group, pods, workloads, raiseTo, isHeldByMax }: Need) =>
  isHeldByMax
    ? raiseOf(cluster, group, clip(`${plural(pods, 'pod')} Pending: ${listSome(workloads, 3)}`, 200), raiseTo)
    : undefined;
