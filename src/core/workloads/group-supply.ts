// The nodes that cluster-autoscaler would add to a group.

import { ZONE } from '../kubernetes/labels.ts';
import type { Pod, Resources } from '../kubernetes/objects.ts';
import { mayRunOn } from '../kubernetes/placement.ts';
import { hostOf } from '../kubernetes/placement-model.ts';
import type { Group } from '../node-group/group.ts';
import { GIB } from '../quantity.ts';
import { daemonSetsIn, newNode, SMALL_NODE } from './new-node.ts';
import type { ClusterObjects, GroupSource, NodeSupply } from './node-sources.ts';
import { nodesOf } from './readiness.ts';
import { likelyOffers, templatesOf } from './templates.ts';

/** The least memory, in GiB, that an instance family has for each vCPU. Any other family is taken to have 2. */
const MEMORY_PER_CPU: Record<string, number> = { m: 4, r: 8 };

/** The least that an instance type has, from a name such as `m5.2xlarge`. Undefined if the name does not say. */
export function nominalSize(type = ''): { cpus: number; memory: number } | undefined {
  const [, family, multiple, extra] = /^([a-z]+).*\.(\d*)(x?)large$/.exec(type) ?? [];
  const cpus = extra ? 4 * Number(multiple || 1) : 2;
  return family ? { cpus, memory: cpus * (MEMORY_PER_CPU[family] ?? 2) * GIB } : undefined;
}

/** A low estimate of what an instance type offers to pods. */
function estimatedSize(type?: string): Resources {
  const size = nominalSize(type);
  return size ? { ...SMALL_NODE, cpu: size.cpus * 950, memory: size.memory * 0.8 } : SMALL_NODE;
}

function sizeWithoutSample(group: Group, pod: Pod): Resources {
  const [smallest = SMALL_NODE] = group.ref.instanceTypes
    .map(estimatedSize)
    .sort((a, b) => (a.cpu ?? 0) - (b.cpu ?? 0));
  const extended = Object.entries(pod.requests).filter(
    ([name]) => name.includes('/') && likelyOffers(group, pod, name),
  );
  return { ...smallest, ...Object.fromEntries(extended) };
}

/** AWS launches in the zone with the fewest instances. Returns every zone that could get the group's nth new node. */
function zonesOfNewNode({ zones, instances }: Group, nth: number): string[] {
  const counts = zones.map(
    (zone) =>
      instances.filter((each) => each.zone === zone && each.state !== 'leaving' && each.state !== 'standby').length,
  );
  const planned = [...counts];
  const emptiest = () => planned.indexOf(Math.min(...planned));
  for (let launched = 1; launched < nth; launched++) planned[emptiest()] = Math.min(...planned) + 1;
  const possible = zones.filter((_, index) => (counts[index] ?? 0) <= Math.min(...planned));
  return [...new Set([zones[emptiest()] ?? [], possible].flat())];
}

/** The autoscaler cannot choose a zone within a group, so a pod must fit wherever AWS may put the node. */
export function groupSupply({ group, room }: GroupSource, { nodes, pods }: ClusterObjects): NodeSupply {
  const templates = templatesOf(group, nodes, pods).filter(
    ({ labels }) => !group.zones.length || labels[ZONE] === group.zones[0],
  );
  const hasNodes = nodesOf(group, nodes).length > 0;
  const daemonSets = hasNodes ? [] : daemonSetsIn(pods);
  let launched = 0;
  return {
    launch(pod, name, fits) {
      if (launched >= room) return undefined;
      const [zone, ...otherZones] = zonesOfNewNode(group, launched + 1);
      const host = templates
        .map((template) => {
          const like = { ...template, allocatable: template.allocatable ?? sizeWithoutSample(group, pod) };
          const node = newNode(name, like, zone);
          const daemons = hasNodes ? template.daemons : daemonSets.filter((daemon) => mayRunOn(daemon, node));
          return hostOf(
            node,
            daemons,
            otherZones.map((other) => newNode(name, like, other)),
          );
        })
        .find(fits);
      if (host) launched++;
      return host;
    },
  };
}
