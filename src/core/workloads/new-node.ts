// What every node that does not exist yet has in common.

import { HOSTNAME, ZONE, ZONE_ALIASES } from '../kubernetes/labels.ts';
import type { Node, Pod, Resources } from '../kubernetes/objects.ts';
import { GIB } from '../quantity.ts';
import { lastingTaints } from './templates.ts';

/** The size assumed for a node when nothing says how large it would be. */
export const SMALL_NODE: Resources = { cpu: 1900, memory: 3 * GIB, 'ephemeral-storage': 16 * GIB, pods: 29 };

/** The state of a node that has just become Ready. */
export const justJoined = () => ({
  isReady: true,
  isCordoned: false,
  scaleDownDisabled: false,
  isExcludedFromLoadBalancers: false,
  isExcludedByBot: false,
  volumesAttached: [],
});

/** A Ready node with no history. Without `zone`, it keeps the zone in `labels`. */
export function newNode(
  name: string,
  like: Pick<Node, 'labels' | 'taints' | 'allocatable'>,
  zone = like.labels[ZONE],
): Node {
  const zoneLabels = zone ? Object.fromEntries([ZONE, ...ZONE_ALIASES].map((key) => [key, zone])) : {};
  return {
    name,
    version: '',
    ...justJoined(),
    labels: { ...like.labels, ...zoneLabels, [HOSTNAME]: name },
    taints: lastingTaints(like.taints),
    allocatable: like.allocatable,
  };
}

/** One pod of each DaemonSet, no longer tied to its node. That also drops the DaemonSet's own node affinity. */
export function daemonSetsIn(pods: Pod[]): Pod[] {
  const daemons = pods.filter(({ controller, isFinished }) => controller?.kind === 'DaemonSet' && !isFinished);
  return [...new Map(daemons.map((pod) => [pod.controller?.uid, pod])).values()].map((pod) => ({
    ...pod,
    nodeTerms: pod.nodeTerms.map((term) => term.filter(({ key }) => key !== 'metadata.name')),
  }));
}
