// The IAM policies for the calls that this folder makes. A test holds the two together.
import { partition } from '@aws-sdk/core/client';
import { accountOf, type Cluster } from '../core/cluster/cluster.ts';
import { clusterTag, MANAGED_TAG } from './discovery.ts';

/** For a managed policy. IAM does not count white space. */
export const LONGEST_POLICY = 6144;

type Statement = {
  Effect: 'Allow' | 'Deny';
  Action: string[];
  Resource?: string[];
  Principal?: { AWS: string };
  Condition?: Record<string, Record<string, string | string[]>>;
};
export type PolicyDocument = { Version: '2012-10-17'; Statement: Statement[] };

const UNSCOPED = [
  'eks:ListClusters',
  'autoscaling:DescribeAutoScalingGroups',
  'autoscaling:DescribeScheduledActions',
  'autoscaling:DescribeScalingActivities',
  'autoscaling:DescribeInstanceRefreshes',
];
const UPDATE_ASG = 'autoscaling:UpdateAutoScalingGroup';
export const TERMINATE = 'autoscaling:TerminateInstanceInAutoScalingGroup';
// Pod Identity tags its sessions, and the tags pass on to the next role only where TagSession is allowed.
const ASSUMING = ['sts:AssumeRole', 'sts:TagSession'];

const unique = (values: string[]) => [...new Set(values)];
const document = (Statement: Statement[]): PolicyDocument => ({ Version: '2012-10-17', Statement });

const statement =
  (Effect: Statement['Effect']) =>
  (Action: string[], resources: string[], Condition?: Statement['Condition']): Statement[] =>
    resources.length ? [{ Effect, Action, Resource: unique(resources), Condition }] : [];
const allow = statement('Allow');
const deny = statement('Deny');

const arn = (service: string, { region, roleArn, accountId }: Cluster, resource: string) =>
  `arn:${partition(region).name}:${service}:${region}:${roleArn ? accountOf(roleArn) : (accountId ?? '*')}:${resource}`;

const clusterArn = (cluster: Cluster) => arn('eks', cluster, `cluster/${cluster.name}`);
const nodegroupArn = (cluster: Cluster) => arn('eks', cluster, `nodegroup/${cluster.name}/*/*`);
const asgArn = (cluster: Cluster, name: string) =>
  arn('autoscaling', cluster, `autoScalingGroup:*:autoScalingGroupName/${name}`);
const tagged = (key: string) => ({ Null: { [`aws:ResourceTag/${key}`]: 'false' } });

export const rolesOf = (clusters: Cluster[]) => unique(clusters.flatMap(({ roleArn }) => roleArn ?? []));

/** Whom the bot acts as in a cluster. The config does not name its own role, so without `principal` that is any. */
const actorArn = ({ roleArn, region, accountId = '*' }: Cluster, principal?: string) =>
  roleArn ?? principal ?? `arn:${partition(region).name}:iam::${accountId}:role/*`;

function policyFor(clusters: Cluster[], roles: string[], principal?: string): PolicyDocument {
  const writable = clusters.filter(({ policy }) => !policy.readOnly);
  const inRegions = { StringEquals: { 'aws:RequestedRegion': unique(clusters.map(({ region }) => region)) } };
  const asgWrites = ({ policy }: Cluster) => (policy.kubernetes === 'drain' ? [UPDATE_ASG, TERMINATE] : [UPDATE_ASG]);

  return document([
    ...allow(UNSCOPED, clusters.length ? ['*'] : [], inRegions),
    ...allow(['eks:ListNodegroups'], clusters.map(clusterArn)),
    ...allow(['eks:DescribeCluster'], clusters.filter(({ policy }) => policy.kubernetes !== 'off').map(clusterArn)),
    ...allow(['eks:DescribeNodegroup'], clusters.map(nodegroupArn)),
    ...allow(['eks:DescribeUpdate'], [...clusters.map(clusterArn), ...clusters.map(nodegroupArn)]),
    ...allow(['eks:UpdateNodegroupConfig'], writable.map(nodegroupArn)),
    ...writable.flatMap((cluster) =>
      allow(asgWrites(cluster), [asgArn(cluster, '*')], tagged(clusterTag(cluster.name))),
    ),
    ...allow(
      ['iam:SimulatePrincipalPolicy'],
      writable.filter(({ policy }) => policy.kubernetes === 'drain').map((cluster) => actorArn(cluster, principal)),
    ),
    // A self-managed ASG may copy EKS's tag, or be named eks-…, but EKS's own have both.
    ...deny(
      [UPDATE_ASG],
      writable.map((cluster) => asgArn(cluster, 'eks-*')),
      tagged(MANAGED_TAG),
    ),
    ...allow(ASSUMING, roles),
  ]);
}

/**
 * What `roleArn` needs; without one, what the bot's own identity needs. It comes in as many documents as IAM's limit
 * takes, and each is whole for its own clusters.
 */
export function permissions(all: Cluster[], roleArn?: string, principal?: string): PolicyDocument[] {
  const needs = [...all.filter((cluster) => cluster.roleArn === roleArn), ...(roleArn ? [] : rolesOf(all))];
  const documentOf = (part: typeof needs) =>
    policyFor(
      part.filter((need) => typeof need !== 'string'),
      part.filter((need) => typeof need === 'string'),
      principal,
    );

  const parts: (typeof needs)[] = [];
  for (const need of needs) {
    const last = parts.at(-1);
    if (last && JSON.stringify(documentOf([...last, need])).length <= LONGEST_POLICY) last.push(need);
    else parts.push([need]);
  }
  return parts.map(documentOf);
}

/** For a role that `clusters` use. It can ask for an external ID only if each of them sends one. */
export function trust(principal: string, clusters: Cluster[]): PolicyDocument {
  const trusted = { Effect: 'Allow', Principal: { AWS: principal } } as const;
  const ids = clusters.flatMap(({ externalId }) => externalId ?? []);
  if (!ids.length || ids.length < clusters.length) return document([{ ...trusted, Action: ASSUMING }]);
  return document([
    { ...trusted, Action: ['sts:AssumeRole'], Condition: { StringEquals: { 'sts:ExternalId': unique(ids) } } },
    { ...trusted, Action: ['sts:TagSession'] },
  ]);
}
