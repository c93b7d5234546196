// What AWS does to the pods when a card removes nodes without a drain. The card and its dialog say the same.
import type { Request } from '../../core/request/request.ts';
import { drainStepOf, takesNodes } from '../../core/scale-down/choose.ts';
import { machinesOf } from './totals.ts';

/** Returns undefined if every node that the card removes is drained. */
export function describeUndrained(request: Request): string | undefined {
  const drainsSome = request.changes.some(drainStepOf);
  const undrained = request.changes.filter(
    (change) => !drainStepOf(change) && (drainsSome ? takesNodes(change) : change.preview.removed > 0),
  );
  if (!undrained.length) return undefined;
  const machines = machinesOf(request);
  const picks = `${drainsSome ? 'Where the card names none, ' : ''}AWS picks the ${machines}`;
  const managed = undrained.filter(({ resource }) => resource.kind === 'managed');
  if (!managed.length) return `${picks}, evicts no pod, and ignores PodDisruptionBudgets.`;
  return managed.length === undrained.length
    ? `${picks}. EKS tries to evict their pods for 15 minutes, then ignores PodDisruptionBudgets and terminates the ${machines}.`
    : `${picks} and ignores PodDisruptionBudgets. A managed group first tries to evict for 15 minutes; a self-managed one evicts no pod.`;
}
