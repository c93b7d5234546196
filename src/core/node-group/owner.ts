// Finds the tool that also manages a group's sizes, such as Terraform, and what to commit there so that a change lasts.
import type { Cluster } from '../cluster/cluster.ts';
import { settingFor } from '../cluster/policy.ts';
import { title } from '../names.ts';
import { join, type Message, type Phrase, say } from '../phrase.ts';
import { changedBounds, changedFields } from '../plan.ts';
import { assignments, type Field } from '../sizes.ts';
import type { Group } from './group.ts';
import type { GroupPlan } from './plan.ts';

type Owner = {
  name: string;
  when: string;
  actsAlone?: boolean;
  line?(field: Field, size: number, group: Group): string;
};

const TERRAFORM: Owner = {
  name: 'Terraform',
  when: 'at its next apply',
  line: (field, size, { ref }) =>
    `${field}_${field === 'desired' && ref.kind !== 'managed' ? 'capacity' : 'size'} = ${size}`,
};
const PULUMI: Owner = {
  name: 'Pulumi',
  when: 'at its next update',
  line: (field, size, { ref }) =>
    `${field}${field === 'desired' && ref.kind !== 'managed' ? 'Capacity' : 'Size'}: ${size}`,
};
const EKSCTL: Owner = {
  name: 'eksctl',
  when: 'at its next stack update',
  line: (field, size) => `${field}${field === 'desired' ? 'Capacity' : 'Size'}: ${size}`,
};

const BY_TAG: [RegExp, Owner][] = [
  [/^crossplane-kind$/, { name: 'Crossplane', when: 'by itself, soon', actsAlone: true }],
  [/^services\.k8s\.aws\/controller-version$/, { name: 'ACK', when: 'by itself', actsAlone: true }],
  [
    /^sigs\.k8s\.io\/cluster-api-provider-aws\/cluster\//,
    { name: 'Cluster API', when: 'by itself, soon', actsAlone: true },
  ],
  [/^(alpha\.)?eksctl\.io\//, EKSCTL],
  [/^aws:cloudformation:stack-name$/, { name: 'CloudFormation', when: 'at its next stack update' }],
];

/** The config's `owner` setting takes precedence over the group's tags. */
function ownerOf(cluster: Cluster, group: Group): Owner | undefined {
  const named = settingFor(cluster, group.ref, 'owner');
  if (!named) return BY_TAG.find(([tag]) => group.tagKeys.some((key) => tag.test(key)))?.[1];
  const known = [TERRAFORM, PULUMI, ...BY_TAG.map(([, owner]) => owner)];
  return (
    known.find(({ name }) => name.toLowerCase() === named.toLowerCase()) ?? { name: named, when: 'when it next runs' }
  );
}

/** A desired that moves only because a bound forces it belongs to the autoscaler, and should not be committed. */
const fieldsToCommit = (plan: GroupPlan) => (changedBounds(plan).length ? changedBounds(plan) : changedFields(plan));

function ownerLines({ line }: Owner, group: Group, plan: GroupPlan): Phrase {
  const fields = fieldsToCommit(plan);
  if (!line) return [assignments(Object.fromEntries(fields.map((field) => [field, plan.after[field]])))];
  return join(
    fields.map((field) => [{ literal: line(field, plan.after[field], group) }]),
    ' ',
  );
}

/**
 * Without a plan, the warning is about the group in general. A timed change gets a warning only if the owner reverts
 * changes by itself.
 */
export function ownerWarning(cluster: Cluster, group: Group, plan?: GroupPlan, timed = false): Phrase | undefined {
  const owner = ownerOf(cluster, group);
  if (!owner) return undefined;
  const manages = `${owner.name} manages ${title(group.ref)}`;
  if (!plan) return say`${manages} and may revert a change ${owner.when}. Commit lasting sizes there.`;
  if (!changedFields(plan).length || (timed && !owner.actsAlone)) return undefined;
  const lines = ownerLines(owner, group, plan);
  return timed
    ? say`${manages} and will revert this ${owner.when}. Pause it, or commit ${lines} there until the time is up.`
    : say`${manages} and will revert this ${owner.when}. To keep it, commit ${lines} there.`;
}

/** The lines to commit, which stay on the card of a permanent change after it is applied. */
export function linesToCommit(cluster: Cluster, group: Group, plan: GroupPlan): Message | undefined {
  const owner = ownerOf(cluster, group);
  if (!owner || !changedFields(plan).length) return undefined;
  return {
    code: 'owner',
    text: say`To keep ${title(group.ref)} so, commit ${ownerLines(owner, group, plan)} in ${owner.name}.`,
  };
}
