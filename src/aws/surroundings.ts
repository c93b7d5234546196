// What else acts on an Auto Scaling group. These reads only feed warnings.
import { DescribeInstanceRefreshesCommand, DescribeScheduledActionsCommand } from '@aws-sdk/client-auto-scaling';
import { SECOND } from '../core/duration.ts';
import type { ScheduledAction } from '../core/group.ts';
import { allPages, type Reader } from './access.ts';

/** A warning is not worth a long wait. */
export const FOR_A_WARNING = { timeout: 3 * SECOND, retries: 1 };

const CAPACITY_BLOCK_ACTION = 'Amazon EKS Node Group Capacity Scaledown Before Reservation End';

export async function scheduledActions(read: Reader, AutoScalingGroupName: string): Promise<ScheduledAction[]> {
  const actions = await allPages(async (NextToken) => {
    const command = new DescribeScheduledActionsCommand({ AutoScalingGroupName, MaxRecords: 100, NextToken });
    const page = await read(({ autoScaling }, options) => autoScaling.send(command, options), FOR_A_WARNING);
    return [page.ScheduledUpdateGroupActions, page.NextToken];
  });
  const now = new Date();
  return actions
    .filter(({ EndTime, StartTime, Recurrence }) => (Recurrence ? (EndTime ?? now) : (StartTime ?? now)) >= now)
    .map((action) => ({
      name: action.ScheduledActionName ?? '',
      sizes: { min: action.MinSize, desired: action.DesiredCapacity, max: action.MaxSize },
      startsAt: action.StartTime?.getTime(),
      recurrence: action.Recurrence,
      timeZone: action.TimeZone,
      isCapacityBlock: action.ScheduledActionName === CAPACITY_BLOCK_ACTION || undefined,
    }));
}

/** The newest comes first, and only one runs at a time. */
export async function isRefreshing(read: Reader, AutoScalingGroupName: string): Promise<boolean> {
  const command = new DescribeInstanceRefreshesCommand({ AutoScalingGroupName, MaxRecords: 1 });
  const { InstanceRefreshes = [] } = await read(
    ({ autoScaling }, options) => autoScaling.send(command, options),
    FOR_A_WARNING,
  );
  return InstanceRefreshes.some(({ Status = '' }) => /^(Pending|InProgress|RollbackInProgress|Baking)$/.test(Status));
}
