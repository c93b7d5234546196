import pLimit from 'p-limit';
import type { Cluster } from '../../core/cluster/cluster.ts';
import type { DrainAnswer, DrainEffect, Terminated, Termination } from '../../core/drain/input.ts';
import type { Unreadable } from '../../core/kubernetes/objects.ts';
import type { Kubernetes } from '../kubernetes-port.ts';

const WRITES_AT_ONCE = 32;
const TOO_LATE: Unreadable = {
  kind: 'unreadable',
  cause: 'unreachable',
  problem: 'The last read of Kubernetes had grown too old to act on.',
};

type DrainPorts = {
  kubernetes: Kubernetes;
  /** Sends at most once, never after the deadline, and never throws. */
  terminate(termination: Termination): Promise<Terminated>;
  now(): number;
};

/** Makes each write once, side by side. Only the process that committed the effects may call it. */
export function sendDrainEffects(
  ports: DrainPorts,
  cluster: Cluster,
  request: string,
  effects: DrainEffect[],
): Promise<DrainAnswer[]> {
  const { kubernetes, terminate, now } = ports;
  return pLimit(WRITES_AT_ONCE).map(effects, async (effect): Promise<DrainAnswer> => {
    const isLate = 'deadline' in effect && now() >= effect.deadline;
    switch (effect.kind) {
      case 'cordon':
        return { effect, answer: isLate ? TOO_LATE : await kubernetes.cordon(cluster, effect.node, request) };
      case 'exclude':
        return { effect, answer: isLate ? TOO_LATE : await kubernetes.excludeFromLoadBalancers(cluster, effect.node) };
      case 'evict':
        return { effect, answer: isLate ? TOO_LATE : await kubernetes.evict(cluster, effect.pod) };
      case 'uncordon':
        return {
          effect,
          answer: await kubernetes[effect.isLabelOnly ? 'includeInLoadBalancers' : 'uncordon'](cluster, effect.node),
        };
      case 'terminate':
        return { effect, answer: await terminate(effect) };
    }
  });
}
