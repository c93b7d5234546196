import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { Cluster } from '../core/cluster/cluster.ts';
import { shortNamesOf } from '../core/names.ts';
import type { GroupEntry } from '../core/node-group/group.ts';
import type { Reader } from './access.ts';
import { describeAsgs, sizesOf, tagsOf } from './asg.ts';
import { classify } from './errors.ts';
import { buildGroupReading } from './groups.ts';
import { asgNamesOf, describeNodegroup, listNodegroups } from './nodegroups.ts';

export const MANAGED_TAG = 'eks:nodegroup-name';
export const clusterTag = (clusterName: string) => `kubernetes.io/cluster/${clusterName}`;

const NAME_TAGS = ['alpha.eksctl.io/nodegroup-name', 'eksctl.io/v1alpha2/nodegroup-name', 'Name', MANAGED_TAG];
/** Matches the names that EKS gives to the ASGs that it creates. */
const EKS_ASG_NAME = /^eks-.*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

const nameOf = (asg: AutoScalingGroup) => asg.AutoScalingGroupName ?? '';
const nodegroupTagOf = (asg: AutoScalingGroup) => tagsOf(asg).get(MANAGED_TAG);

/** A group's names, and its ASG where one is known. */
type FoundGroup = { names: Pick<GroupEntry, 'kind' | 'name' | 'shortNames'>; asg?: AutoScalingGroup };

const managedGroup = (name: string, asg?: AutoScalingGroup): FoundGroup => ({
  names: { kind: 'managed', name, shortNames: shortNamesOf(name) },
  asg,
});

function selfManagedGroup(asg: AutoScalingGroup): FoundGroup {
  const tags = tagsOf(asg);
  const nameTag = NAME_TAGS.map((key) => tags.get(key)).find(Boolean);
  return { names: { kind: 'self-managed', name: nameOf(asg), shortNames: shortNamesOf(nameOf(asg), nameTag) }, asg };
}

const entryOf = ({ names, asg }: FoundGroup): GroupEntry => ({
  ...names,
  asgName: asg && nameOf(asg),
  sizes: asg && sizesOf(asg),
});

function entryWithAsgDetails(cluster: Cluster, found: FoundGroup): GroupEntry {
  const { names, asg } = found;
  const reading = asg && buildGroupReading(cluster, { ...names, label: names.name }, asg);
  return { ...entryOf(found), fromAsg: reading?.kind === 'found' ? reading.group : undefined };
}

/**
 * Asks EKS which ASG belongs to a managed group, when the tags leave that unclear. The answer matters because the bot
 * must never write directly to a managed group's ASG.
 */
async function findAsgThroughEks(
  read: Reader,
  clusterName: string,
  nodegroupName: string,
  candidates: AutoScalingGroup[],
) {
  if (!candidates.length) return undefined;
  const nodegroup = await describeNodegroup(read, clusterName, nodegroupName).catch((error) => {
    if (classify(error).code !== 'ResourceNotFoundException') throw error;
  });
  return nodegroup ? candidates.find((asg) => asgNamesOf(nodegroup).includes(nameOf(asg))) : undefined;
}

const describeClusterAsgs = (read: Reader, { name }: Cluster, IncludeInstances: boolean) =>
  describeAsgs(read, { IncludeInstances, Filters: [{ Name: 'tag-key', Values: [clusterTag(name)] }] });

/**
 * Finds a cluster's managed and self-managed groups by listing node groups and ASGs in parallel. Any ASG may carry a
 * copy of EKS's tag, so EKS's list decides which groups are managed.
 */
async function findAll(read: Reader, cluster: Cluster, withInstances: boolean): Promise<FoundGroup[]> {
  const [managed, asgs] = await Promise.all([
    listNodegroups(read, cluster.name),
    describeClusterAsgs(read, cluster, withInstances),
  ]);
  const nodegroupTags = new Map(asgs.map((asg) => [asg, nodegroupTagOf(asg)]));
  const untagged = asgs.filter((asg) => !nodegroupTags.get(asg));
  const managedAsgs = await Promise.all(
    managed.map((name) => {
      const [only, ...othersWithTag] = asgs.filter((asg) => nodegroupTags.get(asg) === name);
      const isUnambiguous = only && !othersWithTag.length && nameOf(only).startsWith('eks-');
      return isUnambiguous
        ? only
        : findAsgThroughEks(read, cluster.name, name, only ? [only, ...othersWithTag, ...untagged] : untagged);
    }),
  );
  // An ASG that EKS created can exist shortly before its node group is listed, and shortly after the group is gone.
  const others = asgs.filter(
    (asg) => !managedAsgs.includes(asg) && !(nodegroupTags.get(asg) && EKS_ASG_NAME.test(nameOf(asg))),
  );
  return [...managed.map((name, index) => managedGroup(name, managedAsgs[index])), ...others.map(selfManagedGroup)];
}

export const discover = async (read: Reader, cluster: Cluster) =>
  (await findAll(read, cluster, true)).map((found) => entryWithAsgDetails(cluster, found));

/** Lists only names and sizes. Instances are left out because they make up most of a listing's bytes. */
export const listNames = async (read: Reader, cluster: Cluster) => (await findAll(read, cluster, false)).map(entryOf);

/**
 * Lists a cluster's groups from its ASGs alone. An ASG whose tags are ambiguous counts as self-managed here; `discover`
 * settles the question with EKS.
 */
export async function listAsgs(read: Reader, cluster: Cluster): Promise<GroupEntry[]> {
  const asgs = await describeClusterAsgs(read, cluster, true);
  const nodegroupTags = asgs.map(nodegroupTagOf);
  return asgs.map((asg, index) => {
    const nodegroupTag = nodegroupTags[index];
    const isUnambiguous =
      nodegroupTag &&
      nodegroupTags.indexOf(nodegroupTag) === nodegroupTags.lastIndexOf(nodegroupTag) &&
      nameOf(asg).startsWith('eks-');
    return entryWithAsgDetails(cluster, isUnambiguous ? managedGroup(nodegroupTag, asg) : selfManagedGroup(asg));
  });
}
