import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { Cluster } from '../core/cluster/cluster.ts';
import { shortNamesOf } from '../core/names.ts';
import type { GroupEntry } from '../core/node-group/group.ts';
import type { Reader } from './access.ts';
import { describeAsgs, sizesOf, tagsOf } from './asg.ts';
import { classify } from './errors.ts';
import { assemble } from './groups.ts';
import { asgNamesOf, describeNodegroup, listNodegroups } from './nodegroups.ts';

export const MANAGED_TAG = 'eks:nodegroup-name';
export const clusterTag = (clusterName: string) => `kubernetes.io/cluster/${clusterName}`;

const NAME_TAGS = ['alpha.eksctl.io/nodegroup-name', 'eksctl.io/v1alpha2/nodegroup-name', 'Name', MANAGED_TAG];
/** How EKS names the ASGs that it makes. */
const EKS_OWN = /^eks-.*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

const nameOf = (asg: AutoScalingGroup) => asg.AutoScalingGroupName ?? '';
const claimOf = (asg: AutoScalingGroup) => tagsOf(asg).get(MANAGED_TAG);

/** A group's names, and its ASG where one is known. */
type Found = { names: Pick<GroupEntry, 'kind' | 'name' | 'shortNames'>; asg?: AutoScalingGroup };

const managedGroup = (name: string, asg?: AutoScalingGroup): Found => ({
  names: { kind: 'managed', name, shortNames: shortNamesOf(name) },
  asg,
});

function selfManagedGroup(asg: AutoScalingGroup): Found {
  const tags = tagsOf(asg);
  const nameTag = NAME_TAGS.map((key) => tags.get(key)).find(Boolean);
  return { names: { kind: 'self-managed', name: nameOf(asg), shortNames: shortNamesOf(nameOf(asg), nameTag) }, asg };
}

const entryOf = ({ names, asg }: Found): GroupEntry => ({
  ...names,
  asgName: asg && nameOf(asg),
  sizes: asg && sizesOf(asg),
});

function withGlance(cluster: Cluster, found: Found): GroupEntry {
  const { names, asg } = found;
  const reading = asg && assemble(cluster, { ...names, label: names.name }, asg);
  return { ...entryOf(found), fromAsg: reading?.kind === 'found' ? reading.group : undefined };
}

/** Where the tags do not settle which ASG is a managed group's, EKS is asked: its ASG must never be written to directly. */
async function askEks(read: Reader, clusterName: string, nodegroupName: string, candidates: AutoScalingGroup[]) {
  if (!candidates.length) return undefined;
  const nodegroup = await describeNodegroup(read, clusterName, nodegroupName).catch((error) => {
    if (classify(error).code !== 'ResourceNotFoundException') throw error;
  });
  return nodegroup ? candidates.find((asg) => asgNamesOf(nodegroup).includes(nameOf(asg))) : undefined;
}

const describeClusterAsgs = (read: Reader, { name }: Cluster, IncludeInstances: boolean) =>
  describeAsgs(read, { IncludeInstances, Filters: [{ Name: 'tag-key', Values: [clusterTag(name)] }] });

/** A cluster's groups of both kinds, from two listings made side by side. Any ASG may copy EKS's tag, so EKS's list decides. */
async function findAll(read: Reader, cluster: Cluster, withInstances: boolean): Promise<Found[]> {
  const [managed, asgs] = await Promise.all([
    listNodegroups(read, cluster.name),
    describeClusterAsgs(read, cluster, withInstances),
  ]);
  const claims = new Map(asgs.map((asg) => [asg, claimOf(asg)]));
  const unclaimed = asgs.filter((asg) => !claims.get(asg));
  const own = await Promise.all(
    managed.map((name) => {
      const [only, ...rivals] = asgs.filter((asg) => claims.get(asg) === name);
      const isSettled = only && !rivals.length && nameOf(only).startsWith('eks-');
      return isSettled ? only : askEks(read, cluster.name, name, only ? [only, ...rivals, ...unclaimed] : unclaimed);
    }),
  );
  // EKS's own ASG may be there a moment before its group is listed, and a moment after.
  const others = asgs.filter((asg) => !own.includes(asg) && !(claims.get(asg) && EKS_OWN.test(nameOf(asg))));
  return [...managed.map((name, index) => managedGroup(name, own[index])), ...others.map(selfManagedGroup)];
}

export const discover = async (read: Reader, cluster: Cluster) =>
  (await findAll(read, cluster, true)).map((found) => withGlance(cluster, found));

/** Names and sizes alone. Instances are most of a listing's bytes. */
export const listNames = async (read: Reader, cluster: Cluster) => (await findAll(read, cluster, false)).map(entryOf);

/** A cluster's groups from one listing. An ASG whose tags leave a doubt counts as self-managed, until `discover` is asked. */
export async function listAsgs(read: Reader, cluster: Cluster): Promise<GroupEntry[]> {
  const asgs = await describeClusterAsgs(read, cluster, true);
  const claims = asgs.map(claimOf);
  return asgs.map((asg, index) => {
    const claim = claims[index];
    const isSettled = claim && claims.indexOf(claim) === claims.lastIndexOf(claim) && nameOf(asg).startsWith('eks-');
    return withGlance(cluster, isSettled ? managedGroup(claim, asg) : selfManagedGroup(asg));
  });
}
