// What a pending change to a node group will do, in words.
import { scaleCommand } from '../../core/command/command.ts';
import { asGroupPlan, asSizes } from '../../core/node-group/plan.ts';
import { type Phrase, say } from '../../core/phrase.ts';
import { raisedFields } from '../../core/plan.ts';
import type { Change } from '../../core/request/change.ts';
import { extrasOf, type Request } from '../../core/request/request.ts';
import { hasStartTime } from '../../core/request/timing.ts';
import { drainStepOf } from '../../core/scale-down/choose.ts';
import { amount, assignments, machine } from '../../core/sizes.ts';
import { machinesOf, removedBy, totalOver } from './totals.ts';
import { describeUndrained } from './undrained.ts';

function harmlessAlternative(
  { resource: group, asked, putsBack, preview }: Change,
  request: Request,
  now: number,
): Phrase {
  const { before, after } = asGroupPlan(preview);
  // A scale command cannot reinstate a timer, so suggest a later undo.
  if (putsBack) return say`To remove none, undo this once the autoscaler has brought desired down to ${after.desired}.`;
  const max = Math.max(after.max, before.desired);
  const sizes = { min: after.min === before.min ? undefined : after.min, max: max === before.max ? undefined : max };
  if (!assignments(sizes)) {
    return say`To remove none now, cancel this: an autoscaler drains idle ${machine(group.unit)}s by itself, down to min.`;
  }
  const then = asked.desired === undefined ? '' : ', and let the autoscaler drain what is idle';
  return say`To remove none${then}: ${scaleCommand(group, sizes, extrasOf(request, now))}`;
}

function removalEffects(request: Request): Phrase[] {
  const removed = removedBy(request);
  if (!removed) return [];
  const undrained = describeUndrained(request);
  const byAws = undrained ? ` ${undrained}` : '';
  if (request.changes.some(drainStepOf))
    return [say`🔻 Removes ${removed}. The groups drain one at a time, and whatever stops one stops the rest.${byAws}`];
  const slots = request.changes.some(({ emptySlots }) => emptySlots)
    ? ' An empty slot is an instance that AWS has yet to start. If it starts first, it is removed too.'
    : '';
  return [say`🔻 Removes ${removed}.${slots}${byAws}`];
}

const desiredAtApplyNote = (request: Request) =>
  request.verb !== 'extend' &&
  !hasStartTime(request) &&
  request.changes.some(({ asked }) => asked.desired !== undefined)
    ? 'Desired is set as asked, even if the autoscaler moves it first.'
    : 'This does not change desired.';

export function desiredEffects(change: Change, request: Request, now: number): Phrase[] {
  const { resource: group, asked, preview } = change;
  const { before, after } = asGroupPlan(preview);
  const noun = machine(group.unit);
  const extras = extrasOf(request, now);
  if (drainStepOf(change)) return after.max < before.max ? [say`Max drops last, once the nodes have gone.`] : [];
  if (preview.removed) {
    const forced =
      asked.desired === undefined ? [say`Desired drops to ${after.desired} because it cannot be above max.`] : [];
    return [...removalEffects(request), ...forced, harmlessAlternative(change, request, now)];
  }
  if (after.desired > before.desired) {
    const starts = `Starts ${amount(after.desired - before.desired, group.unit)}.`;
    if (asked.desired === undefined)
      return [say`${starts} Desired rises to ${after.desired} in the same write because it cannot be below min.`];
    if (after.min === after.desired) return [[starts]];
    const hold = scaleCommand(group, { ...asked, desired: undefined, min: after.desired }, extras);
    return [say`${starts} An autoscaler may remove idle ${noun}s again. To keep them, raise min: ${hold}`];
  }

  const still = say`No ${noun} starts or stops. ${desiredAtApplyNote(request)}`;
  if (after.min >= before.min || after.desired === after.min || hasStartTime(request)) return [still];
  if (change.isOverLimit)
    return [
      still,
      say`Desired stays at ${after.desired}. That is above maxGroupSize, so a timer could not bring it back if you lowered it.`,
    ];
  return [
    still,
    say`Desired stays at ${after.desired}. To lower it too: ${scaleCommand(group, { ...asked, desired: after.min }, extras)}`,
  ];
}

export function timerCaveat(request: Request): Phrase {
  const grows = request.changes.some(({ preview }) => raisedFields(preview).some((field) => field !== 'min'));
  return grows ? say`A timer never removes ${machinesOf(request)}: max goes back only once desired is low enough.` : [];
}

export function totalEffects(request: Request): Phrase[] {
  const started = totalOver(request, ({ preview }) =>
    Math.max(asSizes(preview.after).desired - asSizes(preview.before).desired, 0),
  );
  const removal = removalEffects(request);
  const asksDesired = request.changes.some(
    ({ asked, preview }) =>
      (asked.desired ?? 0) > Math.max(asSizes(preview.after).min, asSizes(preview.before).desired),
  );
  return [
    ...removal,
    removal.length ? say`To remove none, lower only min and let the autoscaler drain what is idle.` : [],
    started ? say`Starts ${started} in total.` : [],
    asksDesired ? say`An autoscaler may remove idle ${machinesOf(request)} again. To keep them, raise min.` : [],
    started || removal.length ? [] : say`No ${machinesOf(request)} start or stop. ${desiredAtApplyNote(request)}`,
  ];
}
