// The people, clusters and config of the demo.
import { HOUR, SECOND } from '../../core/duration.ts';
import { Cloud } from '../aws/cloud.ts';
import { Workspace } from '../slack/workspace.ts';

export const ON_CALL = 'U0ONCALL';
export const APPROVER = 'U0APPROVER';
/** The people whom a visitor plays on the page. */
export const VISITORS = [ON_CALL, APPROVER];
/**
 * Two colleagues play the scenario that runs before the page opens. The bot caches a person's time zone, so it must not
 * look up a visitor before the browser has given one.
 */
export const ENGINEER = 'U0ENGINEER';
export const TEAM_LEAD = 'U0TEAMLEAD';
export const CHANNEL = 'C0INCIDENT';
export const ALERTS = 'C0ALERTS';

const clockIn = (hours: number) => new Date(Date.now() + hours * HOUR).toISOString().slice(11, 16);

/** Whenever the demo starts, it is night for dev. */
export const CONFIG = `
clusters:
  prod:
    region: eu-west-1
    approvers: [S0PLATFORM]
    protect: [system]
    maxGroupSize: 40
    emergency: { responders: [${ON_CALL}], maxIncrease: 5 }
  dev:
    region: eu-west-1
    approvers: [S0PLATFORM]
    approvals: 0
    sleep: { awake: 'daily ${clockIn(11)}-${clockIn(-1)}', zone: UTC, channel: ${CHANNEL}, notice: 8s }
  shop:
    region: eu-west-1
    approvers: [S0PLATFORM]
    maxGroupSize: 12
    emergency: { responders: [${ON_CALL}], maxIncrease: 5 }
    kubernetes: drain
    nodePools: true
    alerts: { channel: ${ALERTS}, after: 5s }
    groups: { checkout: { owner: terraform } }
`;

export const DRAIN = 'scale shop/search desired=-1';

export const OVER_QUOTA = 'scale prod/training min=6 for=14d';

/** The page puts the name of one of the demo's nodes in place of this one. */
export const EXAMPLE_NODE = 'ip-10-0-1-5';

export const EXAMPLES = [
  { label: 'See the fleet', text: 'status prod' },
  { label: 'Raise a ceiling', text: 'scale prod/api max=+2' },
  { label: 'Remove nodes', text: 'scale prod/web max=2' },
  { label: 'Drain a node', text: DRAIN },
  { label: 'Replace a node', text: `replace ${EXAMPLE_NODE}` },
  { label: 'Raise a NodePool', text: 'scale shop/workers cpu=+4 for=1m' },
  { label: 'Plan ahead', text: 'scale prod/web min=4 max=10 at=tomorrow 06:00 until=18:00 reason=sale' },
  { label: 'Over the GPU quota', text: OVER_QUOTA },
  { label: 'No GPU capacity', text: 'scale prod/gpu min=2' },
  { label: 'Boost several for 30 s', text: 'scale prod/web* min=4 max=10 for=30s reason=spring sale' },
  { label: 'A Terraform name', text: 'scale prod/general desired=3' },
  { label: 'Sleep dev', text: 'sleep dev' },
  { label: 'Wake dev', text: 'wake dev' },
  { label: 'Undo', text: 'undo prod/web' },
  { label: 'Hand over', text: 'handover since=1h' },
  { label: 'Open the form', text: '' },
  { label: 'Help', text: 'help' },
];

/** A day of a group's desired, from one digit for each hour. */
const hourly = (digits: string) => [...digits].map(Number);

export function demoWorld() {
  const workspace = new Workspace();
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const names = { [ON_CALL]: 'on-call', [APPROVER]: 'approver', [ENGINEER]: 'engineer', [TEAM_LEAD]: 'team-lead' };
  for (const [id, name] of Object.entries(names)) workspace.people.set(id, { name, zone });
  workspace.userGroups.set('S0PLATFORM', { name: 'platform', members: [APPROVER, TEAM_LEAD] });
  workspace.channels.set(CHANNEL, 'incident').set(ALERTS, 'alerts');

  const cloud = new Cloud(Date.now, { updateMs: 0.8 * SECOND, launchMs: 4 * SECOND, copyLagMs: 20 * SECOND });
  // Created first so that it tops the page's panel, beside its buttons. `startShopCluster` adds its groups.
  cloud.cluster('shop');
  const web = cloud.managedGroup('prod/web', '2/3/4', { desiredHistory: hourly('333222222223344444443333') });
  cloud.selfManagedGroup('prod/web-spot', '0/2/6', { instanceType: 'c6i.xlarge', eks: { capacityType: 'SPOT' } });
  cloud.managedGroup('prod/api', '2/6/6', {
    instanceType: 'c7g.large',
    desiredHistory: hourly('443322222233344455566666'),
  });
  cloud.managedGroup('prod/gpu', '0/0/4', {
    instanceType: 'g5.xlarge',
    launchError: 'InsufficientInstanceCapacity - We currently do not have sufficient g5.xlarge capacity in eu-west-1a.',
  });
  cloud.managedGroup('prod/training', '0/3/8', {
    instanceType: 'g5.2xlarge',
    desiredHistory: hourly('000000001111222233333333'),
  });
  // On-Demand Standard, Spot Standard, and On-Demand G and VT.
  cloud.vcpuQuotas.set('L-1216C47A', 640).set('L-34B43A08', 256).set('L-DB2E81BA', 32);
  cloud.managedGroup('prod/general-20260505082734383300000010', '1/2/5');
  cloud.managedGroup('prod/system', '2/2/3', { instanceType: 't3.large' });
  const dev = cloud.managedGroup('dev/default', '1/3/5', { tags: { 'alpha.eksctl.io/cluster-name': 'dev' } });
  return { workspace, cloud, web, dev };
}

export type World = ReturnType<typeof demoWorld>;
