// What a pending change will do, in words.
import { scaleCommand } from '../../core/command/command.ts';
import { type Phrase, say } from '../../core/phrase.ts';
import { changedBounds, changedFields, type Plan } from '../../core/plan.ts';
import type { Change, Request } from '../../core/request/request.ts';
import { amount, assignments, formatSizes, machine } from '../../core/sizes.ts';
import { machinesOf, total } from './totals.ts';

function harmlessAlternative({ group, asked, preview: { before, after } }: Change, request: Request): Phrase {
  const max = Math.max(after.max, before.desired);
  const sizes = { min: after.min === before.min ? undefined : after.min, max: max === before.max ? undefined : max };
  if (!assignments(sizes)) {
    return say`To remove none by force, leave it to the autoscaler, which drains idle ${machine(group.unit)}s down to min.`;
  }
  const then = asked.desired === undefined ? '' : ', and let the autoscaler drain what is idle';
  return say`To remove none${then}: ${scaleCommand(group, sizes, { forMs: request.forMs })}`;
}

function removalEffects(request: Request): Phrase[] {
  const removed = total(request, ({ preview }) => preview.removed);
  if (!removed) return [];
  const notStarted = total(request, (change) => change.notStarted);
  const unstarted = notStarted ? ` That includes ${notStarted} not started yet, which could start at any moment.` : '';
  return [
    say`🔻 Removes ${removed}.${unstarted} AWS picks the ${machinesOf(request)} and ignores PodDisruptionBudgets.`,
  ];
}

const desiredTerms = ({ changes, verb }: Request) =>
  verb !== 'extend' && changes.some(({ asked }) => asked.desired !== undefined)
    ? 'Desired is set as asked, even if the autoscaler moves it first.'
    : 'Desired is kept as it is at apply time.';

function desiredEffects(change: Change, request: Request): Phrase[] {
  const { group, asked, preview } = change;
  const { before, after } = preview;
  const noun = machine(group.unit);
  const extras = { forMs: request.forMs };
  if (preview.removed) {
    const forced =
      asked.desired === undefined ? [say`Desired drops to ${after.desired} because it cannot be above max.`] : [];
    return [...removalEffects(request), ...forced, harmlessAlternative(change, request)];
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
  if (after.min >= before.min || after.desired === after.min) return [still];
  return [
    still,
    say`So desired stays at ${after.desired}. To lower it too: ${scaleCommand(group, { ...asked, desired: after.min }, extras)}`,
  ];
}

function boundsEffect(plan: Plan): string {
  const moves = changedBounds(plan).map((bound) => ({
    verb: plan.after[bound] > plan.before[bound] ? 'Raises' : 'Lowers',
    what: bound === 'min' ? 'the floor' : 'the ceiling',
  }));
  const [first, second] = moves;
  if (first && first.verb === second?.verb) return `${first.verb} ${first.what} and ${second.what}.`;
  return moves.map(({ verb, what }) => `${verb} ${what}.`).join(' ');
}

export function effectsOf(change: Change, request: Request): Phrase[] {
  const { preview, eksCopy } = change;
  if (!changedFields(preview).length) return [say`The sizes stay as they are. Only the timer changes.`];

  const mismatch =
    eksCopy &&
    say`EKS's own copy differs: it says ${formatSizes(eksCopy)}. I send the live values along, so that it cannot push the old ones.`;
  return [[boundsEffect(preview)], ...desiredEffects(change, request), mismatch ?? []];
}

export function totalEffects(request: Request): Phrase[] {
  const started = total(request, ({ preview: { before, after } }) => Math.max(after.desired - before.desired, 0));
  const removal = removalEffects(request);
  const mismatched = request.changes.filter(({ eksCopy }) => eksCopy).length;
  const asksDesired = request.changes.some(
    ({ asked, preview }) => (asked.desired ?? 0) > Math.max(preview.after.min, preview.before.desired),
  );
  return [
    ...removal,
    removal.length ? say`To remove none, lower only min and let the autoscaler drain what is idle.` : [],
    started ? say`Starts ${started} in total.` : [],
    asksDesired ? say`An autoscaler may remove idle ${machinesOf(request)} again; min is what holds capacity.` : [],
    started || removal.length ? [] : say`No ${machinesOf(request)} start or stop. ${desiredTerms(request)}`,
    mismatched ? say`EKS's own copy of the sizes differs for ${mismatched}. I send the live values along.` : [],
  ];
}
