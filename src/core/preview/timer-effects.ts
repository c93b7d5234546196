import { driverOf } from '../drivers/drivers.ts';
import type { ResourceRef } from '../resource/resource.ts';
import { type FieldValues, fieldsOf, isBound, pickFields } from '../sizes.ts';
import { addChange, type TimelineChange } from '../timeline/add-change.ts';
import {
  isSameRestore,
  type PendingRestore,
  pendingRestores,
  requestsWithTimers,
  type Tracks,
} from '../timeline/timeline.ts';

export type TimerEffects = {
  tracks: Tracks;
  replaced: Tracks;
  /** The restores of other requests that are taken over or cancelled. */
  superseded: PendingRestore[];
  /** The change's own restores. */
  restores: PendingRestore[];
};

/** What a change does to a resource's timers. The card shows this beforehand, and the same rule is applied afterwards. */
export function timerEffectsOf(
  resource: ResourceRef,
  before: Tracks,
  change: Omit<TimelineChange, 'named'> & { asked: FieldValues },
): TimerEffects {
  const { asked, plan, until, putsBack = {}, by } = change;
  const lasting =
    until === undefined
      ? pickFields(
          asked,
          fieldsOf(asked).filter((field) => !putsBack[field]),
        )
      : {};
  const blocked = pendingRestores(before).filter((restore) =>
    driverOf(resource).blocksRestore({ asked, lasting, plan }, restore),
  );
  const named = [
    ...fieldsOf(asked),
    ...fieldsOf(putsBack).filter((field) => !isBound(field)),
    ...blocked.map(({ field }) => field),
  ];
  const { tracks, replaced } = addChange(before, { ...change, named });
  const superseded = [...new Set(requestsWithTimers(before))].flatMap((request) => {
    const kept = pendingRestores(tracks, request);
    return pendingRestores(before, request).filter((restore) => !kept.some((other) => isSameRestore(restore, other)));
  });
  return { tracks, replaced, superseded, restores: pendingRestores(tracks, by.id) };
}
