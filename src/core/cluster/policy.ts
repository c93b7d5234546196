// What a cluster's policy allows. The workflow asks Slack who belongs to each list of people.

import { answersTo, type Named, type Titled, title } from '../names.ts';
import { join, mentionPeople, type Phrase, type Refusal, say } from '../phrase.ts';
import { loweredFields, type Plan } from '../plan.ts';
import type { Cluster, Policy } from './cluster.ts';

const CONFIG_HELP = "Whoever keeps the bot's config can change that.";

export function askApprovers({ approvers }: Policy, except?: string): Phrase {
  const others = approvers.filter((id) => id !== except);
  return others.length
    ? say`Ask ${mentionPeople(others)}.`
    : say`The config names nobody else to ask (approvers). ${CONFIG_HELP}`;
}

export const noOverride = (policy: Policy) =>
  say`No approval overrides that: it takes a change to the bot's config.\n${askApprovers(policy)}`;

export function readOnlyRefusal({ alias, policy }: Cluster): Refusal | undefined {
  if (!policy.readOnly) return undefined;
  return { code: 'read-only', text: say`${alias} is read-only here (readOnly). ${CONFIG_HELP}` };
}

export function channelRefusal({ alias, policy }: Cluster, channel: string): Refusal | undefined {
  if (!policy.channels || policy.channels.includes(channel)) return undefined;
  const allowed = policy.channels.map((id) => [{ channel: id }]);
  return {
    code: 'wrong-channel',
    text: say`${alias} is changed only from ${join(allowed, ', ')} (channels). Ask there.`,
  };
}

export function accountRefusal(
  { accountId, alias }: Cluster,
  group: Titled & { account: string },
): Refusal | undefined {
  if (!accountId || accountId === group.account) return undefined;
  return {
    code: 'wrong-account',
    text: say`${title(group)} is in account ${group.account}, but ${alias} must be in ${accountId} (accountId). Whoever keeps the bot's config should check its credentials.`,
  };
}

type GroupKey = 'maxGroupSize' | 'owner';

/** The setting of the first pattern under `groups` that matches the group or pool and has one. */
export const groupSettingFor = <Key extends GroupKey>({ policy }: Cluster, group: Named, key: Key) =>
  policy.groups.find((own) => own[key] !== undefined && answersTo(group, own.pattern))?.[key];

/** The cluster's setting, unless a pattern under `groups` has one. */
export const settingFor = <Key extends GroupKey>(cluster: Cluster, group: Named, key: Key) =>
  groupSettingFor(cluster, group, key) ?? cluster.policy[key];

/** A `protect` rule is either `GROUP` or, as in commands, `CLUSTER/GROUP`. */
export function protects({ alias, name }: Cluster, rule: string, group: Named): boolean {
  const [cluster = '', ...path] = rule.split('/');
  const isHere = answersTo({ name: alias, shortNames: [name] }, cluster);
  return answersTo(group, rule) || (isHere && answersTo(group, path.join('/')));
}

const protectingRule = (cluster: Cluster, group: Named) =>
  cluster.policy.protect.find((glob) => protects(cluster, glob, group));
export const isProtected = (cluster: Cluster, group: Named) => protectingRule(cluster, group) !== undefined;

export function protectRefusal(cluster: Cluster, group: Named & Titled, plan: Plan): Refusal | undefined {
  const [field] = loweredFields(plan);
  const rule = protectingRule(cluster, group);
  if (!field || !rule) return undefined;
  return {
    code: 'protected',
    field,
    text: say`${title(group)} is protected (protect: ${rule}), so its ${field} cannot be lowered here. ${noOverride(cluster.policy)}`,
  };
}
