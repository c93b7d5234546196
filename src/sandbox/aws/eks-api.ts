import type { Incoming } from '../loopback.ts';
import { AwsError } from './behaviour.ts';
import type { Cloud, SandboxCluster } from './cloud.ts';
import { SandboxNodegroup, type Update } from './nodegroup.ts';
import { type AwsCall, numberOf, page } from './wire.ts';

const ROUTES = {
  ListClusters: /^GET \/clusters$/,
  DescribeCluster: /^GET \/clusters\/(?<cluster>[^/]+)$/,
  ListNodegroups: /^GET \/clusters\/(?<cluster>[^/]+)\/node-groups$/,
  DescribeNodegroup: /^GET \/clusters\/(?<cluster>[^/]+)\/node-groups\/(?<nodegroupName>[^/]+)$/,
  UpdateNodegroupConfig: /^POST \/clusters\/(?<cluster>[^/]+)\/node-groups\/(?<nodegroupName>[^/]+)\/update-config$/,
  DescribeUpdate: /^GET \/clusters\/(?<cluster>[^/]+)\/updates\/(?<updateId>[^/]+)$/,
};

export function readEksCall({ method, url, body }: Incoming): Pick<AwsCall, 'action' | 'input'> {
  const line = `${method} ${decodeURIComponent(url.pathname)}`;
  const [action = line, route] = Object.entries(ROUTES).find(([, pattern]) => pattern.test(line)) ?? [];
  const { scalingConfig, ...rest } = JSON.parse(body || '{}');
  return {
    action,
    input: { ...route?.exec(line)?.groups, ...Object.fromEntries(url.searchParams), ...rest, ...scalingConfig },
  };
}

function found<T>(value: T | undefined, what: string): T {
  if (!value) throw new AwsError('ResourceNotFoundException', `No ${what}.`, 404);
  return value;
}

const describeUpdate = ({ id, status, error }: Update) => ({
  update: {
    id,
    status,
    type: 'ConfigUpdate',
    errors: status === 'Failed' ? [{ errorCode: 'Unknown', errorMessage: error }] : [],
  },
});

const describeCluster = ({ name, region, account, api }: SandboxCluster) => ({
  cluster: {
    name,
    arn: `arn:aws:eks:${region}:${account}:cluster/${name}`,
    status: 'ACTIVE',
    endpoint: api?.endpoint,
    certificateAuthority: { data: api && btoa(api.certificate) },
  },
});

const EFFECTS = { NoSchedule: 'NO_SCHEDULE', PreferNoSchedule: 'PREFER_NO_SCHEDULE', NoExecute: 'NO_EXECUTE' };

function describeNodegroup({ name, arn, status, copy, traits, asgName, health }: SandboxNodegroup) {
  return {
    nodegroup: {
      nodegroupName: name,
      nodegroupArn: arn,
      status,
      scalingConfig: { minSize: copy.min, desiredSize: copy.desired, maxSize: copy.max },
      version: traits.version,
      createdAt: traits.createdAt / 1000,
      labels: traits.labels,
      taints: traits.taints.map((taint) => ({ ...taint, effect: EFFECTS[taint.effect] })),
      instanceTypes: [traits.instanceType],
      ...traits.eks,
      resources: { autoScalingGroups: [{ name: asgName }] },
      health: { issues: health },
    },
  };
}

export function answerEks(cloud: Cloud, call: AwsCall): object {
  const { action, input } = call;
  const paged = (key: string, items: { name: string }[]) => {
    const [some, nextToken] = page(items, input.nextToken, Math.min(numberOf(input.maxResults) ?? 100, 100));
    return { [key]: some.map(({ name }) => name), nextToken };
  };
  if (!Object.hasOwn(ROUTES, action)) throw new AwsError('UnknownOperationException', action);
  if (action === 'ListClusters') return paged('clusters', cloud.clustersAt(call));

  const cluster = found(
    cloud.clustersAt(call).find(({ name }) => name === input.cluster),
    `cluster found for name: ${input.cluster}`,
  );
  if (action === 'DescribeCluster') return describeCluster(cluster);
  const groups = cluster.groups.filter((group) => group instanceof SandboxNodegroup);
  if (action === 'ListNodegroups') return paged('nodegroups', groups);

  const group = found(
    groups.find(({ name }) => name === input.nodegroupName),
    `node group found for name: ${input.nodegroupName}`,
  );
  if (action === 'DescribeNodegroup') return describeNodegroup(group);
  if (action === 'DescribeUpdate') return describeUpdate(found(group.findUpdate(input.updateId ?? ''), 'such update'));

  const sizes = { min: numberOf(input.minSize), desired: numberOf(input.desiredSize), max: numberOf(input.maxSize) };
  return describeUpdate(group.updateConfig(sizes, input.clientRequestToken));
}
