// Reads the scheduled actions and instance refreshes of an Auto Scaling group. The results only feed warnings.
import { DescribeInstanceRefreshesCommand, DescribeScheduledActionsCommand } from '@aws-sdk/client-auto-scaling';
import { SECOND } from '../core/duration.ts';
import type { ScheduledAction } from '../core/node-group/group.ts';
import { allPages, type Reader } from './access.ts';
import { batched } from './batch.ts';

/** Shorter limits for reads that only feed a warning, which is not worth a long wait. */
export const WARNING_READ_LIMITS = { timeout: 3 * SECOND, retries: 1 };

const CAPACITY_BLOCK_ACTION = 'Amazon EKS Node Group Capacity Scaledown Before Reservation End';

async function pageOfActions(read: Reader, AutoScalingGroupName?: string, NextToken?: string) {
  const command = new DescribeScheduledActionsCommand({ AutoScalingGroupName, MaxRecords: 100, NextToken });
  return read(({ autoScaling }, options) => autoScaling.send(command, options), WARNING_READ_LIMITS);
}

/**
 * AWS returns the actions of one ASG or of the whole region. For several ASGs, ask for the whole region, and fall back
 * to one call for each ASG if the result does not fit on one page.
 */
const describeActions = batched(async (read, names) => {
  const region = new Set(names).size > 1 ? await pageOfActions(read) : undefined;
  if (region && !region.NextToken)
    return names.map(
      (name) => region.ScheduledUpdateGroupActions?.filter((action) => action.AutoScalingGroupName === name) ?? [],
    );
  const actionsOf = (name: string) =>
    allPages(async (token) => {
      const page = await pageOfActions(read, name, token);
      return [page.ScheduledUpdateGroupActions, page.NextToken];
    });
  return Promise.all(names.map((name) => actionsOf(name).catch((error: Error) => error)));
});

export async function scheduledActions(read: Reader, asgName: string): Promise<ScheduledAction[]> {
  const actions = await describeActions(read, asgName);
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

/** One record is enough: AWS lists the newest refresh first, and only one refresh runs at a time. */
export async function isRefreshing(read: Reader, AutoScalingGroupName: string): Promise<boolean> {
  const command = new DescribeInstanceRefreshesCommand({ AutoScalingGroupName, MaxRecords: 1 });
  const { InstanceRefreshes = [] } = await read(
    ({ autoScaling }, options) => autoScaling.send(command, options),
    WARNING_READ_LIMITS,
  );
  return InstanceRefreshes.some(({ Status = '' }) => /^(Pending|InProgress|RollbackInProgress|Baking)$/.test(Status));
}
