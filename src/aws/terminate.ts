// The only code that terminates an instance.
import { TerminateInstanceInAutoScalingGroupCommand } from '@aws-sdk/client-auto-scaling';
import type { Terminated, Termination } from '../core/drain/input.ts';
import { type AwsOptions, type Clients, within } from './access.ts';
import { classify } from './errors.ts';

// Only the error's name counts: a bare 429 may come from a proxy, and says nothing about what AWS did.
const TRY_LATER = /^(Throttling(Exception)?|(ScalingActivityInProgress|ResourceContention)(Fault)?)$/;

export async function sendTermination(
  clients: Clients,
  { instance, deadline, keepsDesired }: Pick<Termination, 'instance' | 'deadline'> & { keepsDesired?: true },
  { now = Date.now, onError }: AwsOptions,
): Promise<Terminated> {
  const timeLeft = () => deadline - now();
  const command = new TerminateInstanceInAutoScalingGroupCommand({
    InstanceId: instance,
    ShouldDecrementDesiredCapacity: !keepsDesired,
  });
  let wasSent = false;
  try {
    // Fetch the credentials separately, because a failure here proves that the termination was never sent.
    await within(Math.max(timeLeft(), 0), () => clients.eks.config.credentials());
    if (timeLeft() <= 0) return { kind: 'deferred', problem: 'My last read of the group was too old to act on.' };
    wasSent = true;
    const { $metadata } = await within(timeLeft(), (abortSignal) => clients.autoScaling.send(command, { abortSignal }));
    return { kind: 'accepted', awsRequestId: $metadata.requestId };
  } catch (error) {
    const { kind, code, problem, awsRequestId } = classify(error);
    onError?.(code);
    const isDeferred = wasSent ? TRY_LATER.test(code) : kind !== 'refused';
    return { kind: isDeferred ? 'deferred' : kind === 'refused' ? 'refused' : 'unanswered', problem, awsRequestId };
  }
}
