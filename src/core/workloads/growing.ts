// The new nodes of one group or pool, while waiting pods are being packed onto them.

import { HOSTNAME } from '../kubernetes/labels.ts';
import type { Pod } from '../kubernetes/objects.ts';
import type { Host, Misfit } from '../kubernetes/placement-model.ts';
import { hostOf } from '../kubernetes/placement-model.ts';
import type { AssignedPods } from './demand.ts';

/** The order in which groups and pools get a pod's new node. */
export const RANK = { coming: 0, room: 1, outgrown: 2, atMax: 3, fixedSize: 4, atCeiling: 5, cannotLaunch: 6 };

/** A node that could be launched. `isSized` is false if no existing node shows how large it would be. */
export type NodeKind = { host: Host; isSized: boolean };

export type Judge = (host: Host) => Misfit | undefined;

export abstract class Growing {
  readonly added: Host[] = [];
  readonly #key: string;
  readonly #podsByWorkload = new Map<string, number>();
  #unservedSince?: number;
  #isSized = true;

  /** `key` makes the names of the new nodes unique. */
  constructor(key: string) {
    this.#key = key;
  }

  /** The zones in which a new node may start. */
  abstract readonly zones: string[];
  abstract readonly isWindows: boolean;

  /** Ranks this as the one to get the pod's next node. Lower is better. */
  abstract rankFor(pod: Pod): number;

  /** Whether the planned node with this index is on its way already. */
  abstract isComing(index: number): boolean;

  /** A new node on which the pod could run. */
  abstract kindFor(pod: Pod, judge: Judge): NodeKind | undefined;

  launch({ host: like, isSized }: NodeKind): Host {
    const name = `(new) ${this.#key} ${this.added.length}`;
    const host = hostOf({ ...like.node, name, labels: { ...like.node.labels, [HOSTNAME]: name } }, [...like.pods]);
    this.added.push(host);
    this.#isSized &&= isSized;
    return host;
  }

  /** Counts a pod as waiting for this. `index` is its node's in `added`, and is missing if no node was planned for it. */
  assign(workload: string, waitingSince: number, index?: number) {
    this.#podsByWorkload.set(workload, (this.#podsByWorkload.get(workload) ?? 0) + 1);
    if (index === undefined) this.#isSized = false;
    if (index === undefined || !this.isComing(index))
      this.#unservedSince = Math.min(this.#unservedSince ?? waitingSince, waitingSince);
  }

  /** Undefined if no pod was assigned. */
  protected assigned(): AssignedPods | undefined {
    const workloads = [...this.#podsByWorkload].sort(([, a], [, b]) => b - a);
    if (!workloads.length) return undefined;
    return {
      pods: workloads.reduce((sum, [, pods]) => sum + pods, 0),
      workloads: workloads.map(([name]) => name),
      nodes: Math.max(this.added.length, 1),
      isSized: this.#isSized,
      unservedSince: this.#unservedSince,
    };
  }
}
