// Finds out from a group's scaling activities why it has fewer instances than desired. AWS gives the cause only as a
// sentence that contains an error code.
import { type Activity, DescribeScalingActivitiesCommand } from '@aws-sdk/client-auto-scaling';
import { DAY, MINUTE } from '../core/duration.ts';
import type { LaunchCause, Shortage } from '../core/node-group/shortage.ts';
import { clip } from '../core/phrase.ts';
import type { Reader } from './access.ts';
import { WARNING_READ_LIMITS } from './preview-context.ts';

const CAUSES = new Map<string, LaunchCause>([
  ['VcpuLimitExceeded', 'vcpu-quota'],
  ['MaxSpotInstanceCountExceeded', 'spot-quota'],
  ['SpotMaxPriceTooLow', 'spot-price'],
  ['InsufficientFreeAddressesInSubnet', 'subnet-full'],
  ['InsufficientInstanceCapacity', 'no-capacity'],
  ['UnfulfillableCapacity', 'no-capacity'],
]);

/** Finds the code in a message such as "Could not launch Spot Instances. InvalidFleetConfiguration - Your…". */
const ERROR_CODE = /(?:^|[.:] )([A-Z]\w+(?:\.[A-Z]\w+)?)(?: - |: |\.?$)/;

/** The launches of one scale-out start within 1 minute of each other, and some may fail while others succeed. */
const SCALE_OUT_WINDOW = MINUTE;

const causeOf = (message: string) => CAUSES.get(ERROR_CODE.exec(message)?.[1] ?? '');

const startOf = ({ StartTime }: Activity) => StartTime?.getTime() ?? 0;
const hasFailed = ({ StatusCode }: Activity) => StatusCode === 'Failed' || StatusCode === 'Cancelled';

/** A failure counts as current unless a later launch succeeded. The newest page of activities is enough to tell. */
export async function readShortage(read: Reader, AutoScalingGroupName: string, now: number): Promise<Shortage> {
  const Filters = [{ Name: 'StartTimeLowerBound', Values: [new Date(now - DAY).toISOString()] }];
  const command = new DescribeScalingActivitiesCommand({ AutoScalingGroupName, Filters, MaxRecords: 100 });
  const { Activities = [] } = await read(
    ({ autoScaling }, options) => autoScaling.send(command, options),
    WARNING_READ_LIMITS,
  );
  const launches = Activities.filter(({ Description = '' }) => Description.startsWith('Launching')).sort(
    (a, b) => startOf(b) - startOf(a),
  );

  const lastSuccess = launches.find(({ StatusCode }) => StatusCode === 'Successful');
  const unfinished = launches.filter(
    (one) =>
      one.StatusCode !== 'Successful' && startOf(one) > (lastSuccess ? startOf(lastSuccess) - SCALE_OUT_WINDOW : 0),
  );
  const failed = unfinished.find(hasFailed);
  const message = clip(failed?.StatusMessage ?? failed?.Description ?? '', 700);
  return {
    since: unfinished.length ? Math.min(...unfinished.map(startOf)) : undefined,
    failure: failed && { at: startOf(failed), message, cause: causeOf(message) },
  };
}
