// An approval covers an effect. So a change is planned a second time, from a new read, and begins only if the live
// resource still gives the effect that its card showed.

import { isUnchecked } from '../approval/permissions.ts';
import { policyRefusal } from '../approval/rules.ts';
import { timerDifference } from '../approval/timer-difference.ts';
import { driverOf } from '../drivers/drivers.ts';
import { HOUR, MINUTE, NEVER } from '../duration.ts';
import { freezeRefusal, withoutExceptions } from '../freeze/freeze.ts';
import { title } from '../names.ts';
import { type Message, say } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import { previewChange, type Replanned } from '../preview/preview.ts';
import { askedAtStart, lowersAtStart, startsBefore } from '../preview/start.ts';
import { isTemporary, UNCONFIGURED } from '../reasons.ts';
import { type Change, clusterOf, hasExclusiveStep } from '../request/change.ts';
import { approvedAt, beginsAt, cardOf, extrasOf, type Request } from '../request/request.ts';
import { endTimeOf, hasStartTime } from '../request/timing.ts';
import { type Resource, sameResource } from '../resource/resource.ts';
import { dueFieldsOf } from '../restore/try.ts';
import { isReplacement, type Surveyed } from '../scale-down/choose.ts';
import { recheckNodes } from '../scale-down/recheck.ts';
import { askedForNamedNodes, stillNamed } from '../scale-down/remove-by-name.ts';
import {
  amount,
  assignments,
  type FieldValues,
  fieldsOf,
  formatSizes,
  isBound,
  onlyRaises,
  pickFields,
  sameBounds,
} from '../sizes.ts';
import { sleepRefusal } from '../sleep/refusal.ts';
import type { Obstacle, Writable } from '../steps/step.ts';
import { endPassed } from '../steps/write-step.ts';
import { pendingRestores, type Tracks } from '../timeline/timeline.ts';
import { type ExecutionInput, tracksOf } from './input.ts';

/** How long after its approval a change may begin. */
export const APPROVAL_LIFE = 10 * MINUTE;
/** How long after its start time a change waits for whatever is in its way. */
const START_WINDOW = HOUR;

export type Verdict = Replanned | { kind: 'unchanged'; sizes: FieldValues; why: Message } | Obstacle;

/** The change does not begin after this time. An approval after the start time is a start of its own. */
export function beginBy(request: Request, { progress }: Change): number {
  const releasedAt = 'releasedAt' in progress ? progress.releasedAt : undefined;
  const limit = hasStartTime(request)
    ? beginsAt(request) + START_WINDOW
    : (releasedAt ?? approvedAt(request)) + APPROVAL_LIFE;
  return Math.min(limit, endTimeOf(request) ?? NEVER);
}

export function tooLate(request: Request, change: Change, now: number): Message | undefined {
  if (now < beginBy(request, change)) return undefined;
  const limit = hasStartTime(request) ? 'an hour of its start time' : '10 minutes of the approval';
  const rule = endPassed(endTimeOf(request), now)?.text ?? `It could not begin within ${limit}, so I gave it up.`;
  const note = change.progress.state === 'queued' ? change.progress.note : undefined;
  return { code: 'too-late', text: say`${rule}${note ? say` It was waiting for this reason: ${note.text}` : ''}` };
}

export function checkWritable(request: Request, change: Change, input: ExecutionInput): Writable | Obstacle {
  const { resource: ref, clusterId } = change;
  const cluster = clusterOf(input.config, change);
  if (!cluster) return { kind: 'over', why: UNCONFIGURED };
  const refusal = policyRefusal(request, cluster, clusterId);
  if (refusal) return { kind: 'over', why: refusal };
  const doubt = input.approvalDoubts.get(clusterId);
  if (doubt && !isUnchecked(doubt)) return { kind: 'over', why: doubt };
  // If Slack cannot say who is still an approver, only raises go ahead.
  if (doubt && lowersAtStart(change)) return { kind: 'unread', why: doubt };
  const frozen = freezeRefusal(
    hasExclusiveStep(change) ? input.freezes : withoutExceptions(input.freezes),
    cluster,
    ref.name,
  );
  if (frozen) return { kind: 'blocked', why: frozen };

  const observation = input.observations.get(ref.id);
  if (!observation) return { kind: 'unread', why: { code: 'slow', text: say`I have yet to read ${title(ref)}.` } };
  const found = sameResource(ref, observation.reading);
  if ('why' in found) return { kind: found.lasting ? 'over' : 'unread', why: found.why };
  const unavailable = driverOf(ref).unavailableReason(found.resource);
  if (unavailable) return { kind: isTemporary(unavailable) ? 'blocked' : 'over', why: unavailable };
  return { kind: 'writable', cluster, resource: found.resource, readAt: observation.at };
}

function askedNow(
  request: Request,
  change: Change,
  live: Resource,
  survey?: Surveyed,
): { asked: FieldValues } | { why: Message } {
  if (hasStartTime(request)) return askedAtStart(change, live.sizes);
  // The autoscaler or a person may have taken a size past what a Raise asks for.
  if (request.raise) return { asked: onlyRaises(change.asked, live.sizes) };
  // An extension names desired only to take over its timer. It means the live value, whatever that is by now.
  const kept =
    request.verb === 'extend'
      ? pickFields(
          live.sizes,
          fieldsOf(change.asked).filter((field) => !isBound(field)),
        )
      : {};
  return { asked: askedForNamedNodes(change, live, survey) ?? { ...change.asked, ...kept } };
}

/**
 * Why the card no longer shows what the change would do. The bounds do not matter to a start, which is judged by its
 * directions, or to a replacement, which writes no size.
 */
function differenceFromCard(request: Request, change: Change, { before, removed }: Plan): Message | undefined {
  const { preview: shown, resource } = change;
  const removesMore = removed > shown.removed;
  if (!removesMore && (hasStartTime(request) || isReplacement(change) || sameBounds(before, shown.before)))
    return undefined;
  const cost = removesMore ? ` This would now remove ${amount(removed, resource.unit)}, not ${shown.removed}.` : '';
  return {
    code: 'moved',
    text: say`${title(resource)} moved from ${formatSizes(shown.before, resource)} to ${formatSizes(before, resource)} since the preview.${cost}`,
  };
}

function planAgain(request: Request, change: Change, writable: Writable, input: ExecutionInput): Verdict {
  const { cluster, resource } = writable;
  const { previewContext, putsBack, start } = change;
  const survey = input.observations.get(resource.ref.id)?.survey;
  const wanted = askedNow(request, change, resource, survey);
  if ('why' in wanted) return { kind: 'over', why: wanted.why };
  const previewed = previewChange(
    {
      ...{ cluster, resource, asked: wanted.asked, previewContext, putsBack },
      tracks: tracksOf(input, change),
      timing: request.timing,
      extras: extrasOf(request, input.now),
      start: start && { asked: change.asked, directions: start.directions },
      isWanted: stillNamed(change, resource) !== undefined,
    },
    input.now,
  );
  if (previewed.kind === 'refused') return { kind: 'over', why: previewed.refusal };
  if (previewed.kind === 'unchanged') {
    const text = say`${title(change.resource)} is already at ${formatSizes(resource.sizes, resource.ref)}, so there was nothing to write.`;
    return { kind: 'unchanged', sizes: resource.sizes, why: { code: 'already-there', text } };
  }
  const fresh = { ...previewed.change, clusterId: change.clusterId };
  // For a change that drains no node, this returns the plan as it is given.
  return recheckNodes(
    request,
    change,
    {
      kind: 'planned',
      fresh,
      revise: differenceFromCard(request, change, fresh.preview) ?? timerDifference(request, change, fresh),
    },
    writable,
    survey,
  );
}

/** A start's card counted on the timers that end by then. Returns a reason to wait while one of them has yet to write. */
function restoreToAwait({ cluster, resource }: Writable, tracks: Tracks, now: number): Message | undefined {
  const due = dueFieldsOf(
    pendingRestores(tracks).filter(({ at }) => at <= now),
    tracks,
    now,
  );
  const restoring = assignments(driverOf(resource.ref).planRestore(cluster, resource, due).asked, resource.ref);
  return restoring
    ? { code: 'restore-first', text: say`Another timer has yet to bring ${title(resource.ref)} back to ${restoring}.` }
    : undefined;
}

export function replan(request: Request, change: Change, input: ExecutionInput): Verdict {
  const late = tooLate(request, change, input.now);
  if (late) return { kind: 'over', why: late };
  const asleep = sleepRefusal(input.sleeps, change.resource);
  if (asleep) return { kind: 'blocked', why: asleep };
  const writable = checkWritable(request, change, input);
  if (writable.kind !== 'writable') return writable;
  if (!hasStartTime(request)) return planAgain(request, change, writable, input);

  const [earlier] = startsBefore(input.schedules.get(change.resource.id)?.starts ?? [], request);
  if (earlier)
    return {
      kind: 'blocked',
      why: {
        code: 'start-first',
        text: say`An earlier start for ${title(change.resource)} has yet to begin: ${cardOf(earlier.request)}`,
      },
    };
  const verdict = planAgain(request, change, writable, input);
  const wouldBeLeftAlone = verdict.kind === 'over' || (verdict.kind === 'planned' && verdict.revise);
  const why = wouldBeLeftAlone && restoreToAwait(writable, tracksOf(input, change), input.now);
  return why ? { kind: 'blocked', why } : verdict;
}
