// An approval covers the timer that the card showed: when the change ends, and the values that it goes back to.

import { title } from '../names.ts';
import { type Message, type Phrase, say } from '../phrase.ts';
import type { Change } from '../request/change.ts';
import type { Request } from '../request/request.ts';
import { endAfter, hasStartTime } from '../request/timing.ts';
import { describeRestores } from '../restore/restore.ts';
import { isBound } from '../sizes.ts';
import { isSameRestore, type PendingRestore } from '../timeline/timeline.ts';

/** Desired is left out where the autoscaler alone could have changed its value. */
const ofBounds = (restores: PendingRestore[]) => restores.filter(({ field }) => isBound(field));

const listed = (restores: PendingRestore[]) =>
  restores
    .map(({ field, value, at }) => `${field}=${value}@${at}`)
    .sort()
    .join();

const lastEnd = (restores: PendingRestore[]) => Math.max(...restores.map(({ at }) => at));

const valuesChanged = ({ promisedRestores: shown, resource }: Change, { promisedRestores: fresh }: Change) =>
  say`This would now go back to ${describeRestores(fresh, resource) || 'no earlier size'}, where the card showed ${describeRestores(shown, resource) || 'none'}.`;

function changedEffect(request: Request, shown: Change, fresh: Change): Phrase | undefined {
  const ownEnd = endAfter(request, fresh.previewedAt);
  if (ownEnd === undefined) {
    const unseen = ofBounds(fresh.supersededRestores).filter(
      (one) => !shown.supersededRestores.some(({ field, value }) => field === one.field && value === one.value),
    );
    return unseen.length
      ? say`This would now cancel a timer that goes back to ${describeRestores(unseen, shown.resource)}.`
      : undefined;
  }
  if (describeRestores(shown.promisedRestores) !== describeRestores(fresh.promisedRestores))
    return valuesChanged(shown, fresh);
  // A duration runs from the write, so the change's own end moves on while the card is open.
  const expected = shown.promisedRestores.map((one) => ({ ...one, at: Math.max(one.at, ownEnd) }));
  const moved = fresh.promisedRestores.filter((one) => !expected.some((other) => isSameRestore(one, other)));
  if (!moved.length) return undefined;
  const before = expected.filter(({ field }) => moved.some((one) => one.field === field));
  return say`This would now last until ${{ time: lastEnd(moved) }}, not ${{ time: Math.max(lastEnd(before), ownEnd) }}.`;
}

/** Why the card's timer is not the one that `fresh`, the second plan, would set. A start takes over no timer, and gets no revision. */
export function timerDifference(request: Request, shown: Change, fresh: Change): Message | undefined {
  if (hasStartTime(request) || listed(shown.supersededRestores) === listed(fresh.supersededRestores)) return undefined;
  const effect = changedEffect(request, shown, fresh);
  return (
    effect && {
      code: 'timer-moved',
      text: say`Another timer on ${title(shown.resource)} has changed since the preview. ${effect}`,
    }
  );
}

/** The same for a change with a start time, at its last approval. Its end is its own, so only the values can differ. */
export function startTimerDifference(shown: Change, fresh: Change): Phrase | undefined {
  const differs = ofBounds(fresh.promisedRestores).some((one) =>
    shown.promisedRestores.some(({ field, value }) => field === one.field && value !== one.value),
  );
  return differs
    ? say`Another request has changed ${title(shown.resource)} since the preview. ${valuesChanged(shown, fresh)}`
    : undefined;
}
