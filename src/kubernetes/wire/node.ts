import { z } from 'zod';
import { MINUTE } from '../../core/duration.ts';
import type { Node } from '../../core/kubernetes/objects.ts';
import { CORDON_MARK, EXCLUSION } from '../../core/kubernetes/rights.ts';
import { conditionsSchema, isReady, labelsSchema, resourcesSchema, taintsSchema } from './common.ts';

const SCALE_DOWN_DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';

/** A node registers with Ready=False. Unknown means lost contact, and a False that began later means a fault. */
function hasFailed(conditions: z.infer<typeof conditionsSchema>, createdAt?: string | null): boolean {
  const { status, lastTransitionTime } = conditions.find(({ type }) => type === 'Ready') ?? {};
  const ageAtTransition = Date.parse(lastTransitionTime ?? '') - Date.parse(createdAt ?? '');
  return status === 'Unknown' || (status === 'False' && ageAtTransition > MINUTE);
}

export const nodeSchema = z
  .object({
    metadata: z.object({
      name: z.string(),
      // An empty resourceVersion would make a patch unconditional.
      resourceVersion: z.string().min(1),
      creationTimestamp: z.string().nullish(),
      labels: labelsSchema,
      annotations: z
        .object({ [CORDON_MARK]: z.string(), [SCALE_DOWN_DISABLED]: z.string() })
        .partial()
        .default({}),
    }),
    spec: z.object({
      providerID: z.string().default(''),
      unschedulable: z.boolean().default(false),
      taints: taintsSchema,
    }),
    status: z.object({
      allocatable: resourcesSchema,
      conditions: conditionsSchema,
      volumesAttached: z.array(z.object({ name: z.string() })).default([]),
    }),
  })
  .transform(
    ({ metadata, spec, status }): Node => ({
      name: metadata.name,
      version: metadata.resourceVersion,
      instanceId: /^aws:\/\/.*\/(i-\w+)$/.exec(spec.providerID)?.[1],
      isReady: isReady(status.conditions),
      hasFailed: hasFailed(status.conditions, metadata.creationTimestamp) || undefined,
      isCordoned: spec.unschedulable,
      cordonedBy: metadata.annotations[CORDON_MARK],
      scaleDownDisabled: metadata.annotations[SCALE_DOWN_DISABLED] === 'true',
      isExcludedFromLoadBalancers: EXCLUSION.label in metadata.labels,
      isExcludedByBot: metadata.labels[EXCLUSION.label] === EXCLUSION.value,
      volumesAttached: status.volumesAttached.map(({ name }) => name),
      labels: metadata.labels,
      taints: spec.taints,
      allocatable: status.allocatable,
    }),
  );
