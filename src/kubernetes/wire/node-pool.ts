import { z } from 'zod';
import type { NodePool, Requirement, Resources } from '../../core/kubernetes/objects.ts';
import { amountOf } from '../../core/quantity.ts';
import type { Spelling } from '../../core/sizes.ts';
import { spellingSchema } from '../../core/sizes.ts';
import { conditionsSchema, isReady, labelsSchema, taintsSchema } from './common.ts';

const spellingsSchema = z.record(z.string(), spellingSchema).default({});

/** An amount may be a number. The API also takes a negative limit, which allows as little as zero, and so does one that is no quantity. */
const amountsOf = (spellings: Record<string, Spelling>): Resources =>
  Object.fromEntries(Object.entries(spellings).map(([name, amount]) => [name, amountOf(name, String(amount)) || 0]));

/** Flux also installs charts, so its marks come before Helm's. */
const MANAGERS: [NodePool['managedBy'], RegExp][] = [
  ['Argo CD', /^argocd\.argoproj\.io\/(tracking-id|instance)$|^argocd-controller$/],
  ['Flux', /^(kustomize|helm)\.toolkit\.fluxcd\.io\/name$/],
  ['Helm', /^meta\.helm\.sh\/release-name$/],
];

const metadataSchema = z.object({
  name: z.string(),
  uid: z.string(),
  generation: z.number(),
  deletionTimestamp: z.string().optional(),
  labels: labelsSchema,
  annotations: labelsSchema,
  managedFields: z.array(z.object({ manager: z.string().default('') })).default([]),
});

function managerOf({ labels, annotations, managedFields }: z.infer<typeof metadataSchema>): NodePool['managedBy'] {
  const marks = [...Object.keys({ ...labels, ...annotations }), ...managedFields.map(({ manager }) => manager)];
  return MANAGERS.find(([, pattern]) => marks.some((mark) => pattern.test(mark)))?.[0];
}

/** Karpenter adds `Gte` and `Lte` to the operators of Kubernetes. Both compare integers. */
const requirementSchema = z
  .object({
    key: z.string(),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt', 'Gte', 'Lte']),
    values: z.array(z.string()).default([]),
  })
  .transform(({ key, operator, values }): Requirement => {
    if (operator === 'Gte') return { key, operator: 'Gt', values: [String(Number(values[0]) - 1)] };
    if (operator === 'Lte') return { key, operator: 'Lt', values: [String(Number(values[0]) + 1)] };
    return { key, operator, values };
  });

export const nodePoolSchema = z
  .object({
    metadata: metadataSchema,
    spec: z.object({
      replicas: z.number().optional(),
      limits: spellingsSchema,
      template: z.object({
        metadata: z.object({ labels: labelsSchema }).prefault({}),
        spec: z.object({
          nodeClassRef: z.object({ group: z.string().optional() }).optional(),
          taints: taintsSchema,
          requirements: z.array(requirementSchema).default([]),
        }),
      }),
    }),
    status: z.object({ resources: spellingsSchema, conditions: conditionsSchema }).prefault({}),
  })
  .transform(
    ({ metadata, spec, status }): NodePool => ({
      name: metadata.name,
      uid: metadata.uid,
      generation: metadata.generation,
      isReady: isReady(status.conditions) && !metadata.deletionTimestamp,
      isDeleting: metadata.deletionTimestamp !== undefined,
      replicas: spec.replicas,
      nodeClassGroup: spec.template.spec.nodeClassRef?.group,
      managedBy: managerOf(metadata),
      labels: spec.template.metadata.labels,
      taints: spec.template.spec.taints,
      requirements: spec.template.spec.requirements,
      limits: amountsOf(spec.limits),
      limitSpellings: spec.limits,
      used: amountsOf(status.resources),
    }),
  );
