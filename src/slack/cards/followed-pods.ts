import { describePods } from '../../core/workloads/demand.ts';

/** What became of the Pending pods that a raise was made for. `awaited` is what has yet to add nodes for them. */
export function describeFollowedPods({ waiting }: { waiting?: number }, countAt?: number, awaited?: string): string {
  if (waiting === undefined) return ' I cannot tell from Kubernetes whether the Pending pods have nodes.';
  if (!waiting) return ' The pods that it was for are no longer Pending.';
  if (countAt === undefined) return ` ${describePods(waiting)} still Pending at the last count.`;
  return ` ${describePods(waiting)} still Pending${awaited ? `, waiting for ${awaited} to add nodes` : ''}.`;
}
