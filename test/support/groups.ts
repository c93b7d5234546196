import { parseConfig } from '../../src/config/file.ts';
import { readSizes } from '../../src/sandbox/aws/asg.ts';

/** The cluster prod as core sees it. */
export function clusterWith(policy = {}) {
  const config = { clusters: { prod: { region: 'eu-west-1', approvers: ['U0APPROVER', 'U0SECOND'], ...policy } } };
  return parseConfig(JSON.stringify(config), 'the test').clusters[0];
}

/** A live group as core sees it. With `copy`, which is EKS's copy of the sizes, the group is a managed one. */
export function groupAt(sizes, { copy, unit = 'nodes', ...rest } = {}) {
  const read = (value) => (typeof value === 'string' ? readSizes(value) : value);
  const names = { cluster: 'prod', name: 'web', label: 'web', asgName: 'web', shortNames: [] };
  const where = { id: 'arn:web', account: '111111111111', region: 'eu-west-1' };
  return {
    ref: { ...names, ...where, kind: copy ? 'managed' : 'self-managed', unit, instanceTypes: [] },
    sizes: read(sizes),
    eksCopy: read(copy),
    status: 'ACTIVE',
    health: [],
    suspended: [],
    smallestWeight: 1,
    instances: [],
    zones: [],
    declared: { labels: {}, taints: [] },
    tagKeys: [],
    ...rest,
  };
}
