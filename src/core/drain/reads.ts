// What a drain needs read for its next poll. Most polls read only the current node and the workloads that it runs.
import { NEVER, SECOND } from '../duration.ts';
import type { ReasonCode } from '../reason-codes.ts';
import type { Baseline } from './baseline.ts';
import type { Drain } from './drain.ts';
import { LONGEST_UNPLACED } from './evict.ts';

/** Other nodes are read this often, to notice that someone has uncordoned one. */
const ALL_NODES_EVERY = 10 * SECOND;
/** A workload's `spec.replicas` is read again once the drain has made no progress for this long. */
const SCALE_AFTER = 2 * SECOND;

/** During these waits no pod is evicted, so the list of all pods is put off until they are over. */
const WAITS_BEFORE_THE_CHECK: ReasonCode[] = ['autoscaler-deleting', 'updating', 'surplus-instances', 'no-node'];

export type DrainReads = {
  group: boolean;
  /** `all`, or the name of one node. */
  nodes?: 'all' | { name: string };
  /** The node whose pods are read. */
  podsOn?: string;
  /** These workloads are read, and so are those of the pods on `podsOn`. */
  baselines?: Baseline[];
  scales?: boolean;
  /** All of the cluster's pods, with its volumes and its sources of new nodes. */
  survey?: boolean;
  isNodeOnItsWay?: boolean;
  /** Why launches fail, if the group is short. */
  shortage?: boolean;
};

export function drainReadsOf(drain: Drain, now: number): DrainReads {
  const workloads = 'baselines' in drain && {
    baselines: drain.baselines,
    scales: now >= drain.progressAt + SCALE_AFTER,
    shortage: drain.purpose === 'replace',
  };
  switch (drain.state) {
    case 'cordoning':
      return { group: true, nodes: 'all', shortage: drain.purpose === 'replace' };
    case 'evicting': {
      const { isChecked, isWrittenOff, needsAllNodes, allNodesAt = 0, unplacedSince = NEVER } = drain.turn;
      const [{ node: name, isLeaving } = {}] = drain.left;
      const isPaused = isLeaving || WAITS_BEFORE_THE_CHECK.some((code) => code === drain.waiting?.code);
      const survey = name !== undefined && !isChecked && !isWrittenOff && !isPaused;
      const nodes = !name || survey || needsAllNodes || now >= allNodesAt + ALL_NODES_EVERY ? 'all' : { name };
      return {
        ...workloads,
        group: true,
        nodes,
        podsOn: name,
        survey,
        isNodeOnItsWay: now >= unplacedSince + LONGEST_UNPLACED,
      };
    }
    case 'terminating':
      // Kubernetes is needed here only after a stop, to uncordon the other nodes.
      return {
        group: true,
        nodes: drain.why && drain.cordons.some(({ id }) => id !== drain.termination.target.id) ? 'all' : undefined,
      };
    case 'recovering':
      return { ...workloads, group: true };
    // An uncordon never waits for AWS.
    case 'uncordoning':
    case 'tidying':
      return { group: false, nodes: 'all' };
    case 'ended':
      return { group: false };
  }
}
