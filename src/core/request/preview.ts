// Plans one group's change as its card shows it, the first time and for each revision.
import { readyAt } from '../attempt/attempt.ts';
import { type Cluster, placeOf } from '../cluster.ts';
import type { Extras } from '../command/command.ts';
import type { Group } from '../group.ts';
import { keepsakeOf } from '../owner.ts';
import type { Refused } from '../phrase.ts';
import { changedBounds, planChange } from '../plan.ts';
import { allowsUndo, ceilingOf, planRefusal } from '../policy.ts';
import { type Owed, touched } from '../restore/plan.ts';
import { clamp, type Sizes } from '../sizes.ts';
import { type Surroundings, warningsFor } from '../warnings.ts';
import type { Change } from './request.ts';

export type Wish = {
  cluster: Cluster;
  group: Group;
  asked: Partial<Sizes>;
  /** What other requests owe on the group. */
  waiting: Owed[];
  surroundings: Surroundings;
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
    place: placeOf(cluster),
    asked,
    preview: plan,
    notStarted: clamp(desired - (group.capacity?.started ?? desired), 0, plan.removed),
    surroundings,
    warnings: warningsFor({ cluster, group, around: surroundings, plan, timed: !isLasting, extras }),
    touches,
    revives: revives?.length ? revives : undefined,
    isIrreversible: !hasWayBack || undefined,
    isUndoBarred: !allowsUndo(cluster, group, plan) || undefined,
    isOverCeiling: (timed && desired > ceilingOf(cluster, group)) || undefined,
    keepsake: isLasting ? keepsakeOf(cluster, group, plan) : undefined,
    attempt: readyAt(now),
    told: [],
  };
  return { kind: 'change', change };
}
