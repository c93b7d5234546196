// The IAM policies for the calls that this folder makes. A test holds the two together.
import { accountOf, type Cluster } from '../core/cluster.ts';
import { clusterTag, MANAGED_TAG } from './discovery.ts';

type Statement = {
  Effect: 'Allow';
  Action: string[];
  Resource?: string[];
  Principal?: { AWS: string };
  Condition?: Record<string, Record<string, string | string[]>>;
};
export type PolicyDocument = { Version: '2012-10-17'; Statement: Statement[] };

const unique = (values: string[]) => [...new Set(values)];
const document = (Statement: Statement[]): PolicyDocument => ({ Version: '2012-10-17', Statement });

const allow = (Action: string[], resources: string[], Condition?: Statement['Condition']): Statement[] =>
  resources.length ? [{ Effect: 'Allow', Action, Resource: unique(resources), Condition }] : [];

function arn(service: string, { region, roleArn, accountId }: Cluster, resource: string): string {
  const partition = region.startsWith('cn-') ? 'aws-cn' : region.startsWith('us-gov-') ? 'aws-us-gov' : 'aws';
  return `arn:${partition}:${service}:${region}:${roleArn ? accountOf(roleArn) : (accountId ?? '*')}:${resource}`;
}

const clusterArn = (cluster: Cluster) => arn('eks', cluster, `cluster/${cluster.name}`);
const nodegroupArn = (cluster: Cluster) => arn('eks', cluster, `nodegroup/${cluster.name}/*/*`);

export const rolesOf = (clusters: Cluster[]) => unique(clusters.flatMap(({ roleArn }) => roleArn ?? []));

/** What `roleArn` needs; without one, what the bot's own identity needs. */
export function permissions(all: Cluster[], roleArn?: string): PolicyDocument {
  const clusters = all.filter((cluster) => cluster.roleArn === roleArn);
  const writable = clusters.filter(({ policy }) => !policy.readOnly);
  const unscoped = [
    'eks:ListClusters',
    'autoscaling:DescribeAutoScalingGroups',
    'autoscaling:DescribeScheduledActions',
    'autoscaling:DescribeScalingActivities',
  ];
  const inRegions = { StringEquals: { 'aws:RequestedRegion': unique(clusters.map(({ region }) => region)) } };

  return document([
    ...allow(unscoped, clusters.length ? ['*'] : [], inRegions),
    ...allow(['eks:ListNodegroups'], clusters.map(clusterArn)),
    ...allow(['eks:DescribeNodegroup'], clusters.map(nodegroupArn)),
    ...allow(['eks:DescribeUpdate'], [...clusters.map(clusterArn), ...clusters.map(nodegroupArn)]),
    ...allow(['eks:UpdateNodegroupConfig'], writable.map(nodegroupArn)),
    ...writable.flatMap((cluster) =>
      allow(
        ['autoscaling:UpdateAutoScalingGroup'],
        [arn('autoscaling', cluster, 'autoScalingGroup:*:autoScalingGroupName/*')],
        {
          // The cluster's own ASGs, except those of managed groups.
          Null: {
            [`aws:ResourceTag/${clusterTag(cluster.name)}`]: 'false',
            [`aws:ResourceTag/${MANAGED_TAG}`]: 'true',
          },
        },
      ),
    ),
    ...allow(assuming, roleArn ? [] : rolesOf(all)),
  ]);
}

// Pod Identity tags its sessions, and the tags pass on to the next role only where TagSession is allowed.
const assuming = ['sts:AssumeRole', 'sts:TagSession'];

export const trust = (principal: string) =>
  document([{ Effect: 'Allow', Principal: { AWS: principal }, Action: assuming }]);
