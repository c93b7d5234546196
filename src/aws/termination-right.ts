// Auto Scaling has no dry run, so IAM's policy simulator is asked whether a termination would be allowed.

import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { ContextEntry, EvaluationResult } from '@aws-sdk/client-iam';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import type { Cluster } from '../core/cluster/cluster.ts';
import type { TerminationRight } from '../core/drain/termination-right.ts';
import type { AccountAndRegion } from './access.ts';
import { describeAsg, tagsOf } from './asg.ts';
import { classify } from './errors.ts';
import { TERMINATE } from './iam.ts';
import { WARNING_READ_LIMITS } from './preview-context.ts';
import { withoutSession } from './principal.ts';

/** Returns the ARN of the bot's role, because the simulator does not accept the ARN of a role session. */
async function ownPrincipal({ preview, clients }: AccountAndRegion) {
  const { Arn } = await preview(
    (_, abort) => new STSClient(clients.stsSettings).send(new GetCallerIdentityCommand(), abort),
    WARNING_READ_LIMITS,
  );
  return Arn && withoutSession(Arn);
}

/** The simulator does not look up condition keys: a key that is not passed counts as absent. */
function contextOf({ region }: Cluster, asg: AutoScalingGroup): ContextEntry[] {
  const tags = [...tagsOf(asg)].flatMap(([key, value]) =>
    ['aws', 'autoscaling'].map((prefix) => [`${prefix}:ResourceTag/${key}`, value] as const),
  );
  return [['aws:RequestedRegion', region] as const, ...tags].map(([ContextKeyName, value]) => ({
    ContextKeyName,
    ContextKeyType: 'string',
    ContextKeyValues: [value],
  }));
}

/**
 * A denial counts as certain only if the simulator had every value that it needed. A denial by a service control policy
 * is doubted, because the simulator is known to misjudge the conditions in those.
 */
function verdictOf(result: EvaluationResult | undefined): TerminationRight {
  if (!result?.EvalDecision) return { kind: 'unknown', problem: 'IAM sent an empty reply.' };
  if (result.EvalDecision === 'allowed') return { kind: 'allowed' };
  const parts = [result, ...(result.ResourceSpecificResults ?? [])];
  if (result.OrganizationsDecisionDetail?.AllowedByOrganizations === false)
    return { kind: 'doubted', problem: "A service control policy may deny it, by IAM's simulator." };
  // For a permissions boundary, the simulator does not always name the condition key that it lacked.
  const isOutsideBoundary = parts.some(
    (part) => part.PermissionsBoundaryDecisionDetail?.AllowedByPermissionsBoundary === false,
  );
  if (result.EvalDecision === 'implicitDeny' && isOutsideBoundary)
    return { kind: 'doubted', problem: "The role's permissions boundary may not allow it, by IAM's simulator." };
  // Missing tag keys are expected: the bot's policy also tests the tags of other clusters, which this group lacks.
  const missing = parts
    .flatMap((part) => part.MissingContextValues ?? [])
    .find((key) => !key.includes(':ResourceTag/'));
  return missing ? { kind: 'doubted', problem: `IAM's answer depends on ${missing}.` } : { kind: 'denied' };
}

export async function terminationRight(
  accountAndRegion: AccountAndRegion,
  cluster: Cluster,
  asgName: string,
): Promise<TerminationRight> {
  const { preview, clients } = accountAndRegion;
  // The IAM client is loaded on demand, because it is large and most installations never drain.
  const { IAMClient, SimulatePrincipalPolicyCommand } = await import('@aws-sdk/client-iam');
  try {
    const [principal, asg] = await Promise.all([
      cluster.roleArn ?? ownPrincipal(accountAndRegion),
      describeAsg(preview, asgName),
    ]);
    if (!asg?.AutoScalingGroupARN) return { kind: 'unknown', problem: 'Its Auto Scaling group is gone.' };
    const command = new SimulatePrincipalPolicyCommand({
      PolicySourceArn: principal,
      ActionNames: [TERMINATE],
      ResourceArns: [asg.AutoScalingGroupARN],
      ContextEntries: contextOf(cluster, asg),
    });
    const reply = await preview(
      (_, abort) => new IAMClient(clients.settings).send(command, abort),
      WARNING_READ_LIMITS,
    );
    return verdictOf(reply.EvaluationResults?.[0]);
  } catch (error) {
    const { code, problem } = classify(error);
    // The policy from `iam-policy` grants both calls, so a role that may not simulate probably may not terminate.
    return code.startsWith('AccessDenied')
      ? { kind: 'doubted', problem: 'It does not let me ask (iam:SimulatePrincipalPolicy).' }
      : { kind: 'unknown', problem };
  }
}
