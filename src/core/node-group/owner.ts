// Finds the tool that also manages a group's sizes, such as Terraform, and what to commit there so that a change lasts.
import { z } from 'zod';
import type { Cluster } from '../cluster/cluster.ts';
import { settingFor } from '../cluster/policy.ts';
import { title } from '../names.ts';
import { join, type Message, type Phrase, say } from '../phrase.ts';
import { changedBounds } from '../plan.ts';
import { assignments, entriesOf, type Field, type FieldValues, fieldsOf } from '../sizes.ts';
import type { Group } from './group.ts';
import type { GroupPlan } from './plan.ts';

type Owner = {
  name: string;
  when: string;
  actsAlone?: boolean;
  line?(bound: Field, size: number): string;
};

const TERRAFORM: Owner = {
  name: 'Terraform',
  when: 'at its next apply',
  line: (bound, size) => `${bound}_size = ${size}`,
};
const PULUMI: Owner = {
  name: 'Pulumi',
  when: 'at its next update',
  line: (bound, size) => `${bound}Size: ${size}`,
};
const EKSCTL: Owner = {
  name: 'eksctl',
  when: 'at its next stack update',
  line: (bound, size) => `${bound}Size: ${size}`,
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

/** The owner's name, and when it reverts a change, as in "at its next apply". */
export const ownerSummarySchema = z.object({ name: z.string(), when: z.string() });
export type OwnerSummary = z.infer<typeof ownerSummarySchema>;

export function ownerSummaryOf(cluster: Cluster, group: Group): OwnerSummary | undefined {
  const owner = ownerOf(cluster, group);
  return owner && { name: owner.name, when: owner.when };
}

function ownerLines({ line }: Owner, bounds: FieldValues): Phrase {
  if (!line) return [assignments(bounds)];
  return join(
    entriesOf(bounds).map(([bound, size]) => [{ literal: line(bound, size) }]),
    ' ',
  );
}

/**
 * Without a plan, the warning is about the group in general. A plan that sets no bound for good gets a warning only if
 * it changes a bound and the owner reverts changes by itself.
 */
export function ownerWarning(
  cluster: Cluster,
  group: Group,
  plan?: GroupPlan,
  newBounds: FieldValues = {},
): Phrase | undefined {
  const owner = ownerOf(cluster, group);
  if (!owner) return undefined;
  const manages = `${owner.name} manages ${title(group.ref)}`;
  if (!plan) return say`${manages} and may revert a change ${owner.when}. Commit a lasting min or max there.`;
  if (fieldsOf(newBounds).length)
    return say`${manages} and will revert this ${owner.when}. To keep it, commit ${ownerLines(owner, newBounds)} there.`;
  return owner.actsAlone && changedBounds(plan).length
    ? say`${manages} and reverts any min or max that differs from its own, ${owner.when}. If this one differs, pause ${owner.name} for as long as you need it.`
    : undefined;
}

/** The lines to commit, which stay on the card after the change is applied. */
export function linesToCommit(cluster: Cluster, group: Group, newBounds: FieldValues): Message | undefined {
  const owner = ownerOf(cluster, group);
  if (!owner || !fieldsOf(newBounds).length) return undefined;
  return {
    code: 'owner',
    text: say`To keep this change to ${title(group.ref)}, commit ${ownerLines(owner, newBounds)} in ${owner.name}.`,
  };
}
