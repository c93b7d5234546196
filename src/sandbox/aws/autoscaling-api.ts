import { noSuchInstance, type SandboxAsg } from './asg.ts';
import { AwsError } from './behaviour.ts';
import type { Cloud } from './cloud.ts';
import { subnetIn } from './ec2-api.ts';
import { type AwsCall, numberOf, page } from './wire.ts';

type Input = AwsCall['input'];

const members = (input: Input, list: string) =>
  Object.entries(input).flatMap(([key, value = '']) => (key.startsWith(`${list}.member.`) ? value : []));

function describe(asg: SandboxAsg, withInstances: boolean) {
  const { shown, traits } = asg;
  const instances = asg.machines.map(({ id, zone, state, isProtected }) => ({
    InstanceId: id,
    AvailabilityZone: zone,
    InstanceType: traits.instanceType,
    LifecycleState: state,
    HealthStatus: 'Healthy',
    ProtectedFromScaleIn: isProtected,
    WeightedCapacity: traits.weight === 1 ? undefined : traits.weight,
  }));
  return {
    AutoScalingGroupName: asg.asgName,
    AutoScalingGroupARN: asg.asgArn,
    MinSize: shown.min,
    DesiredCapacity: shown.desired,
    MaxSize: shown.max,
    DesiredCapacityType: traits.capacityType,
    AvailabilityZones: traits.zones,
    VPCZoneIdentifier: traits.zones.map(subnetIn).join(','),
    MixedInstancesPolicy:
      traits.eks?.capacityType === 'SPOT'
        ? { InstancesDistribution: { OnDemandPercentageAboveBaseCapacity: 0 } }
        : undefined,
    CreatedTime: new Date(traits.createdAt),
    Instances: withInstances ? instances : undefined,
    SuspendedProcesses: traits.suspended.map((ProcessName) => ({ ProcessName })),
    Tags: Object.entries(traits.tags).map(([Key, Value]) => ({ Key, Value })),
    Status: traits.isDeleting ? 'Delete in progress' : undefined,
    Operator: traits.operator ? { Principal: traits.operator } : undefined,
  };
}

function paged<T>(input: Input, key: string, items: T[], describeOne: (item: T) => object) {
  const size = numberOf(input.MaxRecords) ?? 50;
  if (size > 100) throw new AwsError('ValidationError', 'MaxRecords must be 100 at most');
  const [some, NextToken] = page(items, input.NextToken, size);
  return { [key]: some.map(describeOne), NextToken };
}

function describeGroups(all: SandboxAsg[], input: Input) {
  const names = members(input, 'AutoScalingGroupNames');
  const tagKeys = input['Filters.member.1.Name'] === 'tag-key' ? members(input, 'Filters.member.1.Values') : [];
  if (names.length > 50 || tagKeys.length > 5) throw new AwsError('ValidationError', 'Too many names or filter values');
  const chosen = all.filter(
    ({ asgName, traits }) =>
      (!names.length || names.includes(asgName)) && (!tagKeys.length || tagKeys.some((key) => key in traits.tags)),
  );
  return paged(input, 'AutoScalingGroups', chosen, (asg) => describe(asg, input.IncludeInstances !== 'false'));
}

function filterValues(input: Input, name: string): string[] {
  const key = Object.keys(input).find((each) => /^Filters\.member\.\d+\.Name$/.test(each) && input[each] === name);
  return key ? members(input, key.replace(/Name$/, 'Values')) : [];
}

/** Lists activities newest first. If a launch and a failure have the same time, the failure counts as newer. */
function describeActivities({ launchFailures, launches }: SandboxAsg, input: Input, now: number) {
  const since = Date.parse(filterValues(input, 'StartTimeLowerBound')[0] ?? '') || 0;
  const statuses = filterValues(input, 'Status');
  const activities = [
    ...launches.map(({ id, launchedAt, inServiceAt }) => ({
      Description: `Launching a new EC2 instance: ${id}`,
      StartTime: new Date(launchedAt),
      EndTime: inServiceAt <= now ? new Date(inServiceAt) : undefined,
      StatusCode: inServiceAt <= now ? 'Successful' : 'PreInService',
    })),
    ...launchFailures.map(({ at, message }) => ({
      Description: 'Launching a new EC2 instance.',
      StartTime: new Date(at),
      EndTime: new Date(at),
      StatusCode: 'Failed',
      StatusMessage: message,
    })),
  ]
    .filter(({ StartTime, StatusCode }) => +StartTime >= since && (!statuses.length || statuses.includes(StatusCode)))
    .sort((a, b) => +a.StartTime - +b.StartTime);
  return paged(input, 'Activities', activities.reverse(), (activity) => activity);
}

function describeActions(all: SandboxAsg[], input: Input) {
  const actions = all
    .filter(({ asgName }) => asgName === (input.AutoScalingGroupName ?? asgName))
    .flatMap(({ asgName, traits }) => traits.scheduled.map((action) => ({ ...action, asgName })));
  return paged(input, 'ScheduledUpdateGroupActions', actions, ({ asgName, name, recurrence, timeZone, sizes }) => ({
    AutoScalingGroupName: asgName,
    ScheduledActionName: name,
    Recurrence: recurrence,
    TimeZone: timeZone,
    MinSize: sizes.min,
    DesiredCapacity: sizes.desired,
    MaxSize: sizes.max,
  }));
}

function terminate(all: SandboxAsg[], { InstanceId = '', ShouldDecrementDesiredCapacity }: Input, now: number) {
  const asg = all.find(({ machines }) => machines.some(({ id }) => id === InstanceId));
  if (!asg) throw noSuchInstance(InstanceId);
  asg.terminate(InstanceId, ShouldDecrementDesiredCapacity === 'true');
  return {
    Activity: {
      ActivityId: `termination-${asg.terminations.length}`,
      AutoScalingGroupName: asg.asgName,
      Description: `Terminating EC2 instance: ${InstanceId}`,
      StartTime: new Date(now),
      StatusCode: 'InProgress',
    },
  };
}

export function answerAutoScaling(cloud: Cloud, call: AwsCall): object {
  const { action, input } = call;
  const all = cloud.groupsAt(call);
  if (action === 'DescribeAutoScalingGroups') return describeGroups(all, input);
  if (action === 'DescribeScheduledActions') return describeActions(all, input);
  if (action === 'TerminateInstanceInAutoScalingGroup') return terminate(all, input, cloud.now());

  const asg = all.find(({ asgName }) => asgName === input.AutoScalingGroupName);
  if (!asg) throw new AwsError('ValidationError', `AutoScalingGroup name not found: ${input.AutoScalingGroupName}`);
  switch (action) {
    case 'UpdateAutoScalingGroup':
      asg.update({
        min: numberOf(input.MinSize),
        desired: numberOf(input.DesiredCapacity),
        max: numberOf(input.MaxSize),
      });
      return {};
    case 'DescribeScalingActivities':
      return describeActivities(asg, input, cloud.now());
    case 'DescribeInstanceRefreshes': {
      const refresh = { InstanceRefreshId: 'refresh-1', AutoScalingGroupName: asg.asgName, Status: 'InProgress' };
      return { InstanceRefreshes: asg.traits.isRefreshing ? [refresh] : [] };
    }
    default:
      throw new AwsError('InvalidAction', action);
  }
}
