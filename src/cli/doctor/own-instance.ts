import { OWN_INSTANCE_VARIABLES, readEnvironment } from '../../config/environment.ts';
import { findOwnInstance } from '../../kubernetes/own-instance.ts';
import { type Finding, ok, warn } from './finding.ts';

export async function checkOwnInstance(): Promise<Finding[]> {
  const own = await findOwnInstance(readEnvironment(OWN_INSTANCE_VARIABLES));
  if (own.kind === 'instance') return [ok(`Own node: the bot runs on the instance ${own.id}`)];
  if (own.kind === 'not-ec2') return [ok(`Own node: ${own.node} is not an EC2 instance, so it is in no group`)];
  return [
    warn(
      `Own node: the bot's instance is unknown, so it cannot refuse to empty the group that it runs on. ${own.problem} If it runs on a node group, install the chart with readOwnNode on, or set NODEGROUP_INSTANCE_ID.`,
    ),
  ];
}
