import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import { ListNodegroupsCommand } from '@aws-sdk/client-eks';
import type { Entry } from '../core/group.ts';
import { shortNamesOf } from '../core/names.ts';
import { allPages, type Reader } from './access.ts';
import { describeAsgs, sizesOf, tagsOf } from './asg.ts';

export const MANAGED_TAG = 'eks:nodegroup-name';
export const clusterTag = (clusterName: string) => `kubernetes.io/cluster/${clusterName}`;

const NAME_TAGS = ['alpha.eksctl.io/nodegroup-name', 'eksctl.io/v1alpha2/nodegroup-name', 'Name'];

const located = (asg?: AutoScalingGroup) => ({ asgName: asg?.AutoScalingGroupName, sizes: asg && sizesOf(asg) });

/** A cluster's groups of both kinds, from two listings made side by side. */
export async function discover(read: Reader, clusterName: string): Promise<Entry[]> {
  const [managed, asgs] = await Promise.all([
    allPages(async (nextToken) => {
      const page = await read(({ eks }, options) =>
        eks.send(new ListNodegroupsCommand({ clusterName, maxResults: 100, nextToken }), options),
      );
      return [page.nodegroups, page.nextToken];
    }),
    describeAsgs(read, { Filters: [{ Name: 'tag-key', Values: [clusterTag(clusterName)] }], IncludeInstances: false }),
  ]);

  const ofManaged = new Map<string, AutoScalingGroup>();
  const selfManaged: Entry[] = [];
  for (const asg of asgs) {
    const tags = tagsOf(asg);
    const nodegroup = tags.get(MANAGED_TAG);
    const name = asg.AutoScalingGroupName ?? '';
    if (nodegroup !== undefined) ofManaged.set(nodegroup, asg);
    else
      selfManaged.push({
        kind: 'self-managed',
        name,
        shortNames: shortNamesOf(name, NAME_TAGS.map((key) => tags.get(key)).find(Boolean)),
        ...located(asg),
      });
  }
  return [
    ...managed.map(
      (name): Entry => ({ kind: 'managed', name, shortNames: shortNamesOf(name), ...located(ofManaged.get(name)) }),
    ),
    ...selfManaged,
  ];
}
