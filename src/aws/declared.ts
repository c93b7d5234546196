// What a new node of a group would carry, which is all that is known of a group with none.
import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { Nodegroup } from '@aws-sdk/client-eks';
import type { Taint } from '../core/kubernetes/objects.ts';
import type { Group } from '../core/node-group/group.ts';
import { tagsOf } from './asg.ts';

const TEMPLATE = 'k8s.io/cluster-autoscaler/node-template/';
const EFFECTS: Taint['effect'][] = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

/** EKS spells an effect NO_SCHEDULE. */
function taintOf(key = '', value: string | undefined, spelled = ''): Taint[] {
  const effect = EFFECTS.find((one) => one.toLowerCase() === spelled.replaceAll('_', '').toLowerCase());
  return effect ? [{ key, value: value || undefined, effect }] : [];
}

export function declaredBy(asg: AutoScalingGroup, nodegroup?: Nodegroup): Group['declared'] {
  const tagged = (kind: string) =>
    [...tagsOf(asg)].flatMap(([key, value]) =>
      key.startsWith(`${TEMPLATE}${kind}/`) ? [[key.slice(TEMPLATE.length + kind.length + 1), value] as const] : [],
    );
  return {
    labels: { ...Object.fromEntries(tagged('label')), ...nodegroup?.labels },
    taints: [
      ...tagged('taint').flatMap(([key, text]) =>
        taintOf(key, text.slice(0, Math.max(text.lastIndexOf(':'), 0)), text.split(':').at(-1)),
      ),
      ...(nodegroup?.taints ?? []).flatMap(({ key, value, effect }) => taintOf(key, value, effect)),
    ],
  };
}
