// One group's new nodes, while waiting pods are being packed onto them.

import { HOSTNAME } from '../kubernetes/labels.ts';
import type { Resources } from '../kubernetes/objects.ts';
import { type Host, hostOf } from '../kubernetes/placement-model.ts';
import { countsTowardsDesired, type Group } from '../node-group/group.ts';
import { canLaunch, type GroupDemand, type GroupWithLimits } from './demand.ts';
import { newNode } from './new-node.ts';
import type { ClusterObjects } from './node-sources.ts';
import { nodesOf } from './readiness.ts';
import { templatesOf } from './templates.ts';

/** The order in which groups get a pod's new node. */
export const RANK = { coming: 0, room: 1, outgrown: 2, atMax: 3, fixedSize: 4, atCeiling: 5, cannotLaunch: 6 };

/** A node that the group could launch. `isSized` is false if no existing node shows how large it would be. */
export type NodeKind = { host: Host; isSized: boolean };

/** How many nodes desired asks for that cannot take pods yet. */
function nodesComing({ ref, sizes, instances, capacity }: Group, present: number): number {
  if (ref.unit === 'nodes') return Math.max(sizes.desired - present, 0);
  const unlaunched = capacity ? (sizes.desired - capacity.started) / Math.max(capacity.largestInstance, 1) : 0;
  return Math.max(instances.filter(countsTowardsDesired).length - present + Math.ceil(Math.max(unlaunched, 0)), 0);
}

export class GrowingGroup {
  readonly group: Group;
  readonly kinds: NodeKind[];
  readonly added: Host[] = [];
  /** The first this many of `added` are nodes that desired already asks for. */
  readonly coming: number;
  readonly #limits: GroupWithLimits;
  readonly #canLaunch: boolean;
  readonly #present: number;
  readonly #podsByWorkload = new Map<string, number>();
  #unservedSince?: number;
  #isSized = true;

  /** A node of unknown size gets `unlimited`, so that all its pods count as one node. */
  constructor(limits: GroupWithLimits, { nodes, pods }: ClusterObjects, unlimited: Resources) {
    this.group = limits.group;
    this.#limits = limits;
    this.#canLaunch = canLaunch(limits);
    this.#present = nodesOf(this.group, nodes).filter(({ isReady, hasFailed }) => isReady || hasFailed).length;
    this.coming = nodesComing(this.group, this.#present);
    this.kinds = templatesOf(this.group, nodes, pods).map((template) => ({
      host: hostOf(
        newNode(template.name, { ...template, allocatable: template.allocatable ?? unlimited }),
        template.daemons,
      ),
      isSized: template.allocatable !== undefined,
    }));
  }

  /** Ranks the group as the one to get the next node. Lower is better. */
  get rank(): number {
    const { min, desired, max } = this.group.sizes;
    if (!this.#canLaunch) return RANK.cannotLaunch;
    if (this.added.length < this.coming) return RANK.coming;
    if (desired < max) return this.#present + this.added.length < max ? RANK.room : RANK.outgrown;
    if (this.#limits.isAtCeiling) return RANK.atCeiling;
    // A group whose min is its max was likely meant to stay that size.
    return min < max ? RANK.atMax : RANK.fixedSize;
  }

  /** Whether the planned node with this index is on its way already. */
  isComing(index: number): boolean {
    return this.#canLaunch && index < this.coming;
  }

  launch({ host: like, isSized }: NodeKind): Host {
    const name = `(new) ${this.group.ref.asgName} ${this.added.length}`;
    const host = hostOf({ ...like.node, name, labels: { ...like.node.labels, [HOSTNAME]: name } }, [...like.pods]);
    this.added.push(host);
    this.#isSized &&= isSized;
    return host;
  }

  /** Counts a pod as this group's. `index` is its node's in `added`, and is missing if no node was planned for it. */
  assign(workload: string, waitingSince: number, index?: number) {
    this.#podsByWorkload.set(workload, (this.#podsByWorkload.get(workload) ?? 0) + 1);
    if (index === undefined) this.#isSized = false;
    if (index === undefined || !this.isComing(index))
      this.#unservedSince = Math.min(this.#unservedSince ?? waitingSince, waitingSince);
  }

  demand(): GroupDemand | undefined {
    const workloads = [...this.#podsByWorkload].sort(([, a], [, b]) => b - a);
    if (!workloads.length) return undefined;
    const { group } = this;
    const nodes = Math.max(this.added.length, 1);
    const coming = Math.min(nodes, this.coming);
    return {
      group,
      pods: workloads.reduce((sum, [, pods]) => sum + pods, 0),
      workloads: workloads.map(([name]) => name),
      nodes,
      isSized: this.#isSized,
      coming,
      unservedSince: this.#unservedSince,
      isHeldByMax: group.sizes.desired >= group.sizes.max && nodes > coming,
      sizeNeeded: group.ref.unit === 'nodes' ? this.#present + nodes : undefined,
    };
  }
}
