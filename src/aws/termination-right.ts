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
import { FOR_A_WARNING } from './preview-context.ts';

/** The simulator takes a role, and not one of its sessions. */
async function ownPrincipal({ preview, clients }: AccountAndRegion) {
  const { Arn } = await preview(
    (_, abort) => new STSClient(clients.stsSettings).send(new GetCallerIdentityCommand(), abort),
    FOR_A_WARNING,
  );
  return Arn?.replace(/:sts::(\d+):assumed-role\/([^/]+)\/.*/, ':iam::$1:role/$2');
}

/** The simulator looks nothing up: a condition key that is not given counts as absent. */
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

/** A denial is believed only where the simulator had all that it needed. It is known to misjudge an organization's conditions. */
function verdictOf(result: EvaluationResult | undefined): TerminationRight {
  if (!result?.EvalDecision) return { kind: 'unknown', problem: 'IAM sent an empty reply.' };
  if (result.EvalDecision === 'allowed') return { kind: 'allowed' };
  const parts = [result, ...(result.ResourceSpecificResults ?? [])];
  if (result.OrganizationsDecisionDetail?.AllowedByOrganizations === false)
    return { kind: 'doubted', problem: "A service control policy may deny it, by IAM's simulator." };
  // The bot's own policy asks for the tags of its other clusters too, which this group rightly lacks.
  const missing = parts
    .flatMap((part) => part.MissingContextValues ?? [])
    .find((key) => !key.includes(':ResourceTag/'));
  return missing ? { kind: 'doubted', problem: `IAM's answer depends on ${missing}.` } : { kind: 'denied' };
}

export async function terminationRight(
  place: AccountAndRegion,
  cluster: Cluster,
  asgName: string,
): Promise<TerminationRight> {
  const { preview, clients } = place;
  // Loaded here, since it is large and most bots never drain.
  const { IAMClient, SimulatePrincipalPolicyCommand } = await import('@aws-sdk/client-iam');
  try {
    const [principal, asg] = await Promise.all([cluster.roleArn ?? ownPrincipal(place), describeAsg(preview, asgName)]);
    if (!asg?.AutoScalingGroupARN) return { kind: 'unknown', problem: 'Its Auto Scaling group is gone.' };
    const command = new SimulatePrincipalPolicyCommand({
      PolicySourceArn: principal,
      ActionNames: [TERMINATE],
      ResourceArns: [asg.AutoScalingGroupARN],
      ContextEntries: contextOf(cluster, asg),
    });
    const reply = await preview((_, abort) => new IAMClient(clients.settings).send(command, abort), FOR_A_WARNING);
    return verdictOf(reply.EvaluationResults?.[0]);
  } catch (error) {
    const { code, problem } = classify(error);
    // The printed policy grants both calls, so whoever lacks this one is likely to lack the other.
    return code.startsWith('AccessDenied')
      ? { kind: 'doubted', problem: 'It does not let me ask (iam:SimulatePrincipalPolicy).' }
      : { kind: 'unknown', problem };
  }
}
