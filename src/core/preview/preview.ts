// Plans one resource's change as its card shows it. The same function plans it again just before the write.
import { type Cluster, clusterIdOf } from '../cluster/cluster.ts';
import type { CommandOptions } from '../command/command.ts';
import { driverOf } from '../drivers/drivers.ts';
import type { PreviewContext } from '../node-group/warnings.ts';
import type { Message, Refused } from '../phrase.ts';
import type { Change } from '../request/change.ts';
import { endAfter, isTimed, startTimeOf, type Timing } from '../request/timing.ts';
import type { Resource } from '../resource/resource.ts';
import { type FieldValues, fieldsOf } from '../sizes.ts';
import { writeStep } from '../steps/write-step.ts';
import { newLastingBounds, type TimelineChange } from '../timeline/add-change.ts';
import type { RequestLink, Tracks } from '../timeline/timeline.ts';
import { timerEffectsOf } from './timer-effects.ts';

export type ChangeInput = {
  cluster: Cluster;
  resource: Resource;
  asked: FieldValues;
  /** The resource's timeline. */
  tracks: Tracks;
  timing: Timing;
  previewContext: PreviewContext;
  extras: CommandOptions;
  putsBack?: Tracks;
  /** For a change with a start time. `asked` then has only the values that are not met yet. */
  start?: TimelineChange['start'];
  /** The change is worth making even if it moves no size and no timer. */
  isWanted?: boolean;
};

export type Previewed = { kind: 'change'; change: Change } | { kind: 'unchanged' } | Refused;

/** A second plan. `fresh` is the change as it is planned now. With `revise`, its card no longer holds, for that reason. */
export type Replanned = { kind: 'planned'; fresh: Change; revise?: Message };

/** Stands in for a request that has no id or card yet. */
export const UNSAVED_REQUEST: RequestLink = { id: '', requester: '', card: { channel: '' } };

export function previewChange(input: ChangeInput, now: number): Previewed {
  const { cluster, resource, asked, tracks, previewContext, extras, start } = input;
  const driver = driverOf(resource.ref);
  const planned = driver.plan(resource, asked, tracks);
  if (planned.kind === 'refused') return planned;

  const { plan } = planned;
  const putsBack = fieldsOf(input.putsBack ?? {}).length ? input.putsBack : undefined;
  const at = Math.max(startTimeOf(input) ?? now, now);
  const change = {
    by: UNSAVED_REQUEST,
    asked: start?.asked ?? asked,
    plan,
    until: endAfter(input, at),
    start,
    putsBack,
    now: at,
  };
  const { tracks: tracksAfter, replaced, superseded, restores } = timerEffectsOf(resource.ref, tracks, change);
  // Asking for the same sizes again is still a change if it moves or cancels a timer.
  if (planned.kind === 'unchanged' && !fieldsOf(replaced).length && !input.isWanted) return { kind: 'unchanged' };

  const review = driver.review({
    cluster,
    resource,
    plan,
    previewContext,
    extras,
    isTimed: isTimed(input),
    newBounds: newLastingBounds(replaced, tracksAfter),
  });
  if ('refusal' in review) return review;
  return {
    kind: 'change',
    change: {
      ...review,
      resource: resource.ref,
      clusterId: clusterIdOf(cluster),
      asked,
      preview: plan,
      previewedAt: now,
      previewContext,
      supersededRestores: superseded,
      promisedRestores: restores,
      putsBack,
      steps: [writeStep(asked)],
      progress: { state: 'proposed' },
      sentNotices: [],
    },
  };
}
