// One group's new nodes, while waiting pods are being packed onto them.

import type { Pod, Resources } from '../kubernetes/objects.ts';
import { hostOf } from '../kubernetes/placement-model.ts';
import { countsTowardsDesired, type Group } from '../node-group/group.ts';
import { canLaunch, type GroupDemand, type GroupWithLimits } from './demand.ts';
import type { Judge, NodeKind } from './growing.ts';
import { Growing, RANK } from './growing.ts';
import { newNode } from './new-node.ts';
import type { ClusterObjects } from './node-sources.ts';
import { nodesOf } from './readiness.ts';
import { likelyOffersAll, templatesOf } from './templates.ts';

/** How many nodes desired asks for that cannot take pods yet. */
function nodesComing({ ref, sizes, instances, capacity }: Group, present: number): number {
  if (ref.unit === 'nodes') return Math.max(sizes.desired - present, 0);
  const unlaunched = capacity ? (sizes.desired - capacity.started) / Math.max(capacity.largestInstance, 1) : 0;
  return Math.max(instances.filter(countsTowardsDesired).length - present + Math.ceil(Math.max(unlaunched, 0)), 0);
}

export class GrowingGroup extends Growing {
  readonly group: Group;
  readonly kinds: NodeKind[];
  readonly zones: string[];
  readonly isWindows: boolean;
  /** The first this many of `added` are nodes that desired already asks for. */
  readonly coming: number;
  readonly #limits: GroupWithLimits;
  readonly #canLaunch: boolean;
  readonly #present: number;

  /** A node of unknown size gets `unlimited`, so that all its pods count as one node. */
  constructor(limits: GroupWithLimits, { nodes, pods }: ClusterObjects, unlimited: Resources) {
    super(limits.group.ref.asgName);
    this.group = limits.group;
    this.zones = limits.group.zones;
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
    this.isWindows = this.kinds[0]?.host.node.labels['kubernetes.io/os'] === 'windows';
  }

  rankFor(): number {
    const { min, desired, max } = this.group.sizes;
    if (!this.#canLaunch) return RANK.cannotLaunch;
    if (this.added.length < this.coming) return RANK.coming;
    if (desired < max) return this.#present + this.added.length < max ? RANK.room : RANK.outgrown;
    if (this.#limits.isAtCeiling) return RANK.atCeiling;
    // A group whose min is its max was likely meant to stay that size.
    return min < max ? RANK.atMax : RANK.fixedSize;
  }

  isComing(index: number): boolean {
    return this.#canLaunch && index < this.coming;
  }

  kindFor(pod: Pod, judge: Judge): NodeKind | undefined {
    return this.kinds.find(({ host, isSized }) => !judge(host) && (isSized || likelyOffersAll(this.group, pod)));
  }

  demand(): GroupDemand | undefined {
    const assigned = this.assigned();
    if (!assigned) return undefined;
    const { group } = this;
    const { nodes } = assigned;
    const coming = Math.min(nodes, this.coming);
    return {
      ...assigned,
      group,
      coming,
      isHeldByMax: group.sizes.desired >= group.sizes.max && nodes > coming,
      sizeNeeded: group.ref.unit === 'nodes' ? this.#present + nodes : undefined,
    };
  }
}
