// The last approval of a request with a start time, and what it means for other starts on the same resources.

import { driverOf } from '../drivers/drivers.ts';
import { MINUTE } from '../duration.ts';
import { title } from '../names.ts';
import { join, type Phrase, say } from '../phrase.ts';
import { UNSAVED_REQUEST } from '../preview/preview.ts';
import { type ApprovedStart, afterStarts, knownValues, planStart, startsBefore, startsOn } from '../preview/start.ts';
import { timerEffectsOf } from '../preview/timer-effects.ts';
import type { Change } from '../request/change.ts';
import { cardOf, changeTo, enterPhase, type Request } from '../request/request.ts';
import { endAfter } from '../request/timing.ts';
import { assignments, type Field, fieldsOf, isBound, pickFields } from '../sizes.ts';
import type { Tracks } from '../timeline/timeline.ts';
import type { Transition } from '../transition.ts';
import { revise } from './endings.ts';
import { startTimerDifference } from './timer-difference.ts';

/** How long before its start the thread hears of a change. */
const NOTICE_LEAD = 15 * MINUTE;

/** By resource id: the timeline, and the approved starts. */
export type Schedules = Map<string, { tracks: Tracks; starts: ApprovedStart[] }>;

/** Returns the change planned anew if an earlier start or another timer has, since the preview, altered what its approvers agreed to. */
function replanStart(
  request: Request,
  change: Change,
  schedules: Schedules,
  startsAt: number,
  now: number,
): { fresh: Change; why: Phrase } | undefined {
  const { resource, asked, preview, start } = change;
  const { tracks = {}, starts = [] } = schedules.get(resource.id) ?? {};
  const earlier = startsBefore(starts, request);
  const after = earlier.map((one) => one.request.id);
  if (!start) return undefined;

  const { expected, directions, unmet } = planStart(resource, knownValues(change, tracks), earlier, asked, startsAt);
  const plan = driverOf(resource).project(expected.values, unmet);
  const differs = (field: Field) =>
    directions[field] !== start.directions[field] ||
    (directions[field] === 'lower' && isBound(field) && expected.values[field] !== preview.before[field]);
  if (!plan) return undefined;
  const timelineChange = {
    by: UNSAVED_REQUEST,
    asked,
    plan,
    until: endAfter(request, startsAt),
    start: { asked, directions },
    now: Math.max(startsAt, now),
  };
  const { superseded, restores } = timerEffectsOf(resource, expected.tracks, timelineChange);
  const fresh = {
    ...change,
    preview: plan,
    start: { ...start, directions, after },
    supersededRestores: superseded,
    promisedRestores: restores,
  };
  const hasOtherStarts = after.join() !== start.after.join();
  if (hasOtherStarts && (plan.removed > preview.removed || fieldsOf(asked).some(differs)))
    return {
      fresh,
      why: say`An earlier start for ${title(resource)} has been approved or called off since the preview.`,
    };
  const why = startTimerDifference(change, fresh);
  return why && { fresh, why };
}

/** Fixes each change's directions. If they are no longer those on the card, the card is revised instead. */
export function schedule(
  request: Request,
  startsAt: number,
  input: Parameters<typeof revise>[2] & { schedules: Schedules },
): Transition<Request> {
  const { schedules, now } = input;
  const replanned = request.changes.map((change) => replanStart(request, change, schedules, startsAt, now));
  const reasons = replanned.flatMap((one) => (one ? [one.why] : []));
  if (reasons.length) {
    const text = join(reasons, '\n');
    return revise(
      { ...request, changes: request.changes.map((change, index) => replanned[index]?.fresh ?? change) },
      { code: 'moved', text },
      input,
    );
  }
  const remindAt = startsAt - NOTICE_LEAD > now ? startsAt - NOTICE_LEAD : undefined;
  return { state: enterPhase(request, { state: 'scheduled', remindAt }), events: [{ event: 'scheduled' }] };
}

/** Tells a scheduled request's thread if `other`, which has just been approved or called off, changes the values that it will leave. */
export function onEarlierStart(
  request: Request,
  other: Request,
  schedules: Schedules,
): Transition<Request> | undefined {
  const isApproved = other.state === 'scheduled';
  const lines = request.changes.flatMap((change) => {
    const { resource, asked } = change;
    const [otherChange, schedule] = [changeTo(other, resource.id), schedules.get(resource.id)];
    if (!otherChange || !schedule) return [];
    const others = schedule.starts.map((one) => one.request).filter(({ id }) => id !== other.id);
    const leaves = (requests: Request[]) => {
      const earlier = startsBefore(startsOn(requests, resource.id), request);
      return assignments(
        pickFields(
          afterStarts(knownValues(change, schedule.tracks), [...earlier, { request, change }]).values,
          fieldsOf(asked),
        ),
      );
    };
    const [without, withOther] = [leaves(others), leaves([...others, enterPhase(other, { state: 'scheduled' })])];
    const [was, is] = isApproved ? [without, withOther] : [withOther, without];
    return was === is ? [] : [say`${title(resource)} will have ${is} after this start, not ${was}.`];
  });
  if (request.state !== 'scheduled' || !lines.length) return undefined;
  const text = say`An earlier start by ${{ person: other.requester }} was ${isApproved ? 'approved' : 'called off'}: ${cardOf(other)}\n${join(lines, '\n')}\nIf that is not what you want, cancel this request and send the command again.`;
  return { state: request, notices: [{ code: 'start-changed', text }] };
}
