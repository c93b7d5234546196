// What a cluster's policy allows. Who belongs to a list is Slack's to say, and is asked in the workflow.
import type { Cluster, Policy } from './cluster.ts';
import { type Entry, type GroupRef, title } from './group.ts';
import { answersTo } from './names.ts';
import { join, type Phrase, people, type Refusal, say } from './phrase.ts';
import { loweredFields, type Plan, raisedFields } from './plan.ts';
import type { Owed } from './restore-plan.ts';

const CONFIG_HELP = "Whoever keeps the bot's config can change that.";

export function askApprovers({ approvers }: Policy, except?: string): Phrase {
  const others = approvers.filter((id) => id !== except);
  return others.length
    ? say`Ask ${people(others)}.`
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

export function ceilingRefusal({ policy }: Cluster, group: GroupRef, plan: Plan): Refusal | undefined {
  const { maxGroupSize = Number.POSITIVE_INFINITY } = policy;
  const field = raisedFields(plan).find((raised) => plan.after[raised] > maxGroupSize);
  return (
    field && {
      code: 'above-ceiling',
      field,
      text: say`${title(group)}'s ${field} would rise to ${plan.after[field]}, above the limit of ${maxGroupSize} (maxGroupSize). ${noOverride(policy)}`,
    }
  );
}

/** A rule names groups alone, or after their cluster as commands do. */
export function protects({ alias, name }: Cluster, rule: string, group: Pick<Entry, 'name' | 'shortNames'>): boolean {
  const [cluster = '', ...path] = rule.split('/');
  const isHere = answersTo({ name: alias, shortNames: [name] }, cluster);
  return answersTo(group, rule) || (isHere && answersTo(group, path.join('/')));
}

function protectRefusal(cluster: Cluster, group: GroupRef, plan: Plan): Refusal | undefined {
  const { policy } = cluster;
  const [field] = loweredFields(plan);
  const rule = policy.protect.find((glob) => protects(cluster, glob, group));
  if (!field || !rule) return undefined;
  return {
    code: 'protected',
    field,
    text: say`${title(group)} is protected (protect: ${rule}), so its ${field} cannot be lowered here. ${noOverride(policy)}`,
  };
}

function restoreRefusal(cluster: Cluster, group: GroupRef, plan: Plan): Refusal | undefined {
  const refusal = ceilingRefusal(cluster, group, { ...plan, before: plan.after, after: plan.before });
  return refusal && { ...refusal, field: 'for', text: say`This could not be restored afterwards: ${refusal.text}` };
}

export const planRefusal = (cluster: Cluster, group: GroupRef, plan: Plan, timed: boolean) =>
  accountRefusal(cluster, group) ??
  ceilingRefusal(cluster, group, plan) ??
  protectRefusal(cluster, group, plan) ??
  (timed ? restoreRefusal(cluster, group, plan) : undefined);

/** What a request would do: each group's plan, and the waiting restores that it would cancel or take over. */
export type Effects = { changes: { preview: Plan; touches: Owed[] }[]; forMs?: number };

export const approvalsNeeded = (policy: Policy, { changes }: Effects) =>
  changes.some(({ preview }) => preview.removed > 0) ? policy.removalApprovals : policy.approvals;

export function emergencyRefusal({ alias, policy }: Cluster, { changes, forMs }: Effects): Refusal | undefined {
  const no = (why: string): Refusal => ({ code: 'no-emergency', text: say`${why} ${askApprovers(policy)}` });
  if (!policy.emergency) return no(`${alias} has no emergency path.`);

  // Stopping a restore is a change too, from the sizes that it would have brought back.
  const plans = changes.map(({ preview }) => preview);
  const overRestores = changes.map(({ preview, touches }) => ({
    ...preview,
    before: { ...preview.before, ...Object.fromEntries(touches.map(({ field, original }) => [field, original])) },
  }));
  if ([...plans, ...overRestores].some((plan) => loweredFields(plan).length)) {
    return no('The emergency path cannot lower a size, or keep one lowered.');
  }

  const { maxIncrease } = policy.emergency;
  const exceeds = (plan: Plan) =>
    raisedFields(plan).some((field) => plan.after[field] - plan.before[field] > maxIncrease);
  return [...plans, ...(forMs ? [] : overRestores)].some(exceeds)
    ? no(`The emergency path raises a size by ${maxIncrease} at most (maxIncrease).`)
    : undefined;
}
