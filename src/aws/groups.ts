// Reads groups in full. Each managed group is described by EKS while, in parallel, the ASGs are read in batches.
import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { Nodegroup } from '@aws-sdk/client-eks';
import { accountOf, type Cluster } from '../core/cluster/cluster.ts';
import type { Locator, Reading } from '../core/node-group/group.ts';
import { clip } from '../core/phrase.ts';
import type { Reader } from './access.ts';
import {
  capacityOf,
  describeAsg,
  instancesOf,
  instanceTypesOf,
  sizesFrom,
  sizesOf,
  smallestWeightOf,
  tagsOf,
  unitOf,
} from './asg.ts';
import { declaredBy } from './declared.ts';
import { classify } from './errors.ts';
import { launchSpecOf } from './launch-spec.ts';
import { asgNamesOf, describeNodegroup } from './nodegroups.ts';

function failed(error: unknown): Reading {
  const { kind, code, problem } = classify(error);
  return code === 'ResourceNotFoundException'
    ? { kind: 'gone' }
    : { kind: 'unreadable', problem, lasting: kind === 'refused', isThrottled: kind === 'throttled' || undefined };
}

const permanentlyUnreadable = (problem: string): Reading => ({ kind: 'unreadable', problem, lasting: true });

async function readAsgs(read: Reader, names: string[]): Promise<Map<string, AutoScalingGroup | Reading | undefined>> {
  const asgs = await Promise.all(names.map((name) => describeAsg(read, name).catch(failed)));
  return new Map(names.map((name, index) => [name, asgs[index]]));
}

async function readNodegroup(read: Reader, clusterName: string, nodegroupName: string): Promise<Nodegroup | Reading> {
  try {
    const nodegroup = await describeNodegroup(read, clusterName, nodegroupName);
    return nodegroup ?? { kind: 'unreadable', problem: 'EKS sent an empty reply.', lasting: false };
  } catch (error) {
    return failed(error);
  }
}

/** Builds a group from AWS's replies. Without `nodegroup`, the result holds only what the ASG shows. */
export function buildGroupReading(
  cluster: Cluster,
  { kind, name, shortNames, label }: Locator,
  asg: AutoScalingGroup,
  nodegroup?: Nodegroup,
): Reading {
  const arn = nodegroup ? nodegroup.nodegroupArn : asg.AutoScalingGroupARN;
  const sizes = sizesOf(asg);
  const { minSize, desiredSize, maxSize } = nodegroup?.scalingConfig ?? {};
  const eksCopy = sizesFrom(minSize, desiredSize, maxSize);
  if (!arn || !sizes || (nodegroup && !eksCopy))
    return { kind: 'unreadable', problem: "AWS's reply lacks its sizes or its ARN.", lasting: false };

  const instanceTypes = nodegroup?.instanceTypes?.length ? nodegroup.instanceTypes : instanceTypesOf(asg);
  const declared = declaredBy(asg, nodegroup);
  const launch = launchSpecOf(asg, declared.labels, nodegroup);
  const where = {
    cluster: cluster.alias,
    account: accountOf(arn),
    region: cluster.region,
    asgName: asg.AutoScalingGroupName ?? '',
  };
  return {
    kind: 'found',
    group: {
      ref: { id: arn, kind, name, shortNames, label, ...where, unit: unitOf(asg), instanceTypes, launch },
      sizes,
      eksCopy,
      // An ASG has a status only while it is being deleted.
      status: asg.Status ? 'DELETING' : (nodegroup?.status ?? 'ACTIVE'),
      capacity: capacityOf(asg),
      health:
        nodegroup?.health?.issues?.map(({ code = 'Unknown', message = '' }) => ({
          code,
          message: clip(message, 300),
        })) ?? [],
      suspended: asg.SuspendedProcesses?.flatMap(({ ProcessName }) => ProcessName ?? []) ?? [],
      smallestWeight: smallestWeightOf(asg),
      version: nodegroup?.version,
      createdAt: (nodegroup?.createdAt ?? asg.CreatedTime)?.getTime(),
      instances: instancesOf(asg),
      zones: asg.AvailabilityZones ?? [],
      declared,
      tagKeys: [...tagsOf(asg).keys(), ...Object.keys(nodegroup?.tags ?? {})],
      // A managed group is written through EKS, so a service that operates its ASG does not block the write.
      operator: kind === 'managed' ? undefined : asg.Operator?.Principal,
    },
  };
}

export async function readGroups(read: Reader, cluster: Cluster, locators: Locator[]): Promise<Reading[]> {
  const guessed = locators.flatMap(({ asgName }) => asgName ?? []);
  const [asgs, nodegroups] = await Promise.all([
    readAsgs(read, guessed),
    Promise.all(
      locators.map(({ kind, name }) => (kind === 'managed' ? readNodegroup(read, cluster.name, name) : undefined)),
    ),
  ]);
  // The ASG name from the tags is only a guess. If EKS names another ASG, read that one in a second round of calls.
  const missed = nodegroups
    .flatMap((one) => (one && !('kind' in one) ? asgNamesOf(one) : []))
    .filter((name) => !guessed.includes(name));
  for (const [name, asg] of await readAsgs(read, missed)) asgs.set(name, asg);

  return locators.map((locator, index) => {
    const nodegroup = nodegroups[index];
    if (nodegroup && 'kind' in nodegroup) return nodegroup;
    const [asgName = '', ...others] = nodegroup ? asgNamesOf(nodegroup) : [locator.name];
    if (others.length) return permanentlyUnreadable('It has several Auto Scaling groups, so I cannot tell its sizes.');
    const asg = asgs.get(asgName);
    if (!asg)
      return nodegroup
        ? permanentlyUnreadable(`It is ${nodegroup.status} and has no Auto Scaling group to take its sizes from.`)
        : { kind: 'gone' };
    return 'kind' in asg ? asg : buildGroupReading(cluster, locator, asg, nodegroup);
  });
}
