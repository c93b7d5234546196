// Plans one group's change as its card shows it, the first time and for each revision.
import { readyAt } from '../attempt/attempt.ts';
import { type Cluster, clusterIdOf } from '../cluster/cluster.ts';
import { allowsUndo, maxGroupSizeOf, planRefusal } from '../cluster/policy.ts';
import type { Extras } from '../command/command.ts';
import type { Group } from '../node-group/group.ts';
import { linesToCommit } from '../node-group/owner.ts';
import { type PreviewContext, warningsFor } from '../node-group/warnings.ts';
import type { Refused } from '../phrase.ts';
import { changedBounds, planChange } from '../plan.ts';
import { type Owed, touched } from '../restore/plan.ts';
import { clamp, type Sizes } from '../sizes.ts';
import type { Change } from './request.ts';

export type Wish = {
  cluster: Cluster;
  group: Group;
  asked: Partial<Sizes>;
  /** What other requests owe on the group. */
  waiting: Owed[];
  surroundings: PreviewContext;
  timed: boolean;
  extras: Extras;
  revives?: Owed[];
};
export type Previewed = { kind: 'change'; change: Change } | { kind: 'unchanged' } | Refused;

/** With `matters` it is a change even if it moves no size and no restore. */
export function previewChange(wish: Wish, now: number, matters = false): Previewed {
  const { cluster, group, asked, surroundings, timed, extras, revives } = wish;
  const planned = planChange(group, asked);
  if (planned.kind === 'refused') return planned;

  const { plan } = planned;
  const touches = touched(wish.waiting, { asked, plan, timed, revives });
  // The same sizes again still move or cancel a restore that is waiting.
  const retimes = touches.some(({ field, held }) => field === 'desired' || held.includes(plan.before[field]));
  if (planned.kind === 'unchanged' && !retimes && !revives?.length && !matters) return { kind: 'unchanged' };

  const refusal = planRefusal(cluster, group, plan, timed);
  if (refusal) return { kind: 'refused', refusal };

  const { desired } = group.sizes;
  const hasWayBack = changedBounds(plan).length > 0 || plan.removed > 0 || touches.length > 0;
  const isLasting = !timed && !revives?.length;
  const change: Change = {
    group: group.ref,
    place: clusterIdOf(cluster),
    asked,
    preview: plan,
    notStarted: clamp(desired - (group.capacity?.started ?? desired), 0, plan.removed),
    surroundings,
    warnings: warningsFor({ cluster, group, previewContext: surroundings, plan, timed: !isLasting, extras }),
    touches,
    revives: revives?.length ? revives : undefined,
    isIrreversible: !hasWayBack || undefined,
    isUndoBarred: !allowsUndo(cluster, group, plan) || undefined,
    isOverCeiling: (timed && desired > maxGroupSizeOf(cluster, group)) || undefined,
    keepsake: isLasting ? linesToCommit(cluster, group, plan) : undefined,
    attempt: readyAt(now),
    told: [],
  };
  return { kind: 'change', change };
}
