// The labels and taints that a group declares for new nodes. For a group with no nodes, nothing else is known.
import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { Nodegroup } from '@aws-sdk/client-eks';
import type { Taint } from '../core/kubernetes/objects.ts';
import type { Group } from '../core/node-group/group.ts';
import { tagsOf } from './asg.ts';

const NODE_TEMPLATE_TAG_PREFIX = 'k8s.io/cluster-autoscaler/node-template/';
const EFFECTS: Taint['effect'][] = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

/** Accepts both spellings of an effect: NO_SCHEDULE from EKS, and NoSchedule from Kubernetes. */
function taintOf(key = '', value: string | undefined, effectName = ''): Taint[] {
  const effect = EFFECTS.find((one) => one.toLowerCase() === effectName.replaceAll('_', '').toLowerCase());
  return effect ? [{ key, value: value || undefined, effect }] : [];
}

/** An AMI type such as AL2023_ARM_64_STANDARD names the operating system and the architecture. CUSTOM names neither. */
function labelsFromEks({ amiType = 'CUSTOM', capacityType }: Nodegroup): Record<string, string> {
  const arch = amiType.includes('_ARM_64') ? 'arm64' : amiType.includes('_x86_64') ? 'amd64' : undefined;
  return {
    ...(arch && {
      'kubernetes.io/os': amiType.startsWith('WINDOWS_') ? 'windows' : 'linux',
      'kubernetes.io/arch': arch,
    }),
    ...(capacityType && { 'eks.amazonaws.com/capacityType': capacityType }),
  };
}

export function declaredBy(asg: AutoScalingGroup, nodegroup?: Nodegroup): Group['declared'] {
  const tagged = (kind: string) =>
    [...tagsOf(asg)].flatMap(([key, value]) =>
      key.startsWith(`${NODE_TEMPLATE_TAG_PREFIX}${kind}/`)
        ? [[key.slice(NODE_TEMPLATE_TAG_PREFIX.length + kind.length + 1), value] as const]
        : [],
    );
  return {
    labels: {
      ...Object.fromEntries(tagged('label')),
      ...(nodegroup && labelsFromEks(nodegroup)),
      ...nodegroup?.labels,
    },
    taints: [
      ...tagged('taint').flatMap(([key, text]) =>
        taintOf(key, text.slice(0, Math.max(text.lastIndexOf(':'), 0)), text.split(':').at(-1)),
      ),
      ...(nodegroup?.taints ?? []).flatMap(({ key, value, effect }) => taintOf(key, value, effect)),
    ],
  };
}
