// The merge patches that the bot sends to a Node. A null removes a field.
import type { Node } from '../core/kubernetes/objects.ts';
import { CORDON_MARK, EXCLUSION } from '../core/kubernetes/rights.ts';

export type NodePatch = { metadata: object; spec?: object; isApplied(node: Node): boolean };

export const EXCLUDE_PATCH: NodePatch = {
  metadata: { labels: { [EXCLUSION.label]: EXCLUSION.value } },
  isApplied: (node) => node.isExcludedFromLoadBalancers,
};

export const INCLUDE_PATCH: NodePatch = {
  metadata: { labels: { [EXCLUSION.label]: null } },
  isApplied: (node) => !node.isExcludedByBot,
};

export const cordonPatch = (request: string): NodePatch => ({
  metadata: { annotations: { [CORDON_MARK]: request } },
  spec: { unschedulable: true },
  isApplied: (node) => node.isCordoned,
});

export const uncordonPatch = ({ isExcludedByBot }: Node): NodePatch => ({
  metadata: { annotations: { [CORDON_MARK]: null }, ...(isExcludedByBot && INCLUDE_PATCH.metadata) },
  spec: { unschedulable: null },
  isApplied: (node) => !node.isCordoned && !node.isExcludedByBot,
});
