import type { SandboxAsg } from './asg.ts';
import { AwsError } from './behaviour.ts';
import type { Cloud } from './cloud.ts';
import { type AwsCall, numberOf, page } from './wire.ts';

type Input = AwsCall['input'];

const members = (input: Input, list: string) =>
  Object.entries(input).flatMap(([key, value = '']) => (key.startsWith(`${list}.member.`) ? value : []));

function describe(asg: SandboxAsg, withInstances: boolean) {
  const { shown, traits } = asg;
  const instances = asg.instances.map((LifecycleState, index) => ({
    InstanceId: `i-${index.toString(16).padStart(17, '0')}`,
    InstanceType: traits.instanceType,
    LifecycleState,
    ProtectedFromScaleIn: traits.protectsInstances ?? false,
    WeightedCapacity: traits.weight === 1 ? undefined : traits.weight,
  }));
  return {
    AutoScalingGroupName: asg.asgName,
    AutoScalingGroupARN: asg.asgArn,
    MinSize: shown.min,
    DesiredCapacity: shown.desired,
    MaxSize: shown.max,
    DesiredCapacityType: traits.capacityType,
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

export function answerAutoScaling(cloud: Cloud, call: AwsCall): object {
  const { action, input } = call;
  const all = cloud.clustersAt(call).flatMap(({ groups }) => groups);
  if (action === 'DescribeAutoScalingGroups') return describeGroups(all, input);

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
    case 'DescribeScheduledActions':
      return paged(
        input,
        'ScheduledUpdateGroupActions',
        asg.traits.scheduled,
        ({ name, recurrence, timeZone, sizes }) => ({
          ScheduledActionName: name,
          Recurrence: recurrence,
          TimeZone: timeZone,
          MinSize: sizes.min,
          DesiredCapacity: sizes.desired,
          MaxSize: sizes.max,
        }),
      );
    case 'DescribeScalingActivities': {
      const since = Date.parse(input['Filters.member.1.Values.member.1'] ?? '') || 0;
      return paged(
        input,
        'Activities',
        asg.launchFailures.filter(({ at }) => at >= since).reverse(),
        ({ at, message }) => ({
          Description: 'Launching a new EC2 instance.',
          StartTime: new Date(at),
          StatusCode: 'Failed',
          StatusMessage: message,
        }),
      );
    }
    default:
      throw new AwsError('InvalidAction', action);
  }
}
