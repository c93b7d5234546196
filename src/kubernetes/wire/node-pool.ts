import { z } from 'zod';
import type { NodePool, Requirement } from '../../core/kubernetes/objects.ts';
import { conditionsSchema, isReady, labelsSchema, resourcesSchema, taintsSchema } from './common.ts';

/** A limit may be a number, and the API also takes a negative one, which allows as little as zero. */
const amountsSchema = z
  .record(
    z.string(),
    z.union([z.string(), z.number()]).transform((amount) => String(amount).replace(/^-.*/, '0')),
  )
  .optional()
  .pipe(resourcesSchema);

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
    metadata: z.object({ name: z.string(), deletionTimestamp: z.string().optional() }),
    spec: z.object({
      /** A pool with a fixed number of nodes launches none for Pending pods. */
      replicas: z.number().optional(),
      limits: amountsSchema,
      template: z.object({
        metadata: z.object({ labels: labelsSchema }).prefault({}),
        spec: z.object({ taints: taintsSchema, requirements: z.array(requirementSchema).default([]) }),
      }),
    }),
    status: z.object({ resources: amountsSchema, conditions: conditionsSchema }).prefault({}),
  })
  .transform(
    ({ metadata, spec, status }): NodePool => ({
      name: metadata.name,
      isReady: isReady(status.conditions) && !metadata.deletionTimestamp,
      labels: spec.template.metadata.labels,
      taints: spec.template.spec.taints,
      requirements: spec.template.spec.requirements,
      limits: spec.replicas === undefined ? spec.limits : { ...spec.limits, nodes: 0 },
      used: status.resources,
    }),
  );
