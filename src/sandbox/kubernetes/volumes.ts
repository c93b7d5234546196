import { ZONE } from '../../core/kubernetes/labels.ts';
import type { Node, Pod, Volume } from '../../core/kubernetes/objects.ts';

type ZonalVolume = Volume & { attachedTo?: string; unusedSince?: number };

const claimsOf = ({ namespace, claims }: Pod) => claims.map((claim) => `${namespace}/${claim}`);

/** EBS volumes. Each is made in the zone where its pod first runs, and is attached to one node at a time. */
export class SandboxVolumes {
  readonly #byClaim = new Map<string, ZonalVolume>();

  list(): Volume[] {
    return [...this.#byClaim.values()].map(({ claim, nodeTerms, handle }) => ({ claim, nodeTerms, handle }));
  }

  /** The names that the Node lists in `status.volumesAttached`. */
  attachedTo(node: string): string[] {
    const attached = [...this.#byClaim.values()].filter(({ attachedTo }) => attachedTo === node);
    return attached.map(({ handle }) => `kubernetes.io/csi/ebs.csi.aws.com^${handle}`);
  }

  areAttachedFor(pod: Pod): boolean {
    return claimsOf(pod).every((claim) => this.#byClaim.get(claim)?.attachedTo === pod.node);
  }

  /** Detaches what has been unused for `detachMs`, and attaches what pods need. Returns the nodes that this changed. */
  tend(pods: Pod[], nodes: Map<string, Node>, now: number, detachMs: number): string[] {
    const users = pods.filter(({ node, claims, isFinished }) => claims.length && node && !isFinished);
    const changed: string[] = [];
    for (const volume of this.#byClaim.values()) {
      const { attachedTo, claim } = volume;
      if (!attachedTo) continue;
      const isUsed = users.some((pod) => pod.node === attachedTo && claimsOf(pod).includes(claim));
      volume.unusedSince = isUsed ? undefined : (volume.unusedSince ?? now);
      if (volume.unusedSince === undefined || volume.unusedSince + detachMs > now) continue;
      Object.assign(volume, { attachedTo: undefined, unusedSince: undefined });
      changed.push(attachedTo);
    }
    for (const pod of users) {
      const node = nodes.get(pod.node ?? '');
      if (!node) continue;
      for (const claim of claimsOf(pod)) {
        const volume = this.#byClaim.get(claim) ?? this.#create(claim, node);
        if (volume.attachedTo) continue;
        volume.attachedTo = node.name;
        changed.push(node.name);
      }
    }
    return changed;
  }

  #create(claim: string, { labels }: Node): ZonalVolume {
    const volume: ZonalVolume = {
      claim,
      nodeTerms: [[{ key: ZONE, operator: 'In', values: [labels[ZONE] ?? ''] }]],
      handle: `vol-${(this.#byClaim.size + 1).toString(16).padStart(17, '0')}`,
    };
    this.#byClaim.set(claim, volume);
    return volume;
  }
}
