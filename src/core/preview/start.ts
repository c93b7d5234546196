// A change with a start time. It is planned against the values that are expected at its start. Nobody need be awake
// then, so it gets no revision. Each asked value keeps its direction instead.

import { driverOf } from '../drivers/drivers.ts';
import { NEVER } from '../duration.ts';
import { title } from '../names.ts';
import { type Message, say } from '../phrase.ts';
import { fieldMovesOf } from '../plan.ts';
import { type Change, waitsFor } from '../request/change.ts';
import { approvedAt, changeTo, linkTo, type Request } from '../request/request.ts';
import { endAfter, startTimeOf } from '../request/timing.ts';
import type { ResourceRef } from '../resource/resource.ts';
import { dueFieldsOf } from '../restore/try.ts';
import { entriesOf, type FieldValues, fieldsOf, formatValue, isBound, pickFields, sizeOf } from '../sizes.ts';
import type { Directions } from '../timeline/add-change.ts';
import { withoutTimers, withRestoredValues } from '../timeline/end-timer.ts';
import { pendingRestores, requestsWithTimers, type Tracks, trackInForce } from '../timeline/timeline.ts';
import { type ChangeInput, type Previewed, previewChange } from './preview.ts';
import { timerEffectsOf } from './timer-effects.ts';

/** A resource's values and timeline at some moment. */
export type Expected = { values: FieldValues; tracks: Tracks };

/** A change that is approved and waits for its start. */
export type ApprovedStart = { request: Request; change: Change };

const startOrder = (a: Request, b: Request) =>
  (startTimeOf(a) ?? 0) - (startTimeOf(b) ?? 0) || approvedAt(a) - approvedAt(b);

export const awaitsStart = (request: Request, change: Change) =>
  request.state === 'scheduled' || waitsFor(change) === 'lock';

/** The approved starts on one resource, in the order in which they begin. */
export const startsOn = (requests: Request[], resourceId: string): ApprovedStart[] =>
  requests.toSorted(startOrder).flatMap((request) => {
    const change = changeTo(request, resourceId);
    return change && awaitsStart(request, change) ? [{ request, change }] : [];
  });

export const startsBefore = (starts: ApprovedStart[], later: Request) =>
  starts.filter(({ request }) => request.id !== later.id && startOrder(request, later) < 0);

const startsBy = (starts: ApprovedStart[], time: number) =>
  starts.filter(({ request }) => (startTimeOf(request) ?? 0) <= time);

/** A raise never lowers a value that is higher already, and a lowering never raises. */
function unmetValues(asked: FieldValues, directions: Directions, live: FieldValues): FieldValues {
  const moves = fieldMovesOf({ before: live, after: asked });
  const unmet = moves.filter(({ field, from, to }) => (directions[field] === 'raise' ? to > from : to < from));
  return pickFields(
    asked,
    unmet.map(({ field }) => field),
  );
}

/** What is still to be written at the start, or why the resource is left alone. */
export function askedAtStart(
  { asked, start, preview, resource }: Change,
  live: FieldValues,
): { asked: FieldValues } | { why: Message } {
  const directions = start?.directions ?? {};
  const unmet = unmetValues(asked, directions, live);
  const moved = fieldsOf(unmet).find(
    (field) => isBound(field) && directions[field] === 'lower' && live[field] !== preview.before[field],
  );
  if (!moved) return { asked: unmet };
  const text = say`${title(resource)}'s ${moved} is ${formatValue(moved, sizeOf(live, moved), resource)}, not the ${formatValue(moved, sizeOf(preview.before, moved), resource)} that the card showed, so I do not lower it.`;
  return { why: { code: 'moved', text } };
}

export const lowersAtStart = ({ start }: Change) => Object.values(start?.directions ?? {}).includes('lower');

/** Carries out the restores that are due by `time`. */
function afterRestores(resource: ResourceRef, { values, tracks }: Expected, time: number): Expected {
  const inForce: Tracks = Object.fromEntries(
    entriesOf(values).map(([field, value]) => [field, trackInForce(tracks, field, value)]),
  );
  const due = pendingRestores(inForce).filter(({ at }) => at <= time);
  const restored = driverOf(resource).afterRestore(
    values,
    Object.fromEntries(dueFieldsOf(due, inForce, time).map(({ field, value }) => [field, value])),
  );
  const fields = due.map(({ field }) => field);
  const written = withRestoredValues(inForce, pickFields(restored, fields), time);
  return {
    values: restored,
    tracks: requestsWithTimers(written).reduce((left, request) => withoutTimers(left, request, fields, time), written),
  };
}

function afterStart(earlier: Expected, { request, change }: ApprovedStart): Expected {
  const { resource, asked, start, preview } = change;
  const now = startTimeOf(request) ?? 0;
  const expected = afterRestores(resource, earlier, now);
  const unmet = askedAtStart(change, expected.values);
  const plan = 'asked' in unmet ? driverOf(resource).project(expected.values, unmet.asked) : undefined;
  if (!plan || !start || plan.removed > preview.removed) return expected;
  const timelineChange = {
    by: linkTo(request),
    asked,
    plan,
    until: endAfter(request, now),
    start: { asked, directions: start.directions },
    now,
  };
  return { values: plan.after, tracks: timerEffectsOf(resource, expected.tracks, timelineChange).tracks };
}

/** The values once all these starts have begun. */
export const afterStarts = (today: Expected, starts: ApprovedStart[]) => starts.reduce(afterStart, today);

/** A value's direction is measured against the value that is left once every timer has ended. */
export function planStart(
  resource: ResourceRef,
  today: Expected,
  earlier: ApprovedStart[],
  asked: FieldValues,
  startsAt: number,
) {
  const started = afterStarts(today, earlier);
  const expected = afterRestores(resource, started, startsAt);
  const moves = fieldMovesOf({
    before: pickFields(afterRestores(resource, started, NEVER).values, fieldsOf(asked)),
    after: asked,
  });
  const directions: Directions = Object.fromEntries(
    moves.map(({ field, from, to }) => [field, to < from ? 'lower' : 'raise']),
  );
  return {
    expected,
    directions,
    unmet: unmetValues(asked, directions, expected.values),
    differsFromLasting: moves.some(({ from, to }) => from !== to),
  };
}

export function previewStart(input: ChangeInput, starts: ApprovedStart[], startsAt: number, now: number): Previewed {
  const { resource, asked, tracks, previewContext } = input;
  const driver = driverOf(resource.ref);
  const earlier = startsBy(starts, startsAt);
  const { expected, directions, unmet, differsFromLasting } = planStart(
    resource.ref,
    { values: resource.sizes, tracks },
    earlier,
    asked,
    startsAt,
  );
  if (!fieldsOf(unmet).length && !differsFromLasting) return { kind: 'unchanged' };
  const then = { resource: driver.assume(resource, expected.values), tracks: expected.tracks };
  const previewed = previewChange(
    { ...input, ...then, asked: unmet, start: { asked, directions }, isWanted: true },
    now,
  );
  if (previewed.kind !== 'change') return previewed;
  const { change } = previewed;
  const warnings = [...driver.warningsForStart(resource, previewContext, change.preview), ...change.warnings];
  const start = { directions, live: resource.sizes, after: earlier.map(({ request }) => request.id) };
  return { kind: 'change', change: { ...change, asked, start, warnings } };
}

/** Today's values without a read: those from the preview, with whatever the bot has written since. */
export function knownValues({ start, preview, previewedAt }: Change, tracks: Tracks): Expected {
  const written = entriesOf(tracks).flatMap(([field, { lastWrite }]) =>
    lastWrite && lastWrite.at > previewedAt ? [[field, lastWrite.value]] : [],
  );
  return { values: { ...(start?.live ?? preview.before), ...Object.fromEntries(written) }, tracks };
}
