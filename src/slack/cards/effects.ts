// What a pending change will do, in words.
import { scaleCommand } from '../../core/command/command.ts';
import { type Phrase, say } from '../../core/phrase.ts';
import { changedFields } from '../../core/plan.ts';
import { type Change, extrasOf, isTimed, type Request } from '../../core/request/request.ts';
import { amount, assignments, machine } from '../../core/sizes.ts';
import { machinesOf, removedBy, totalOver } from './totals.ts';

function harmlessAlternative(
  { group, asked, revives, preview: { before, after } }: Change,
  request: Request,
  now: number,
): Phrase {
  // No scale command brings a timer back.
  if (revives) return say`To remove none, undo this once the autoscaler has brought desired down to ${after.desired}.`;
  const max = Math.max(after.max, before.desired);
  const sizes = { min: after.min === before.min ? undefined : after.min, max: max === before.max ? undefined : max };
  if (!assignments(sizes)) {
    return say`To remove none by force, leave it to the autoscaler, which drains idle ${machine(group.unit)}s down to min.`;
  }
  const then = asked.desired === undefined ? '' : ', and let the autoscaler drain what is idle';
  return say`To remove none${then}: ${scaleCommand(group, sizes, extrasOf(request, now))}`;
}

function removalEffects(request: Request): Phrase[] {
  const removed = removedBy(request);
  if (!removed) return [];
  if (request.changes.some(({ removal }) => removal))
    return [say`🔻 Removes ${removed}. The groups drain one at a time, and whatever stops one stops the rest.`];
  const slots = request.changes.some(({ notStarted }) => notStarted)
    ? ' A slot could start at any moment, and then goes too.'
    : '';
  return [say`🔻 Removes ${removed}.${slots} AWS picks the ${machinesOf(request)} and ignores PodDisruptionBudgets.`];
}

const desiredTerms = ({ changes, verb, startsAt }: Request) =>
  verb !== 'extend' && startsAt === undefined && changes.some(({ asked }) => asked.desired !== undefined)
    ? 'Desired is set as asked, even if the autoscaler moves it first.'
    : 'Desired is kept as it is at apply time.';

function desiredEffects(change: Change, request: Request, now: number): Phrase[] {
  const { group, asked, preview } = change;
  const { before, after } = preview;
  const noun = machine(group.unit);
  const extras = extrasOf(request, now);
  if (change.removal) return after.max < before.max ? [say`Max drops last, once the nodes have gone.`] : [];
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
    return [say`${starts} An autoscaler may remove idle ${noun}s again; min is what holds capacity: ${hold}`];
  }

  const still = say`No ${noun} starts or stops. ${desiredTerms(request)}`;
  if (after.min >= before.min || after.desired === after.min || request.startsAt) return [still];
  if (change.isOverCeiling)
    return [
      still,
      say`So desired stays at ${after.desired}. That is above maxGroupSize, so it cannot be lowered for a time only.`,
    ];
  return [
    still,
    say`So desired stays at ${after.desired}. To lower it too: ${scaleCommand(group, { ...asked, desired: after.min }, extras)}`,
  ];
}

export function effectsOf(change: Change, request: Request, now: number): Phrase[] {
  if (changedFields(change.preview).length) return desiredEffects(change, request, now);
  if (!request.startsAt) return [say`The sizes stay as they are. Only the timer changes.`];
  const then = isTimed(request)
    ? 'If that ends first, this holds it until its own end'
    : 'This holds it once that ends';
  return [say`Another timer already meets ${assignments(change.asked)}. ${then}.`];
}

export function totalEffects(request: Request): Phrase[] {
  const started = totalOver(request, ({ preview: { before, after } }) => Math.max(after.desired - before.desired, 0));
  const removal = removalEffects(request);
  const asksDesired = request.changes.some(
    ({ asked, preview }) => (asked.desired ?? 0) > Math.max(preview.after.min, preview.before.desired),
  );
  return [
    ...removal,
    removal.length ? say`To remove none, lower only min and let the autoscaler drain what is idle.` : [],
    started ? say`Starts ${started} in total.` : [],
    asksDesired ? say`An autoscaler may remove idle ${machinesOf(request)} again; min is what holds capacity.` : [],
    started || removal.length ? [] : say`No ${machinesOf(request)} start or stop. ${desiredTerms(request)}`,
  ];
}
