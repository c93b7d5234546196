// The IAM policies for the calls that this folder makes. A test checks that the policies and the calls match.
import { partition } from '@aws-sdk/core/client';
import { accountOf, type Cluster } from '../core/cluster/cluster.ts';
import { clusterTag, MANAGED_TAG } from './discovery.ts';
import { type PreflightAction, preflightActionsIn } from './preflight/actions.ts';

/** The most characters that a managed policy may have. IAM does not count white space. */
export const MAX_POLICY_LENGTH = 6144;

type Statement = {
  Effect: 'Allow' | 'Deny';
  Action: string[];
  Resource?: string[];
  Principal?: { AWS: string };
  Condition?: Record<string, Record<string, string | string[]>>;
};
export type PolicyDocument = { Version: '2012-10-17'; Statement: Statement[] };

const UNSCOPED_ACTIONS = [
  'eks:ListClusters',
  'autoscaling:DescribeAutoScalingGroups',
  'autoscaling:DescribeScheduledActions',
  'autoscaling:DescribeScalingActivities',
  'autoscaling:DescribeInstanceRefreshes',
];
const UPDATE_ASG = 'autoscaling:UpdateAutoScalingGroup';
export const TERMINATE = 'autoscaling:TerminateInstanceInAutoScalingGroup';
// Pod Identity tags its sessions, and the tags pass on to the next role only where TagSession is allowed.
const ASSUME_ROLE_ACTIONS = ['sts:AssumeRole', 'sts:TagSession'];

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

/**
 * The identity that the bot uses for a cluster. The config does not name the bot's own role, so without `roleArn` or
 * `principal` the ARN matches any role.
 */
const actorArn = ({ roleArn, region, accountId = '*' }: Cluster, principal?: string) =>
  roleArn ?? principal ?? `arn:${partition(region).name}:iam::${accountId}:role/*`;

const inRegionsOf = (clusters: Cluster[]) => ({
  StringEquals: { 'aws:RequestedRegion': unique(clusters.map(({ region }) => region)) },
});

/** Pricing is called in a region of its own, so it must stay outside the condition on the region. */
function preflightStatements(clusters: Cluster[]): Statement[] {
  const quota: PreflightAction = 'servicequotas:GetServiceQuota';
  const pricing: PreflightAction = 'pricing:GetProducts';
  const actions = unique(clusters.flatMap(({ region }) => preflightActionsIn(region)));
  const regional = actions.filter((action) => action !== quota && action !== pricing);
  return [
    ...allow(regional, clusters.length ? ['*'] : [], inRegionsOf(clusters)),
    ...allow(
      [quota],
      clusters.map((cluster) => arn('servicequotas', cluster, 'ec2/*')),
    ),
    ...allow([pricing], actions.includes(pricing) ? ['*'] : []),
  ];
}

function policyFor(clusters: Cluster[], roles: string[], principal?: string): PolicyDocument {
  const writable = clusters.filter(({ policy }) => !policy.readOnly);
  const asgWrites = ({ policy }: Cluster) => (policy.kubernetes === 'drain' ? [UPDATE_ASG, TERMINATE] : [UPDATE_ASG]);

  return document([
    ...allow(UNSCOPED_ACTIONS, clusters.length ? ['*'] : [], inRegionsOf(clusters)),
    ...allow(['eks:ListNodegroups'], clusters.map(clusterArn)),
    ...allow(
      ['eks:DescribeCluster'],
      clusters.filter(({ policy }) => policy.kubernetes !== 'off' || policy.sleep).map(clusterArn),
    ),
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
    // A self-managed ASG may have EKS's tag or a name that starts with eks-, but the ASGs that EKS creates have both.
    ...deny(
      [UPDATE_ASG],
      writable.map((cluster) => asgArn(cluster, 'eks-*')),
      tagged(MANAGED_TAG),
    ),
    ...preflightStatements(clusters.filter(({ preflight }) => preflight)),
    ...allow(ASSUME_ROLE_ACTIONS, roles),
  ]);
}

/**
 * The permissions that `roleArn` needs or, without `roleArn`, that the bot's own identity needs. They are split into as
 * many documents as IAM's size limit requires, and each document is complete for the clusters that it covers.
 */
export function permissionPolicies(all: Cluster[], roleArn?: string, principal?: string): PolicyDocument[] {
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
    if (last && JSON.stringify(documentOf([...last, need])).length <= MAX_POLICY_LENGTH) last.push(need);
    else parts.push([need]);
  }
  return parts.map(documentOf);
}

/** The trust policy of the role that `clusters` use. It requires an external ID only if every cluster sends one. */
export function trustPolicy(principal: string, clusters: Cluster[]): PolicyDocument {
  const trusted = { Effect: 'Allow', Principal: { AWS: principal } } as const;
  const ids = clusters.flatMap(({ externalId }) => externalId ?? []);
  if (!ids.length || ids.length < clusters.length) return document([{ ...trusted, Action: ASSUME_ROLE_ACTIONS }]);
  return document([
    { ...trusted, Action: ['sts:AssumeRole'], Condition: { StringEquals: { 'sts:ExternalId': unique(ids) } } },
    { ...trusted, Action: ['sts:TagSession'] },
  ]);
}
