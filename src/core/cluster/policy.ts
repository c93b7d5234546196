// What a cluster's policy allows. Who belongs to a list is Slack's to say, and is asked in the workflow.

import { answersTo } from '../names.ts';
import { type Group, type GroupEntry, type GroupRef, title } from '../node-group/group.ts';
import { join, mentionPeople, type Phrase, type Refusal, say } from '../phrase.ts';
import { loweredFields, type Plan, raisedFields } from '../plan.ts';
import { amount } from '../sizes.ts';
import type { Cluster, Policy } from './cluster.ts';

const CONFIG_HELP = "Whoever keeps the bot's config can change that.";

export function askApprovers({ approvers }: Policy, except?: string): Phrase {
  const others = approvers.filter((id) => id !== except);
  return others.length
    ? say`Ask ${mentionPeople(others)}.`
    : say`The config names nobody else to ask (approvers). ${CONFIG_HELP}`;
}

const noOverride = (policy: Policy) =>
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

export function accountRefusal({ accountId, alias }: Cluster, group: GroupRef): Refusal | undefined {
  if (!accountId || accountId === group.account) return undefined;
  return {
    code: 'wrong-account',
    text: say`${title(group)} is in account ${group.account}, but ${alias} must be in ${accountId} (accountId). Whoever keeps the bot's config should check its credentials.`,
  };
}

type Named = Pick<GroupEntry, 'name' | 'shortNames'>;

/** The cluster's setting, unless a pattern under `groups` matches the group and has one of its own. */
export const settingFor = <Key extends 'maxGroupSize' | 'owner'>({ policy }: Cluster, group: Named, key: Key) =>
  policy.groups.find((own) => own[key] !== undefined && answersTo(group, own.pattern))?.[key] ?? policy[key];

/** `maxGroupSize` counts instances. In other units, this is the size that its smallest ones would reach. */
export const maxGroupSizeOf = (cluster: Cluster, { ref, smallestWeight }: Group) =>
  (settingFor(cluster, ref, 'maxGroupSize') ?? Number.POSITIVE_INFINITY) * smallestWeight;

export function maxGroupSizeRefusal(cluster: Cluster, group: Group, plan: Plan): Refusal | undefined {
  const { ref, smallestWeight } = group;
  const field = raisedFields(plan).find((raised) => plan.after[raised] > maxGroupSizeOf(cluster, group));
  if (!field) return undefined;
  const size = plan.after[field];
  const rise =
    ref.unit === 'nodes' ? size : `${amount(size, ref.unit)}, or up to ${Math.ceil(size / smallestWeight)} instances`;
  return {
    code: 'above-ceiling',
    field,
    text: say`${title(ref)}'s ${field} would rise to ${rise}, above the limit of ${settingFor(cluster, ref, 'maxGroupSize') ?? 0} (maxGroupSize). ${noOverride(cluster.policy)}`,
  };
}

/** A rule names groups alone, or after their cluster as commands do. */
export function protects({ alias, name }: Cluster, rule: string, group: Named): boolean {
  const [cluster = '', ...path] = rule.split('/');
  const isHere = answersTo({ name: alias, shortNames: [name] }, cluster);
  return answersTo(group, rule) || (isHere && answersTo(group, path.join('/')));
}

const protectingRule = (cluster: Cluster, group: Named) =>
  cluster.policy.protect.find((glob) => protects(cluster, glob, group));
export const isProtected = (cluster: Cluster, group: Named) => protectingRule(cluster, group) !== undefined;

function protectRefusal(cluster: Cluster, group: GroupRef, plan: Plan): Refusal | undefined {
  const [field] = loweredFields(plan);
  const rule = protectingRule(cluster, group);
  if (!field || !rule) return undefined;
  return {
    code: 'protected',
    field,
    text: say`${title(group)} is protected (protect: ${rule}), so its ${field} cannot be lowered here. ${noOverride(cluster.policy)}`,
  };
}

const reversed = (plan: Plan): Plan => ({ ...plan, before: plan.after, after: plan.before });

function restoreRefusal(cluster: Cluster, group: Group, plan: Plan): Refusal | undefined {
  const refusal = maxGroupSizeRefusal(cluster, group, reversed(plan));
  return refusal && { ...refusal, field: 'for', text: say`This could not be restored afterwards: ${refusal.text}` };
}

export const planRefusal = (cluster: Cluster, group: Group, plan: Plan, timed: boolean) =>
  accountRefusal(cluster, group.ref) ??
  maxGroupSizeRefusal(cluster, group, plan) ??
  protectRefusal(cluster, group.ref, plan) ??
  (timed ? restoreRefusal(cluster, group, plan) : undefined);

/** An undo leaves a raised desired to the autoscaler. */
export function allowsUndo(cluster: Cluster, group: Group, plan: Plan): boolean {
  const back = reversed(plan);
  const after = { ...back.after, desired: Math.max(back.after.desired, Math.min(back.before.desired, back.after.max)) };
  return !planRefusal(cluster, group, { ...back, after }, false);
}

export const approvalsNeeded = (policy: Policy, changes: { preview: Plan }[]) =>
  changes.some(({ preview }) => preview.removed > 0) ? policy.removalApprovals : policy.approvals;
