// When a change ends, its resource's timeline learns of it. That happens in the commit that frees the lock, so no
// other change can come in between.

import { readsKubernetes } from '../cluster/cluster.ts';
import { driverOf } from '../drivers/drivers.ts';
import { MINUTE } from '../duration.ts';
import { title } from '../names.ts';
import { say } from '../phrase.ts';
import { changedBounds, type Plan, raisedFields } from '../plan.ts';
import { timerEffectsOf } from '../preview/timer-effects.ts';
import { type Change, clusterOf, isUnderWay, outcomeOf } from '../request/change.ts';
import { cardOf, changeTo, linkTo, type Request } from '../request/request.ts';
import { endAfter } from '../request/timing.ts';
import { forEachChange, ofChange } from '../request/transition.ts';
import { isApplied, mayHaveLanded, type Outcome } from '../resource/outcome.ts';
import { closeRestores, describeRestores, markReported, newRestore } from '../restore/restore.ts';
import type { TimelineEffect } from '../restore/try.ts';
import { type Field, type FieldValues, fieldsOf, isBound, pickFields } from '../sizes.ts';
import { kindOf } from '../steps/steps.ts';
import { isSameRestore, type PendingRestore, pendingRestores } from '../timeline/timeline.ts';
import { sequence, type Transition } from '../transition.ts';
import { type Effect, type StoredInput, tracksOf } from './input.ts';

/** The autoscaler reads its groups' bounds about once a minute. */
const TIME_TO_NOTICE = 3 * MINUTE;

/** The asked values, without those that the change stopped short of. A start keeps all, since it also holds those that were met. */
function carriedOut({ asked, start }: Change, { kind }: Outcome, { after, removed }: Plan): FieldValues {
  const isReached = (field: Field) =>
    start || asked[field] === after[field] || (!isBound(field) && (kind !== 'partial' || removed > 0));
  return pickFields(asked, fieldsOf(asked).filter(isReached));
}

function recordInTimeline(
  request: Request,
  change: Change,
  input: StoredInput,
): Transition<Change, TimelineEffect> | undefined {
  const { resource, asked, start, putsBack, steps } = change;
  const { config, now } = input;
  const outcome = outcomeOf(change);
  if (!outcome?.plan || !mayHaveLanded(outcome)) return undefined;

  const plan = {
    ...outcome.plan,
    after: Object.assign(
      {},
      outcome.plan.after,
      ...steps.map((step) => kindOf(step).unconfirmed?.(step, outcome.plan?.after ?? {})),
    ),
  };
  const until = endAfter(request, now);
  const isUnsure = outcome.kind === 'unknown';
  const { tracks, replaced, restores } = timerEffectsOf(resource, tracksOf(input, change), {
    ...{ by: linkTo(request), plan, until, putsBack, isUnsure, now },
    asked: carriedOut(change, outcome, outcome.plan),
    start: start && { asked, directions: start.directions },
  });
  const onlyRaised = !restores.length && !isUnsure && raisedFields(plan).some((field) => !isBound(field));
  const checksAutoscaler =
    isApplied(outcome) &&
    driverOf(resource).unseenBounds &&
    changedBounds(plan).length > 0 &&
    readsKubernetes(clusterOf(config, change));
  const lastEnd = Math.max(...restores.map(({ at }) => at));
  return {
    state: {
      ...change,
      replaced,
      restore: restores.length ? newRestore(restores, now) : undefined,
      timeUpAt: onlyRaised ? until : undefined,
      autoscalerCheckAt: checksAutoscaler ? now + TIME_TO_NOTICE : undefined,
    },
    events: restores.length
      ? [
          {
            event: 'restore_scheduled',
            restore: true,
            until: new Date(lastEnd).toISOString(),
            detail: describeRestores(restores, resource),
          },
        ]
      : [],
    effects: [
      {
        kind: 'timeline',
        resource,
        tracks,
        cause: until !== undefined || restores.length ? 'timed-change' : 'lasting-change',
      },
    ],
  };
}

/** Runs a decision on each change of a request, and records in the timeline each change that it ends. */
export const updateChanges = (
  request: Request,
  input: StoredInput,
  decide: (change: Change, request: Request) => Transition<Change, Effect> | undefined | false,
) =>
  forEachChange<Effect>(request, (change, latest) => {
    const next = decide(change, latest);
    return (
      next &&
      sequence<Change, Effect>(
        change,
        () => next,
        (after) => isUnderWay(change) && recordInTimeline(latest, after, input),
      )
    );
  });

/** Brings a request's copy of its restores up to date after `by` has edited the timeline, and tells its thread what it lost. */
export function onTimelineChanged(
  request: Request,
  { resource, tracks, cause }: TimelineEffect,
  by: Request,
  now: number,
): Transition<Request> | undefined {
  const change = changeTo(request, resource.id);
  if (!change) return undefined;
  const restore = change.restore ?? newRestore([], now);
  const earlierOf = (one: PendingRestore) => restore.pending.find((old) => isSameRestore(old, one));
  const pending = pendingRestores(tracks, request.id).map((one) => ({ ...earlierOf(one), ...one }));
  if (JSON.stringify(pending) === JSON.stringify(restore.pending)) return undefined;

  const lost = restore.pending.filter((old) => !pending.some((one) => isSameRestore(old, one)));
  const limited = pending.filter((one) => one.value !== (earlierOf(one) ?? one).value);
  const { state, events } = closeRestores(
    { ...restore, pending },
    lost.map((one) => ({ restore: one, outcome: 'superseded' })),
  );
  const name = title(resource);
  const effects = [
    lost.length &&
      (cause === 'lasting-change'
        ? `cancelled this timer, so ${name} will not go back to ${describeRestores(lost, resource)}`
        : `took over the timer that was to put ${name} back to ${describeRestores(lost, resource)}`),
    limited.length &&
      `changed what this timer puts ${name} back to, which is now ${describeRestores(limited, resource)}`,
  ].filter(Boolean);
  const text = say`A later request by ${{ person: by.requester }} ${effects.join(', and ')}: ${cardOf(by)}`;
  return ofChange(request, {
    state: { ...change, restore: markReported(state) },
    events,
    notices: effects.length && cause !== 'restore' ? [{ code: 'superseded', text, mention: [request.requester] }] : [],
  });
}
