// Which buttons a card has after its approval.

import { changedFields } from '../plan.ts';
import { type Change, canStop, isUnderWay, outcomeOf, pendingRestoresOf, planOf } from '../request/change.ts';
import type { Request } from '../request/request.ts';
import { entriesOf, type Field, fieldsOf, isBound } from '../sizes.ts';
import { isUndoable } from './undo.ts';

export type LaterButton = 'stop' | 'undo' | 'extend' | 'reapply';

/** Someone else has overwritten every value that the change set, which leaves nothing to undo or extend. */
const isAllLost = (change: Change) =>
  change.changedSince !== undefined &&
  changedFields(planOf(change)).every((field) => change.changedSince?.lost[field] !== undefined);

/** An undo leaves a raised desired to the autoscaler, so a change that did nothing else has no way back. */
const hasWayBack = (change: Change) =>
  planOf(change).removed > 0 ||
  entriesOf(change.replaced ?? {}).some(([field, { timed }]) => isBound(field) || timed.length > 0);

/** A loss that the thread heard of while capacity was being counted. That reply had no Reapply button, and no second one comes. */
export function wasReportedEarly(change: Change, field: Field): boolean {
  const differed = outcomeOf(change)?.differed;
  return differed !== undefined && differed[field] !== planOf(change).after[field];
}

export function laterButtonsOf({ changes }: Request): LaterButton[] {
  if (changes.some(canStop)) return ['stop'];
  if (changes.some(isUnderWay)) return [];
  const holding = changes.filter((change) => !isAllLost(change));
  const undoable = holding.filter((change) => isUndoable(change) && change.restore?.pending.length !== 0);
  const offered: Record<Exclude<LaterButton, 'stop'>, boolean> = {
    undo: undoable.some(hasWayBack) && !undoable.some(({ isUndoBarred }) => isUndoBarred),
    extend: holding.some((change) => pendingRestoresOf(change).length),
    reapply: changes.some((change) =>
      fieldsOf(change.changedSince?.lost ?? {}).some((field) => wasReportedEarly(change, field)),
    ),
  };
  return (['undo', 'extend', 'reapply'] as const).filter((button) => offered[button]);
}
