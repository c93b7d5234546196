import { z } from 'zod';
import type { Cluster } from '../cluster/cluster.ts';
import { type CommandOptions, scaleCommand } from '../command/command.ts';
import { title } from '../names.ts';
import { type Message, messageSchema, type Phrase, say } from '../phrase.ts';
import { changedFields, loweredFields, raisedFields } from '../plan.ts';
import { type ReasonCode, reasonCodeSchema } from '../reason-codes.ts';
import { assignments, type FieldValues, GROUP_FIELDS, machine, plural } from '../sizes.ts';
import { type Group, type ScheduledAction, scheduledActionSchema } from './group.ts';
import { ownNodeWarning } from './own-node.ts';
import { ownerWarning } from './owner.ts';
import type { GroupPlan } from './plan.ts';
import { describeShortage, shortageSchema } from './shortage.ts';

/**
 * What a preview reads besides the group itself. It is stored, so that a revised card can warn without reading it
 * again.
 */
export const previewContextSchema = z.object({
  /** Missing when the scheduled actions could not be read. */
  scheduled: z.array(scheduledActionSchema).optional(),
  shortage: shortageSchema.optional(),
  isRefreshing: z.boolean().optional(),
  othersEmpty: z.boolean(),
  remarks: z.array(messageSchema),
});
export type PreviewContext = z.infer<typeof previewContextSchema>;

/**
 * Without a plan, a rule describes the group's current state. `extras` are the options to add to a suggested command.
 */
type WarningInput = {
  cluster: Cluster;
  group: Group;
  previewContext: PreviewContext;
  plan?: GroupPlan;
  /** The bounds that the plan sets for good. */
  newBounds?: FieldValues;
  extras?: CommandOptions;
};
type Rule = (subject: WarningInput & { name: string }) => Phrase | false | undefined;

const countOf = ({ instances }: Group, isOne: (instance: Group['instances'][number]) => boolean) =>
  instances.filter(isOne).length;

const UNITS = { weighted: 'weighted capacity units', vcpu: 'vCPU units', memory: 'memory units (MiB)' };

function overwrites({ sizes }: ScheduledAction, plan: GroupPlan): boolean {
  const { desired } = plan.after;
  const excludesDesired = desired < (sizes.min ?? desired) || desired > (sizes.max ?? desired);
  return GROUP_FIELDS.filter((field) => changedFields(plan).includes(field)).some(
    (field) => (sizes[field] ?? plan.after[field]) !== plan.after[field] || (field === 'desired' && excludesDesired),
  );
}

function timing({ recurrence, timeZone, startsAt }: ScheduledAction): Phrase {
  if (recurrence) return say`on the schedule ${{ literal: recurrence }} (${timeZone ?? 'UTC'})`;
  return startsAt ? say`at ${{ time: startsAt }}` : say`when it runs`;
}

const RULES: { [Code in ReasonCode]?: Rule } = {
  short: ({ group, previewContext, plan }) => describeShortage(group, previewContext.shortage, plan),
  health({ group, name }) {
    const issues = group.health.slice(0, 2).map(({ code, message }) => `${code}: ${message}`);
    if (!issues.length && group.status !== 'DEGRADED') return undefined;
    return say`${name} is ${group.status === 'DEGRADED' ? 'DEGRADED' : 'unhealthy'}. ${issues.join(' ')} Fix that, or use another group if you need capacity now.`;
  },
  'launch-suspended': ({ group, name, plan }) =>
    group.suspended.includes('Launch') &&
    (!plan || raisedFields(plan).length > 0) &&
    say`Launch is suspended on ${name}: no instance starts until someone resumes that process on its Auto Scaling group.`,
  'terminate-suspended': ({ group, name, plan }) =>
    group.suspended.includes('Terminate') &&
    (!plan || loweredFields(plan).length > 0) &&
    say`Terminate is suspended on ${name}: no instance stops until someone resumes that process on its Auto Scaling group.`,
  'scale-in-protection'({ group, name, plan }) {
    const count = countOf(group, ({ isProtected }) => isProtected);
    if (!count || plan?.removed === 0) return undefined;
    return say`${name} has ${plural(count, 'instance')} with scale-in protection, which AWS will not remove. Lift the protection if they should go.`;
  },
  standby({ group, name, plan }) {
    const count = countOf(group, ({ state }) => state === 'standby');
    if (!count || (plan && (plan.after.desired > 0 || !plan.removed))) return undefined;
    return say`${name} has ${plural(count, 'instance')} on standby, outside desired, which ${count > 1 ? 'stay' : 'stays'} whatever the sizes are. To remove one, first end its standby in AWS.`;
  },
  refreshing: ({ name, previewContext }) =>
    previewContext.isRefreshing &&
    say`An instance refresh is replacing ${name}'s instances, so its counts will swing. Let it finish unless this is urgent.`,
  scheduled({ group, name, plan, previewContext }) {
    if (group.suspended.includes('ScheduledActions')) return undefined;
    const [action, ...others] = previewContext.scheduled?.filter((one) => !plan || overwrites(one, plan)) ?? [];
    if (!action) return undefined;
    const more = others.length ? ` So will ${others.length} more.` : '';
    const advice = action.isCapacityBlock
      ? 'That is how EKS ends its Capacity Block: leave it as it is, and have other capacity by then.'
      : 'Edit or suspend it if the sizes should last.';
    return say`The scheduled action "${action.name}" will overwrite ${name} with ${assignments(action.sizes)} ${timing(action)}.${more} ${advice}`;
  },
  'schedule-unread': ({ group, name, previewContext }) =>
    !previewContext.scheduled &&
    !group.suspended.includes('ScheduledActions') &&
    say`I could not read ${name}'s scheduled actions. Check in AWS that none overwrites its sizes.`,
  units: ({ group: { ref }, name }) =>
    ref.unit !== 'nodes' &&
    say`${name}'s sizes are in ${UNITS[ref.unit]}, not instances. Check that the numbers mean what you intend.`,
  owner: ({ cluster, group, plan, newBounds }) => ownerWarning(cluster, group, plan, newBounds),
  'empty-group': ({ group: { ref }, name, plan, extras }) =>
    plan?.after.desired === 0 &&
    plan.before.desired === 0 &&
    plan.after.max > plan.before.max &&
    say`${name} is empty, and raising max starts nothing unless an autoscaler asks. To start one ${machine(ref.unit)}: ${scaleCommand(ref, { min: 1, max: plan.after.max }, extras)}`,
  'own-node': ownNodeWarning,
  'last-group': ({ group, plan, previewContext }) =>
    previewContext.othersEmpty &&
    plan?.after.desired === 0 &&
    plan.removed > 0 &&
    say`This empties the last populated group of ${group.ref.cluster}. What runs there stops, an autoscaler or this bot included. Keep desired at 1 unless you mean that.`,
};

export function warningsFor(subject: WarningInput): Message[] {
  const found = Object.entries(RULES).flatMap(([code, rule]) => {
    const text = rule({ ...subject, name: title(subject.group.ref) });
    return text ? [{ code: reasonCodeSchema.parse(code), text }] : [];
  });
  return [...found, ...subject.previewContext.remarks];
}
