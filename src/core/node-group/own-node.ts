// What a removal that drains nothing may do to a group on which the bot itself runs.

import type { Cluster } from '../cluster/cluster.ts';
import type { CommandOptions } from '../command/command.ts';
import { title } from '../names.ts';
import { listSome, type Phrase, type Refusal, say } from '../phrase.ts';
import { countsTowardsDesired, type Group } from './group.ts';
import type { GroupPlan } from './plan.ts';

/** Where a replica runs. `not-ec2` is a Node that belongs to no group, such as one of Fargate. */
export type OwnInstance =
  { kind: 'instance'; id: string } | { kind: 'not-ec2'; node: string } | { kind: 'unknown'; problem: string };

/** An instance on standby stays whatever desired is, and one that is leaving goes anyway, so neither is marked. */
export function withBotInstances(group: Group, replicaInstances: string[]): Group {
  const botInstances = group.instances
    .filter((instance) => replicaInstances.includes(instance.id) && countsTowardsDesired(instance))
    .map(({ id }) => id);
  return botInstances.length ? { ...group, botInstances } : group;
}

type Removal = { cluster: Cluster; group: Group; plan?: GroupPlan; extras?: CommandOptions };

/** Says where the bot runs, if the plan lets AWS remove instances of that group without a drain. */
function botAtRisk({ cluster, group, plan, extras }: Removal): string | undefined {
  const isDrained = cluster.policy.kubernetes === 'drain' && extras?.drain !== false;
  if (!plan?.removed || isDrained || !group.botInstances) return undefined;
  return `This bot runs on ${title(group.ref)} (${listSome(group.botInstances, 3)}).`;
}

export function ownNodeRefusal(removal: Removal): Refusal | undefined {
  const where = botAtRisk(removal);
  if (!where || removal.plan?.after.desired !== 0) return undefined;
  const orDrain =
    removal.cluster.policy.kubernetes === 'drain' ? ' Or drain it now: leave out drain=no and any start time.' : '';
  return {
    code: 'own-node',
    text: say`${where} Emptying that group without a drain could stop the bot, and then no timer or undo would bring the nodes back. Keep a node there, or move the bot to another group first.${orDrain}`,
  };
}

export function ownNodeWarning(removal: Removal): Phrase | undefined {
  const where = botAtRisk(removal);
  return where
    ? say`${where} AWS may pick its node. If no other replica runs, cards and timers then wait until the bot has started again, so check that it has somewhere to go.`
    : undefined;
}
