import { z } from 'zod';
import type { Node } from '../../core/kubernetes/objects.ts';
import { CORDON_MARK } from '../../core/kubernetes/rights.ts';
import { effectSchema, labelsSchema, resourcesSchema } from './common.ts';

const SCALE_DOWN_DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';

export const nodeSchema = z
  .object({
    metadata: z.object({
      name: z.string(),
      // An empty resourceVersion would make a patch unconditional.
      resourceVersion: z.string().min(1),
      labels: labelsSchema,
      annotations: z
        .object({ [CORDON_MARK]: z.string(), [SCALE_DOWN_DISABLED]: z.string() })
        .partial()
        .default({}),
    }),
    spec: z.object({
      providerID: z.string().default(''),
      unschedulable: z.boolean().default(false),
      taints: z.array(z.object({ key: z.string(), value: z.string().optional(), effect: effectSchema })).default([]),
    }),
    status: z.object({
      allocatable: resourcesSchema,
      conditions: z.array(z.object({ type: z.string(), status: z.string() })).default([]),
    }),
  })
  .transform(
    ({ metadata, spec, status }): Node => ({
      name: metadata.name,
      version: metadata.resourceVersion,
      instanceId: /^aws:\/\/.*\/(i-\w+)$/.exec(spec.providerID)?.[1],
      isReady: status.conditions.some((condition) => condition.type === 'Ready' && condition.status === 'True'),
      isCordoned: spec.unschedulable,
      cordonedBy: metadata.annotations[CORDON_MARK],
      scaleDownDisabled: metadata.annotations[SCALE_DOWN_DISABLED] === 'true',
      labels: metadata.labels,
      taints: spec.taints,
      allocatable: status.allocatable,
    }),
  );
