// The only code that writes sizes to AWS.

import { UpdateAutoScalingGroupCommand } from '@aws-sdk/client-auto-scaling';
import { UpdateNodegroupConfigCommand } from '@aws-sdk/client-eks';
import type { Cluster } from '../core/cluster/cluster.ts';
import type { GroupRef } from '../core/node-group/group.ts';
import type { Write } from '../core/resource/outcome.ts';
import type { WriteAnswer } from '../core/write/send.ts';
import { type AwsOptions, type Clients, within } from './access.ts';
import { classify } from './errors.ts';

async function transmit(
  clients: Clients,
  cluster: Cluster,
  group: GroupRef,
  write: Write,
  abortSignal: AbortSignal,
): Promise<WriteAnswer> {
  const { min, desired, max } = write.plan.write;
  if (group.kind === 'managed') {
    const command = new UpdateNodegroupConfigCommand({
      clusterName: cluster.name,
      nodegroupName: group.name,
      scalingConfig: { minSize: min, desiredSize: desired, maxSize: max },
      clientRequestToken: write.token,
    });
    const { update, $metadata } = await clients.eks.send(command, { abortSignal });
    return { kind: 'accepted', updateId: update?.id, awsRequestId: $metadata.requestId };
  }
  const command = new UpdateAutoScalingGroupCommand({
    AutoScalingGroupName: group.asgName,
    MinSize: min,
    DesiredCapacity: desired,
    MaxSize: max,
  });
  const { $metadata } = await clients.autoScaling.send(command, { abortSignal });
  return { kind: 'accepted', awsRequestId: $metadata.requestId };
}

export async function sendWrite(
  clients: Clients,
  cluster: Cluster,
  group: GroupRef,
  write: Write,
  { now = Date.now, onError }: AwsOptions,
): Promise<WriteAnswer> {
  const timeLeft = () => write.deadline - now();
  let wasSent = false;
  try {
    // Fetch the credentials separately, because a failure here proves that the write was never sent.
    await within(timeLeft(), () => clients.eks.config.credentials());
    if (timeLeft() <= 0)
      return { kind: 'deferred', code: 'TooOld', problem: 'My last read of the group was too old to act on.' };
    wasSent = true;
    return await within(timeLeft(), (abortSignal) => transmit(clients, cluster, group, write, abortSignal));
  } catch (error) {
    const { kind, code, problem, awsRequestId } = classify(error);
    onError?.(code);
    const isDeferred = kind === 'throttled' || (kind === 'unanswered' && !wasSent);
    return { kind: isDeferred ? 'deferred' : kind, code, problem, awsRequestId };
  }
}
