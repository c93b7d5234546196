// Which cordons and load balancer labels of the bot's own belong to no running drain, as after a restored backup.
import type { Node } from '../kubernetes/objects.ts';

export type OrphanInput = {
  /** The marks whose request has no running drain. A mark whose record cannot be read is not among them. */
  orphanedMarks: Set<string>;
  /** A request holds the cluster's drain lock. */
  isDraining: boolean;
};

/** `uncordon` also removes the bot's label. `include` removes only that label, from a node that the bot did not cordon. */
export type Cleanup = { kind: 'uncordon' | 'include'; node: Node; detail: string };

export function cleanupOf(node: Node, { orphanedMarks, isDraining }: OrphanInput): Cleanup | undefined {
  const { cordonedBy, isExcludedByBot } = node;
  if (cordonedBy) {
    const detail = `The cordon was marked by request ${cordonedBy}, which has no running drain.`;
    return orphanedMarks.has(cordonedBy) ? { kind: 'uncordon', node, detail } : undefined;
  }
  // The label does not name its request, so it stays while any drain runs in the cluster.
  const detail = 'Only the load balancer label was removed. No drain is running in the cluster.';
  return isExcludedByBot && !isDraining ? { kind: 'include', node, detail } : undefined;
}
