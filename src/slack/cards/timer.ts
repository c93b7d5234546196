// What a card says about its start and its end.

import { driverOf } from '../../core/drivers/drivers.ts';
import { DURATION_TERM, formatDuration } from '../../core/duration.ts';
import { groupBy } from '../../core/lists.ts';
import { join, type Phrase, say } from '../../core/phrase.ts';
import { changedFields } from '../../core/plan.ts';
import { type Change, pendingRestoresOf } from '../../core/request/change.ts';
import type { Request } from '../../core/request/request.ts';
import { durationOf, endAfter, endTimeOf, hasStartTime, isTimed, startTimeOf } from '../../core/request/timing.ts';
import type { ResourceRef } from '../../core/resource/resource.ts';
import { describeNotFitting } from '../../core/restore/report.ts';
import { describeAllClosed, describeRestores } from '../../core/restore/restore.ts';
import { assignments, fieldsOf, isBound, pickFields } from '../../core/sizes.ts';
import type { PendingRestore } from '../../core/timeline/timeline.ts';
import { byWording } from './wording.ts';

const SPOKEN_DURATION = new RegExp(`\\bfor ?(${DURATION_TERM})+\\b`, 'i');

/** The end that the change would have had if it had been applied at its preview, or at its start time. */
const earliestEnd = (request: Request, change = request.changes[0]) =>
  endAfter(request, Math.max(startTimeOf(request) ?? 0, change?.previewedAt ?? 0)) ?? 0;

/** The values, grouped by when they are restored. The time `unspoken` is left out. */
function restoreSchedule(resource: ResourceRef, restores: PendingRestore[], unspoken?: number): Phrase {
  const byTime = groupBy(
    restores.toSorted((a, b) => a.at - b.at),
    ({ at }) => at,
  );
  return join(
    [...byTime].map(
      ([at, some]) => say`${describeRestores(some, resource)}${at === unspoken ? '' : say` ${{ time: at }}`}`,
    ),
    ', then ',
  );
}

/** Describes pending restores without promising a time that has passed. */
function describePending({ resource }: Change, restores: PendingRestore[], now: number): Phrase {
  const ahead = restores.filter(({ at }) => at > now);
  const late = restores
    .filter(({ at }) => at <= now)
    .map((one) =>
      one.expiresAt
        ? say`${describeRestores([one], resource)} once ${driverOf(resource).explainWait(one, {}).once}`
        : say`${describeRestores([one], resource)} as soon as I can`,
    );
  return join([...late, ...(ahead.length ? [restoreSchedule(resource, ahead)] : [])], ', and ');
}

/** What approving this change would do about restores. */
export function promisedRestore(change: Change, request: Request, now: number): Phrase {
  const { supersededRestores: superseded, promisedRestores: promised, preview, resource } = change;
  if (!isTimed(request)) {
    const cancelled = superseded.filter(({ field }) => !promised.some((one) => one.field === field));
    const lines = [
      ...(promised.length
        ? [
            say`⏱ The earlier timer comes back too, so the ${driverOf(resource).words.noun} then returns to ${describePending(change, promised, now)}.`,
          ]
        : []),
      ...(cancelled.length
        ? [
            say`Cancels the timer that would go back to ${describeRestores(cancelled, resource)}, so this change is permanent.`,
          ]
        : []),
    ];
    return join(lines, ' ');
  }
  if (!promised.length)
    return hasStartTime(request) && changedFields(preview).every(isBound) ? [] : say`Nothing will be restored.`;
  const oldEnd = Math.max(...superseded.map(({ at }) => at));
  const takeover = superseded.length
    ? say`. This replaces the timer that ${oldEnd > now ? say`ends ${{ time: oldEnd }}` : 'has run out'}`
    : '';
  return say`Then back to ${restoreSchedule(resource, promised, earliestEnd(request, change))}${takeover}.`;
}

/** "Pending for 10m" is a fair reason, so a duration in the reason gets a note and not a refusal. */
function durationInReason({ reason = '', verb }: Request): Phrase[] {
  const [words] = SPOKEN_DURATION.exec(reason) ?? [];
  return words && verb === 'scale'
    ? [say`⏱ No timer is set: “${words}” is only part of the reason. To set a timer, put for= before reason=.`]
    : [];
}

export function startLine({ timing: { start, zone }, state }: Request, now: number): Phrase {
  const reading = zone ? ` I read the times in ${zone}.` : '';
  if (start.kind === 'now') return say`${reading.trim()}`;
  const { time } = start;
  if (time > now) return say`🗓 ${state === 'pending' ? 'Starts' : 'Approved, to start'} ${{ time }}.${reading}`;
  return say`🗓 Its start was ${{ time }}${state === 'pending' ? ', so it starts once it is approved' : ''}.${reading}`;
}

function lengthLine(request: Request, now: number): Phrase {
  const [endsAt, duration] = [endTimeOf(request), formatDuration(durationOf(request) ?? 0)];
  const later = request.changes.flatMap((change) =>
    change.promisedRestores.map(({ at }) => at).filter((at) => at > earliestEnd(request, change)),
  );
  if (later.length)
    return say`⏱ Lasts until ${{ time: Math.max(...later) }}${endsAt ? '' : `, not just ${duration}`}, because an earlier timer runs until then.`;
  if (endsAt) return say`⏱ Lasts until ${{ time: endsAt }}.`;
  // The card may stay open for longer than a short timer runs. Its earliest end would then be a time that has passed.
  const end = earliestEnd(request);
  const isSure = end > Math.max(request.expiresAt, now) || hasStartTime(request);
  return say`⏱ Lasts ${duration} from when it takes effect${isSure ? say`: until ${{ time: end }} or a little later` : ''}.`;
}

export function endLines(request: Request, now: number): Phrase[] {
  if (!isTimed(request)) return durationInReason(request);
  return [
    lengthLine(request, now),
    join(
      byWording(request).map(({ wording, part }) => wording.timerCaveat(part)),
      ' ',
    ),
  ];
}

/** A bound that someone else has changed is restored only if it has the change's value again by then. */
export function awaitedRestore(change: Change, now: number, pending = pendingRestoresOf(change)): Phrase {
  const lost = pickFields(
    change.changedSince?.lost ?? {},
    pending.map(({ field }) => field),
  );
  const which = fieldsOf(lost).length < pending.length ? ` ${fieldsOf(lost).join(' and ')}` : '';
  const condition = assignments(lost)
    ? `, but${which} only if it has ${assignments(lost, change.resource)} again by then`
    : '';
  return say`${describePending(change, pending, now)}${condition}`;
}

export function restoreState(change: Change, now: number): Phrase {
  const { restore, resource } = change;
  if (!restore) return [];
  const { closed, pending } = restore;
  const notFitting = pending.filter(({ expiresAt }) => expiresAt);
  const others = pending.filter((one) => !notFitting.includes(one));
  const parts = [
    ...(closed.length ? [say`${describeAllClosed(closed, resource)}`] : []),
    ...notFitting.map((one) => describeNotFitting(resource, restore, one, now)),
    ...(others.length ? [say`Goes back to ${awaitedRestore(change, now, others)}.`] : []),
  ];
  return parts.length ? say`⏱ ${join(parts, ' ')}` : [];
}

export const restoreObstacle = ({ restore }: Change): Phrase =>
  restore?.pending.length && restore.note ? say`Going back has to wait. ${restore.note.text}` : [];
