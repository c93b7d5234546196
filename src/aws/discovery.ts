import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { Entry } from '../core/group.ts';
import { shortNamesOf } from '../core/names.ts';
import type { Reader } from './access.ts';
import { describeAsgs, sizesOf, tagsOf } from './asg.ts';
import { classify } from './errors.ts';
import { asgNamesOf, describeNodegroup, listNodegroups } from './nodegroups.ts';

export const MANAGED_TAG = 'eks:nodegroup-name';
export const clusterTag = (clusterName: string) => `kubernetes.io/cluster/${clusterName}`;

const NAME_TAGS = ['alpha.eksctl.io/nodegroup-name', 'eksctl.io/v1alpha2/nodegroup-name', 'Name'];

const located = (asg?: AutoScalingGroup) => ({ asgName: asg?.AutoScalingGroupName, sizes: asg && sizesOf(asg) });

function selfManaged(asg: AutoScalingGroup): Entry {
  const name = asg.AutoScalingGroupName ?? '';
  const tags = tagsOf(asg);
  const nameTag = NAME_TAGS.map((key) => tags.get(key)).find(Boolean);
  return { kind: 'self-managed', name, shortNames: shortNamesOf(name, nameTag), ...located(asg) };
}

/** A managed group's ASG that has lost its tag must not pass for a group of its own, and be written to directly. */
async function findAmong(plain: AutoScalingGroup[], read: Reader, clusterName: string, nodegroupName: string) {
  if (!plain.length) return undefined;
  const nodegroup = await describeNodegroup(read, clusterName, nodegroupName).catch((error) => {
    if (classify(error).code !== 'ResourceNotFoundException') throw error;
  });
  return nodegroup ? plain.find((asg) => asgNamesOf(nodegroup).includes(asg.AutoScalingGroupName ?? '')) : undefined;
}

/** A cluster's groups of both kinds, from two listings made side by side. */
export async function discover(read: Reader, clusterName: string): Promise<Entry[]> {
  const [managed, asgs] = await Promise.all([
    listNodegroups(read, clusterName),
    describeAsgs(read, { Filters: [{ Name: 'tag-key', Values: [clusterTag(clusterName)] }], IncludeInstances: false }),
  ]);

  const plain = asgs.filter((asg) => !tagsOf(asg).has(MANAGED_TAG));
  const tagged = new Map(asgs.map((asg) => [tagsOf(asg).get(MANAGED_TAG), asg]));
  const own = await Promise.all(managed.map((name) => tagged.get(name) ?? findAmong(plain, read, clusterName, name)));
  return [
    ...managed.map(
      (name, index): Entry => ({ kind: 'managed', name, shortNames: shortNamesOf(name), ...located(own[index]) }),
    ),
    ...plain.filter((asg) => !own.includes(asg)).map(selfManaged),
  ];
}
