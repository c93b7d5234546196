import { z } from 'zod';
import { scaleCommand } from './command/command.ts';
import { type Group, type ScheduledAction, scheduledActionSchema, title } from './group.ts';
import { type Message, messageSchema, type Phrase, say } from './phrase.ts';
import { changedFields, loweredFields, type Plan, raisedFields } from './plan.ts';
import { assignments, machine, plural } from './sizes.ts';

/** What a preview learns beyond the group itself. It is stored, so that a revision can warn without asking again. */
export const surroundingsSchema = z.object({
  /** Missing when the look-up failed. */
  scheduled: z.array(scheduledActionSchema).optional(),
  othersEmpty: z.boolean(),
  remarks: z.array(messageSchema),
});
export type Surroundings = z.infer<typeof surroundingsSchema>;

/** Without a plan, a rule describes the group as it stands. */
type Subject = { group: Group; name: string; plan?: Plan; around: Surroundings; forMs?: number };
type Rule = (subject: Subject) => Phrase | false | undefined;

const OWNERS = [
  { tag: /^crossplane-kind$/, owner: 'Crossplane', when: 'by itself, soon' },
  { tag: /^services\.k8s\.aws\/controller-version$/, owner: 'ACK', when: 'by itself' },
  { tag: /^sigs\.k8s\.io\/cluster-api-provider-aws\/cluster\//, owner: 'Cluster API', when: 'by itself, soon' },
  { tag: /^(alpha\.)?eksctl\.io\//, owner: 'eksctl', when: 'at its next stack update' },
  { tag: /^aws:cloudformation:stack-name$/, owner: 'CloudFormation', when: 'at its next stack update' },
];
const UNITS = { weighted: 'weighted capacity units', vcpu: 'vCPU units', memory: 'memory units (MiB)' };

function overwrites({ sizes }: ScheduledAction, plan: Plan): boolean {
  const { desired } = plan.after;
  const excludesDesired = desired < (sizes.min ?? desired) || desired > (sizes.max ?? desired);
  return changedFields(plan).some(
    (field) => (sizes[field] ?? plan.after[field]) !== plan.after[field] || (field === 'desired' && excludesDesired),
  );
}

function timing({ recurrence, timeZone, startsAt }: ScheduledAction): Phrase {
  if (recurrence) return say`on the schedule ${{ literal: recurrence }} (${timeZone ?? 'UTC'})`;
  return startsAt ? say`at ${{ time: startsAt }}` : say`when it runs`;
}

const RULES: Record<string, Rule> = {
  health({ group, name }) {
    const issues = group.health.slice(0, 2).map(({ code, message }) => `${code}: ${message}`);
    if (!issues.length && group.status !== 'DEGRADED') return undefined;
    return say`${name} is ${group.status === 'DEGRADED' ? 'DEGRADED' : 'unhealthy'}. ${issues.join(' ')} Mend that, or use another group if you need capacity now.`;
  },
  'launch-suspended': ({ group, name, plan }) =>
    group.suspended.includes('Launch') &&
    (!plan || raisedFields(plan).length > 0) &&
    say`Launch is suspended on ${name}: no instance starts until someone resumes that process on its Auto Scaling group.`,
  'terminate-suspended': ({ group, name, plan }) =>
    group.suspended.includes('Terminate') &&
    (!plan || loweredFields(plan).length > 0) &&
    say`Terminate is suspended on ${name}: no instance stops until someone resumes that process on its Auto Scaling group.`,
  'scale-in-protection': ({ group, name, plan }) =>
    group.protectedInstances > 0 &&
    (!plan || plan.removed > 0) &&
    say`${name} has ${plural(group.protectedInstances, 'instance')} with scale-in protection, which AWS will not remove. Lift the protection if they should go.`,
  scheduled({ name, plan, around }) {
    const [action, ...others] = around.scheduled?.filter((one) => !plan || overwrites(one, plan)) ?? [];
    if (!action) return undefined;
    const more = others.length ? ` So will ${others.length} more.` : '';
    return say`The scheduled action "${action.name}" will overwrite ${name} with ${assignments(action.sizes)} ${timing(action)}.${more} Edit or suspend it if the sizes should last.`;
  },
  'schedule-unread': ({ name, around }) =>
    !around.scheduled &&
    say`I could not read ${name}'s scheduled actions. Check in AWS that none overwrites its sizes.`,
  units: ({ group: { ref }, name }) =>
    ref.unit !== 'nodes' &&
    say`${name}'s sizes are in ${UNITS[ref.unit]}, not instances. Check that the numbers mean what you intend.`,
  owner({ group, name, plan, forMs }) {
    const found = OWNERS.find(({ tag }) => group.tagKeys.some((key) => tag.test(key)));
    if (!found) return undefined;
    if (!plan)
      return say`${found.owner} manages ${name} and may revert a change ${found.when}. Commit lasting sizes there.`;
    const values = Object.fromEntries(changedFields(plan).map((field) => [field, plan.after[field]]));
    const advice = forMs
      ? `If that could be before the time is up, pause it, or commit ${assignments(values)} there until then.`
      : `To keep it, commit ${assignments(values)} there.`;
    return (
      changedFields(plan).length > 0 &&
      say`${found.owner} manages ${name} and will revert this ${found.when}. ${advice}`
    );
  },
  'empty-group': ({ group: { ref }, name, plan, forMs }) =>
    plan?.after.desired === 0 &&
    plan.before.desired === 0 &&
    plan.after.max > plan.before.max &&
    say`${name} is empty, and raising max starts nothing unless an autoscaler asks. To start one ${machine(ref.unit)}: ${scaleCommand(ref, { min: 1, max: plan.after.max }, { forMs })}`,
  'last-group': ({ group, plan, around }) =>
    around.othersEmpty &&
    plan?.after.desired === 0 &&
    plan.removed > 0 &&
    say`This empties the last populated group of ${group.ref.cluster}. What runs there stops, an autoscaler or this bot included. Keep desired at 1 unless you mean that.`,
};

export function warningsFor(group: Group, around: Surroundings, plan?: Plan, forMs?: number): Message[] {
  const subject = { group, name: title(group.ref), plan, around, forMs };
  const found = Object.entries(RULES).flatMap(([code, rule]) => {
    const text = rule(subject);
    return text ? [{ code, text }] : [];
  });
  return [...found, ...around.remarks];
}
